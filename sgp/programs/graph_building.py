"""Builds, prunes and expands the graph of one program. As a tree it may be exponentially larger."""

import functools
import math

import numpy as np
from numba import int64

from sgp.core.jit import kernel
from sgp.programs.graph import Graph, empty_graph
from sgp.programs.primitives import primitive
from sgp.programs.value_types import REAL
from sgp.programs.words import MAX_ARITY, arity_of, constant, symbol

_RESCALING = 256  # bits


class GraphBuilder:
    """Makes a graph a node at a time, after those of `base`. Equal new nodes are one."""

    def __init__(self, domain: str, base: Graph | None = None) -> None:
        self._domain, self._nodes = domain, dict[tuple[int, ...], int]()
        self._base = base or empty_graph()

    def node(self, word: int, *arguments: int) -> int:
        """Returns the number of the node with that word and those earlier nodes as arguments, adding it if new."""
        key = (word, *arguments, 0, 0, 0)[: 1 + MAX_ARITY]
        return self._nodes.setdefault(key, len(self._base.words) + len(self._nodes))

    def input(self, index: int) -> int:
        return self.node(symbol(index, 0))

    def constant(self, value: float) -> int:
        return self.node(constant(value))

    def apply(self, name: str, *arguments: int) -> int:
        """Returns the node that applies the primitive of that name."""
        return self.node(primitive(self._domain, name).word, *arguments)

    def chain(self, name: str, nodes: list[int]) -> int:
        """Returns the node that folds these from the left, by a primitive of two arguments."""
        return functools.reduce(functools.partial(self.apply, name), nodes)

    def graph(self, root: int) -> Graph:
        """Returns the program with that root, without the nodes that it does not need."""
        words, arguments, _ = self.whole([root])
        return rooted(words, arguments, root)

    def whole(self, roots: list[int]) -> Graph:
        """Returns the graph with these roots and every node, needed or not."""
        new = np.array(list(self._nodes), np.int64).reshape(-1, 1 + MAX_ARITY)
        arguments = np.concatenate([self._base.arguments, new[:, 1:].astype(np.uint32)])
        return Graph(np.append(self._base.words, new[:, 0]), arguments, np.array(roots, np.uint32))


def pruned(graph: Graph) -> Graph:
    """The same programs without the nodes that no root needs. The others keep their order."""
    arguments, roots = (np.ascontiguousarray(nodes, np.uint32) for nodes in (graph.arguments, graph.roots))
    return Graph(*_needed(graph.words, arguments, roots))


def rooted(words: np.ndarray, arguments: np.ndarray, root: int) -> Graph:
    """The graph of the single program whose root is that node."""
    return pruned(Graph(words, arguments, np.array([root], np.uint32)))


def scaled(graph: Graph, slope: float, intercept: float) -> Graph:
    """intercept + slope * the program, in nodes that follow the program's own."""
    builder = GraphBuilder(REAL, graph)
    line = builder.constant(intercept)
    if slope:
        line = builder.apply("add", line, builder.apply("mul", builder.constant(slope), int(graph.roots[0])))
    return builder.graph(line)


def shifted(graph: Graph, by: int) -> Graph:
    """Returns the graph without node 0, and renumbered to follow `by` other nodes."""
    arguments, shift = graph.arguments[1:], np.uint32(by - 1)
    return Graph(graph.words[1:], np.where(arguments > 0, arguments + shift, arguments), graph.roots + shift)


def expanded_size(graph: Graph) -> int:
    """The size of a single program as a tree: exact up to 2^53, and beyond that in its leading digits."""
    leading, shift = _expanded_size(graph.words, graph.arguments)
    return int(leading) << shift


def expanded(graph: Graph) -> np.ndarray:
    """Returns a single program's postfix tree. The caller must know that it fits in memory."""
    return _expanded(graph.words, graph.arguments, expanded_size(graph))


@kernel
def _needed(words: np.ndarray, arguments: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    last = 0
    for root in roots:
        last = max(last, int64(root))
    renumbered, kept_roots = np.zeros(last + 1, np.uint32), np.empty(len(roots), np.uint32)
    renumbered[0] = 1
    for root in roots:
        renumbered[root] = 1
    count = 0
    for node in range(last, -1, -1):
        if renumbered[node]:
            count += 1
            for place in range(3):
                renumbered[arguments[node, place]] = 1
    kept_words, kept_arguments, count = np.empty(count, np.int64), np.empty((count, 3), np.uint32), 0
    for node in range(last + 1):
        if renumbered[node]:
            renumbered[node], kept_words[count] = count, words[node]
            for place in range(3):
                kept_arguments[count, place] = renumbered[arguments[node, place]]
            count += 1
    for place in range(len(roots)):
        kept_roots[place] = renumbered[roots[place]]
    return kept_words, kept_arguments, kept_roots


@kernel
def _expanded_size(words: np.ndarray, arguments: np.ndarray) -> tuple[float, int]:
    """Returns a size as (leading, shift), for leading * 2^shift. Exact whole numbers would take quadratic time."""
    leading, shifts = np.zeros(len(words)), np.zeros(len(words), np.int64)
    for node in range(1, len(words)):
        shift = max(shifts[arguments[node, 0]], shifts[arguments[node, 1]], shifts[arguments[node, 2]])
        size = math.ldexp(1.0, -shift)
        for place in range(3):
            size += math.ldexp(leading[arguments[node, place]], shifts[arguments[node, place]] - shift)
        if size > 2.0 ** (2 * _RESCALING):
            size, shift = math.ldexp(size, -_RESCALING), shift + _RESCALING
        leading[node], shifts[node] = size, shift
    return leading[-1], shifts[-1]


@kernel
def _expanded(words: np.ndarray, arguments: np.ndarray, size: int) -> np.ndarray:
    tree, pending, waiting = np.empty(size, np.int64), np.empty(size, np.int64), 1
    pending[0] = len(words) - 1
    for position in range(size - 1, -1, -1):
        waiting -= 1
        node = pending[waiting]
        tree[position] = words[node]
        for place in range(arity_of(words[node])):
            pending[waiting] = arguments[node, place]
            waiting += 1
    return tree
