"""What an argument of a real primitive must be for the primitive to give a wanted output.

A branch takes the primitive's own arguments, with the wanted output in place of the one that is sought. It returns a
value, `ANY` where every value serves, or something not finite where it has none. Of a whole interval it returns one end
or one member, and of a periodic set the members in the period about 0.
"""

import math
import sys
from typing import Any

from sgp.core.jit import helper
from sgp.core.simd import Vector, absolute, fma, sqrt, where
from sgp.programs.angles import ROUNDER
from sgp.programs.elementary import exp, log, power

Inverses = tuple[tuple[Any, ...], ...]  # for each argument, its branches

ANY = sys.float_info.max
_NONE = math.nan
# asin x = x·P(x²) by Taylor's series, highest power first: enough terms for |x| ≤ 1/2.
_ARCSINE = tuple(math.comb(2 * n, n) / (4**n * (2 * n + 1)) for n in range(24, -1, -1))


@helper
def _any_if(mask: Vector) -> Vector:
    return where(mask, ANY, _NONE)


@helper
def _difference(a: Vector, b: Vector) -> Vector:
    return a - b


@helper
def _second_term(a: Vector, wanted: Vector) -> Vector:
    return wanted - a


@helper
def _minuend(wanted: Vector, b: Vector) -> Vector:
    return wanted + b


@helper
def _first_factor(wanted: Vector, b: Vector) -> Vector:
    return where(b == 0.0, _any_if(wanted == 0.0), wanted / b)


@helper
def _second_factor(a: Vector, wanted: Vector) -> Vector:
    return _first_factor(wanted, a)


@helper
def _dividend(wanted: Vector, b: Vector) -> Vector:
    return where(b == 0.0, _NONE, wanted * b)


@helper
def _divisor(a: Vector, wanted: Vector) -> Vector:
    """ANY is inexact here, since 0 itself fails."""
    return where(a == 0.0, _any_if(wanted == 0.0), a / wanted)


@helper
def _protected_dividend(wanted: Vector, b: Vector) -> Vector:
    return where(b == 0.0, _any_if(wanted == 1.0), wanted * b)


@helper
def _protected_divisor(a: Vector, wanted: Vector) -> Vector:
    return _zero_for_one(wanted)


@helper
def _aq_dividend(wanted: Vector, b: Vector) -> Vector:
    return wanted * sqrt(fma(b, b, 1.0))


@helper
def _aq_divisor(a: Vector, wanted: Vector) -> Vector:
    ratio = a / wanted
    return where(a == 0.0, _any_if(wanted == 0.0), sqrt(ratio - 1.0) * sqrt(ratio + 1.0))


@helper
def _negative_aq_divisor(a: Vector, wanted: Vector) -> Vector:
    return 0.0 - where(a == 0.0, _NONE, _aq_divisor(a, wanted))


@helper
def _arcsine(wanted: Vector) -> Vector:
    size = absolute(wanted)
    x = where(size > 0.5, sqrt((1.0 - size) * 0.5), size)
    series = x * 0.0
    for coefficient in _ARCSINE:
        series = fma(series, x * x, coefficient)
    angle = where(size > 0.5, math.pi / 2 - x * series * 2.0, x * series)
    return where(wanted < 0.0, 0.0 - angle, angle)


@helper
def _other_arcsine(wanted: Vector) -> Vector:
    return where(wanted < 0.0, -math.pi, math.pi) - _arcsine(wanted)


@helper
def _arccosine(wanted: Vector) -> Vector:
    return math.pi / 2 - _arcsine(wanted)


@helper
def _negative_arccosine(wanted: Vector) -> Vector:
    return _arcsine(wanted) - math.pi / 2


@helper
def _area_tangent(wanted: Vector) -> Vector:
    return log((1.0 + wanted) / (1.0 - wanted)) * 0.5


@helper
def _logit(wanted: Vector) -> Vector:
    return log(wanted / (1.0 - wanted))


@helper
def _power_of_e(wanted: Vector) -> Vector:
    return where(wanted < -708.0, _NONE, exp(wanted))  # below that it underflows


@helper
def _negative_power_of_e(wanted: Vector) -> Vector:
    return 0.0 - _power_of_e(wanted)


@helper
def _protected_zero(wanted: Vector) -> Vector:
    return where(wanted == 0.0, 0.0, _NONE)


@helper
def _base(wanted: Vector, b: Vector) -> Vector:
    root = power(_size(wanted), 1.0 / b)
    return where(b == 0.0, _any_if(wanted == 1.0), _if_gives(root, power(root, b), wanted))


