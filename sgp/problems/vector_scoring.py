"""The error of one real vector, for loops that are compiled whole. It goes through the evaluator's own sums."""

import math
from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper
from sgp.core.simd import call
from sgp.programs.reductions import INTERCEPT, SLOPE, TALLY, TOLERANCE, total
from sgp.programs.scaling import fitted

_MEASURE, _MISSES, _MOMENTS = range(3)
_DIVISOR, _TAKES_ROOT, _TRUSTED, _TOLERANCE, _CANDIDATE, _SUCCESS, _MEAN, _OFFSET, _VARIATION = range(9)


class VectorScoring(NamedTuple):
    sinks: np.ndarray  # addresses in this process, or 0 for a sum that is not needed
    numbers: np.ndarray
    targets: np.ndarray  # padded: as it is, and centred


@helper
def new_scratch() -> np.ndarray:
    return np.empty((1, TALLY))


@helper
def score(
    vector: np.ndarray, rows: int, sinks: np.ndarray, numbers: np.ndarray, targets: np.ndarray, scratch: np.ndarray
) -> tuple[float, bool]:
    """The error of a padded vector, and whether it is a solution."""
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
