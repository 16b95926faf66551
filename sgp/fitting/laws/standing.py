"""How a law stands against the front of evolved formulas, and what that means for the choice of the model."""

import math

import numpy as np

from sgp.fitting.description_length import counted_rows, description_lengths, residual_lengths
from sgp.fitting.fitter import Fitter
from sgp.fitting.poles import PENALTY
from sgp.fitting.repair import repaired
from sgp.fitting.rows import DISTANCES, reweighted, rounding_of
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.success import solves
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.weights import weighted_sum
from sgp.randomness import stream, uniforms

_LOOSEST_FIT = 0.45  # of a law: its error as a share of the target's standard deviation
# In description length: a near tie, a clear lead, and what the longest formulas can gain by fitting noise.
_CLOSE, _CLEAR, _CHANCE_GAIN = 15.0, 20.0, 45.0
_SHORT, _MANY_ROWS = 15, 100  # the former in nodes
_PROBED_VALUES = 100_000


class LawStanding:
    """Compares formulas as they are written, under the weights of the noise model."""

    def __init__(
        self,
        problem: Regression,
        whole: BaseProblem,
        settings: FittingSettings,
        rules: Rules,
        weights: np.ndarray | None = None,
    ) -> None:
        """`problem` is the sample of the rows of `whole` that the search sees."""
        self._problem, self._whole, self._settings, self._rules = problem, whole, settings, rules
        # Otherwise the least error decides, and a formula that fits a little better than a law must not give way to it.
        self.goes_by_length = problem.scoring.error in DISTANCES and settings.choice == "description_length"
        self._rows = reweighted(problem, np.ones(problem.train_rows) if weights is None else weights)
        self._unbounded = settings.model_copy(update={"bounded": False})
        self._fitter = Fitter(self._rows, self._unbounded, rules, is_thorough=True)
        self._spread = _spread(self._rows)

    def solution(self, law: Forest) -> Forest | None:
        """Returns it fitted to the end, if it then solves the problem."""
        fitted = self._fitter(law)[0]
        return fitted if solves(self._problem, fitted[0]) else None

    def fits_closely(self, formulas: Forest) -> bool:
        """Whether any of them does."""
        return bool(len(formulas) and self._rows.errors(formulas).min() < _LOOSEST_FIT * self._spread)

    def leads(self, law: Forest, front: Forest, margin: float = -_CLOSE) -> bool:
        """Whether it fits closely, and its description is shorter than any on the front by that margin."""
        if not self.fits_closely(law):
            return False
        lengths = description_lengths(Forest.joined([law, front]), self._rows, self._rules)
        return bool(lengths[0] + margin < lengths[1:].min(initial=np.inf))

    def are_defined(self, laws: Forest) -> np.ndarray:
        """Whether each has a value in all training rows, since the sample may lack the few where an input is 0."""
        return self._whole.errors(laws) < np.inf

    def leaves_only_noise(self, law: Forest, front: Forest) -> bool:
        """Whether no formula of the front, however long, fits better than chance allows."""
        lengths = residual_lengths(self._rows.errors(Forest.joined([law, front])), self._rows)
        return bool(lengths[0] < lengths.min() + _CHANCE_GAIN)

    def candidates(self, laws: Forest, front: Forest) -> tuple[Forest, FittingSettings]:
        """Returns the candidates for the model, and the settings with which to finish them.

        A law that leads takes the place of the formulas that fit about as well, since its numbers are simpler. If it
        is short and the rows are many, it owes nothing to luck, and need not beat the linear model either.
        """
        rows, laws, settings = self._rows, self._fitter(laws)[0], self._settings
        if not len(laws := laws.take(np.flatnonzero(self.are_defined(laws)))):
            return front, settings
        law = Forest.of([laws[int(description_lengths(laws, rows, self._rules).argmin())]])
        if settings.bounded and not self._survives_bounds(law):
            if not self._needs_no_bounds(law, front):
                return front, settings
            settings = self._unbounded
        elif not self.leads(law, front):
            return Forest.joined([front, law]), settings
        if not self.goes_by_length:
            return Forest.joined([front, law]), settings
        if law.nodes <= _SHORT and counted_rows(rows) >= _MANY_ROWS:
            settings = settings.model_copy(update={"regressions": False})
        is_worse = residual_lengths(rows.errors(front), rows) > residual_lengths(rows.errors(law), rows) + _CHANCE_GAIN
        return Forest.joined([front.take(np.flatnonzero(is_worse & (front.sizes < law.nodes))), law]), settings

    def _survives_bounds(self, law: Forest) -> bool:
        bounded = Fitter(self._rows, self._settings, self._rules, is_thorough=True)(law)[0]
        before, after = self._rows.errors(Forest.joined([law, bounded]))
        is_defined = repaired(law, self._rules, True, keeps_poles=True).nodes == law.nodes
        return is_defined and after <= 1.001 * before + rounding_of(self._rows)

    def _needs_no_bounds(self, law: Forest, front: Forest) -> bool:
        """Intervals cannot bound every true law.

        A solution is trusted, and so, like a pole, is a law that halves the error of all smaller formulas. So is one
        that leads clearly and is defined for random mixtures of the rows' values.
        """
        rows, inputs = self._rows, self._problem.inputs
        smaller = rows.errors(front)[front.sizes < law.nodes].min(initial=self._spread)
        if solves(self._problem, law[0]) or (self.leads(law, front) and PENALTY * rows.errors(law)[0] < smaller):
            return True
        draws = uniforms(stream("mixtures"), len(inputs) * max(1000, _PROBED_VALUES // len(inputs)))
        mixtures = np.take_along_axis(inputs, (draws * rows.train_rows).astype(np.int64).reshape(len(inputs), -1), 1)
        return self.leads(law, front, _CLEAR) and bool(np.isfinite(rows.on(mixtures).vectors(law)).all())


def _spread(problem: Regression) -> float:
    """Returns the weighted standard deviation of the target as it was measured, before any division by a scale."""
    scales, weights = problem.data.train_scales, problem.weights
    ones = np.ones(problem.train_rows) if scales is None else scales.min() / scales
    residuals = problem.target - ones * (
        weighted_sum(problem.target * ones, weights) / weighted_sum(ones * ones, weights)
    )
    return math.sqrt(weighted_sum(residuals * residuals, weights) / problem.train_rows)
