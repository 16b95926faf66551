"""The terms of Price's equation for size, summed over a generation's births. They make its `breeding` row."""

import math

import numpy as np

from sgp.core.jit import kernel
from sgp.search.search import Probe, Search
from sgp.search.variation import Offspring
from sgp.selection import probabilities
from sgp.selection.mating import Mating
from sgp.trees.edits import size_change
from sgp.trees.mutation import KEEP_SIZE, expected_changes
from sgp.trees.representation import Trees

_ELITES, _ELITE_NODES, _BIRTHS, _PARENT_NODES, _CHILD_NODES = range(5)
_CROSSOVERS, _CROSSOVER_CHANGE, _CROSSOVER_KEPT, MUTATION_COUNT, _MUTATION_CHANGE = range(5, 10)
_CROSSOVER_SQUARES, _PREDICTION_SQUARES, _MUTATION_EXPECTED, _MUTATION_SQUARES = range(4)
_NO_RETRIES = np.empty(0, np.int64)


class PriceProbe(Probe):
    """Writes the table `breeding`."""

    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._terms: PriceTerms | None = None

    def begin_generation(self, search: Search) -> None:
        self._terms = None

    def after_variation(self, search: Search, offspring: Offspring) -> None:
        if mating := offspring.mating:
            self.terms(mating, has_exact_probabilities(search, mating)).add(offspring, mating.sizes, self._trees)

    def end_generation(self, search: Search) -> None:
        if self._terms:
            search.rows["breeding"].append(self._terms.row())

    def terms(self, mating: Mating, has_exact_probabilities: bool) -> "PriceTerms":
        """Returns this generation's terms, which begin with its first mating."""
        self._terms = self._terms or PriceTerms(mating, has_exact_probabilities)
        return self._terms


def has_exact_probabilities(search: Search, mating: Mating) -> bool:
    """Whether each individual's chance of being a parent is known. In a steady state it keeps changing."""
    return mating.has_exact_probabilities and search.settings.replacement != "steady_state"


class PriceTerms:
    """One generation's sums, and what selection predicts for them."""

    def __init__(self, mating: Mating, has_exact_probabilities: bool) -> None:
        self._before = len(mating.sizes), _total(mating.sizes)
        self._predicted = (
            probabilities.moments(mating.weights(), mating.sizes) if has_exact_probabilities else (math.nan, math.nan)
        )
        self._counts, self._sums = np.zeros(_MUTATION_CHANGE + 1, np.int64), np.zeros(_MUTATION_SQUARES + 1)
        self.totals = self._counts, self._sums  # kernels add to these

    def add(self, offspring: Offspring, sizes: np.ndarray, trees: Trees) -> None:
        """Adds a batch of children. `sizes` are those of the population that the parents came from."""
        edits, children, totals = trees.crossover_edits, offspring.children.stored, self.totals
        elites, parents, crossing, _ = offspring.matches
        first_changes = _NO_RETRIES if edits.first_changes is None else edits.first_changes
        births = elites, parents, len(crossing), edits.spans, first_changes, trees.crossed_sizes
        add_births(*totals, sizes, *births, children.starts, children.ends, self._predicted[0])
        for (operator, _, originals, _), mutation in zip(offspring.mutations, trees.mutation_edits, strict=True):
            self._counts[MUTATION_COUNT] += len(mutation.spans)
            if operator not in KEEP_SIZE:
                add_mutations(*totals, mutation.spans, expected_changes(operator, originals, trees.variation))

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
    """Adds a batch's sizes, and the changes that crossover proposed and kept, to the totals."""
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
    """Adds the changes in size that a mutation proposed, and those expected of it, to the totals."""
    for child in range(len(spans)):
        change = size_change(spans, child)
        counts[_MUTATION_CHANGE] += change
        sums[_MUTATION_EXPECTED] += expected[child]
        sums[_MUTATION_SQUARES] += (change - expected[child]) * (change - expected[child])
