"""Tree edit distance: the fewest insertions, deletions and relabellings of single nodes (Zhang and Shasha 1989)."""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest, subtree_start
from sgp.programs.words import arity_of

UNKNOWN = -1
_MOST_CELLS = 1 << 22
_MOST_STEPS = 1 << 26  # about a tenth of a second


def edit_distances(first: Forest, second: Forest) -> np.ndarray:
    """Returns the distance of each pair of trees: UNKNOWN if one is empty, or if what differs is too large."""
    return _distances(first.words, first.starts, first.ends, second.words, second.starts, second.ends)


@kernel
def _distances(
    a: np.ndarray, a_starts: np.ndarray, a_ends: np.ndarray, b: np.ndarray, b_starts: np.ndarray, b_ends: np.ndarray
) -> np.ndarray:
    distances = np.full(len(a_starts), UNKNOWN)
    for pair in range(len(distances)):
        first, second = a[a_starts[pair] : a_ends[pair]], b[b_starts[pair] : b_ends[pair]]
        if len(first) and len(second):
            i, j = _fork(first, second)
            distances[pair] = _distance(
                first[subtree_start(first, i) : i + 1], second[subtree_start(second, j) : j + 1]
            )
    return distances


@helper
def _fork(a: np.ndarray, b: np.ndarray) -> tuple[int, int]:
    """The roots of the least subtrees that hold every difference. The context around them adds nothing."""
    shortest, before, after = min(len(a), len(b)), 0, 0
    while before < shortest and a[before] == b[before]:
        before += 1
    while after < shortest and a[len(a) - 1 - after] == b[len(b) - 1 - after]:
        after += 1
    for back in range(min(after, shortest - 1), 0, -1):
        i, j = len(a) - 1 - back, len(b) - 1 - back
        if subtree_start(a, i) == subtree_start(b, j) <= before:
            return i, j
    return len(a) - 1, len(b) - 1


@helper
def _shape(tree: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Each node's leftmost leaf; whether it is the highest node with that leaf; and the sizes of such nodes in all."""
    leftmost, is_key, work = np.empty(len(tree), np.int64), np.ones(len(tree), np.bool_), 0
    for node in range(len(tree)):
        leftmost[node] = child = node
        for _ in range(arity_of(tree[node])):
            child = leftmost[node] - 1
            leftmost[node] = leftmost[child]
        is_key[child] = child == node
    for node in range(len(tree)):
        work += is_key[node] * (node + 1 - leftmost[node])
    return leftmost, is_key, work


@helper
def _distance(a: np.ndarray, b: np.ndarray) -> int:
    (a_left, a_is_key, a_work), (b_left, b_is_key, b_work) = _shape(a), _shape(b)
    if len(a) * len(b) > _MOST_CELLS or a_work * b_work > _MOST_STEPS:
        return UNKNOWN
    trees, forests = np.empty((len(a), len(b)), np.int32), np.empty((len(a) + 1, len(b) + 1), np.int32)
    for a_root in range(len(a)):
        for b_root in range(len(b) if a_is_key[a_root] else 0):
            if not b_is_key[b_root]:
                continue
            a_first, b_first = a_left[a_root], b_left[b_root]
            for j in range(b_first, b_root + 2):
                forests[a_first, j] = j - b_first
            for i in range(a_first, a_root + 1):
                forests[i + 1, b_first] = i + 1 - a_first
                for j in range(b_first, b_root + 1):
                    apart = min(forests[i, j + 1], forests[i + 1, j]) + 1
                    if a_left[i] == a_first and b_left[j] == b_first:
                        forests[i + 1, j + 1] = trees[i, j] = min(apart, forests[i, j] + (a[i] != b[j]))
                    else:
                        forests[i + 1, j + 1] = min(apart, forests[a_left[i], b_left[j]] + trees[i, j])
    return trees[len(a) - 1, len(b) - 1]
