"""Exact selection probabilities, and what they predict for a trait of the parents drawn."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel


def tournament_probabilities(keys: np.ndarray, size: int) -> np.ndarray:
    """Returns each individual's chance of winning a tournament of that size."""
    ordered = keys.copy()
    ordered.sort()  # this and a search for each key take half the time of argsort
    return _tournament_probabilities(keys, ordered, size)


@kernel
def _tournament_probabilities(keys: np.ndarray, ordered: np.ndarray, size: int) -> np.ndarray:
    count = len(keys)
    shares, groups = np.empty(count), 0  # `ordered` is reused for each group's key
    first, none_better = 0, 1.0  # the chance that no entrant beats the group that starts at `first`
    for stop in range(1, count + 1):
        if stop == count or ordered[uint64(stop)] != ordered[uint64(first)]:
            all_worse = _power((count - stop) / count, size)
            ordered[groups], shares[groups] = ordered[uint64(first)], (none_better - all_worse) / (stop - first)
            first, none_better, groups = stop, all_worse, groups + 1
    # All the binary searches take each step together, which needs no branch and hides their latency.
    found = np.zeros(count, np.int64)
    while groups > 1:
        half = groups // 2
        for index in range(count):
            found[index] += half * (ordered[uint64(found[index] + half)] <= keys[index])
        groups -= half
    odds = np.empty(count)
    for index in range(count):
        odds[index] = shares[uint64(found[index])]
    return odds


@helper
def _power(base: float, exponent: int) -> float:
    result = 1.0
    while exponent:
        result *= base if exponent & 1 else 1.0
        base, exponent = base * base, exponent >> 1
    return result


@kernel
def moments(weights: np.ndarray, trait: np.ndarray) -> tuple[float, float]:
    """Returns a trait's mean and variance under draws in proportion to the weights, or uniform ones if all are 0."""
    total = first = second = 0.0
    for index in range(len(weights)):
        shifted = trait[index] - trait[0]  # so that a trait that is the same in all comes out exactly
        total += weights[index]
        first += weights[index] * shifted
        second += weights[index] * shifted * shifted
    if total == 0:
        total = len(weights)
        for index in range(len(weights)):
            first += trait[index] - trait[0]
            second += (trait[index] - trait[0]) * (trait[index] - trait[0])
    mean = first / total
    return trait[0] + mean, max(0.0, second / total - mean * mean)
