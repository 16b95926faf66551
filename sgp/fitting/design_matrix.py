"""Trees' outputs and derivatives on a problem's rows, weighted and padded for least squares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgp.fitting.derivatives import differentiated, partials_of
from sgp.fitting.least_squares import weigh
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.interpreter import Batch, padded


class Columns(NamedTuple):
    """Outputs and derivatives, with a value for each row of the problem."""

    values: np.ndarray  # [distinct columns, padded rows]
    shifts: np.ndarray  # what was taken from each before it was weighted
    places: np.ndarray  # of each tree's outputs, and then of its derivatives from its last constant to its first


class DesignMatrix:
    """Evaluates the columns of least-squares problems on one problem's rows."""

    def __init__(self, problem: Regression, functions: Sequence[str], is_shifted: bool) -> None:
        """With `is_shifted`, each column loses its value in the heaviest row, which is near its weighted mean.

        That keeps sums of squares clear of cancellation, and needs a fit with an intercept to make up for it.
        """
        self._inputs, self._partials, self.rows = problem.inputs, partials_of(functions), problem.train_rows
        self._roots = padded(np.ones(self.rows) if problem.weights is None else np.sqrt(problem.weights))
        self._origin = int(self._roots.argmax()) if is_shifted else -1
        target = np.stack([padded(problem.target)])
        shift = weigh(target, self._roots, self._origin)[0]
        self.fixed = Columns(np.stack([self._roots, target[0]]), np.array([0.0, shift]), np.arange(2))  # 1, the target

    def columns(self, trees: Forest, is_free: np.ndarray) -> Columns:
        """Returns each tree's outputs, and its derivatives by the constants that `is_free` flags."""
        batch = Batch(differentiated(trees, is_free, self._partials), self._inputs)
        values = batch.distinct_outputs()
        return Columns(values, weigh(values, self._roots, self._origin), batch.distinct)
