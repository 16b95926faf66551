"""Reduction of any angle to a remainder within ±π/2, with all of its bits right."""

import math

import numpy as np

from sgp.core.jit import helper
from sgp.core.precisions import FLOAT_FORMATS, converted, for_precision
from sgp.core.simd import Vector, any_lane, fma, from_bits, gather, to_bits, where

ROUNDER = FLOAT_FORMATS[0].rounder
_FRACTION_MASK = (1 << 52) - 1

PI_PARTS = (3.141592653589793, 1.2246467991473532e-16, -2.9947698097183397e-33)
_PI_PAIR = PI_PARTS, (3.1415927410125732, -8.742277657347586e-08, -3.4302490200117637e-15)  # for float64 and float32
INVERSE_PI_PLACES = 1200
INVERSE_PI = int(
    "517cc1b727220a94fe13abe8fa9a6ee06db14acc9e21c820ff28b1d5ef5de2b0db92371d2126e9700324977504e8c90e7f0e"
    "f58e5894d39f74411afa975da24274ce38135a2fbf209cc8eb1cc1a99cfa4e422fc5defc941d8ffc4bffef02cc07f79788c5"
    "ad05368fb69b3f6793e584dba7a31fb34f2ff516ba93dd63f5f2f8bd9e839cfbc529497535fdafd88fc6ae842b0198237e3d",
    16,
)

_HUGE_EXPONENT = 30
HUGE_ANGLE = 2.0**_HUGE_EXPONENT  # from here on, three parts of π could round the remainder twice
_LARGE_ANGLE = HUGE_ANGLE, 2.0**14  # by precision: from here on, an angle is reduced in float64


def _half_turns_per_ulp(exponent: int) -> list[float]:
    """2^(exponent - 52) / π modulo 2, as a multiple of 2^-51, a multiple of 2^-103 and two more parts."""
    places = 224
    one = 1 << places
    rest = ((INVERSE_PI >> (INVERSE_PI_PLACES + 52 - exponent - places)) + one) % (2 * one) - one
    parts = []
    for last_place in (51, 103, 155, 207):
        unit = one >> last_place
        digits = (rest + unit // 2) // unit
        parts.append(math.ldexp(digits, -last_place))
        rest -= digits * unit
    return parts


_HALF_TURNS_PER_ULP = np.array([_half_turns_per_ulp(exponent) for exponent in range(_HUGE_EXPONENT, 1024)]).ravel()


@helper
def reduce_angle(angle: Vector, phase: float) -> tuple[Vector, Vector]:
    """(r, (-1)^n·0) with angle + phase·π = r + n·π, for an angle of at least 0 and a phase of 0 or 1/2.

    The remainder of an infinite angle is NaN.
    """
    remainder, sign = _reduce_by_parts(angle, phase)
    is_large = angle >= for_precision(_LARGE_ANGLE, angle)
    if any_lane(is_large):
        wide = converted(angle, 0.0)
        wide_remainder, wide_sign = _reduce_by_parts(wide, phase)
        is_huge = (wide >= HUGE_ANGLE) & (wide < math.inf)
        if any_lane(is_huge):
            huge_remainder, huge_sign = _reduce_huge_angle(where(is_huge, wide, HUGE_ANGLE), phase)
            wide_remainder, wide_sign = (
                where(is_huge, huge_remainder, wide_remainder),
                where(is_huge, huge_sign, wide_sign),
            )
        remainder = where(is_large, converted(wide_remainder, angle), remainder)
        sign = where(is_large, converted(wide_sign, angle), sign)
    return remainder, sign


@helper
def _reduce_by_parts(angle: Vector, phase: float) -> tuple[Vector, Vector]:
    layout, pi = for_precision(FLOAT_FORMATS, angle), for_precision(_PI_PAIR, angle)
    rounded = fma(angle + phase * math.pi if phase else angle, 1 / math.pi, layout.rounder)
    half_turns = rounded - layout.rounder - phase
    remainder = fma(half_turns, -pi[2], fma(half_turns, -pi[1], fma(half_turns, -pi[0], angle)))
    return remainder, from_bits(to_bits(rounded) << 8 * layout.bytes - 1)


@helper
def _reduce_huge_angle(angle: Vector, phase: float) -> tuple[Vector, Vector]:
    """Payne and Hanek's method: multiply the integer significand by just those bits of 1/π that matter.

    No double lies within 2^-61 of a multiple of π/2, so the 150 places that the product keeps are enough.
    """
    row = ((to_bits(angle) >> 52) - (1023 + _HUGE_EXPONENT)) << 2
    significand = from_bits((to_bits(angle) & _FRACTION_MASK) | to_bits(2.0**52))
    _whole_turns, low0 = _split_product(significand, gather(_HALF_TURNS_PER_ULP, row), 4.0)
    high1, low1 = _split_product(significand, gather(_HALF_TURNS_PER_ULP, row + 1), 2.0**-50)
    high2, low2 = _split_product(significand, gather(_HALF_TURNS_PER_ULP, row + 2), 2.0**-102)
    # The units above leave the first two sums exact.
    coarse, fine = low0 + high1, low1 + high2
    finest = fma(significand, gather(_HALF_TURNS_PER_ULP, row + 3), low2)
    rounded = coarse + phase + ROUNDER
    coarse = coarse - (rounded - ROUNDER - phase)
    head = coarse + fine
    tail = coarse - head + fine + finest
    return fma(head, PI_PARTS[0], fma(head, PI_PARTS[1], tail * PI_PARTS[0])), from_bits(to_bits(rounded) << 63)


@helper
def _split_product(a: Vector, b: Vector, unit: float) -> tuple[Vector, Vector]:
    """a·b as the nearest multiple of `unit` and the rest. The product must be within 2^51 units."""
    high = fma(a, b, ROUNDER * unit) - ROUNDER * unit
    return high, fma(a, b, high * -1.0)
