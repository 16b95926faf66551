"""Behavioural GP's archive of useful subtrees, and the mutation that draws on it."""

from dataclasses import replace

import numpy as np

from sgp.core.context import Arrays
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest
from sgp.randomness import Stream
from sgp.selection import urn
from sgp.selection.by_key import weighted
from sgp.selection.cases import MOST_VALUES
from sgp.selection.matrices import fingerprints, kinds_of
from sgp.trees.edits import GRAFT_END, GRAFT_START, Edits
from sgp.trees.mutation import subtree
from sgp.trees.variation import Variation


class Archive:
    def __init__(self, room: int) -> None:
        self._room, self.trees, self.weights = room, Forest.of([]), np.empty(0)

    def add(self, trees: Forest, weights: np.ndarray, problem: SupervisedProblem, rng: Stream) -> None:
        """Of trees with equal outputs the smallest stays, with the greatest of their weights. Lots decide the rest."""
        everyone, weights = Forest.joined([self.trees, trees]), np.concatenate([self.weights, weights])
        if not len(everyone):
            return
        order = np.argsort(everyone.sizes, kind="stable")
        batches = everyone.take(order).batches(MOST_VALUES // problem.train_rows)
        prints = np.concatenate([fingerprints(problem.by_row(problem.vectors(batch)) + 0.0) for batch in batches])
        kinds = kinds_of(prints.view(np.float64)[:, None])
        greatest = np.zeros(len(kinds.firsts))
        np.maximum.at(greatest, kinds.of_row, weights[order])
        kept = urn.sample(greatest, min(self._room, len(greatest)), rng)
        self.trees, self.weights = everyone.take(order[kinds.firsts[kept]]).compact(), greatest[kept]

    def state(self) -> Arrays:
        return {"useful_words": self.trees.words, "useful_sizes": self.trees.sizes, "useful_weights": self.weights}

    def restore(self, state: Arrays) -> None:
        self.trees = Forest.packed(state["useful_words"].copy(), state["useful_sizes"])
        self.weights = state["useful_weights"].copy()


def archive_mutation(parents: Forest, variation: Variation) -> Edits:
    """A random subtree gives way to an entry drawn by weight, or while there is none to a grown tree."""
    archive: Archive = variation.selector.archive  # type: ignore[union-attr]
    if not len(archive.trees):
        return subtree(parents, variation)
    spans = subtree(parents, replace(variation, mutation_depth=0)).spans
    drawn = weighted(archive.weights, len(parents), variation.rng)
    spans[:, GRAFT_START], spans[:, GRAFT_END] = archive.trees.starts[drawn], archive.trees.ends[drawn]
    return Edits(spans, archive.trees.words)
