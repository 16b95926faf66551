"""Elementary functions on lanes of either precision and any width, all but `power` within 2 ulp for every argument.

They use IEEE and integer arithmetic alone, so every CPU gives the same bits (a NaN's sign and payload apart).
A branch only skips work that no lane needs: no lane's result depends on its neighbours.
"""

import math

from sgp.core.angles import reduce_angle
from sgp.core.jit import helper
from sgp.core.precisions import FLOAT_FORMATS, converted, for_precision
from sgp.core.simd import Vector, absolute, any_lane, fma, from_bits, lane, like, splat, sqrt, to_bits, where

LN2_PARTS = (0.6931471805599453, 2.3190468138462996e-17)
_LN2 = LN2_PARTS[0]

# The pairs below are for float64 and float32.
_LN2_PAIR = LN2_PARTS, (0.6931471824645996, -1.9046542121259336e-09)

# Minimax fits as polynomials in z = x², highest power first. Each has the lowest degree that holds 2 ulp.
# sin x = x + x·z·P for |x| ≤ π/2
_SIN = (
    (
        2.72167746413191e-15,
        -7.643043462824132e-13,
        1.6058941905149933e-10,
        -2.505210692168179e-08,
        2.755731921174538e-06,
        -0.00019841269841213373,
        0.008333333333333208,
        -0.16666666666666666,
    ),
    (2.6053954e-06, -0.00019809438, 0.008333064, -0.1666666),
)
# 2 atanh x = 2x + x·z·P for |x| ≤ 1/5
_ATANH = (
    (
        0.1536769727012059,
        0.1525025764247617,
        0.18186352289148247,
        0.22222138603515101,
        0.28571429393894177,
        0.3999999999617055,
        0.6666666666667269,
    ),
    (0.30360648, 0.3995782, 0.6666695),
)
# exp x = (even + odd) / (even - odd) for |x| ≤ ln(2)/2, with odd = x + x·z·P and even = 2 + z·Q
_EXP_ODD = (6.608569005854235e-05, 0.027774662781037678), (1 / 60,)
_EXP_EVEN = (0.0019835040661463845, 0.22221599222873759), (1 / 5,)
# The result is a normal number up to the first size, and infinite or 0 beyond the other two.
_EXP_LIMITS = (708.0, 710.0, -746.0), (86.0, 89.0, -104.0)
# tanh x = x - x·z·P/Q for |x| ≤ _TANH_FIT_LIMIT, in both precisions
_TANH_NUMERATOR = (0.00019877835684988616, 0.020489766188398064, 0.3333333333333325)
_TANH_DENOMINATOR = (0.00020610572884767388, 0.023279292592936953, 0.4614692985651024, 1.0)
_TANH_FIT_LIMIT = 0.75

_SQRT_HALF = math.sqrt(0.5)
_SQUARABLE = 2.0**500, 2.0**60


@helper
def sin(x: Vector) -> Vector:
    """The sine, of any angle in radians."""
    return _times_sign(_shifted_sin(absolute(x), 0.0), x)


@helper
def cos(x: Vector) -> Vector:
    """The cosine, of any angle in radians."""
    return _shifted_sin(absolute(x), 0.5)


@helper
def exp(x: Vector) -> Vector:
    """e to the power x."""
    # exp x = 2^(k + 1) · exp(r)/2. A quotient beats a polynomial here, as the divider works beside the multipliers.
    layout, ln2, limits = for_precision(FLOAT_FORMATS, x), for_precision(_LN2_PAIR, x), for_precision(_EXP_LIMITS, x)
    rounded = fma(x, 1 / _LN2, layout.rounder + 1)
    k = rounded - (layout.rounder + 1)
    r = fma(k, -ln2[1], fma(k, -ln2[0], x))
    z = r * r
    odd = fma(r * z, _polynomial(z, for_precision(_EXP_ODD, x)), r)
    half = 0.5 + odd / (fma(z, _polynomial(z, for_precision(_EXP_EVEN, x)), odd * -1.0) + 2.0)
    exponent = to_bits(rounded) << layout.fraction_bits
    if any_lane(to_bits(absolute(x)) > to_bits(like(x, limits[0]))):  # as integers, so that NaN counts too
        # Scale in two steps, of which only the last can overflow or underflow.
        last_step, one = where(x < 0.0, 2.0**-64, like(x, 2.0**64)), to_bits(like(x, 1.0))
        y = half * from_bits(exponent - to_bits(last_step) + one + one) * last_step
        return where(x > limits[1], math.inf, where(x < limits[2], 0.0, y))
    return from_bits(to_bits(half) + exponent)


