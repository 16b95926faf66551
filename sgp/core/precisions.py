"""What lets one kernel serve float64 and float32. Numba compiles it for a precision when that is first used.

A precision is given by an example, which is any scalar or lanes of that type. Only the example's type matters.
"""

from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic

from sgp.core.simd import Lanes


class FloatFormat(NamedTuple):
    """The layout of an IEEE floating-point type."""

    bytes: int
    fraction_bits: int
    exponent_bias: int
    rounder: float  # adding this rounds a number to an integer, which then sits in the low bits of the sum


FLOAT_FORMATS = FloatFormat(8, 52, 1023, 1.5 * 2.0**52), FloatFormat(4, 23, 127, 1.5 * 2.0**23)


def _real(example: Any) -> Any:
    return (
        example.element if isinstance(example, Lanes) else types.float32 if example == types.float32 else types.float64
    )


@intrinsic
def for_precision(_: Any, pair: Any, example: Any) -> Any:
    """The first of a pair for float64, and the second for float32. They may differ in type."""
    place = int(_real(example) == types.float32)
    return pair[place](pair, example), lambda _context, builder, _, values: builder.extract_value(values[0], place)


@intrinsic
def converted(_: Any, x: Any, example: Any) -> Any:
    """The same values in that precision, each rounded to the nearest."""
    result = Lanes(_real(example), x.width)

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        if result == x:
            return values[0]
        return (builder.fpext if result.element == types.float64 else builder.fptrunc)(values[0], result.llvm)

    return result(x, example), generate


@intrinsic
def viewed(_: Any, x: Any, example: Any) -> Any:
    """The same bytes, read as values of that precision."""
    result = Lanes(_real(example), x.width * x.element.bitwidth // _real(example).bitwidth)
    return result(x, example), lambda _context, builder, _, values: builder.bitcast(values[0], result.llvm)
