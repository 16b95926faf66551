"""Drawing by weight without replacement, from a binary tree of sums whose leaves are the weights."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.randomness import Stream, uniform


@helper
def filled(weights: np.ndarray) -> np.ndarray:
    """Returns the tree of these weights. Node n has the children 2n and 2n + 1."""
    count = len(weights)
    sums = np.zeros(2 * count)
    for item in range(count):
        sums[count + item] = weights[item]
    for node in range(count - 1, 0, -1):
        sums[node] = sums[2 * node] + sums[2 * node + 1]
    return sums


@helper
def put(sums: np.ndarray, item: int, weight: float) -> None:
    """Sets an item's weight."""
    node = len(sums) // 2 + item
    sums[uint64(node)] = weight
    while node > 1:
        weight += sums[uint64(node ^ 1)]
        node >>= 1
        sums[uint64(node)] = weight


@helper
def take(sums: np.ndarray, rng: Stream) -> int:
    """Draws an item, and sets its weight to 0. Some weight must be left."""
    count, node, point = len(sums) // 2, 1, uniform(rng) * sums[1]
    while node < count:
        left = sums[uint64(2 * node)]
        goes_right = (point >= left) & (sums[uint64(2 * node + 1)] > 0)
        point -= left * goes_right
        node = 2 * node + goes_right
    put(sums, node - count, 0.0)
    return node - count


@kernel
def sample(weights: np.ndarray, count: int, rng: Stream) -> np.ndarray:
    """Draws `count` different items. At least so many weights must be positive."""
    sums, chosen = filled(weights), np.empty(count, np.int64)
    for place in range(count):
        chosen[place] = take(sums, rng)
    return chosen