@helper
def log(x: Vector) -> Vector:
    """ln x: minus infinity at 0, and NaN below."""
    m, k, is_unusual = _split_binade(x, _SQRT_HALF)
    if any_lane(is_unusual):
        m, k, _ = _split_binade(x * where(is_unusual, 2.0**54, like(x, 1.0)), _SQRT_HALF)
        k = where(is_unusual, k - 54.0, k)
        # Any m is finite, so a k that is not becomes the result.
        k = where(x > 0.0, where(x < math.inf, k, x), where(x == 0.0, -math.inf, like(x, math.nan)))
    return _log_of_parts(m - 1.0, m + 1.0, k)


@helper
def scalar_exp(x: float) -> float:
    """`exp` of one number. The C library's gives other bits on other CPUs."""
    return lane(exp(splat(x, 2)), 0)


@helper
def scalar_log(x: float) -> float:
    """`log` of one number. The C library's gives other bits on other CPUs."""
    return lane(log(splat(x, 2)), 0)


@helper
def log1p_abs(x: Vector) -> Vector:
    """ln(1 + |x|)."""
    size = absolute(x)
    m, k, _ = _split_binade(size + 1.0, 0.75)
    # While the 1 matters, take m - 1 from |x| and not from the rounded sum. Splitting at 0.75 makes that exact.
    scale = from_bits(to_bits(m) - to_bits(size + 1.0) + to_bits(like(x, 1.0)))
    f = where(size < 2.0**60, fma(size, scale, scale - 1.0), m - 1.0)
    return _log_of_parts(f, f + 2.0, where(size < math.inf, k, size))


@helper
def tanh(x: Vector) -> Vector:
    """The hyperbolic tangent."""
    size = absolute(x)
    size = where(size > 20.0, 20.0, size)  # the result has rounded to 1 by then
    is_small = size < _TANH_FIT_LIMIT
    layout = for_precision(FLOAT_FORMATS, x)
    rounder = layout.rounder + layout.exponent_bias - 1
    rounded = fma(size, 2 / _LN2, rounder)
    r = where(is_small, size, fma(rounded - rounder, -_LN2 / 2, size))
    z = r * r
    shortfall = r * z * _polynomial(z, _TANH_NUMERATOR)
    even = _polynomial(z, _TANH_DENOMINATOR)
    odd = fma(r, even, shortfall * -1.0)
    # Larger sizes use 1 - 2/(exp(2·size) + 1), where exp(2·size) = 2·scale·(even + odd)/(even - odd).
    scale = from_bits(to_bits(rounded) << layout.fraction_bits)
    numerator = where(is_small, shortfall, even - odd)
    denominator = where(is_small, even, fma(scale + 0.5, even, (scale - 0.5) * odd))
    return _times_sign(where(is_small, size, 1.0) - numerator / denominator, x)


@helper
def analytic_quotient(a: Vector, b: Vector) -> Vector:
    """a / sqrt(1 + b²), also where b² would overflow."""
    return a / where(absolute(b) > for_precision(_SQUARABLE, b), absolute(b), sqrt(fma(b, b, 1.0)))


@helper
def power(a: Vector, b: Vector) -> Vector:
    """As C's pow: NaN for a negative `a` unless b is whole. Exponents in the hundreds cost up to 100 ulp."""
    return converted(_wide_power(converted(a, 0.0), converted(b, 0.0)), a)


