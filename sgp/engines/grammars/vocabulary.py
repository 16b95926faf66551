"""What the names and signs in a grammar's text mean: what they mean to Python, NumPy, PonyGE2 and GRAPE."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgp.programs.primitives import primitive, primitives_of
from sgp.programs.value_types import BOOLEAN, DISCRETE, REAL, ValueType

LEAF, CALL, PREFIX, INFIX, ARRAY = range(5)  # the roles of a name
INPUTS, PARAMETERS = range(2)  # the arrays
ARGUMENTS = ["a", "b", "c"]
COMPARISON, POWER = 4, 11


class NameMeaning(NamedTuple):
    """What a name or sign means in one role."""

    role: int
    name: str
    formula: str  # of a, b and c
    binding: int = 0


_SIGNS = {  # by Python's precedence
    (INFIX, "or"): (1, "or_"),
    (INFIX, "and"): (2, "and_"),
    (PREFIX, "not"): (3, "not_"),
    (INFIX, "=="): (COMPARISON, "np.equal"),
    (INFIX, "!="): (COMPARISON, "np.not_equal"),
    (INFIX, "<"): (COMPARISON, "np.less"),
    (INFIX, "<="): (COMPARISON, "np.less_equal"),
    (INFIX, ">"): (COMPARISON, "np.greater"),
    (INFIX, ">="): (COMPARISON, "np.greater_equal"),
    (INFIX, "|"): (5, "or_"),
    (INFIX, "^"): (6, "xor"),
    (INFIX, "&"): (7, "and_"),
    (INFIX, "+"): (8, "add"),
    (INFIX, "-"): (8, "sub"),
    (INFIX, "*"): (9, "mul"),
    (INFIX, "/"): (9, "div"),
    (PREFIX, "+"): (10, "np.positive"),
    (PREFIX, "-"): (10, "neg"),
    (PREFIX, "~"): (10, "not_"),
    (INFIX, "**"): (POWER, "pow"),
}
# The peers' and NumPy's names that no primitive has. Among real numbers, true is 1 and anything but 0 is true.
_FORMULAS = {
    REAL: {
        "plog": "log1pabs(a)",
        "ppow": "pow(abs(a), b)",
        "ppow2": "if(a, 1, if(neg(a), -1, 0)) * pow(abs(a), b)",
        "psqrt2": "if(a, 1, -1) * psqrt(a)",
        "sigmoid": "logistic(a)",
        "psin": "sin(a)",
        "pcos": "cos(a)",
        "tan np.tan": "sin(a) / cos(a)",
        "np.subtract": "a - b",
        "np.multiply": "a * b",
        "np.divide": "a / b",
        "np.power": "pow(a, b)",
        "np.negative": "neg(a)",
        "np.positive": "a",
        "min_ minimum np.minimum": "min(a, b)",
        "max_ maximum np.maximum": "max(a, b)",
        "np.less": "if(b - a, 1, 0)",
        "np.greater": "if(a - b, 1, 0)",
        "less_than_or_equal np.less_equal": "if(a - b, 0, 1)",
        "greater_than_or_equal np.greater_equal": "if(b - a, 0, 1)",
        "np.equal": "if(abs(a - b), 0, 1)",
        "np.not_equal": "if(abs(a - b), 1, 0)",
        "and_ np.logical_and": "if(min(abs(a), abs(b)), 1, 0)",
        "or_ np.logical_or": "if(max(abs(a), abs(b)), 1, 0)",
        "nand_": "if(min(abs(a), abs(b)), 0, 1)",
        "nor_": "if(max(abs(a), abs(b)), 0, 1)",
        "not_ np.logical_not": "if(abs(a), 0, 1)",
        "if_ np.where": "if(abs(a), b, c)",
    },
    BOOLEAN: {
        "and_ np.logical_and": "and(a, b)",
        "or_ np.logical_or": "or(a, b)",
        "nand_": "nand(a, b)",
        "nor_": "nor(a, b)",
        "not_ np.logical_not": "not(a)",
        "np.not_equal np.logical_xor": "xor(a, b)",
        "np.equal": "not(xor(a, b))",
        "if_ np.where": "if(a, b, c)",
    },
    DISCRETE: {
        "np.equal": "eq(a, b)",
        "np.not_equal": "eq(eq(a, b), 0)",
        "and_ np.logical_and": "and(a, b)",
        "or_ np.logical_or": "if(a, 1, if(b, 1, 0))",
        "not_ np.logical_not": "eq(a, 0)",
        "if_ np.where": "if(a, b, c)",
    },
}


def functions(domain: ValueType, users_functions: Sequence[str]) -> list[NameMeaning]:
    """Returns the meanings of names and signs. PonyGE2's and GRAPE's win over sgp's, which sgp.NAME always has."""
    built_in = [name for name in primitives_of(domain) if "." not in name]
    formulas = {}
    for name in [*built_in, *users_functions]:
        formulas[name] = formulas[f"sgp.{name}"] = f"{name}({', '.join(ARGUMENTS[: primitive(domain, name).arity])})"
        if domain == REAL and isinstance(getattr(np, name, None), np.ufunc):
            formulas[f"np.{name}"] = formulas[name]
    formulas |= {name: formula for names, formula in _FORMULAS.get(domain, {}).items() for name in names.split()}
    calls = [NameMeaning(CALL, name, formula) for name, formula in formulas.items()]
    signs = [
        NameMeaning(*sign, formulas[name], binding) for sign, (binding, name) in _SIGNS.items() if name in formulas
    ]
    return calls + signs
