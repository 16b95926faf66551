"""The hill climber on real programs. A mutation adds something that does not depend on the parent, so the evaluator
works out many at once, and a compiled loop then tries them in turn.
"""

import numpy as np

from sgp.core.context import IslandContext
from sgp.core.jit import helper, kernel
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.problems.vector_scoring import new_scratch, score
from sgp.programs.forest import Forest
from sgp.programs.leaves import input_leaves
from sgp.search.evaluator import BestSolution
from sgp.semantic.ancestry import NOBODY, chained
from sgp.semantic.climber import Climber
from sgp.semantic.real import PolynomialOperators, RealOperators, real_operators
from sgp.semantic.settings import ClimberSettings

_LONGEST_STRETCH = 1000
_STRETCH_VALUES = 1 << 18
_NO_POINTS = np.empty(0)

Tried = tuple[np.ndarray, int, int | None, BestSolution | None]


class RealClimber(Climber):
    """A polynomial's vector is its coefficients."""

    _operators: RealOperators

    def __init__(self, settings: ClimberSettings, problem: BaseProblem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        assert isinstance(problem, Regression)
        self._problem = problem.on(problem.inputs)  # so that the founder too is scored as a vector
        self._operators, self._scoring = real_operators(settings, problem, site), problem.vector_scoring()
        self.form = self._operators.form
        self.vectors = np.zeros((1, settings.degree + 1 if settings.variant == "polynomial" else problem.train_rows))
        self._stretch = max(1, min(_LONGEST_STRETCH, _STRETCH_VALUES // problem.train_rows))

    @property
    def is_stuck(self) -> bool:  # type: ignore[override]
        return bool(self.errors[0] == np.inf) and not np.isfinite(self.vectors).all()

    @property
    def has_halted(self) -> bool:  # type: ignore[override]
        return self._settings.stop_when_stuck and self.is_stuck

    def _begin_with(self, founder: Forest) -> None:
        operators, self._sizes[0] = self._operators, founder.nodes
        is_polynomial = isinstance(operators, PolynomialOperators)
        self.vectors[:] = operators.coefficients(founder) if is_polynomial else self._problem.vectors(founder)  # type: ignore[attr-defined]

    def _climb(self, planned: int, steps: int) -> None:
        if isinstance(self._operators, PolynomialOperators):
            self._climb_by_coefficients(self._operators, planned, steps)
            return
        changes = self._operators.changes(planned).take(slice(steps))
        accepted, best, solution, best_solution = self._try(self._problem.vectors(changes), _NO_POINTS)
        mutants = self._operators.shifted(input_leaves(np.full(len(accepted), self._inputs)), changes.take(accepted))
        line = self.ancestry.add(chained(self.records[0], len(self.ancestry), len(accepted)), mutants)
        line = np.append(self.records, line)
        self.records, self._sizes[0] = line[-1:], self._sizes[0] + mutants.nodes - len(accepted)
        nodes = changes.nodes + 2 * steps
        if self.evaluator.count(steps, nodes, max(best, 0), float(self.errors[0]), solution, best_solution):
            step = best_solution.place if best_solution else best
            self._champion = int(line[np.count_nonzero(accepted <= step)])
            if best_solution and step not in accepted:  # a solution may have more error than its parent
                mutant = self._operators.shifted(input_leaves(np.array([self._inputs])), changes.take(np.array([step])))
                self._champion = int(self.ancestry.add(np.array([[self._champion, NOBODY]]), mutant)[0])

    def _climb_by_coefficients(self, operators: PolynomialOperators, planned: int, steps: int) -> None:
        changes, before = operators.coefficient_changes(planned)[:steps], self.vectors.copy()
        accepted, best, solution, best_solution = self._try(changes, self._problem.inputs[0])
        taken = accepted[accepted <= best]
        if best_solution:  # which may have more error than its parent, and so not be accepted
            taken = np.append(accepted[accepted < best_solution.place], best_solution.place)
        at_best = np.add.accumulate(np.concatenate([before, changes[taken]]))[-1:]
        polynomials = operators.polynomials(np.concatenate([at_best, self.vectors]))
        champion, self.records[0] = self.ancestry.add(np.full((2, 2), NOBODY), polynomials).tolist()
        nodes = steps * int(self._sizes[0])
        if self.evaluator.count(steps, nodes, max(best, 0), float(self.errors[0]), solution, best_solution):
            self._champion = champion

    def _try(self, changes: np.ndarray, points: np.ndarray) -> Tried:
        """The steps that were accepted, the last that was an improvement or -1, and the first and best solutions."""
        if self._scoring is None:
            return self._try_in_python(changes, points)
        rows, ties = self._problem.train_rows, self._settings.accept_ties
        accepted, best, first, *least = _try(self.vectors[0], self.errors, changes, points, rows, ties, *self._scoring)
        return (accepted, best, first, BestSolution(*least)) if first >= 0 else (accepted, best, None, None)

    def _try_in_python(self, changes: np.ndarray, points: np.ndarray) -> Tried:
        """For an error that compiled code cannot call."""
        accepted, best, solution, leaf = [], -1, None, input_leaves(np.arange(1))
        best_solution: BestSolution | None = None
        for step, change in enumerate(changes):
            with np.errstate(all="ignore"):
                mutant = self.vectors[0] + change
                outputs = np.polynomial.polynomial.polyval(points, mutant) if len(points) else mutant
            problem = self._problem.on(outputs[np.newaxis])
            (error,) = errors = problem.errors(leaf)
            is_rival = best_solution is None or error < best_solution.error
            if is_rival and problem.first_solution(leaf, errors, error) is not None:
                solution, best_solution = step if solution is None else solution, BestSolution(step, float(error))
            if error < self.errors[0] or (self._settings.accept_ties and error == self.errors[0] < np.inf):
                best = step if error < self.errors[0] else best
                self.errors[0], self.vectors[0] = error, mutant
                accepted.append(step)
        return np.array(accepted, np.int64), best, solution, best_solution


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
