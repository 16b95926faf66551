"""The constant closest to the desired semantics."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.core.simd import from_bits
from sgp.programs.inverses import ANY
from sgp.semantic.guided.scan import CHUNK, COUNT, SQUARED, VALUES, WEIGHT, summed

_REFINEMENTS = 8


@kernel
def fitted_constants(
    terms: np.ndarray, lengths: np.ndarray, measure: int, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns, for each hole, a constant that is nearer than its bound, or NaN; and then the distances.

    By absolute distance the best constant is one of the desired values. By squared distance the best of those is moved
    to the mean of each row's nearest value, which is exact where rows have one value each.
    """
    constants, distances = np.full(len(lengths), np.nan), np.empty(len(lengths))
    candidates, sums = np.empty(len(terms) * (terms.shape[2] - VALUES) + CHUNK), np.empty(CHUNK)
    for signed_desire in range(len(lengths)):
        desire, count = uint64(signed_desire), 0
        best, least, length = np.nan, ANY if measure == SQUARED else bounds[desire], lengths[desire]
        for position in range(length):
            for value in range(terms[position, desire, COUNT]):
                candidates[count] = from_bits(terms[position, desire, VALUES + value])
                count += 1
        for _ in range(1 + _REFINEMENTS):
            before = least
            for spare in range(count, count + CHUNK):
                candidates[spare] = np.nan
            for first in range(0, count, CHUNK):
                if summed(sums, candidates.ctypes.data + 8 * first, 0, terms, desire, length, measure, least):
                    for member in range(CHUNK):
                        if sums[member] < least:
                            best, least = candidates[first + member], sums[member]
            if measure != SQUARED or least == before:
                break
            candidates[0], count = _mean_of_nearest(terms, desire, length, best), 1
        constants[desire], distances[desire] = best if least < bounds[desire] else np.nan, least
    return constants, distances


@helper
def _mean_of_nearest(terms: np.ndarray, desire: int, length: int, constant: float) -> float:
    total = weights = 0.0
    for position in range(length):
        term, nearest = terms[position, desire], np.inf
        for value in range(term[COUNT]):
            if abs(from_bits(term[VALUES + value]) - constant) < abs(nearest - constant):
                nearest = from_bits(term[VALUES + value])
        total, weights = total + from_bits(term[WEIGHT]) * nearest, weights + from_bits(term[WEIGHT])
    return total / weights
