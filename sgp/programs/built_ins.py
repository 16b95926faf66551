"""The built-in functions, each defined here once: name, arity, kernel, derivative, inverse and printed form.

A real function's kernel serves both precisions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from sgp.core import simd
from sgp.core.jit import helper
from sgp.core.simd import Vector, absolute, from_bits, to_bits, where
from sgp.programs import elementary
from sgp.programs import inverses as inverse
from sgp.programs.inverses import Inverses

ROYAL_LETTERS = "ABCDE"


class Definition(NamedTuple):
    """As the fields of `Primitive`."""

    domain: Any
    name: str
    arity: int
    meaning: str
    lanewise: Any
    infix: str | None = None
    derivatives: str = ""
    inverses: Inverses = ()


DEFINITIONS: list[Definition] = []  # a function's place is its index in a word, so + - * / come first


def _register(*fields: Any, **others: Any) -> None:
    DEFINITIONS.append(Definition(*fields, **others))


def _define(domain: str, name: str, meaning: str, infix: str | None = None, **others: Any) -> Callable[[Any], Any]:
    def define(function: Any) -> Any:
        compiled = helper(function)
        _register(domain, name, function.__code__.co_argcount, meaning, compiled, infix, **others)
        return compiled

    return define


@_define("real", "add", "a + b", "+", derivatives="1; 1", inverses=inverse.ADD)
def add(a: Vector, b: Vector) -> Vector:
    return a + b


@_define("real", "sub", "a - b", "-", derivatives="1; -1", inverses=inverse.SUB)
def sub(a: Vector, b: Vector) -> Vector:
    return a - b


@_define("real", "mul", "a * b", "*", derivatives="b; a", inverses=inverse.MUL)
def mul(a: Vector, b: Vector) -> Vector:
    return a * b


@_define("real", "div", "a / b, unprotected", "/", derivatives="1 / b; y / (0 - b)", inverses=inverse.DIV)
def div(a: Vector, b: Vector) -> Vector:
    return a / b


@_define(
    "real",
    "pdiv",
    "a / b, and 1 where b is 0 (Koza)",
    derivatives="if(abs(b), 1 / b, 0); if(abs(b), y / (0 - b), 0)",
    inverses=inverse.PDIV,
)
def _pdiv(a: Vector, b: Vector) -> Vector:
    return where(b == 0.0, 1.0, a / b)


_register(
    "real",
    "aq",
    2,
    "the analytic quotient, a / sqrt(1 + b²)",
    elementary.analytic_quotient,
    derivatives="aq(1, b); y * b / (-1 - b * b)",
    inverses=inverse.AQ,
)
_register("real", "sin", 1, "sine", elementary.sin, derivatives="cos(a)", inverses=inverse.SIN)
_register("real", "cos", 1, "cosine", elementary.cos, derivatives="0 - sin(a)", inverses=inverse.COS)
_register("real", "tanh", 1, "hyperbolic tangent", elementary.tanh, derivatives="1 - y * y", inverses=inverse.TANH)
_register("real", "exp", 1, "e to the power a", elementary.exp, derivatives="y", inverses=inverse.EXP)
_register("real", "log", 1, "ln a, unprotected", elementary.log, derivatives="1 / a", inverses=inverse.LOG)
_register(
    "real",
    "log1pabs",
    1,
    "ln(1 + |a|)",
    elementary.log1p_abs,
    derivatives="if(a, 1, -1) / (1 + abs(a))",
    inverses=inverse.LOG1PABS,
)
_register(
    "real",
    "pow",
    2,
    "a to the power b, unprotected",
    elementary.power,
    derivatives="if(abs(a), b * y / a, 0); y * plog(a)",
    inverses=inverse.POW,
)


@_define("real", "logistic", "1 / (1 + exp(-a))", derivatives="y * (1 - y)", inverses=inverse.LOGISTIC)
def _logistic(a: Vector) -> Vector:
    small = elementary.exp(absolute(a) * -1.0)
    return where(a < 0.0, small, 1.0) / (small + 1.0)


@_define("real", "plog", "ln |a|, and 0 where a is 0 (Koza)", derivatives="if(abs(a), 1 / a, 0)", inverses=inverse.PLOG)
def _plog(a: Vector) -> Vector:
    return elementary.log(where(a == 0.0, 1.0, absolute(a)))


@_define(
    "real", "rlog", "ln |a|, and 1 where a is 0 (PonyGE2)", derivatives="if(abs(a), 1 / a, 0)", inverses=inverse.RLOG
)
def _rlog(a: Vector) -> Vector:
    return where(a == 0.0, 1.0, _plog(a))


@_define("real", "sqrt", "square root, unprotected", derivatives="if(y, 0.5 / y, 0)", inverses=inverse.SQRT)
def _sqrt(a: Vector) -> Vector:
    return simd.sqrt(a)


@_define("real", "psqrt", "the square root of |a|", derivatives="if(y, 0.5 * y / a, 0)", inverses=inverse.PSQRT)
def _psqrt(a: Vector) -> Vector:
    return simd.sqrt(absolute(a))


@_define(
    "real",
    "sqrt1",
    "square root, and 1 where a is negative (Alonso, Montaña and Puente)",
    derivatives="if(a, 0.5 / y, 0)",
    inverses=inverse.SQRT1,
)
def _sqrt1(a: Vector) -> Vector:
    return where(a < 0.0, 1.0, simd.sqrt(a))


@_define("real", "square", "a * a", derivatives="a + a", inverses=inverse.SQUARE)
def _square(a: Vector) -> Vector:
    return a * a


@_define("real", "neg", "-a", derivatives="-1", inverses=inverse.NEG)
def _neg(a: Vector) -> Vector:
    return a * -1.0


@_define("real", "abs", "|a|", derivatives="if(a, 1, -1)", inverses=inverse.ABS)
def _abs(a: Vector) -> Vector:
    return absolute(a)


@_define(
    "real", "min", "the lesser; NaN if either is", derivatives="if(a - b, 0, 1); if(a - b, 1, 0)", inverses=inverse.MIN
)
def _min(a: Vector, b: Vector) -> Vector:
    return where((a < b) | (a != a), a, b)


@_define(
    "real", "max", "the greater; NaN if either is", derivatives="if(a - b, 1, 0); if(a - b, 0, 1)", inverses=inverse.MAX
)
def _max(a: Vector, b: Vector) -> Vector:
    return where((a > b) | (a != a), a, b)


@_define("real", "if", "b where a > 0, else c", derivatives="0; if(a, 1, 0); if(a, 0, 1)", inverses=inverse.IF)
def _real_if(a: Vector, b: Vector, c: Vector) -> Vector:
    return where(a > 0.0, b, c)


@_define("boolean", "and", "a and b")
def _and(a: Vector, b: Vector) -> Vector:
    return from_bits(to_bits(a) & to_bits(b))


@_define("boolean", "or", "a or b")
def _or(a: Vector, b: Vector) -> Vector:
    return from_bits(to_bits(a) | to_bits(b))


@_define("boolean", "xor", "a differs from b")
def _xor(a: Vector, b: Vector) -> Vector:
    return from_bits(to_bits(a) ^ to_bits(b))


@_define("boolean", "not", "not a")
def _not(a: Vector) -> Vector:
    return from_bits(to_bits(a) ^ -1)


@_define("boolean", "nand", "not (a and b)")
def _nand(a: Vector, b: Vector) -> Vector:
    return _not(_and(a, b))


@_define("boolean", "nor", "not (a or b)")
def _nor(a: Vector, b: Vector) -> Vector:
    return _not(_or(a, b))


@_define("boolean", "if", "b where a, else c")
def _boolean_if(a: Vector, b: Vector, c: Vector) -> Vector:
    return _or(_and(a, b), _and(_not(a), c))


@_define("discrete", "eq", "1 where a equals b, else 0")
def _eq(a: Vector, b: Vector) -> Vector:
    return where(a == b, 1.0, 0.0)


@_define("discrete", "and", "1 where a > 0 and b > 0, else 0")
def _both(a: Vector, b: Vector) -> Vector:
    return where((a > 0.0) & (b > 0.0), 1.0, 0.0)


_register("discrete", "if", 3, "b where a > 0, else c", _real_if)


@helper
def _identity(a: Vector) -> Vector:
    return a


_register("real", "intron", 1, "a: an explicitly defined intron", _identity, derivatives="1", inverses=inverse.INTRON)
_register("boolean", "intron", 1, "a: an explicitly defined intron", _identity)
_register("discrete", "intron", 1, "a: an explicitly defined intron", _identity)
_register("ant", "intron", 1, "a: an explicitly defined intron", None)
_register("ant", "if_food", 2, "a if food is directly ahead, else b", None)
_register("ant", "prog2", 2, "a, then b", None)
_register("ant", "prog3", 3, "a, then b, then c", None)
for _arity, _letter in enumerate(ROYAL_LETTERS, 1):
    _register("royal", _letter, _arity, f"the Royal Tree's letter of arity {_arity}", None)
