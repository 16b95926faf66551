"""How a law stands against the front of evolved formulas, and what that means for the choice of the model."""

import numpy as np

from sgp.fitting.description_length import description_lengths, residual_lengths
from sgp.fitting.fitter import Fitter
from sgp.fitting.poles import PENALTY
from sgp.fitting.repair import repaired
from sgp.fitting.rows import reweighted, rounding_of
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.success import solves
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import constant
from sgp.randomness import stream, uniforms

_LOOSEST_FIT = 0.45  # of a law: its error as a share of the best constant's
# In description length: a near tie, a clear lead, and what the longest formulas can gain by fitting noise.
_CLOSE, _CLEAR, _CHANCE_GAIN = 15.0, 20.0, 45.0
_PROBED_VALUES = 100_000


class Standing:
    """Compares formulas as they are written, under the weights of the noise model."""

    def __init__(
        self, problem: Regression, settings: FittingSettings, rules: Rules, weights: np.ndarray | None
    ) -> None:
        self._problem, self._settings, self._rules = problem, settings, rules
        self._rows = reweighted(problem, np.ones(problem.train_rows) if weights is None else weights)
        self._unbounded = settings.model_copy(update={"bounded": False})
        self._fitter = Fitter(self._rows, self._unbounded, rules, is_thorough=True)
        self._spread = float(self._rows.errors(self._fitter(Forest.of([[constant(1.0)]]))[0])[0])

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

    def leaves_only_noise(self, law: Forest, front: Forest) -> bool:
        """Whether no formula of the front, however long, fits better than chance allows."""
        lengths = residual_lengths(self._rows.errors(Forest.joined([law, front])), self._rows)
        return bool(lengths[0] < lengths.min() + _CHANCE_GAIN)

    def candidates(self, laws: Forest, front: Forest) -> tuple[Forest, FittingSettings]:
        """Returns the candidates for the model, and the settings with which to finish them.

        A law that leads takes the place of the formulas that fit about as well, since its numbers are simpler.
        """
        rows, laws = self._rows, self._fitter(laws)[0]
        law = laws.take(description_lengths(laws, rows, self._rules).argmin()[None])
        is_worse = residual_lengths(rows.errors(front), rows) > residual_lengths(rows.errors(law), rows) + _CHANCE_GAIN
        simpler = front.take(np.flatnonzero(is_worse & (front.sizes < law.nodes)))
        if not self._settings.bounded or self._survives_bounds(law):
            return Forest.joined([simpler if self.leads(law, front) else front, law]), self._settings
        if self._needs_no_bounds(law, front):
            return Forest.joined([simpler, law]), self._unbounded
        return front, self._settings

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
