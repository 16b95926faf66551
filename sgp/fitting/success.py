"""Success on a sample of the rows counts only if all rows bear it out."""

import numpy as np

from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.search.evaluator import Scorer


class ConfirmedOnAllRows:
    """Scores on the sample, and checks each solution on the whole problem."""

    def __init__(self, sampled: Scorer, whole: BaseProblem) -> None:
        self._sampled, self._whole, self.cost = sampled, whole, sampled.cost

    def errors(self, programs: Forest) -> np.ndarray:
        return self._sampled.errors(programs)

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        solution = self._sampled.first_solution(programs, errors, least_error)
        return solution if solution is not None and solves(self._whole, programs[solution]) else None


def solves(problem: BaseProblem, tree: np.ndarray) -> bool:
    """Whether the tree is a solution of the problem."""
    errors = problem.errors(program := Forest.of([tree]))
    return problem.first_solution(program, errors, float(errors[0])) is not None
