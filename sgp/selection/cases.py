"""What programs do on each training case, as matrices of shape (programs, cases)."""

import numpy as np

from sgp.errors import InputError
from sgp.problems.classification import Classification
from sgp.problems.finite_valued import BooleanProblem, DiscreteProblem, FiniteValuedProblem
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.leaves import input_leaves
from sgp.selection import matrices
from sgp.selection.medians import within_epsilon
from sgp.selection.settings import SelectionSettings

MOST_VALUES = 20_000_000  # in a matrix: 160 MB, of which a method holds up to four
_BATCH_PROGRAMS, _BATCH_VALUES = 1024, 250_000

WithCases = Regression | BooleanProblem | DiscreteProblem


def check_cases(settings: SelectionSettings, problem: BaseProblem, share: float = 1, programs: int = 0) -> WithCases:
    """Refuses a problem without cases, or whose share of them is too large for so many programs, or for the pool."""
    by_cases = settings.method.case_share is not None
    asker = f"engine.protect={settings.protect}" if settings.protect else f"engine.selection={settings.selection}"
    if not isinstance(problem, WithCases):
        raise InputError(f"{asker} needs a problem with rows of inputs and a target, and this one has no such cases")
    programs = programs or settings.largest_pool
    if programs * problem.train_rows * share > MOST_VALUES:
        remedy, fitting = "lower engine.population", MOST_VALUES / (programs * problem.train_rows)
        if by_cases and share == settings.share_of_cases and not settings.protect:
            remedy += f", or set engine.case_share={fitting / 1.5:.1g}"
        raise InputError(
            f"{asker} would hold {programs:,} programs × {round(problem.train_rows * share):,} cases, "
            f"which is over {MOST_VALUES:,} values; {remedy}"
        )
    return problem


class Cases:
    """The training cases of a problem."""

    def __init__(self, problem: WithCases) -> None:
        self.problem, self.target = problem, problem.target.astype(np.float64)
        self.weights, self.tolerance = np.ones(problem.train_rows), 0.0
        self.has_labels = isinstance(problem, FiniteValuedProblem | Classification)
        self.is_discrete = isinstance(problem, FiniteValuedProblem) or problem.scores_terms  # outputs are labels too
        self.counts_misses, self._is_squared, self._has_pass_mark = self.is_discrete, False, self.has_labels
        if isinstance(problem, Regression):
            self.weights = self.weights if problem.weights is None else problem.weights
            self.tolerance = 0.0 if self.is_discrete else problem.tolerance
            self.counts_misses |= problem.scoring.error == "hits"
            self._is_squared = problem.scoring.error in ("mse", "rmse")
            self._has_pass_mark |= bool(problem.scoring.tolerance)

    def outputs(self, programs: Forest) -> np.ndarray:
        """What the problem compares with its target: after any scaling, or the label that its terms predict."""
        outputs = np.empty((len(programs), len(self.target)))
        step = min(_BATCH_PROGRAMS, max(1, _BATCH_VALUES // len(self.target)))
        for first in range(0, len(programs), step):
            self._fill(outputs[first : first + step], programs.take(slice(first, first + step)))
        return outputs

    def errors(self, outputs: np.ndarray) -> np.ndarray:
        """Distances from the target, or 0 and 1 where the problem counts misses. `WORST` for what is not finite."""
        return matrices.distances(outputs, self.target, self.tolerance if self.counts_misses else -1.0)

    def totals(self, outputs: np.ndarray) -> np.ndarray:
        """They order programs as the problem's error would on these cases, and are 0 for one that may solve them."""
        errors = self.errors(outputs)
        is_clear = errors.max(axis=1) <= (0 if self.counts_misses else self.tolerance)
        if self._is_squared:
            errors *= errors
        return np.where(is_clear, 0, matrices.row_totals(errors, self.weights))

    def marks(self, outputs: np.ndarray) -> np.ndarray:
        """What `passed` judges: errors, or 0 for a pass where the problem itself says what passes."""
        if self.has_labels and not self.is_discrete:
            nearest = np.clip(np.rint(outputs), 0, self.target.max(initial=1))
            return matrices.distances(np.where(np.isfinite(outputs), nearest, np.nan), self.target, 0.0)
        return matrices.distances(outputs, self.target, self.tolerance if self._has_pass_mark else -1.0)

    def passed(self, marks: np.ndarray) -> np.ndarray:
        """Without labels or a tolerance, a pass is within ε of the case's least error. NaN marks are left out."""
        return marks == 0 if self._has_pass_mark else within_epsilon(marks)

    def _fill(self, outputs: np.ndarray, programs: Forest) -> None:
        problem = self.problem
        if isinstance(problem, Classification) and problem.scores_terms:
            from sgp.selection.labels import predicted_labels

            outputs[:] = predicted_labels(problem, programs, self.weights)
            return
        outputs[:] = problem.by_row(problem.vectors(programs))
        if isinstance(problem, Regression) and problem.scaler:
            scalings, _ = problem.scaler.fit(Batch(lower(input_leaves(np.arange(len(programs)))), outputs))
            matrices.scale(outputs, scalings)
