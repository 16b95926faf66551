"""Drawing by weight without replacement, from a binary tree of sums whose leaves are the weights."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.randomness import Stream, uniform


@helper
def filled(weights: np.ndarray) -> np.ndarray:
    count = len(weights)
    urn = np.zeros(2 * count)
    for item in range(count):
        urn[count + item] = weights[item]
    for node in range(count - 1, 0, -1):
        urn[node] = urn[2 * node] + urn[2 * node + 1]
    return urn


@helper
def put(urn: np.ndarray, item: int, weight: float) -> None:
    node = len(urn) // 2 + item
    urn[uint64(node)] = weight
    while node > 1:
        weight += urn[uint64(node ^ 1)]
        node >>= 1
        urn[uint64(node)] = weight


@helper
def take(urn: np.ndarray, rng: Stream) -> int:
    """Some weight must be left."""
    count, node, point = len(urn) // 2, 1, uniform(rng) * urn[1]
    while node < count:
        left = urn[uint64(2 * node)]
        goes_right = (point >= left) & (urn[uint64(2 * node + 1)] > 0)
        point -= left * goes_right
        node = 2 * node + goes_right
    put(urn, node - count, 0.0)
    return node - count


@kernel
def sample(weights: np.ndarray, count: int, rng: Stream) -> np.ndarray:
    """`count` different items, of at least as many positive weights."""
    urn, chosen = filled(weights), np.empty(count, np.int64)
    for place in range(count):
        chosen[place] = take(urn, rng)
    return chosen
