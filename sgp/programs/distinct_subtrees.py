"""The distinct subtrees of many programs. They are the nodes of the programs' shared graph."""

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.programs.forest import Forest, longest
from sgp.programs.graph import Graph, lower
from sgp.programs.interpreter import Batch
from sgp.programs.words import arity_of


class DistinctSubtrees:
    """The distinct subtrees of a forest, of which one graph holds 2 million at most.

    Part i is node i + 1 of the graph, so its arguments come before it.
    """

    def __init__(self, programs: Forest) -> None:
        self.graph = lower(programs)
        self.part_at, ends, sizes, self.depths = _located(*self.graph, programs.starts, programs.ends)
        """The part whose root is each word of `programs.compact()`, and each part's depth in edges."""
        self.trees = Forest(programs.words, ends - sizes, ends)
        """Each part as a tree."""

    def __len__(self) -> int:
        return len(self.trees)

    def outputs(self, inputs: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
        """A vector for each chosen part, or for all. Only those vectors are ever held in memory."""
        parts = np.arange(len(self)) if chosen is None else chosen
        return Batch(Graph(self.graph.words, self.graph.arguments, (parts + 1).astype(np.uint32)), inputs).outputs()


@kernel
def _located(
    words: np.ndarray, arguments: np.ndarray, roots: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    count, total = len(words), 0
    for tree in range(len(starts)):
        total += ends[tree] - starts[tree]
    part_at, part_ends = np.empty(total, np.int64), np.empty(count, np.int64)
    stack, first = np.empty(longest(starts, ends) + 3, np.uint32), 0
    for tree in range(len(starts)):
        size, top = ends[tree] - starts[tree], 0
        stack[0] = roots[tree]
        for position in range(size - 1, -1, -1):
            node = stack[uint64(top)]
            part_at[uint64(first + position)], part_ends[node] = np.int64(node) - 1, starts[tree] + position + 1
            for argument in range(3):
                stack[uint64(top + argument)] = arguments[node, argument]
            top += arity_of(words[node]) - 1
        first += size
    sizes, depths = np.empty(count, np.int64), np.empty(count, np.int64)
    sizes[0], depths[0] = 0, -1
    for node in range(1, count):
        a, b, c = arguments[node, 0], arguments[node, 1], arguments[node, 2]
        sizes[node], depths[node] = 1 + sizes[a] + sizes[b] + sizes[c], 1 + max(depths[a], depths[b], depths[c])
    return part_at, part_ends[1:], sizes[1:], depths[1:]
