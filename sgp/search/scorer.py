"""Evaluates trees in batches, as far as the budget allows, and keeps the champion."""

from collections.abc import Callable

import numpy as np

from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.search.meter import BestSolution, Meter, OutOfBudget, Tally

_BATCH_PROGRAMS = 1024
_BATCH_NODES = 200_000  # keeps the graph's hash table near the cache
BATCH_OPERATIONS = 1_000_000_000  # a few tenths of a second, which is how late a deadline can be noticed

FirstSolution = Callable[[Forest, np.ndarray, float], int | None]  # as `Problem.first_solution`


class Scorer(Meter):
    def __init__(self, problem: Problem, owes_a_champion: bool = False) -> None:
        super().__init__(owes_a_champion)
        self._problem = problem
        self._batch_nodes = max(1, min(_BATCH_NODES, BATCH_OPERATIONS // problem.cost))
        self.champion = np.empty(0, np.int64)

    def __call__(self, programs: Forest) -> np.ndarray:
        count, nodes = len(programs), programs.nodes
        batches = max(-(-count // _BATCH_PROGRAMS), -(-nodes // self._batch_nodes))
        if batches == 1 and self.allowance(count) == count:
            return self._score(programs, nodes)
        errors, done = np.empty(count), 0
        while done < count:
            if not (allowed := self.allowance(min(-(-count // batches), count - done))):
                raise OutOfBudget
            batch = programs.take(slice(done, done + allowed))
            errors[done : done + allowed] = self._score(batch, batch.nodes)
            done += allowed
        return errors

    def _score(self, programs: Forest, nodes: int) -> np.ndarray:
        return self.note(programs, nodes, self._problem.errors(programs))

    def note(self, programs: Forest, nodes: int, errors: np.ndarray) -> np.ndarray:
        """Counts programs that have been scored, within the allowance."""
        best = int(errors.argmin())
        solution, best_solution = find_solutions(self._first_solution, programs, errors, self.tally)
        if self.count(len(errors), nodes, best, float(errors[best]), solution, best_solution):
            self.champion = programs[best_solution.place if best_solution else best].copy()
        return errors

    def _first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        return self._problem.first_solution(programs, errors, least_error)


def find_solutions(
    first_solution: FirstSolution, programs: Forest, errors: np.ndarray, tally: Tally
) -> tuple[int | None, BestSolution | None]:
    """A batch's first solution, if the island has none yet, and its best one, if that would become the champion."""
    least_error = float(errors.min())
    first = None if tally.solved_at else first_solution(programs, errors, least_error)
    if first is None and not tally.solved_at:
        return None, None
    best = first
    rivals = np.flatnonzero(errors < (tally.best_error if first is None else errors[first]))
    rivals = rivals[np.argsort(errors[rivals], kind="stable")]
    if len(rivals) and (found := first_solution(programs.take(rivals), errors[rivals], least_error)) is not None:
        best = int(rivals[found])
    return first, None if best is None else BestSolution(best, float(errors[best]))
