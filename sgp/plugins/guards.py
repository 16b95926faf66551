"""Holds a user's engine to engine.bounded and engine.nesting, as the tree engine is held."""

import numpy as np

from sgp.errors import InputError
from sgp.problems.problem import Problem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.search.scorer import Scorer
from sgp.trees.settings import TreeSettings


class Guards:
    def __init__(self, settings: TreeSettings, problem: Problem) -> None:
        if settings.bounded and not isinstance(problem, Regression):
            raise InputError(
                "engine.bounded needs a problem with real inputs and a target; use engine.preset=plain without it"
            )
        self._is_bounded, self._rules = settings.bounded, None
        if settings.bounded or settings.nesting:
            from sgp.fitting.rows import box_of, spacings_of
            from sgp.fitting.rules import rules_for

            ranges = box_of(problem), spacings_of(problem)
            self._rules = rules_for(problem.domain, settings.functions, settings.nested_groups, *ranges)

    def repaired(self, trees: Forest) -> Forest:
        """A function that breaks a rule gives way to its first argument."""
        if self._rules is None or not len(trees):
            return trees
        from sgp.fitting.repair import repaired

        return repaired(trees, self._rules, self._is_bounded)

    def are_broken(self, trees: Forest) -> np.ndarray:
        return self.repaired(trees).sizes < trees.sizes


class GuardedScorer(Scorer):
    """A tree that the user's own code has made ranks last if it breaks a rule."""

    def __init__(self, problem: Problem, guards: Guards, owes_a_champion: bool) -> None:
        super().__init__(problem, owes_a_champion)
        self._guards = guards

    def note(self, programs: Forest, nodes: int, errors: np.ndarray) -> np.ndarray:
        return super().note(programs, nodes, np.where(self._guards.are_broken(programs), np.inf, errors))

    def _first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        sound = np.flatnonzero(~self._guards.are_broken(programs))
        found = super()._first_solution(programs.take(sound), errors[sound], least_error) if len(sound) else None
        return None if found is None else int(sound[found])
