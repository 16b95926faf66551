"""The hill climber's steps on real programs.

A mutation adds something that does not depend on the parent, so many are evaluated at once, and a compiled loop then
tries them in turn.
"""

from typing import NamedTuple

import numpy as np

from sgp.core.context import IslandContext
from sgp.core.jit import helper, kernel
from sgp.engines.geometric.ancestry import NOBODY, chained
from sgp.engines.geometric.climb import GeometricClimb
from sgp.engines.geometric.representation import OUTPUTS, GeometricRepresentation, records_of
from sgp.problems.regression import Regression
from sgp.problems.vector_scoring import new_scratch, score
from sgp.programs.forest import Forest
from sgp.programs.leaves import input_leaves
from sgp.search.evaluator import BestSolution
from sgp.search.search import Search
from sgp.semantic.real import PolynomialOperators, RealOperators, real_operators
from sgp.semantic.settings import GeometricSettings

_LONGEST_STRIDE = 1000
_STRIDE_VALUES = 1 << 18
_NO_POINTS = np.empty(0)


class _Tried(NamedTuple):
    """The outcome of some steps, which are counted from 0."""

    accepted: np.ndarray
    best: int  # the last that was an improvement, or -1
    solution: int | None  # the first
    best_solution: BestSolution | None  # it may have more error than its parent, and so not be accepted


