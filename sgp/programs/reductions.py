"""Reduces a program's outputs to sums, such as its squared error, a tile of rows at a time.

A measure is a helper that adds one block of rows to the sums, and a sink is the compiled loop around a measure. Each
program has a tally: three blocks of running sums and a block of parameters. Row r always goes to lane r mod 8, in
order, so a sum depends on neither the tile size nor the CPU's vector width.

Sums, targets and sizes in bytes are those of float64, to which outputs in float32 are widened.
"""

from typing import Any, NamedTuple

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.precisions import converted, for_precision
from sgp.core.simd import (
    WIDTH,
    Vector,
    absolute,
    count_ones,
    fma,
    from_bits,
    lane,
    load,
    load_as,
    splat,
    store,
    to_bits,
    where,
)
from sgp.programs.tiles import BLOCK_BYTES, address_of, compiled_loop

TALLY = 4 * WIDTH
SLOPE, INTERCEPT, TOLERANCE, SHIFT = range(3 * WIDTH, 3 * WIDTH + 4)
_LANE_BYTES = np.arange(0.0, BLOCK_BYTES, 8)

Sums = tuple[Vector, Vector, Vector]
operation: Any = None  # each compiled copy of a loop has its own
real: Any = None  # and an example of the precision of its outputs


@helper
def _outputs(operand: int, offset: int, real: float) -> Vector:
    return converted(load_as(address_of(operand, offset >> for_precision((0, 1), real)), WIDTH, real), 0.0)


@helper
def _residual(output: Vector, target: Vector, parameters: Vector) -> Vector:
    return output * lane(parameters, SLOPE % WIDTH) + lane(parameters, INTERCEPT % WIDTH) - target


@helper
def squares(sums: Sums, output: Vector, target: Vector, parameters: Vector) -> Sums:
    """Sums the squared residuals."""
    residual = _residual(output, target, parameters)
    return fma(residual, residual, sums[0]), sums[1], sums[2]


@helper
def distances(sums: Sums, output: Vector, target: Vector, parameters: Vector) -> Sums:
    """Sums the absolute residuals."""
    return sums[0] + absolute(_residual(output, target, parameters)), sums[1], sums[2]


@helper
def misses(sums: Sums, output: Vector, target: Vector, parameters: Vector) -> Sums:
    """Counts the rows whose residual is beyond the tolerance."""
    residual = _residual(output, target, parameters)
    is_hit = absolute(residual) <= lane(parameters, TOLERANCE % WIDTH)
    return sums[0] + where(is_hit, 0.0, fma(residual, 0.0, 1.0)), sums[1], sums[2]  # NaN unless finite


@helper
def moments(sums: Sums, output: Vector, target: Vector, parameters: Vector) -> Sums:
    """Sums the output, its square and its product with the target, for linear scaling.

    The output's first value is subtracted, which keeps the variance clear of cancellation.
    """
    shifted = output - lane(parameters, SHIFT % WIDTH)
    return sums[0] + shifted, fma(shifted, shifted, sums[1]), fma(shifted, target, sums[2])


@helper
def differing_bits(sums: Sums, output: Vector, target: Vector, parameters: Vector) -> Sums:
    """Counts the packed Boolean cases on which output and target differ."""
    count = from_bits(count_ones(to_bits(output) ^ to_bits(target)) | to_bits(2.0**52)) - 2.0**52
    return sums[0] + count, sums[1], sums[2]


