"""What the tree engine measures of one generation's breeding. None of it changes the search."""

from collections.abc import Callable, Collection

import numpy as np

from sgp.probes import geometry, locality, tree_rows
from sgp.problems.problem import Problem
from sgp.problems.supervised import Supervised
from sgp.programs.forest import Forest
from sgp.selection.mating import Mating
from sgp.trees.brood import Brood
from sgp.trees.edits import Limits, splice
from sgp.trees.price import PriceTerms
from sgp.trees.settings import TreeSettings
from sgp.trees.variation import Variation

Rows = dict[str, list[tuple]]


class Measures:
    def __init__(
        self, settings: TreeSettings, problem: Problem, tables: Collection[str], errors: Callable[[], np.ndarray]
    ) -> None:
        """`errors` gives those of the population as it stands, which may take work."""
        self._settings, self._problem, self._tables, self._errors = settings, problem, tables, errors
        self._semantics = geometry.semantics_probe(problem, tables)
        self._price: PriceTerms | None = None

    def add_brood(self, rows: Rows, population: Forest, mating: Mating, brood: Brood, variation: Variation) -> None:
        # In a steady state the odds change with every birth. The probes of selection then stay empty.
        has_exact_odds = mating.has_exact_odds and self._settings.replacement != "steady_state"
        if has_exact_odds and self._price is None:
            if "parents" in self._tables:
                rows["parents"] = tree_rows.parents(mating, self._errors(), brood)
            if "traits" in self._tables:
                rows["traits"] = tree_rows.traits(
                    mating, population, brood, variation.symbols, self._problem.input_names
                )
        self.price(mating, has_exact_odds).add(brood, mating.sizes, variation)
        if self._semantics:
            self._semantics.add_brood(brood, population)
        if "geometry" in self._tables or "locality" in self._tables:
            self._add_distances(rows, population, brood, variation.limits)

    def price(self, mating: Mating, has_exact_odds: bool) -> PriceTerms:
        """The generation's, which begin with its first mating."""
        self._price = self._price or PriceTerms(mating, has_exact_odds)
        return self._price

    def close(self, rows: Rows, population: Forest) -> None:
        if self._price:
            rows["breeding"].append(self._price.row())
        if "individuals" in self._tables:
            rows["individuals"] = tree_rows.individuals(population, self._errors())
        if self._semantics:
            rows["semantics"].append(self._semantics.row(population, self._errors()))

    def _add_distances(self, rows: Rows, population: Forest, brood: Brood, limits: Limits) -> None:
        everyone = population.take(brood.parents)
        parents, crossed = everyone.take(brood.crossing), splice(everyone, brood.edits, limits)[0].take(brood.crossing)
        if "geometry" in self._tables and isinstance(self._problem, Supervised):
            donors = population.take(brood.donors)
            rows["geometry"] += geometry.rows(self._problem, "crossover", brood.crossing, crossed, parents, donors)
        if "locality" in self._tables:
            rows["locality"] += locality.rows(self._problem, f"{self._settings.crossover} crossover", parents, crossed)
            for name, _, originals, edits in brood.mutations:
                mutants = splice(originals, edits, limits)[0]
                rows["locality"] += locality.rows(self._problem, f"{name} mutation", originals, mutants)
