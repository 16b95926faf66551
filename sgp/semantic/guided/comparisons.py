"""The kernels of `RowSample`'s comparisons. Vectors fill whole SIMD blocks, and lie one after another."""

import math

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.core.simd import WIDTH, absolute, any_lane, fma, lane, load, splat, to_bits
from sgp.randomness import Stream, below

_NOISE_BITS = 16  # the last bits of a float64, in which equal functions differ by rounding
_NOISE = 2.0 ** (_NOISE_BITS - 52)
_MIXER = 0x2545F4914F6CDD1D


@kernel
def distances(first: np.ndarray, second: np.ndarray, weights: np.ndarray, is_euclidean: bool) -> np.ndarray:
    """The weighted distance between each vector of `first` and its partner in `second`."""
    results = np.empty(len(first))
    for pair in range(len(first)):
        ours, theirs = first.ctypes.data + pair * first.strides[0], second.ctypes.data + pair * second.strides[0]
        sums, total = splat(0.0, WIDTH), 0.0
        for offset in range(0, 8 * len(weights), 8 * WIDTH):
            gap = absolute(load(ours + offset, WIDTH) - load(theirs + offset, WIDTH))
            sums = fma(gap * gap if is_euclidean else gap, load(weights.ctypes.data + offset, WIDTH), sums)
        for index in range(WIDTH):
            total += lane(sums, index)
        results[pair] = np.inf if not total < np.inf else math.sqrt(total) if is_euclidean else total
    return results


@kernel
def fingerprints(vectors: np.ndarray, are_bits: bool) -> np.ndarray:
    """A hash of each vector."""
    results = np.empty(len(vectors), np.int64)
    for vector in range(len(vectors)):
        mixed, zeros, result = to_bits(splat(0.0, WIDTH)), splat(0.0, WIDTH), uint64(0)
        for offset in range(0, 8 * vectors.shape[1], 8 * WIDTH):
            values = load(vectors.ctypes.data + vector * vectors.strides[0] + offset, WIDTH)
            zeros = fma(values, 0.0, zeros)
            rounded = (to_bits(values + 0.0) + (1 << _NOISE_BITS - 1)) >> _NOISE_BITS  # adding 0 makes -0 positive
            mixed = (mixed + (to_bits(values) if are_bits else rounded)) * _MIXER
            mixed = mixed ^ (mixed >> 29)
        for index in range(WIDTH):
            result = (result + uint64(lane(mixed, index))) * uint64(_MIXER)
            result ^= result >> uint64(29)
        results[vector] = 0 if any_lane(zeros != 0.0) and not are_bits else np.int64(result) | 1
    return results


@kernel
def are_constant(vectors: np.ndarray) -> np.ndarray:
    """Whether each vector has one value on all rows, to within rounding."""
    results = np.ones(len(vectors), np.bool_)
    for vector in range(len(vectors)):
        for row in range(1, vectors.shape[1]):
            if not abs(vectors[vector, row] - vectors[vector, 0]) <= _NOISE * abs(vectors[vector, 0]):
                results[vector] = False
                break
    return results


@kernel
def halfway(first: np.ndarray, second: np.ndarray, rng: Stream) -> np.ndarray:
    """For each pair of bit vectors, a random one that lies halfway between them."""
    middles = first.copy()
    for pair in range(len(first)):
        left = 0
        for word in range(first.shape[1]):
            differing = first[pair, word] ^ second[pair, word]
            while differing:
                left, differing = left + 1, differing & differing - 1
        wanted = (left + below(rng, 2)) // 2
        for word in range(first.shape[1]):
            differing = first[pair, word] ^ second[pair, word]
            while differing:
                if below(rng, left) < wanted:
                    middles[pair, word] ^= differing & -differing
                    wanted -= 1
                left, differing = left - 1, differing & differing - 1
    return middles
