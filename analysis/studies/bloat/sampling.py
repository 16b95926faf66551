"""Samples of the space of trees, in which all trees of one size are equally likely."""

from collections.abc import Callable

import numpy as np

from sgp.programs.forest import Forest
from sgp.programs.words import MAX_NODES
from sgp.randomness import Stream, uniforms
from sgp.trees import growth, mutation
from sgp.trees.alphabet import Alphabet
from sgp.trees.edits import Limits, splice
from sgp.trees.variation import Variation


def random_trees(symbols: Alphabet, count: int, depth: int, rng: Stream) -> Forest:
    """Each node is any symbol alike, and trees deeper than `depth` are drawn again: chance ∝ symbols^-size."""
    kept: list[Forest] = []
    while missing := count - sum(map(len, kept)):
        trees = growth.grown(symbols, np.full(missing, depth + 1), np.zeros(missing, np.int64), MAX_NODES, rng)
        kept.append(trees.take(np.flatnonzero(trees.depths() <= depth)))
    return Forest.joined(kept)


class MetropolisChains:
    """Independent Metropolis-Hastings chains, whose law tends to that of `random_trees` times fitness^power.

    A step is subtree mutation at a uniform node. The graft's chance is its own factor in the law of `random_trees`,
    as the removed subtree's is on the way back, so only the choice of the node is left: old size over new size.
    """

    def __init__(
        self, symbols: Alphabet, trees: Forest, depth: int, score: Callable[[Forest], np.ndarray], rng: Stream
    ) -> None:
        self.trees, self.errors, self._score = trees.compact(), score(trees), score
        # One level more, so that no graft that fits has had a terminal forced on it.
        self._variation = Variation(symbols, Limits(MAX_NODES, depth), rng, mutation_depth=depth + 1)

    def advance(self, steps: int, power: float) -> None:
        variation = self._variation
        for _ in range(steps):
            proposed = splice(self.trees, mutation.subtree(self.trees, variation), variation.limits)[0]
            errors = self._score(proposed)
            old = -power * np.log1p(self.errors) - np.log(self.trees.sizes)
            new = -power * np.log1p(errors) - np.log(proposed.sizes)
            moved = np.flatnonzero(old + np.log1p(-uniforms(variation.rng, len(errors))) <= new)
            self.trees.put(moved, proposed.take(moved))
            self.errors[moved] = errors[moved]
