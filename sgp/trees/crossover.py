"""Crossovers. Each gives one child: the root parent with a subtree of the donor."""

import numpy as np

from sgp.core.jit import kernel
from sgp.programs.forest import Forest, subtree_start
from sgp.programs.words import arity_of
from sgp.randomness import Stream, below
from sgp.trees.edits import Edits, no_edits, pick_node, set_span
from sgp.trees.operators import CROSSOVERS
from sgp.trees.variation import Variation


@CROSSOVERS.register("subtree")
def subtree(parents: Forest, crossing: np.ndarray, donors: Forest, variation: Variation) -> Edits:
    """Swaps any subtree for any other (Koza 1992)."""
    spans = no_edits(parents.starts)
    rules = variation.function_probability, variation.limits.size, variation.attempts
    trees = parents.words, parents.starts, parents.ends, donors.starts, donors.ends
    return Edits(spans, donors.words, subtree_kernel(spans, crossing, *trees, *rules, variation.rng))


@CROSSOVERS.register("one_point")
def one_point(parents: Forest, crossing: np.ndarray, donors: Forest, variation: Variation) -> Edits:
    """Swaps the subtrees at one position of the region where both trees have one shape (Poli and Langdon 1997)."""
    spans = no_edits(parents.starts)
    _one_point(spans, crossing, parents.words, parents.ends, donors.ends, variation.rng)
    return Edits(spans, donors.words)


@kernel
def subtree_kernel(
    spans: np.ndarray,
    crossing: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    donor_starts: np.ndarray,
    donor_ends: np.ndarray,
    function_probability: float,
    max_size: int,
    attempts: int,
    rng: Stream,
) -> np.ndarray:
    """Fills in the spans of the crossing children, and returns the change in size that each first proposed."""
    first_changes = np.zeros(len(starts), np.int64)
    for donor, child in enumerate(crossing):
        for attempt in range(attempts):
            cut = pick_node(words, starts[child], ends[child], function_probability, rng)
            graft = pick_node(words, donor_starts[donor], donor_ends[donor], function_probability, rng)
            cut_start, graft_start = subtree_start(words, cut), subtree_start(words, graft)
            change = (graft - graft_start) - (cut - cut_start)
            first_changes[child] += change * (attempt == 0)
            if ends[child] - starts[child] + change <= max_size:
                break
        set_span(spans, child, cut_start, cut + 1, graft_start, graft + 1)
    return first_changes


@kernel
def _one_point(
    spans: np.ndarray, crossing: np.ndarray, words: np.ndarray, ends: np.ndarray, donor_ends: np.ndarray, rng: Stream
) -> None:
    for donor, child in enumerate(crossing):
        # Walk both trees back from their roots, over any pair of subtrees whose roots differ in arity.
        ours, theirs, waiting, common = ends[child] - 1, donor_ends[donor] - 1, 1, 0
        cut, graft = ours, theirs
        while waiting:
            common += 1
            if below(rng, common) == 0:
                cut, graft = ours, theirs
            if arity_of(words[ours]) == arity_of(words[theirs]):
                waiting += arity_of(words[ours])
            else:
                ours, theirs = subtree_start(words, ours), subtree_start(words, theirs)
            ours, theirs, waiting = ours - 1, theirs - 1, waiting - 1
        set_span(spans, child, subtree_start(words, cut), cut + 1, subtree_start(words, graft), graft + 1)
