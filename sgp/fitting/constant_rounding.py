"""Rounds a formula's constants as far as the data allow, and refits the others after each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgp.fitting.design_matrix import DesignMatrix
from sgp.fitting.intervals import bounds, new_stack
from sgp.fitting.least_squares import gram_matrix, sweep_all
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import is_constant

# What a rounding may add to the squared error, in variances of the noise.
_NEGLIGIBLE, _FOR_TWO_NODES, _THREE_SIGMAS = 0.1, 2.0, 9.0
_NO_COINCIDENCE = 60  # round numbers that are so many standard errors apart are seldom near a constant by chance
_MOST_LOSS = 0.2  # the share of the squared error that one rounding may add, which binds on few rows
_REFITS = 4
_MOST_WIDENING = 2  # of a formula's bounds over the box, since the search has vouched only for those that it had


class _Linearisation(NamedTuple):
    tree: np.ndarray
    free: np.ndarray  # positions, from last to first
    error: float  # the sum of squares
    matrix: np.ndarray  # of the residual and then the derivatives, swept on those that are not redundant


class _Rounding(NamedTuple):
    digits: float
    price: float  # what it is expected to add to the squared error, in variances of the noise
    allowance: float  # and what it may add
    place: int  # among the free constants
    value: float


class ConstantRounder:
    """Rounds one constant after another, the roundest first, while that adds little to the squared error."""

    def __init__(
        self,
        problem: Regression,
        settings: FittingSettings,
        rules: Rules,
        rounding: float,
        design: DesignMatrix | None = None,
    ) -> None:
        """`rounding` is the residual that floating point may leave in an exact formula. For `design`, see `Fitter`."""
        self._design, self._rounding = (
            design or DesignMatrix(problem, settings.all_functions, is_shifted=False),
            rounding,
        )
        self._observations = problem.data.observations
        self._rules, self._is_bounded, self._widest, self._poles = rules, settings.bounded, np.inf, 0.0

    def __call__(self, tree: np.ndarray) -> np.ndarray:
        self._poles = self._bounds(tree)[2]
        self._widest = _MOST_WIDENING * self._width(tree)
        fit = self._refitted(self._fit(tree, np.flatnonzero(is_constant(tree))[::-1]), goal=0.0)
        noise = max(fit.error / max(1, self._observations - len(fit.free)), self._rounding * self._rounding / 4, 1e-300)
        failed: set[tuple[int, float]] = set()
        # A lone constant is the mean, and no round number that is worse can shorten it.
        most = _NEGLIGIBLE if len(tree) == 1 else _MOST_LOSS * self._observations
        while fit.error < np.inf and (best := min(_roundings(fit, noise, failed, most), default=None)):
            values, column = fit.tree.view(np.float64).copy(), 1 + best.place
            position, diagonal = int(fit.free[best.place]), fit.matrix[column, column]
            if diagonal < 0:
                shares = np.where(fit.matrix.diagonal()[1:] < 0, fit.matrix[1:, column] / diagonal, 0.0)
                values[fit.free] += shares * (best.value - values[position])
            values[position], goal = best.value, fit.error + best.allowance * noise
            trial = self._refitted(self._fit(values.view(np.int64), np.delete(fit.free, best.place)), goal)
            if trial.error <= goal:
                fit = trial
            else:
                failed.add((position, best.digits))
        return fit.tree

    def _refitted(self, fit: _Linearisation, goal: float) -> _Linearisation:
        """Takes Gauss-Newton steps until the error reaches the goal, or stops falling."""
        for _ in range(_REFITS):
            if fit.error <= goal:
                break
            values = fit.tree.view(np.float64).copy()
            values[fit.free] += np.where(fit.matrix.diagonal()[1:] < 0, fit.matrix[1:, 0], 0.0)
            if not (moved := self._fit(values.view(np.int64), fit.free)).error < fit.error:
                break
            fit = moved
        return fit

    def _width(self, tree: np.ndarray) -> float:
        """Returns the width of the tree's bounds, or infinity if rounding has given it another pole."""
        low, high, poles = self._bounds(tree)
        return high - low if poles <= self._poles else np.inf

    def _bounds(self, tree: np.ndarray) -> tuple[float, float, float]:
        return bounds(tree, 0, len(tree), self._rules, new_stack(len(tree))) if self._is_bounded else (0, 0, 0)

    def _fit(self, tree: np.ndarray, free: np.ndarray) -> _Linearisation:
        forest, is_free, count = Forest.of([tree]), np.zeros(len(tree), bool), 1 + len(free)
        is_free[free] = True
        is_finite = np.isfinite(tree[free].view(np.float64)).all()
        if not is_finite or not self._width(tree) <= self._widest:
            return _Linearisation(tree, free, np.inf, np.zeros((count, count)))
        values, _, places = self._design.columns(forest, is_free)
        residual = self._design.fixed.values[1] - values[places[0]]
        matrix = gram_matrix([residual, *(values[place] for place in places[1:])])
        error = float(matrix[0, 0]) if matrix[0, 0] or not residual.any() else np.inf
        sweep_all(matrix, 1)
        return _Linearisation(tree, free, error, matrix)


def _roundings(fit: _Linearisation, noise: float, failed: set[tuple[int, float]], most: float) -> Iterator[_Rounding]:
    """Yields each free constant's roundest value that has not failed, and that adds at most `most` variances."""
    values, variances = fit.tree.view(np.float64)[fit.free].tolist(), (-noise * fit.matrix.diagonal()[1:]).tolist()
    for place, (position, value, variance) in enumerate(zip(fit.free.tolist(), values, variances, strict=True)):
        variance = variance if variance > 0 else math.inf
        for digits, rounded, spacing, allowance in _round_values(value):
            allowance = min(most, _THREE_SIGMAS if spacing >= _NO_COINCIDENCE * math.sqrt(variance) else allowance)
            price = (value - rounded) * (value - rounded) / variance
            if price <= allowance and (position, digits) not in failed:
                yield _Rounding(digits, price, allowance, place, rounded)
                break


def _round_values(value: float) -> Iterator[tuple[float, float, float, float]]:
    """Yields ever closer round values, as (digits, value, gap to the next, allowance). 0 and 1 save nodes."""
    yield 0, 0.0, math.inf, _THREE_SIGMAS
    yield 0.5, math.copysign(1.0, value), 1.0, _FOR_TWO_NODES
    for digits in range(1, 15):
        text = f"{value:.{digits - 1}e}"
        yield digits, float(text), float(f"1e{int(text.partition('e')[2]) - digits + 1}"), _NEGLIGIBLE
