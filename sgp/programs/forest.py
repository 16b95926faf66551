"""Many programs as postfix trees in one array of words. A subtree is a slice that ends at its root."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numba import int64, uint64

from sgp.core.jit import helper, kernel
from sgp.core.simd import copy_bytes
from sgp.programs.words import arity_of


class Forest:
    """A sequence of trees: tree i is words[starts[i]:ends[i]]. Words are never overwritten, so forests share them."""

    __slots__ = ("_used", "ends", "starts", "words")

    def __init__(self, words: np.ndarray, starts: np.ndarray, ends: np.ndarray, used: int | None = None) -> None:
        """The words from `used` on are spare room for `put`, and must belong to this forest alone."""
        self.words, self.starts, self.ends = words, starts, ends
        self._used = len(words) if used is None else used

    @classmethod
    def packed(cls, words: np.ndarray, sizes: np.ndarray) -> "Forest":
        """The forest whose trees, of these sizes, lie one after another in `words`."""
        ends = np.add.accumulate(sizes, dtype=np.int64)
        return cls(words, ends - sizes, ends)

    @classmethod
    def of(cls, trees: Sequence[Any]) -> "Forest":
        """A forest of copies of these trees."""
        words = np.concatenate([np.empty(0, np.int64), *(np.asarray(tree, np.int64) for tree in trees)])
        return cls.packed(words, np.array([len(tree) for tree in trees], np.int64))

    @classmethod
    def joined(cls, forests: Sequence["Forest"]) -> "Forest":
        """All the trees of these forests, in order."""
        counts, words = [len(forest) for forest in forests], np.empty(sum(forest.nodes for forest in forests), np.int64)
        joined = cls(words, np.empty(sum(counts), np.int64), np.empty(sum(counts), np.int64), used=0)
        for forest, stop in zip(forests, itertools.accumulate(counts), strict=True):
            joined.put(np.arange(stop - len(forest), stop), forest)
        return joined

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> np.ndarray:
        return self.words[self.starts[index] : self.ends[index]]

    @property
    def sizes(self) -> np.ndarray:
        return self.ends - self.starts

    @property
    def nodes(self) -> int:
        """The number of words in all its trees."""
        return _nodes(self.starts, self.ends)

    def depths(self) -> np.ndarray:
        """Each tree's depth in edges: a lone leaf has depth 0."""
        return _depths(self.words, self.starts, self.ends)

    def take(self, chosen: np.ndarray | slice) -> "Forest":
        """The chosen trees, without copying their words."""
        if isinstance(chosen, slice):  # indexing by it gives views, which `put` would write through
            return Forest(self.words, self.starts[chosen].copy(), self.ends[chosen].copy())
        return Forest(self.words, self.starts[chosen], self.ends[chosen])

    def batches(self, nodes: int) -> Iterator["Forest"]:
        """Splits it into consecutive forests, each of at most so many nodes and one more tree."""
        sizes = self.sizes
        firsts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // nodes, prepend=-1)).tolist()
        return (self.take(slice(first, stop)) for first, stop in itertools.pairwise([*firsts, len(self)]))

    def compact(self, spare: int = 0) -> "Forest":
        """A copy whose trees lie in order with nothing between them, and with room for `spare` more words."""
        words = np.empty(self.nodes + spare, np.int64)
        copy = Forest(words, np.empty_like(self.starts), np.empty_like(self.ends), used=0)
        copy.put(np.arange(len(self)), self)
        return copy

    def put(self, positions: np.ndarray, trees: "Forest") -> None:
        """Replace the trees at `positions`, in time proportional to the new ones on average."""
        while True:
            used = _append(
                self.words, self.starts, self.ends, self._used, positions, trees.words, trees.starts, trees.ends
            )
            if used >= 0:
                self._used = used
                return
            roomy = self.compact(spare=trees.nodes + self.nodes // 2)
            self.words, self.starts, self.ends, self._used = roomy.words, roomy.starts, roomy.ends, roomy._used

    def in_place_of(self, positions: np.ndarray, others: "Forest") -> "Forest":
        """Returns `others` with these trees at `positions`, where `put` would be slow because most are replaced.

        It copies the remaining trees into this forest's spare room, which the result takes over.
        """
        starts, ends = np.zeros((2, len(others)), np.int64)
        starts[positions], ends[positions] = self.starts, self.ends
        merged, self._used = Forest(self.words, starts, ends, self._used), len(self.words)
        is_replaced = np.zeros(len(others), bool)
        is_replaced[positions] = True
        kept = (~is_replaced).nonzero()[0]
        merged.put(kept, others.take(kept))
        return merged


@helper
def subtree_start(words: np.ndarray, root: int) -> int:
    """The position of the first word of the subtree whose root is at `root`."""
    missing = arity_of(words[uint64(root)])
    while missing:
        root -= 1
        missing += arity_of(words[uint64(root)]) - 1
    return root


@helper
def depth_of(words: np.ndarray, start: int, end: int, stack: np.ndarray) -> int:
    """The depth of the tree in words[start:end]. `stack` is scratch space for its size and 3 more."""
    top, deepest = 0, 0
    stack[0] = 0
    for node in range(end - 1, start - 1, -1):
        depth = stack[uint64(top)]
        deepest = max(deepest, depth)
        stack[uint64(top)] = stack[uint64(top + 1)] = stack[uint64(top + 2)] = depth + 1
        arity = arity_of(words[uint64(node)])
        for child in range(3, arity):
            stack[uint64(top + child)] = depth + 1
        top += arity - 1
    return deepest


@helper
def longest(starts: np.ndarray, ends: np.ndarray) -> int:
    """The size of a forest's largest tree, or 0."""
    size = 0
    for tree in range(len(starts)):
        size = max(size, ends[tree] - starts[tree])
    return size


@kernel
def _nodes(starts: np.ndarray, ends: np.ndarray) -> int:
    total = 0
    for tree in range(len(starts)):
        total += ends[tree] - starts[tree]
    return total


@kernel
def _depths(words: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    stack, depths = np.empty(longest(starts, ends) + 3, np.int64), np.empty(len(starts), np.int64)
    for tree in range(len(starts)):
        depths[tree] = depth_of(words, starts[tree], ends[tree], stack)
    return depths


@kernel
def _append(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    used: int,
    positions: np.ndarray,
    new_words: np.ndarray,
    new_starts: np.ndarray,
    new_ends: np.ndarray,
) -> int:
    """The kernel of `Forest.put`. Returns the words now in use, or -1 if the new trees do not fit."""
    needed = used
    for tree in range(len(positions)):
        needed += new_ends[tree] - new_starts[tree]
    if needed > len(words):
        return -1
    for tree in range(len(positions)):
        starts[positions[tree]] = used
        used = ends[positions[tree]] = copy_words(words, used, new_words, new_starts[tree], new_ends[tree])
    return used


@helper
def copy_words(target: np.ndarray, at: int, source: np.ndarray, start: int, end: int) -> int:
    """Copies source[start:end] to target[at:], and returns the position after the copy."""
    copy_bytes(target.ctypes.data + 8 * at, source.ctypes.data + 8 * start, 8 * (end - start))
    return at + end - start


@helper
def with_room(words: np.ndarray, used: int, more: int) -> np.ndarray:
    """The same array, or a larger one with its first `used` words, that has room for so many more."""
    if used + more <= len(words):
        return words
    larger = np.empty(2 * (used + more), np.int64)
    copy_words(larger, int64(0), words, int64(0), used)
    return larger
