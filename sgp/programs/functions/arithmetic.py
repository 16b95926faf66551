"""Sums, products and quotients. The interpreter has the first four inline, and interval arithmetic its own rules."""

from sgp.core import elementary
from sgp.core.jit import helper
from sgp.core.simd import Vector, fma, sqrt, where
from sgp.programs.definition import SAME_UNIT, IntervalRule, UnitRule, define
from sgp.programs.inverses import NONE, any_if, zero_for_one
from sgp.programs.value_types import REAL


@helper
def _difference(a: Vector, b: Vector) -> Vector:
    return a - b


@helper
def _second_term(a: Vector, wanted: Vector) -> Vector:
    return wanted - a


@define(
    REAL,
    "add",
    "a + b",
    infix="+",
    formula="a + b",
    derivatives="1; 1",
    inverses=((_difference,), (_second_term,)),
    units=SAME_UNIT,
    is_commutative=True,
    propagates_non_finite=True,
)
def add(a: Vector, b: Vector) -> Vector:
    return a + b


@helper
def _minuend(wanted: Vector, b: Vector) -> Vector:
    return wanted + b


@define(
    REAL,
    "sub",
    "a - b",
    infix="-",
    formula="a - b",
    derivatives="1; -1",
    inverses=((_minuend,), (_difference,)),
    units=SAME_UNIT,
    propagates_non_finite=True,
)
def sub(a: Vector, b: Vector) -> Vector:
    return a - b


@helper
def _first_factor(wanted: Vector, b: Vector) -> Vector:
    return where(b == 0.0, any_if(wanted == 0.0), wanted / b)


@helper
def _second_factor(a: Vector, wanted: Vector) -> Vector:
    return _first_factor(wanted, a)


@define(
    REAL,
    "mul",
    "a * b",
    infix="*",
    formula="a * b",
    derivatives="b; a",
    inverses=((_first_factor,), (_second_factor,)),
    units=UnitRule(powers=(1, 1)),
    is_commutative=True,
    propagates_non_finite=True,
)
def mul(a: Vector, b: Vector) -> Vector:
    return a * b


@helper
def _dividend(wanted: Vector, b: Vector) -> Vector:
    return where(b == 0.0, NONE, wanted * b)


@helper
def _divisor(a: Vector, wanted: Vector) -> Vector:
    """The divisor that gives the wanted quotient. ANY is inexact here, since 0 itself fails."""
    return where(a == 0.0, any_if(wanted == 0.0), a / wanted)


@define(
    REAL,
    "div",
    "a / b, unprotected",
    infix="/",
    formula="a / b",
    derivatives="1 / b; y / (0 - b)",
    inverses=((_dividend,), (_divisor,)),
    units=UnitRule(powers=(1, -1)),
)
def div(a: Vector, b: Vector) -> Vector:
    return a / b


@helper
def _protected_dividend(wanted: Vector, b: Vector) -> Vector:
    return where(b == 0.0, any_if(wanted == 1.0), wanted * b)


@helper
def _protected_divisor(a: Vector, wanted: Vector) -> Vector:
    return zero_for_one(wanted)


@define(
    REAL,
    "pdiv",
    "a / b, and 1 where b is 0 (Koza)",
    formula="1 if b == 0 else a / b",
    derivatives="if(abs(b), 1 / b, 0); if(abs(b), y / (0 - b), 0)",
    inverses=((_protected_dividend,), (_divisor, _protected_divisor)),
    interval=IntervalRule(pole=0.0),
)
def _pdiv(a: Vector, b: Vector) -> Vector:
    return where(b == 0.0, 1.0, a / b)


@helper
def _aq_dividend(wanted: Vector, b: Vector) -> Vector:
    return wanted * sqrt(fma(b, b, 1.0))


@helper
def _aq_divisor(a: Vector, wanted: Vector) -> Vector:
    ratio = a / wanted
    return where(a == 0.0, any_if(wanted == 0.0), sqrt(ratio - 1.0) * sqrt(ratio + 1.0))


@helper
def _negative_aq_divisor(a: Vector, wanted: Vector) -> Vector:
    return 0.0 - where(a == 0.0, NONE, _aq_divisor(a, wanted))


@define(
    REAL,
    "aq",
    "the analytic quotient, a / sqrt(1 + b²)",
    formula="a / sqrt(1 + square(b))",
    formula_in={"code": "a / hypot(1, b)"},  # b² may overflow
    derivatives="aq(1, b); y * b / (-1 - b * b)",
    inverses=((_aq_dividend,), (_aq_divisor, _negative_aq_divisor)),
)
def _aq(a: Vector, b: Vector) -> Vector:
    return elementary.analytic_quotient(a, b)


@helper
def _negated(wanted: Vector) -> Vector:
    return 0.0 - wanted


@define(
    REAL,
    "neg",
    "-a",
    formula="-a",
    derivatives="-1",
    inverses=((_negated,),),
    units=SAME_UNIT,
    absorbs_scale=True,
    propagates_non_finite=True,
)
def _neg(a: Vector) -> Vector:
    return a * -1.0


@helper
def _reciprocal(a: Vector) -> Vector:
    return 1.0 / a


@define(
    REAL,
    "inv",
    "1 / a, unprotected",
    formula="1 / a",
    derivatives="0 - y * y",
    inverses=((_reciprocal,),),
    units=UnitRule(powers=(-1,)),
    interval=IntervalRule(pole=0.0),
    absorbs_scale=True,
)
def _inv(a: Vector) -> Vector:
    return _reciprocal(a)