class RealClimb(GeometricClimb):
    """Adds each mutation's outputs to the parent's."""

    def __init__(
        self,
        representation: GeometricRepresentation,
        operators: RealOperators,
        problem: Regression,
        stops_when_stuck: bool,
    ) -> None:
        super().__init__(representation, stops_when_stuck)
        self._operators, self._problem, self._scoring = operators, problem.on(problem.inputs), problem.vector_scoring()
        self.stride = max(1, min(_LONGEST_STRIDE, _STRIDE_VALUES // problem.train_rows))

    def set_up(self, search: Search) -> None:
        search.population.add_column(OUTPUTS, row_shape=(self.representation.outputs_length,))

    def prospects(self, search: Search) -> tuple[bool, bool]:
        parent = search.population
        is_stuck = bool(parent.errors[0] == np.inf) and not np.isfinite(parent.columns[OUTPUTS]).all()
        return is_stuck, not is_stuck

    def climb(self, search: Search, planned: int, steps: int) -> None:
        parent, ancestry = search.population, self.representation.ancestry
        changes = self._operators.changes(planned).take(slice(steps))
        accepted, best, _, best_solution = tried = self._try(search, self._problem.vectors(changes), _NO_POINTS)
        mutants, start = self._mutants(changes.take(accepted)), records_of(parent)
        line = np.append(start, ancestry.add(chained(start[0], len(ancestry), len(accepted)), mutants))
        self._move_to(search, line[-1], parent.sizes[0] + mutants.nodes - len(accepted))
        if self._count(search, steps, changes.nodes + 2 * steps, tried):
            step = best_solution.place if best_solution else best
            champion = line[np.count_nonzero(accepted <= step)]
            if best_solution and step not in accepted:
                (champion,) = ancestry.add(
                    np.array([[champion, NOBODY]]), self._mutants(changes.take(np.array([step])))
                )
            self._crown(search, int(champion))

    def _mutants(self, changes: Forest) -> Forest:
        return self._operators.shifted(input_leaves(np.full(len(changes), self.representation.inputs)), changes)

    def _count(self, search: Search, steps: int, nodes: int, tried: _Tried) -> bool:
        error = float(search.population.errors[0])
        return search.evaluator.count(steps, nodes, max(tried.best, 0), error, tried.solution, tried.best_solution)

    def _try(self, search: Search, changes: np.ndarray, points: np.ndarray) -> _Tried:
        """Tries each change on the parent, which it updates. With `points`, vectors are polynomials' coefficients."""
        vector, errors, ties = (
            search.population.columns[OUTPUTS][0],
            search.population.errors,
            search.settings.neutral_drift,
        )
        if self._scoring is None:
            return self._try_in_python(vector, errors, changes, points, ties)
        rows = self._problem.train_rows
        accepted, best, first, *least = _try(vector, errors, changes, points, rows, ties, *self._scoring)
        return _Tried(accepted, best, first, BestSolution(*least)) if first >= 0 else _Tried(accepted, best, None, None)

    def _try_in_python(
        self, vector: np.ndarray, errors: np.ndarray, changes: np.ndarray, points: np.ndarray, accepts_ties: bool
    ) -> _Tried:
        """Does what the kernel does, for an error that compiled code cannot call."""
        accepted, best, solution, leaf = [], -1, None, input_leaves(np.arange(1))
        best_solution: BestSolution | None = None
        for step, change in enumerate(changes):
            with np.errstate(all="ignore"):
                mutant = vector + change
                outputs = np.polynomial.polynomial.polyval(points, mutant) if len(points) else mutant
            problem = self._problem.on(outputs[np.newaxis])
            (error,) = scored = problem.errors(leaf)
            is_rival = best_solution is None or error < best_solution.error
            if is_rival and problem.first_solution(leaf, scored, error) is not None:
                solution, best_solution = step if solution is None else solution, BestSolution(step, float(error))
            if error < errors[0] or (accepts_ties and error == errors[0] < np.inf):
                best = step if error < errors[0] else best
                errors[0], vector[:] = error, mutant
                accepted.append(step)
        return _Tried(np.array(accepted, np.int64), best, solution, best_solution)


class CoefficientRepresentation(GeometricRepresentation):
    """A polynomial's row of the column `OUTPUTS` is its coefficients."""

    operators: PolynomialOperators

    def __init__(self, operators: PolynomialOperators, problem: Regression, island: int) -> None:
        super().__init__(operators, problem, island)
        self.outputs_length = operators.degree + 1

    def outputs_of(self, programs: Forest) -> np.ndarray:
        return self.operators.coefficients(programs)


class PolynomialClimb(RealClimb):
    """Adds each mutation's coefficients to the parent's."""

    _operators: PolynomialOperators

    def climb(self, search: Search, planned: int, steps: int) -> None:
        coefficients, size = search.population.columns[OUTPUTS], search.population.sizes[0]
        changes, before = self._operators.coefficient_changes(planned)[:steps], coefficients.copy()
        accepted, best, _, best_solution = tried = self._try(search, changes, self._problem.inputs[0])
        taken = accepted[accepted <= best]
        if best_solution:
            taken = np.append(accepted[accepted < best_solution.place], best_solution.place)
        at_best = np.add.accumulate(np.concatenate([before, changes[taken]]))[-1:]
        polynomials = self._operators.polynomials(np.concatenate([at_best, coefficients]))
        champion, last = self.representation.ancestry.add(np.full((2, 2), NOBODY), polynomials).tolist()
        self._move_to(search, last, size)
        if self._count(search, steps, steps * int(size), tried):
            self._crown(search, champion)


def real_climb(
    settings: GeometricSettings, problem: Regression, island: IslandContext, stops_when_stuck: bool
) -> GeometricClimb:
    """Returns the steps that engine.variant asks for."""
    operators = real_operators(settings, problem, island)
    if isinstance(operators, PolynomialOperators):
        return PolynomialClimb(
            CoefficientRepresentation(operators, problem, island.island), operators, problem, stops_when_stuck
        )
    return RealClimb(GeometricRepresentation(operators, problem, island.island), operators, problem, stops_when_stuck)


@kernel
def _try(
    vector: np.ndarray,
    errors: np.ndarray,
    changes: np.ndarray,
    points: np.ndarray,
    rows: int,
    accepts_ties: bool,
    sinks: np.ndarray,
    numbers: np.ndarray,
    targets: np.ndarray,
) -> tuple[np.ndarray, int, int, int, float]:
    outputs, scratch = np.zeros(targets.shape[1]), new_scratch()
    mutant = np.empty(len(vector)) if len(points) else outputs
    accepted, count, best, solution = np.empty(len(changes), np.int64), 0, -1, -1
    best_solution, solution_error = -1, np.inf
    for step in range(len(changes)):
        for index in range(len(vector)):
            mutant[index] = vector[index] + changes[step, index]
        if len(points):
            _horner(mutant, points, outputs)
        error, is_solution = score(outputs, rows, sinks, numbers, targets, scratch)
        if is_solution and (solution < 0 or error < solution_error):
            solution, best_solution, solution_error = step if solution < 0 else solution, step, error
        if error < errors[0] or (accepts_ties and error == errors[0] < np.inf):
            best = step if error < errors[0] else best
            errors[0], accepted[count] = error, step
            count += 1
            for index in range(len(vector)):
                vector[index] = mutant[index]
    return accepted[:count], best, solution, best_solution, solution_error


@helper
def _horner(coefficients: np.ndarray, points: np.ndarray, outputs: np.ndarray) -> None:
    for row in range(len(points)):
        outputs[row] = coefficients[-1]
    for power in range(len(coefficients) - 2, -1, -1):
        coefficient = coefficients[power]
        for row in range(len(points)):
            outputs[row] = coefficient + points[row] * outputs[row]
