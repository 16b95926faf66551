"""Random streams that are plain arrays, so that kernels take them at no cost and checkpoints hold them as they are."""

import hashlib
import math

import numpy as np
from numba import uint64

from sgp.core.elementary import scalar_log
from sgp.core.jit import helper, kernel

Stream = np.ndarray  # uint64: a counter and a key


def stream(*name: int | str) -> Stream:
    """Returns a new stream with that name, such as (seed, "island", 3). Different names give unrelated streams."""
    plain = tuple(part.item() if isinstance(part, np.generic) else part for part in name)  # NumPy's print differently
    return np.frombuffer(hashlib.sha256(repr(plain).encode()).digest(), "<u8", 2).copy()


@helper
def random_bits(rng: Stream) -> int:
    """Draws 64 bits by SplitMix64, with the key mixed in halfway so that no two streams are shifts of each other."""
    z = rng[0] = rng[0] + uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9) + rng[1]
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@helper
def uniform(rng: Stream) -> float:
    """Draws a number from [0, 1)."""
    return np.int64(random_bits(rng) >> uint64(11)) * 2.0**-53


@helper
def below(rng: Stream, bound: int) -> int:
    """Draws a whole number from 0 to bound - 1."""
    return int(uniform(rng) * bound)


@helper
def normal(rng: Stream) -> float:
    """Draws a standard normal number, by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(rng) - 1, 2 * uniform(rng) - 1
        radius = x * x + y * y
        if 0 < radius < 1:
            return x * math.sqrt(-2 * scalar_log(radius) / radius)


@kernel
def uniforms(rng: Stream, count: int) -> np.ndarray:
    """Draws `count` numbers from [0, 1)."""
    values = np.empty(count)
    for index in range(count):
        values[index] = uniform(rng)
    return values


@kernel
def normals(rng: Stream, count: int) -> np.ndarray:
    """Draws `count` standard normal numbers."""
    values = np.empty(count)
    for index in range(count):
        values[index] = normal(rng)
    return values


@kernel
def successes(rng: Stream, first: int, stop: int, probability: float) -> np.ndarray:
    """Chooses each of first..stop - 1 with that probability, and returns those chosen in order."""
    chosen, count = np.empty(stop - first, np.int64), 0
    for index in range(first, stop):
        chosen[count] = index
        count += uniform(rng) < probability
    return chosen[:count]


@kernel
def permutation(rng: Stream, count: int) -> np.ndarray:
    """Returns 0..count - 1 in random order."""
    order = np.empty(count, np.int64)
    for index in range(count):
        other = below(rng, index + 1)
        order[index] = order[other]
        order[other] = index
    return order
