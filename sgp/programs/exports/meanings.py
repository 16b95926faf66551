"""What each primitive computes, in a few operations that every format can write.

A meaning is Python's syntax over the arguments a, b and c. It is parsed, and never run.
"""

_IF_POSITIVE = "b if a > 0 else c"

MEANINGS = {
    "real": {
        "add": "a + b",
        "sub": "a - b",
        "mul": "a * b",
        "div": "a / b",
        "pdiv": "1 if b == 0 else a / b",
        "aq": "a / sqrt(1 + square(b))",
        "sin": "sin(a)",
        "cos": "cos(a)",
        "tanh": "tanh(a)",
        "exp": "exp(a)",
        "log": "log(a)",
        "log1pabs": "log(1 + abs(a))",
        "logistic": "1 / (1 + exp(-a))",
        "plog": "0 if a == 0 else log(abs(a))",
        "rlog": "1 if a == 0 else log(abs(a))",
        "pow": "a ** b",
        "sqrt": "sqrt(a)",
        "sqrt1": "1 if 0 > a else sqrt(a)",
        "psqrt": "sqrt(abs(a))",
        "square": "square(a)",
        "neg": "-a",
        "abs": "abs(a)",
        "min": "min(a, b)",
        "max": "max(a, b)",
        "if": _IF_POSITIVE,
        "intron": "a",
    },
    "boolean": {
        "and": "a and b",
        "or": "a or b",
        "xor": "a ^ b",
        "not": "not a",
        "nand": "not (a and b)",
        "nor": "not (a or b)",
        "if": "b if a else c",
        "intron": "a",
    },
    "discrete": {
        "eq": "1 if a == b else 0",
        "and": "1 if a > 0 and b > 0 else 0",
        "if": _IF_POSITIVE,
        "intron": "a",
    },
}

# The same real functions where floating point would part from the mathematics: at overflow, near 0, and on NaN.
IN_FLOATING_POINT = {
    "aq": "a / hypot(1, b)",
    "log1pabs": "log1p(abs(a))",
    "min": "a if a < b or a != a else b",
    "max": "a if a > b or a != a else b",
}
