"""Real functions that choose between cases."""

from sgp.core.jit import helper
from sgp.core.simd import Vector, absolute, where
from sgp.programs.definition import SAME_UNIT, define
from sgp.programs.inverses import ANY, NONE, any_if, if_non_negative
from sgp.programs.value_types import REAL


@helper
def _with_negative_sign(wanted: Vector) -> Vector:
    return 0.0 - if_non_negative(wanted)


@define(
    REAL,
    "abs",
    "|a|",
    formula="abs(a)",
    derivatives="if(a, 1, -1)",
    inverses=((if_non_negative, _with_negative_sign),),
    units=SAME_UNIT,
    absorbs_scale=True,
    propagates_non_finite=True,
)
def _abs(a: Vector) -> Vector:
    return absolute(a)


@helper
def _first_unless_greater(a: Vector, b: Vector) -> Vector:
    return where(a <= b, a, NONE)


@helper
def _second_unless_greater(a: Vector, b: Vector) -> Vector:
    return where(b <= a, b, NONE)


@define(
    REAL,
    "min",
    "the lesser; NaN if either is",
    formula="min(a, b)",
    formula_in={"code": "a if a < b or a != a else b"},
    derivatives="if(a - b, 0, 1); if(a - b, 1, 0)",
    inverses=((_first_unless_greater,), (_second_unless_greater,)),
    units=SAME_UNIT,
    is_commutative=True,
)
def _min(a: Vector, b: Vector) -> Vector:
    return where((a < b) | (a != a), a, b)


@helper
def _first_unless_less(a: Vector, b: Vector) -> Vector:
    return where(a >= b, a, NONE)


@helper
def _second_unless_less(a: Vector, b: Vector) -> Vector:
    return where(b >= a, b, NONE)


@define(
    REAL,
    "max",
    "the greater; NaN if either is",
    formula="max(a, b)",
    formula_in={"code": "a if a > b or a != a else b"},
    derivatives="if(a - b, 1, 0); if(a - b, 0, 1)",
    inverses=((_first_unless_less,), (_second_unless_less,)),
    units=SAME_UNIT,
    is_commutative=True,
)
def _max(a: Vector, b: Vector) -> Vector:
    return where((a > b) | (a != a), a, b)


@helper
def _condition(wanted: Vector, b: Vector, c: Vector) -> Vector:
    return where(b == wanted, where(c == wanted, ANY, 1.0), where(c == wanted, -1.0, NONE))


@helper
def _then(a: Vector, wanted: Vector, c: Vector) -> Vector:
    return where(a > 0.0, wanted, any_if(c == wanted))


@helper
def _otherwise(a: Vector, b: Vector, wanted: Vector) -> Vector:
    return where(a > 0.0, any_if(b == wanted), wanted)


@define(
    REAL,
    "if",
    "b where a > 0, else c",
    formula="b if a > 0 else c",
    derivatives="0; if(a, 1, 0); if(a, 0, 1)",
    inverses=((_condition,), (_then,), (_otherwise,)),
)
def _if(a: Vector, b: Vector, c: Vector) -> Vector:
    return where(a > 0.0, b, c)
