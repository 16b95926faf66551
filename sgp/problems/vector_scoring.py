"""Scores a vector of outputs inside a compiled loop, with the interpreter's own sums and so with the same bits."""

import math
from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper
from sgp.core.simd import WIDTH, call, count_ones, lane, load, splat, to_bits
from sgp.programs import bits
from sgp.programs.reductions import INTERCEPT, SLOPE, TALLY, TOLERANCE, total
from sgp.programs.scaling import fitted
from sgp.programs.tiles import BLOCK_BYTES

_MEASURE, _MISSES, _MOMENTS = range(3)
_DIVISOR, _TAKES_ROOT, _TRUSTED, _TOLERANCE, _CANDIDATE, _SUCCESS, _MEAN, _OFFSET, _VARIATION = range(9)


class VectorScoring(NamedTuple):
    """A problem's error as plain arrays, which a kernel can take.

    Real vectors go to `score`. A Boolean problem has no `sinks`, and its vectors go to `wrong_bits`.
    """

    sinks: np.ndarray  # the addresses of compiled reductions in this process, or 0 for a sum that is not needed
    numbers: np.ndarray  # indexed by _DIVISOR and the rest
    targets: np.ndarray  # padded. Real: the target, and the centred target. Boolean: each output's, and a mask of rows


class CompiledScorer(NamedTuple):
    """All that a compiled loop needs of a problem."""

    inputs: np.ndarray  # a vector for each input
    scoring: VectorScoring


def boolean_scorer(inputs: np.ndarray, wanted: np.ndarray) -> CompiledScorer:
    """Returns the scorer that counts wrong bits. `inputs` are packed, and `wanted[outputs, cases]` is not."""
    targets = bits.packed(np.vstack([wanted, np.ones(wanted.shape[1], np.uint8)]))
    targets = np.ascontiguousarray(np.pad(targets, ((0, 0), (0, -targets.shape[1] % WIDTH))))
    return CompiledScorer(inputs, VectorScoring(np.empty(0, np.int64), np.empty(0), targets))


@helper
def wrong_bits(vector: np.ndarray, target: np.ndarray, is_row: np.ndarray) -> int:
    """Returns the number of rows in which a padded Boolean vector differs from its target."""
    counts, wrong = to_bits(splat(0.0, WIDTH)), 0
    for offset in range(0, 8 * len(vector), BLOCK_BYTES):
        own, wanted = load(vector.ctypes.data + offset, WIDTH), load(target.ctypes.data + offset, WIDTH)
        mask = load(is_row.ctypes.data + offset, WIDTH)
        counts = counts + count_ones((to_bits(own) ^ to_bits(wanted)) & to_bits(mask))
    for index in range(WIDTH):
        wrong += lane(counts, index)
    return wrong


@helper
def new_scratch() -> np.ndarray:
    """Returns the working memory that `score` needs."""
    return np.empty((1, TALLY))


@helper
def score(
    vector: np.ndarray, rows: int, sinks: np.ndarray, numbers: np.ndarray, targets: np.ndarray, scratch: np.ndarray
) -> tuple[float, bool]:
    """Returns the error of a padded real vector, and whether it is a solution. The arrays are a `VectorScoring`."""
    outputs, target, tolerance = vector.ctypes.data, targets.ctypes.data, numbers[_TOLERANCE]
    slope, intercept, summed = 1.0, 0.0, 0.0
    if sinks[_MOMENTS]:
        _sum(sinks[_MOMENTS], outputs, target + targets.strides[0], rows, 1.0, 0.0, 0.0, scratch)
        slope, intercept, summed = fitted(scratch, 0, rows, numbers[_MEAN], numbers[_OFFSET], numbers[_VARIATION])
    if summed <= numbers[_TRUSTED]:
        summed = _sum(sinks[_MEASURE], outputs, target, rows, slope, intercept, tolerance, scratch)
    error = math.sqrt(summed / numbers[_DIVISOR]) if numbers[_TAKES_ROOT] else summed / numbers[_DIVISOR]
    if numbers[_SUCCESS] < error <= numbers[_CANDIDATE] and sinks[_MISSES]:
        return error, _sum(sinks[_MISSES], outputs, target, rows, slope, intercept, tolerance, scratch) == 0
    return error, error <= numbers[_SUCCESS]


@helper
def _sum(
    sink: int, outputs: int, target: int, rows: int, slope: float, intercept: float, tolerance: float, tally: np.ndarray
) -> float:
    for index in range(TALLY):
        tally[0, index] = 0.0
    tally[0, SLOPE], tally[0, INTERCEPT], tally[0, TOLERANCE] = slope, intercept, tolerance
    call(sink, tally.ctypes.data, outputs, target, 0, 8 * rows)
    summed = total(tally, 0, 0)
    return summed if summed < np.inf else np.inf
