"""The sizes of subtrees, and their exact means under random choice."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest, longest
from sgp.programs.words import arity_of
from sgp.trees.edits import UNIFORM_POINTS


@helper
def subtree_sizes(words: np.ndarray, start: int, end: int, sizes: np.ndarray, stack: np.ndarray) -> None:
    """Writes the size of each node's subtree to sizes[:end - start]. `stack` is scratch space for as many."""
    top = 0
    for node in range(end - start):
        stack[uint64(top)] = node
        top -= arity_of(words[uint64(start + node)])
        sizes[uint64(node)] = node + 1 - stack[uint64(top)]
        top += 1


def mean_subtree_sizes(trees: Forest, function_probability: float) -> np.ndarray:
    """For each tree, the expected size of the subtree that `pick_node` picks."""
    return mean_subtree_sizes_kernel(trees.words, trees.starts, trees.ends, function_probability)


@kernel
def mean_subtree_sizes_kernel(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, probability: float
) -> np.ndarray:
    """The expected size of each tree's chosen subtree, if a function is chosen with that probability."""
    room = longest(starts, ends) + 1
    sizes, stack, means = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(len(starts))
    for tree in range(len(starts)):
        subtree_sizes(words, starts[tree], ends[tree], sizes, stack)
        count, total, leaves = ends[tree] - starts[tree], 0, 0
        for node in range(count):
            total += sizes[node]
            leaves += sizes[node] == 1
        if probability == UNIFORM_POINTS or count == 1:
            means[tree] = total / count
        else:
            means[tree] = probability * (total - leaves) / (count - leaves) + (1 - probability)
    return means
