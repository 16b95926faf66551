"""The ε of a case (La Cava, Spector and Danai 2016): the median absolute deviation of the errors on it."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.selection.matrices import WORST, by_case


def within_epsilon(errors: np.ndarray) -> np.ndarray:
    """Returns whether each of `errors[programs, cases]` is within ε of its case's least. NaN stands for unknown."""
    turned = by_case(errors, np.arange(len(errors)))
    least = np.fmin.reduce(turned, axis=1)
    return (errors <= least + epsilons(turned, np.ones(len(errors), np.int64))) & (errors < WORST)


@kernel
def epsilons(errors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Returns each case's ε, given `errors[cases, groups]` and the number of programs in each group."""
    everyone, room = np.arange(len(counts)), 1
    for count in counts:
        room += count
    result, scratch = np.empty(len(errors)), np.empty(room)
    for case in range(len(errors)):
        result[case] = deviation(errors[case], everyone, len(everyone), counts, scratch)
    return result


@helper
def deviation(errors: np.ndarray, groups: np.ndarray, left: int, counts: np.ndarray, scratch: np.ndarray) -> float:
    """Returns the median absolute deviation among the programs of the first `left` of these groups.

    `scratch` has room for them and one more.
    """
    size = 0
    for place in range(left):
        group = uint64(groups[place])
        error = scratch[uint64(size)] = errors[group]
        for copy in range(1, counts[group]):
            scratch[uint64(size + copy)] = error
        size += counts[group] * (error == error)
    if size == 0:
        return 0.0
    middle = 0.0
    for _ in range(2):
        for place in range(size):
            scratch[place] = abs(scratch[place] - middle)
        middle = _median(scratch, size)
    return middle


@helper
def _median(values: np.ndarray, size: int) -> float:
    """Quickselect without branches on the data, which it reorders."""
    low, high, half = 0, size, size // 2
    while high - low > 1:
        a, b, c = values[uint64(low)], values[uint64((low + high) // 2)], values[uint64(high - 1)]
        pivot = max(min(a, b), min(max(a, b), c))
        cut = _partition(values, low, high, pivot, False)
        if half < cut:
            high = cut
        elif cut > low:
            low = cut
        else:  # the pivot is the least, so its equals go first
            low = _partition(values, low, high, pivot, True)
            high = low if half < low else high
    if size % 2:
        return values[half]
    lower = values[0]
    for place in range(half):
        lower = max(lower, values[place])
    return (lower + values[half]) / 2


@helper
def _partition(values: np.ndarray, low: int, high: int, pivot: float, with_equals: bool) -> int:
    cut = low
    for place in range(low, high):
        value = values[uint64(place)]
        values[uint64(place)] = values[uint64(cut)]
        values[uint64(cut)] = value
        cut += value <= pivot if with_equals else value < pivot
    return cut
