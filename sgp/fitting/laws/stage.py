"""Gives the search for a law its share of each generation, and says when the rows show that it has found one."""

from functools import partial

import numpy as np

from sgp.core.context import Arrays
from sgp.core.states import prefixed, under
from sgp.fitting.description_length import counted_rows
from sgp.fitting.laws.finder import LawFinder
from sgp.fitting.laws.standing import LawStanding
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.search.search import Search

_MUCH_WORK, _LITTLE_WORK = 2.5e6, 1.5e5  # in a generation, which itself takes about as long as 7e5
_FIRST_GENERATIONS, _EARLY_GENERATIONS = 10, 100  # after the latter, evolution gains little
_PATIENCE = 4e4  # work, for each squared unit of a law's length: the longer it is, the more rivals it may have
_LEAST_ROWS = 50
_LEAST_GENERATIONS = 8  # by then the front has been refitted twice, with waves and a noise model
_PREFIX = "law_"
LAW_WORDS = "law_words"  # the key of the best law in an island's front


def can_seek_laws(problem: Regression, settings: FittingSettings) -> bool:
    """Whether the settings ask for it, and it has coefficients, quotients and an input that varies to work with."""
    has_parts = settings.fit_steps and problem.scoring.scaling and "div" in settings.functions
    return bool(settings.laws and has_parts and np.ptp(problem.inputs, axis=1).any())


def laws_in(fronts: list[Arrays]) -> list[np.ndarray]:
    """Returns the best law of each island that has one."""
    return [front[LAW_WORDS] for front in fronts if len(front.get(LAW_WORDS, ()))]


class LawSearch:
    """It works hard where a law is likely, and otherwise costs little."""

    def __init__(
        self, problem: Regression, whole: BaseProblem, settings: FittingSettings, rules: Rules, name: tuple[int, ...]
    ) -> None:
        """`problem` is a sample of the rows of `whole`, and `name` names its random streams."""
        self._problem, self._standing_under = problem, partial(LawStanding, problem, whole, settings, rules)
        self.finder, self.standing = LawFinder(problem, settings, rules, name), self._standing_under(None)
        self._credit = 0.0  # work that it is owed, or owes

    def use_weights(self, weights: np.ndarray | None) -> None:
        """The weights are a noise model's."""
        self.finder.use_weights(weights)
        self.standing = self._standing_under(weights)

    def proposals(self, search: Search, front: Forest) -> tuple[Forest, bool]:
        """Searches. Returns the best law if it is new, and whether it is a solution, and so needs no more fitting."""
        finder, first, tried = self.finder, self.finder.tree, self.finder.tree
        self._credit += self._work_for(search.generation, front)
        while self._credit > 0:
            work, passes = finder.step(front)
            self._credit -= work
            search.evaluator.charge(2 * passes, len(finder.tree))
            if finder.is_without_noise and not np.array_equal(finder.tree, tried):
                tried = finder.tree
                if solution := self.standing.solution(self._law()):
                    return solution, True
        return Forest.of([]) if np.array_equal(finder.tree, first) else self._law(), False

    def is_confirmed(self, search: Search, front: Forest) -> bool:
        """Whether the law has led for long, and leaves only noise for longer formulas to fit."""
        finder, standing, law = self.finder, self.standing, self._law()
        is_ripe = search.generation >= _LEAST_GENERATIONS and counted_rows(self._problem) >= _LEAST_ROWS
        has_stood = finder.work_since_change >= _PATIENCE * finder.length * finder.length
        if not (is_ripe and has_stood and standing.goes_by_length and standing.leads(law, front)):
            return False
        return standing.leaves_only_noise(law, front) and bool(standing.are_defined(law)[0])

    def state(self) -> Arrays:
        return prefixed(_PREFIX, self.finder.state() | {"credit": np.array(self._credit)})

    def restore(self, state: Arrays) -> None:
        self._credit = state[_PREFIX + "credit"].item()
        self.finder.restore(under(_PREFIX, state))

    def _work_for(self, generation: int, front: Forest) -> float:
        """Most laws are found at once. After that, noisy rows get more work only where evolution has had its turn."""
        if not generation or self.finder.is_without_noise:
            return _MUCH_WORK
        if generation <= _FIRST_GENERATIONS and self.standing.leads(self._law(), front):
            return _MUCH_WORK
        is_likely = generation > _EARLY_GENERATIONS and self.standing.fits_closely(Forest.joined([self._law(), front]))
        return _MUCH_WORK if is_likely else _LITTLE_WORK

    def _law(self) -> Forest:
        return Forest.of([self.finder.tree] if len(self.finder.tree) else [])
