"""The exact laws of a climber whose every step is one of `writes` equally likely writes to disjoint blocks.

A block is a set of rows, and a write forces them all to one label. One write repairs each `bad` block, which is one
with a wrong row. So the time is a sum of geometric variables with chances j/writes, j = 1 … bad.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def harmonic(count: ArrayLike) -> np.ndarray:
    """The harmonic number 1 + 1/2 + ... + 1/count."""
    return special.digamma(np.asarray(count, float) + 1) - special.digamma(1)


def mean_time(writes: ArrayLike, bad: ArrayLike) -> np.ndarray:
    """The expected steps to draw each of `bad` writes among `writes` equally likely ones."""
    return np.asarray(writes) * harmonic(bad)


def time_variance(writes: ArrayLike, bad: ArrayLike) -> np.ndarray:
    """The variance of the steps whose mean is `mean_time`."""
    squares = special.zeta(2, 1) - special.zeta(2, np.asarray(bad, float) + 1)
    return np.square(writes) * squares - mean_time(writes, bad)


def unfinished(writes: float, most_bad: int, steps: int, generations: int) -> np.ndarray:
    """P(T > generation · steps), by generation and number of bad blocks, both from 0.

    It follows the Markov chain, since the alternating sum for it cancels badly.
    """
    chances = np.arange(most_bad + 1) / writes
    generation = np.linalg.matrix_power(np.diag(1 - chances) + np.diag(chances[1:], -1), steps)
    rows = [1.0 * (chances > 0)]
    for _ in range(generations):
        rows.append(generation @ rows[-1])
    return np.array(rows)


def all_apart(rows: int, blocks: float) -> float:
    """The chance that uniform rows all fall into different blocks."""
    return float(np.prod(np.maximum(1 - np.arange(rows) / blocks, 0)))


def none_mixed(rows: int, blocks: float) -> float:
    """The chance that no block gets both labels, when each row's label is a fair coin whatever its block."""
    occupied = np.arange(rows + 1)
    chances = 1.0 * (occupied == 0)
    for _ in range(rows):
        chances = chances * occupied / (2 * blocks) + np.r_[0, (chances * (1 - occupied / blocks))[:-1]]
    return float(chances.sum())
