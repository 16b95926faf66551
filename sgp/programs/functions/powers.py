"""Powers and roots."""

from sgp.core.angles import ROUNDER
from sgp.core.elementary import log, power
from sgp.core.jit import helper
from sgp.core.simd import Vector, absolute, like, sqrt, where
from sgp.programs.definition import IntervalRule, UnitRule, define
from sgp.programs.inverses import NONE, any_if, if_non_negative, zero_for_one
from sgp.programs.value_types import REAL


@helper
def _if_gives(value: Vector, output: Vector, wanted: Vector) -> Vector:
    return where(absolute(output - wanted) <= absolute(wanted) * 1e-9, value, NONE)


@helper
def _base(wanted: Vector, b: Vector) -> Vector:
    root = power(if_non_negative(wanted), 1.0 / b)
    return where(b == 0.0, any_if(wanted == 1.0), _if_gives(root, power(root, b), wanted))


@helper
def _negative_base(wanted: Vector, b: Vector) -> Vector:
    root = 0.0 - power(absolute(wanted), 1.0 / b)
    return _if_gives(root, power(root, b), wanted)


@helper
def _exponent(a: Vector, wanted: Vector) -> Vector:
    ratio = where(a == 0.0, 1.0 - wanted, log(absolute(wanted)) / log(absolute(a)))
    ratio = where(a == -1.0, (1.0 - wanted) * 0.5, ratio)
    ratio = where(a < 0.0, ratio + ROUNDER - ROUNDER, ratio)
    return where(a == 1.0, any_if(wanted == 1.0), _if_gives(ratio, power(a, ratio), wanted))


@define(
    REAL,
    "pow",
    "a to the power b, unprotected",
    formula="a ** b",
    formula_in={"excel": "1 if b == 0 else a ** b"},  # a spreadsheet has no 0 to the power 0
    derivatives="if(abs(a), b * y / a, 0); y * plog(a)",
    inverses=((_base, _negative_base), (_exponent,)),
    interval=IntervalRule(least_argument=0.0),
)
def _pow(a: Vector, b: Vector) -> Vector:
    return power(a, b)


@helper
def _radicand(wanted: Vector) -> Vector:
    return if_non_negative(wanted) * wanted


@define(
    REAL,
    "sqrt",
    "square root, unprotected",
    formula="sqrt(a)",
    derivatives="if(y, 0.5 / y, 0)",
    inverses=((_radicand,),),
    units=UnitRule(powers=(0.5,)),
    absorbs_scale=True,
    propagates_non_finite=True,
)
def _sqrt(a: Vector) -> Vector:
    return sqrt(a)


@helper
def _negative_radicand(wanted: Vector) -> Vector:
    return 0.0 - _radicand(wanted)


@define(
    REAL,
    "psqrt",
    "the square root of |a|",
    formula="sqrt(abs(a))",
    derivatives="if(y, 0.5 * y / a, 0)",
    inverses=((_radicand, _negative_radicand),),
    absorbs_scale=True,
    propagates_non_finite=True,
)
def _psqrt(a: Vector) -> Vector:
    return sqrt(absolute(a))


@helper
def _negative_for_one(wanted: Vector) -> Vector:
    return zero_for_one(wanted) - 1.0


@define(
    REAL,
    "sqrt1",
    "square root, and 1 where a is negative (Alonso, Montaña and Puente)",
    formula="1 if 0 > a else sqrt(a)",
    derivatives="if(a, 0.5 / y, 0)",
    inverses=((_radicand, _negative_for_one),),
    absorbs_scale=True,
)
def _sqrt1(a: Vector) -> Vector:
    return where(a < 0.0, 1.0, sqrt(a))


@helper
def _negative_root(wanted: Vector) -> Vector:
    return 0.0 - sqrt(wanted)


@define(
    REAL,
    "square",
    "a * a",
    formula="square(a)",
    derivatives="a + a",
    inverses=((_sqrt, _negative_root),),
    units=UnitRule(powers=(2,)),
    interval=IntervalRule(passes_poles=True),
    absorbs_scale=True,
    propagates_non_finite=True,
)
def _square(a: Vector) -> Vector:
    return a * a


@helper
def _cube_root(wanted: Vector) -> Vector:
    root = power(absolute(wanted), like(wanted, 1 / 3))
    return where(wanted < 0.0, 0.0 - root, root)


@define(
    REAL,
    "cube",
    "a * a * a",
    formula="square(a) * a",
    formula_in={"sympy": "a ** 3"},
    derivatives="3 * a * a",
    inverses=((_cube_root,),),
    units=UnitRule(powers=(3,)),
    interval=IntervalRule(passes_poles=True),
    absorbs_scale=True,
    propagates_non_finite=True,
)
def _cube(a: Vector) -> Vector:
    return a * a * a
