"""The terms of Price's equation for size, summed over a generation's births. They make its `breeding` row."""

import math

import numpy as np

from sgp.core.jit import kernel
from sgp.selection import probabilities
from sgp.selection.mating import Mating
from sgp.trees.brood import Brood
from sgp.trees.edits import size_change
from sgp.trees.mutation import KEEP_SIZE, expected_changes
from sgp.trees.variation import Variation

_ELITES, _ELITE_NODES, _BIRTHS, _PARENT_NODES, _CHILD_NODES = range(5)
_CROSSOVERS, _CROSSOVER_CHANGE, _CROSSOVER_KEPT, MUTATIONS, _MUTATION_CHANGE = range(5, 10)
_CROSSOVER_SQUARES, _PREDICTION_SQUARES, _MUTATION_EXPECTED, _MUTATION_SQUARES = range(4)
_NO_RETRIES = np.empty(0, np.int64)


class PriceTerms:
    def __init__(self, mating: Mating, has_exact_odds: bool) -> None:
        self._before = len(mating.sizes), _total(mating.sizes)
        self._predicted = (
            probabilities.moments(mating.weights(), mating.sizes) if has_exact_odds else (math.nan, math.nan)
        )
        self._counts, self._sums = np.zeros(_MUTATION_CHANGE + 1, np.int64), np.zeros(_MUTATION_SQUARES + 1)

    @property
    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        return self._counts, self._sums

    def add(self, brood: Brood, sizes: np.ndarray, variation: Variation) -> None:
        """`sizes` are those of the population that the brood's parents came from."""
        edits, children, totals = brood.edits, brood.children, self.totals
        first_changes = _NO_RETRIES if edits.first_changes is None else edits.first_changes
        births = brood.elites, brood.parents, len(brood.crossing), edits.spans, first_changes, brood.crossed_sizes
        add_births(*totals, sizes, *births, children.starts, children.ends, self._predicted[0])
        for operator, _, originals, mutation in brood.mutations:
            self._counts[MUTATIONS] += len(mutation.spans)
            if operator not in KEEP_SIZE:
                add_mutations(*totals, mutation.spans, expected_changes(operator, originals, variation))

    def row(self) -> tuple:
        counts, reals = self._counts.tolist(), [*self._predicted, *self._sums.tolist()]
        if math.isnan(sum(reals)):
            reals = [None if math.isnan(value) else value for value in reals]
        return *self._before, *counts, *reals


@kernel
def _total(sizes: np.ndarray) -> int:
    """NumPy's own sum takes longer to call than all of a small generation's terms take."""
    return sizes.sum()


@kernel
def add_births(
    counts: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    elites: int,
    parents: np.ndarray,
    crossovers: int,
    spans: np.ndarray,
    first_changes: np.ndarray,
    crossed_sizes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    expected: float,
) -> None:
    for child in range(elites):
        counts[_ELITE_NODES] += sizes[parents[child]]
    parent_nodes = changes = squares = kept = child_nodes = 0
    residuals = 0.0
    for child in range(elites, len(parents)):
        size = sizes[parents[child]]
        change = first_changes[child] if len(first_changes) else size_change(spans, child)
        parent_nodes += size
        changes += change
        squares += change * change
        residuals += (size + change - expected) * (size + change - expected)
        kept += crossed_sizes[child] - size
        child_nodes += ends[child] - starts[child]
    counts[_ELITES] += elites
    counts[_BIRTHS] += len(parents) - elites
    counts[_PARENT_NODES] += parent_nodes
    counts[_CHILD_NODES] += child_nodes
    counts[_CROSSOVERS] += crossovers
    counts[_CROSSOVER_CHANGE] += changes
    counts[_CROSSOVER_KEPT] += kept
    sums[_CROSSOVER_SQUARES] += squares
    sums[_PREDICTION_SQUARES] += residuals


@kernel
def add_mutations(counts: np.ndarray, sums: np.ndarray, spans: np.ndarray, expected: np.ndarray) -> None:
    for child in range(len(spans)):
        change = size_change(spans, child)
        counts[_MUTATION_CHANGE] += change
        sums[_MUTATION_EXPECTED] += expected[child]
        sums[_MUTATION_SQUARES] += (change - expected[child]) * (change - expected[child])