def _accumulate(tally: int, outputs: int, targets: int, first_byte: int, size: int) -> None:
    if first_byte == 0:
        store(tally + 8 * SHIFT, splat(lane(_outputs(outputs, 0, real), 0), 1))
    sums = load(tally, WIDTH), load(tally + BLOCK_BYTES, WIDTH), load(tally + 2 * BLOCK_BYTES, WIDTH)
    parameters = load(tally + 3 * BLOCK_BYTES, WIDTH)
    whole = size & -BLOCK_BYTES
    for offset in range(0, whole, BLOCK_BYTES):
        sums = operation(sums, _outputs(outputs, offset, real), load(targets + offset, WIDTH), parameters)
    if whole < size:
        last = operation(sums, _outputs(outputs, whole, real), load(targets + whole, WIDTH), parameters)
        is_row = load(_LANE_BYTES.ctypes.data, WIDTH) < float(size - whole)
        sums = where(is_row, last[0], sums[0]), where(is_row, last[1], sums[1]), where(is_row, last[2], sums[2])
    store(tally, sums[0])
    store(tally + BLOCK_BYTES, sums[1])
    store(tally + 2 * BLOCK_BYTES, sums[2])


class Weighted(NamedTuple):
    """A measure whose rows count by weight. Its target has a block of weights after each block of values."""

    measure: Any


@helper
def _weighted_sums(sums: Sums, terms: Sums, weight: Vector) -> Sums:
    is_row = weight > 0.0
    return (
        where(is_row, fma(weight, terms[0], sums[0]), sums[0]),
        where(is_row, fma(weight, terms[1], sums[1]), sums[1]),
        where(is_row, fma(weight, terms[2], sums[2]), sums[2]),
    )


def _accumulate_weighted(tally: int, outputs: int, targets: int, first_byte: int, size: int) -> None:
    if first_byte == 0:
        store(tally + 8 * SHIFT, splat(lane(_outputs(outputs, 0, real), 0), 1))
    sums = load(tally, WIDTH), load(tally + BLOCK_BYTES, WIDTH), load(tally + 2 * BLOCK_BYTES, WIDTH)
    parameters, zero = load(tally + 3 * BLOCK_BYTES, WIDTH), splat(0.0, WIDTH)
    for offset in range(0, size, BLOCK_BYTES):
        pair = targets + first_byte + 2 * offset
        terms = operation((zero, zero, zero), _outputs(outputs, offset, real), load(pair, WIDTH), parameters)
        sums = _weighted_sums(sums, terms, load(pair + BLOCK_BYTES, WIDTH))
    store(tally, sums[0])
    store(tally + BLOCK_BYTES, sums[1])
    store(tally + 2 * BLOCK_BYTES, sums[2])


@helper
def unchanged(output: Vector) -> Vector:
    """The measure that keeps the outputs themselves."""
    return output


def _keep(row: int, outputs: int, targets: int, first_byte: int, size: int) -> None:
    for offset in range(0, size, BLOCK_BYTES):
        store(row + first_byte + offset, operation(_outputs(outputs, offset, real)))


def sink(measure: Any, precision: type = np.float64) -> Any:
    """The compiled loop for one of the measures above. For `unchanged`, a program's tally is its padded outputs."""
    if isinstance(measure, Weighted):
        return compiled_loop(_accumulate_weighted, measure.measure, precision)
    return compiled_loop(_keep if measure is unchanged else _accumulate, measure, precision)


@helper
def total(tallies: np.ndarray, program: int, block: int) -> float:
    """One of a program's three sums, added up over its lanes."""
    result = 0.0
    for index in range(block * WIDTH, (block + 1) * WIDTH):
        result += tallies[program, index]
    return result


@kernel
def new_tallies(scalings: np.ndarray, distinct: np.ndarray, reports: int, tolerance: float) -> np.ndarray:
    """Returns an empty tally for each distinct program. `scalings` has each one's slope and intercept, or no rows."""
    tallies = np.zeros((reports, TALLY))
    for report in range(reports):
        tallies[report, SLOPE], tallies[report, TOLERANCE] = 1.0, tolerance
    for program in range(len(scalings)):
        tallies[distinct[program], SLOPE] = scalings[program, 0]
        tallies[distinct[program], INTERCEPT] = scalings[program, 1]
    return tallies


@kernel
def first_totals(tallies: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """Each program's first sum, with infinity for NaN."""
    totals = np.empty(len(distinct))
    for program in range(len(distinct)):
        value = total(tallies, distinct[program], 0)
        totals[program] = value if value < np.inf else np.inf
    return totals