@helper
def _negative_base(wanted: Vector, b: Vector) -> Vector:
    root = 0.0 - power(absolute(wanted), 1.0 / b)
    return _if_gives(root, power(root, b), wanted)


@helper
def _exponent(a: Vector, wanted: Vector) -> Vector:
    ratio = where(a == 0.0, 1.0 - wanted, log(absolute(wanted)) / log(absolute(a)))
    ratio = where(a == -1.0, (1.0 - wanted) * 0.5, ratio)
    ratio = where(a < 0.0, ratio + ROUNDER - ROUNDER, ratio)
    return where(a == 1.0, _any_if(wanted == 1.0), _if_gives(ratio, power(a, ratio), wanted))


@helper
def _if_gives(value: Vector, output: Vector, wanted: Vector) -> Vector:
    return where(absolute(output - wanted) <= absolute(wanted) * 1e-9, value, _NONE)


@helper
def _zero_for_one(wanted: Vector) -> Vector:
    return where(wanted == 1.0, 0.0, _NONE)


@helper
def _negative_for_one(wanted: Vector) -> Vector:
    return _zero_for_one(wanted) - 1.0


@helper
def _size(wanted: Vector) -> Vector:
    return where(wanted < 0.0, _NONE, wanted)


@helper
def _negative_size(wanted: Vector) -> Vector:
    return 0.0 - _size(wanted)


@helper
def _power_less_one(wanted: Vector) -> Vector:
    return exp(_size(wanted)) - 1.0


@helper
def _one_less_power(wanted: Vector) -> Vector:
    return 1.0 - exp(_size(wanted))


@helper
def _radicand(wanted: Vector) -> Vector:
    return _size(wanted) * wanted


@helper
def _negative_radicand(wanted: Vector) -> Vector:
    return 0.0 - _radicand(wanted)


@helper
def _root(wanted: Vector) -> Vector:
    return sqrt(wanted)


@helper
def _negative_root(wanted: Vector) -> Vector:
    return 0.0 - sqrt(wanted)


@helper
def _negated(wanted: Vector) -> Vector:
    return 0.0 - wanted


@helper
def _same(wanted: Vector) -> Vector:
    return wanted


@helper
def _first_unless_greater(a: Vector, b: Vector) -> Vector:
    return where(a <= b, a, _NONE)


@helper
def _second_unless_greater(a: Vector, b: Vector) -> Vector:
    return where(b <= a, b, _NONE)


@helper
def _first_unless_less(a: Vector, b: Vector) -> Vector:
    return where(a >= b, a, _NONE)


@helper
def _second_unless_less(a: Vector, b: Vector) -> Vector:
    return where(b >= a, b, _NONE)


@helper
def _condition(wanted: Vector, b: Vector, c: Vector) -> Vector:
    return where(b == wanted, where(c == wanted, ANY, 1.0), where(c == wanted, -1.0, _NONE))


@helper
def _then(a: Vector, wanted: Vector, c: Vector) -> Vector:
    return where(a > 0.0, wanted, _any_if(c == wanted))


@helper
def _otherwise(a: Vector, b: Vector, wanted: Vector) -> Vector:
    return where(a > 0.0, _any_if(b == wanted), wanted)


ADD = (_difference,), (_second_term,)
SUB = (_minuend,), (_difference,)
MUL = (_first_factor,), (_second_factor,)
DIV = (_dividend,), (_divisor,)
PDIV = (_protected_dividend,), (_divisor, _protected_divisor)
AQ = (_aq_dividend,), (_aq_divisor, _negative_aq_divisor)
SIN = ((_arcsine, _other_arcsine),)
COS = ((_arccosine, _negative_arccosine),)
TANH = ((_area_tangent,),)
EXP = ((log,),)
LOG = ((_power_of_e,),)
LOG1PABS = ((_power_less_one, _one_less_power),)
LOGISTIC = ((_logit,),)
PLOG = ((_power_of_e, _negative_power_of_e, _protected_zero),)
RLOG = ((_power_of_e, _negative_power_of_e, _zero_for_one),)
POW = (_base, _negative_base), (_exponent,)
SQRT1 = ((_radicand, _negative_for_one),)
SQRT = ((_radicand,),)
PSQRT = ((_radicand, _negative_radicand),)
SQUARE = ((_root, _negative_root),)
NEG = ((_negated,),)
ABS = ((_size, _negative_size),)
MIN = (_first_unless_greater,), (_second_unless_greater,)
MAX = (_first_unless_less,), (_second_unless_less,)
IF = (_condition,), (_then,), (_otherwise,)
INTRON = ((_same,),)
