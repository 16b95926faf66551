"""Trees that each have one subtree marked for replacement. The rest of such a tree is the subtree's context."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.programs.forest import Forest, longest, subtree_start
from sgp.programs.words import MAX_ARITY, MAX_NODES, arity_of
from sgp.randomness import Stream
from sgp.trees.edits import CUT_END, CUT_START, GRAFT_END, GRAFT_START, Edits, Limits, no_edits, pick_node, splice

WORD, PLACE, ARGUMENTS = range(3)
_NO_LIMITS = Limits(2 * MAX_NODES, 2 * MAX_NODES)


class Paths(NamedTuple):
    """The ancestors of each hole, from its parent up to the root."""

    firsts: np.ndarray  # hole i has steps[firsts[i]:firsts[i + 1]]
    steps: np.ndarray  # the ancestor's word, the place of the hole among its arguments, and their numbers in `siblings`
    siblings: Forest


class Holes(NamedTuple):
    """Some trees, and the marked subtree of each."""

    trees: Forest
    subtrees: Forest  # slices of the same words

    @classmethod
    def at(cls, trees: Forest, roots: np.ndarray) -> "Holes":
        """Marks the subtrees whose roots are at these positions in the forest's words."""
        return cls(trees, Forest(trees.words, _starts_of(trees.words, roots), roots + 1))

    @classmethod
    def drawn(cls, trees: Forest, function_probability: float, rng: Stream) -> "Holes":
        """Marks a random subtree of each tree."""
        return cls.at(trees, _picked(trees.words, trees.starts, trees.ends, function_probability, rng))

    @classmethod
    def cut_by(cls, trees: Forest, edits: Edits) -> "Holes":
        """Marks the subtrees that these edits replace."""
        return cls(trees, Forest(trees.words, edits.spans[:, CUT_START].copy(), edits.spans[:, CUT_END].copy()))

    def take(self, chosen: np.ndarray | slice) -> "Holes":
        return Holes(self.trees.take(chosen), self.subtrees.take(chosen))

    def edits(self, grafts: Forest) -> Edits:
        """Returns the edits that put a graft in each hole."""
        spans = np.column_stack([self.subtrees.starts, self.subtrees.ends, grafts.starts, grafts.ends])
        return Edits(spans, grafts.words)

    def filled(self, grafts: Forest) -> Forest:
        """Returns the trees with a graft in each hole."""
        return splice(self.trees, self.edits(grafts), _NO_LIMITS)[0]

    def paths(self) -> Paths:
        trees, subtrees = self
        firsts, steps, starts, ends = _paths(trees.words, trees.starts, trees.ends, subtrees.starts, subtrees.ends)
        return Paths(firsts, steps, Forest(trees.words, starts, ends))

    def rooms(self, paths: Paths, limits: Limits) -> np.ndarray:
        """Returns, for each hole, the greatest size and depth of a graft that keeps the limits."""
        sizes = limits.size - self.trees.sizes + self.subtrees.sizes
        return np.column_stack([sizes, limits.depth - np.diff(paths.firsts)])


def grafts_of(edits: Edits) -> Forest:
    """Returns the subtree that each edit inserts."""
    return Forest(edits.grafts, edits.spans[:, GRAFT_START].copy(), edits.spans[:, GRAFT_END].copy())


def among(parents: Forest, crossing: np.ndarray, edits: Edits) -> Edits:
    """Turns edits of the parents at the places `crossing` into edits of all parents."""
    spans = no_edits(parents.starts)
    spans[crossing] = edits.spans
    return Edits(spans, edits.grafts)


@kernel
def _picked(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, function_probability: float, rng: Stream
) -> np.ndarray:
    roots = np.empty(len(starts), np.int64)
    for tree in range(len(starts)):
        roots[tree] = pick_node(words, starts[tree], ends[tree], function_probability, rng)
    return roots


@kernel
def _starts_of(words: np.ndarray, roots: np.ndarray) -> np.ndarray:
    starts = np.empty(len(roots), np.int64)
    for tree in range(len(roots)):
        starts[tree] = subtree_start(words, roots[tree])
    return starts


@kernel
def _paths(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, hole_starts: np.ndarray, hole_ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    outside = 0
    for tree in range(len(starts)):
        outside += ends[tree] - starts[tree] - hole_ends[tree] + hole_starts[tree]
    firsts, steps = np.zeros(len(starts) + 1, np.int64), np.empty((outside, ARGUMENTS + MAX_ARITY), np.int64)
    sibling_starts, sibling_ends = np.empty(outside, np.int64), np.empty(outside, np.int64)
    pending = np.empty(longest(starts, ends) + 1, np.int64)  # the starts of the finished subtrees after the path's own
    step = sibling = 0
    for tree in range(len(starts)):
        start, later = hole_starts[tree], 0
        for node in range(hole_ends[tree], ends[tree]):
            arity = arity_of(words[uint64(node)])
            pending[uint64(later)] = node
            if arity <= later:
                later += 1 - arity
                continue
            place = arity - later - 1
            steps[step, WORD], steps[step, PLACE], steps[step, ARGUMENTS + place] = words[node], place, -1
            for argument in range(arity - 1, -1, -1):
                if argument > place:
                    sibling_starts[sibling] = pending[argument - place - 1]
                    sibling_ends[sibling] = pending[argument - place]
                elif argument < place:
                    sibling_ends[sibling] = start
                    start = sibling_starts[sibling] = subtree_start(words, start - 1)
                if argument != place:
                    steps[step, ARGUMENTS + argument] = sibling
                    sibling += 1
            step, later = step + 1, 0
        firsts[tree + 1] = step
    return firsts, steps[:step], sibling_starts[:sibling], sibling_ends[:sibling]
