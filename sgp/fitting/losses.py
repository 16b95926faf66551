"""What the fitted search minimises: the error under the noise model that it has chosen, with a penalty for poles."""

import numpy as np

from sgp.fitting.poles import penalised
from sgp.fitting.repair import poles_of
from sgp.fitting.rows import DISTANCES, under_noise
from sgp.fitting.rules import Rules
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest


class Losses:
    """Converts between errors and losses. They are equal for a program without poles, unless there are weights."""

    def __init__(self, problem: BaseProblem, rules: Rules, penalises_poles: bool, weights: np.ndarray | None) -> None:
        """`weights` are those of the noise model, if it is not problem.error's own."""
        self._problem, self._rules, self._penalises_poles, self.weights = problem, rules, penalises_poles, weights
        self._weighted = None
        if weights is not None and (rows := problem.offering(Regression)) and rows.scoring.error in DISTANCES:
            self._weighted = under_noise(rows, weights)

    def of(self, programs: Forest, errors: np.ndarray) -> np.ndarray:
        """Returns the programs' losses, given their errors. One that was not scored keeps its infinite error."""
        if self._weighted:
            errors = np.where(errors < np.inf, self._weighted.errors(programs), np.inf)
        if self._penalises_poles and (rows := self._weighted or self._problem.offering(Regression)):
            return penalised(errors, programs, rows, self._rules)
        return errors

    def errors(self, programs: Forest, losses: np.ndarray) -> np.ndarray:
        """Returns the programs' errors, given their losses."""
        differs = losses < np.inf
        if not self._weighted:
            differs &= self._penalises_poles and poles_of(programs, self._rules) > 0
        errors = losses.copy()
        if len(places := np.flatnonzero(differs)):
            errors[places] = self._problem.errors(programs.take(places))
        return errors