@helper
def _wide_power(a: Vector, b: Vector) -> Vector:
    size = absolute(a)
    high, low = _long_log(size)
    exponent = b * high
    result = exp(exponent)
    is_ordinary = (result > 0.0) & (result < math.inf)
    result = where(is_ordinary, fma(result, fma(b, low, fma(b, high, exponent * -1.0)), result), result)
    result = where(b == 2.0, a * a, where(b == 1.0, size, where((b == 0.0) | (size == 1.0), 1.0, result)))
    is_fraction = _is_fraction(b) | (b != b)
    result = where(is_fraction, result, where(_is_fraction(b * 0.5), _times_sign(result, a), result))
    return where(is_fraction & (a < 0.0) & (size < math.inf), math.nan, result)


@helper
def _is_fraction(x: Vector) -> Vector:
    return (absolute(x) < 2.0**52) & (absolute(x) + 2.0**52 - 2.0**52 != absolute(x))


@helper
def _long_log(x: Vector) -> tuple[Vector, Vector]:
    """ln x as the sum of two numbers."""
    is_tiny = x < 2.0**-1000
    m, k, _ = _split_binade(x * where(is_tiny, 2.0**54, 1.0), _SQRT_HALF)
    k, f = where(is_tiny, k - 54.0, k), m - 1.0
    s = f / (m + 1.0)
    lost = fma(s * -1.0, f, fma(s, -2.0, f)) / (m + 1.0)
    head, z = k * _LN2, s * s
    high = head + s * 2.0
    rest = fma(k, LN2_PARTS[1], fma(k, _LN2, head * -1.0)) + (head - high + s * 2.0)
    low = fma(s * z, _polynomial(z, _ATANH[0]), fma(lost * 2.0, z + 1.0, rest))
    total = high + low
    return where((x > 0.0) & (x < math.inf), total, where(x == 0.0, -math.inf, x)), high - total + low


@helper
def _polynomial(z: Vector, coefficients: tuple[float, ...]) -> Vector:
    total = like(z, coefficients[0])
    for index in range(1, len(coefficients)):
        total = fma(total, z, coefficients[index])
    return total


@helper
def _times_sign(y: Vector, x: Vector) -> Vector:
    return from_bits(to_bits(y) ^ (to_bits(x) & to_bits(like(x, -0.0))))


@helper
def _shifted_sin(angle: Vector, phase: float) -> Vector:
    """sin(angle + phase·π)."""
    r, sign = reduce_angle(angle, phase)
    z = r * r
    cube = r * z
    # Just below 1 an ulp halves, and the roundings of the cube would take the error past 2. P is about -1/8 there.
    lost = fma(r, fma(r, r, z * -1.0), fma(r, z, cube * -1.0))
    return from_bits(to_bits(r + fma(cube, _polynomial(z, for_precision(_SIN, z)), lost * -0.125)) ^ to_bits(sign))


@helper
def _split_binade(x: Vector, lowest: float) -> tuple[Vector, Vector, Vector]:
    """m in [lowest, 2·lowest) and k with x = m·2^k, and a mask of the failures: x tiny, negative or not finite."""
    layout, lowest_bits = for_precision(FLOAT_FORMATS, x), to_bits(like(x, lowest))
    # This bias sets the sign bit for all but the tiniest normal numbers, so one comparison finds all the others.
    bias = 3 * layout.exponent_bias
    offset = (bias << layout.fraction_bits) - lowest_bits
    bits = to_bits(x) + offset
    m = from_bits((bits & (1 << layout.fraction_bits) - 1) + lowest_bits)
    k = from_bits((bits >> layout.fraction_bits) | to_bits(like(x, layout.rounder))) - (layout.rounder + bias)
    return m, k, bits >= to_bits(like(x, math.inf)) + offset


@helper
def _log_of_parts(f: Vector, two_plus_f: Vector, k: Vector) -> Vector:
    """ln((1 + f)·2^k), by ln(1 + f) = 2 atanh s. Since 2s = f - s·f, the leading term is the exact f."""
    s = f / two_plus_f
    z = s * s
    return fma(k, _LN2, fma(s, fma(z, _polynomial(z, for_precision(_ATANH, z)), f * -1.0), f))
