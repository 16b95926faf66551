"""A scorer that counts the work of fitting, and believes a success on a sample only if all rows bear it out."""

import numpy as np

from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.search.scorer import Scorer


class FittingScorer(Scorer):
    def __init__(self, scored: Problem, whole: Problem | None, owes_a_champion: bool) -> None:
        """`whole` has all the rows, if `scored` has only a sample of them."""
        super().__init__(scored, owes_a_champion)
        self._whole = whole

    def after_fitting(self, programs: Forest, extra: int) -> np.ndarray:
        """The caller has seen that the budget allows these programs and so many further evaluations."""
        self.tally.evaluations += extra
        self.tally.nodes += extra * programs.nodes // len(programs)
        return self._score(programs, programs.nodes)

    def _first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        solution = super()._first_solution(programs, errors, least_error)
        if solution is not None and self._whole and not solves(self._whole, programs[solution]):
            return None
        return solution


def solves(problem: Problem, tree: np.ndarray) -> bool:
    errors = problem.errors(program := Forest.of([tree]))
    return problem.first_solution(program, errors, float(errors[0])) is not None
