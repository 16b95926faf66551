"""The stage that simplifies new programs, and repairs those that break engine.bounded or engine.nesting."""

import numpy as np

from sgp.errors import InputError
from sgp.fitting.duplicates import are_among
from sgp.fitting.repair import poles_of, repaired
from sgp.fitting.rules import ALLOWED, Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.simplification import simplified
from sgp.programs.forest import Forest
from sgp.programs.primitives import DIV, primitive_at
from sgp.programs.words import arity_of, index_of
from sgp.search.population import Population
from sgp.search.search import Search, Stage
from sgp.search.variation import Offspring

_KEEPING_POLES = 4  # one new program in so many may have a pole that its parent had not


class Refinement(Stage):
    """Rewrites each new program before it is scored, and refuses immigrants that would need repair."""

    def __init__(
        self,
        settings: FittingSettings,
        rules: Rules,
        simplifies: bool,
        is_fitted: bool,
        keeps_poles: bool,
        is_supplied: bool,
    ) -> None:
        """`is_fitted` says that constants are fitted next, and `is_supplied` that the user wrote generation 0."""
        self._settings, self._rules, self._simplifies, self._is_fitted = settings, rules, simplifies, is_fitted
        self._keeps_poles, self._is_supplied = keeps_poles, is_supplied

    def prepare(self, search: Search, offspring: Offspring) -> None:
        children, parents = offspring.children, offspring.matches.parents
        new = np.flatnonzero(are_new(children.programs, search.population) & (children.sizes > 0))
        trees, had_poles = children.programs.take(new), np.full(len(new), self._is_supplied)
        if children.genotype_map.can_fail and (self._is_fitted or self._simplifies or self._settings.bounded):
            self._check_functions(trees)
        if len(parents):
            had_poles = self.have_poles(search.population.programs)[parents[new]]
        children.put_programs(new, self.refined(trees, had_poles))

    def refusals(self, programs: Forest) -> list[str | None]:
        def are_broken(is_bounded: bool) -> list[bool]:
            return (repaired(programs, self._rules, is_bounded, self._keeps_poles).sizes < programs.sizes).tolist()

        return [
            "breaks engine.nesting" if is_nested else "breaks engine.bounded" if is_unbounded else None
            for is_nested, is_unbounded in zip(are_broken(False), are_broken(self._settings.bounded), strict=True)
        ]

    def have_poles(self, trees: Forest) -> np.ndarray:
        """Whether each tree has a pole that its children may keep."""
        return poles_of(trees, self._rules) > 0 if self._keeps_poles else np.zeros(len(trees), bool)

    def refined(self, trees: Forest, had_poles: np.ndarray | bool) -> Forest:
        """Returns the trees simplified and repaired. `had_poles` is what `have_poles` said of their parents."""
        settings = self._settings
        if self._simplifies:
            shorter = simplified(trees, self._rules, freezes_inputs=self._is_fitted)
            if settings.max_depth is not None and len(deep := np.flatnonzero(shorter.depths() > settings.max_depth)):
                shorter.put(deep, trees.take(deep))
            trees = shorter
        if not settings.bounded and not settings.nesting:
            return trees
        is_trial = np.arange(len(trees)) % _KEEPING_POLES == _KEEPING_POLES - 1
        return repaired(trees, self._rules, settings.bounded, self._keeps_poles & (had_poles | is_trial))

    def _check_functions(self, trees: Forest) -> None:
        """Kernels have rules only for the run's functions, and a user's grammar can call others."""
        words = trees.compact().words
        for word in np.unique(words[arity_of(words) > 0]).tolist():
            if index_of(word) > DIV and not self._rules.traits[index_of(word)] & ALLOWED:
                name = primitive_at(word).name
                raise InputError(f"to fit, simplify or bound these programs, add {name} to engine.functions")


def are_new(trees: Forest, population: Population) -> np.ndarray:
    """Whether each tree differs from all programs of the population that have been scored."""
    return ~are_among(trees, population.programs.take(np.flatnonzero(population.errors < np.inf)))
