"""Linear scaling (Keijzer 2003): the least-squares slope and intercept of the target on a program's output."""

import math

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.programs import reductions
from sgp.programs.interpreter import Batch
from sgp.programs.reductions import SHIFT, total
from sgp.programs.weights import weighted_measure, weighted_sum, weighted_target

# An output that varies by less than this share of its size is rounding noise, which a slope must not amplify.
LEAST_VARIATION = 1e-7
LEAST_VARIANCE = 1e-280
_ROUNDING: dict[type, float] = {np.float64: 1e-12, np.float32: 1e-5}  # in standard deviations of the target


class LinearScaler:
    """Fits linear scaling to one target."""

    def __init__(self, target: np.ndarray, weights: np.ndarray | None = None) -> None:
        """`weights` have a mean of 1."""
        self._rows, self.measure = len(target), weighted_measure(reductions.moments, weights)
        self._mean = weighted_sum(target, weights) / self._rows
        centred = target - self._mean
        self.centred = weighted_target(centred, weights)
        self._offset = weighted_sum(centred, weights) / self._rows
        self.variation = weighted_sum(centred * centred, weights)
        self.constants = self._mean, self._offset, self.variation

    def rounding_in(self, precision: type) -> float:
        """How far from the target a perfect program may be left by its own rounding, and by that of its line."""
        return _ROUNDING[precision] * math.sqrt(self.variation / self._rows) + 1e-15 * abs(self._mean)

    def fit(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Returns each program's (slope, intercept), and its summed squared error to within rounding of `variation`."""
        tallies = batch.tallies(self.measure, self.centred)
        return _fit(tallies, batch.distinct, self._rows, *self.constants)


@kernel
def _fit(
    tallies: np.ndarray, distinct: np.ndarray, rows: int, target_mean: float, offset: float, variation: float
) -> tuple[np.ndarray, np.ndarray]:
    scalings, errors = np.empty((len(distinct), 2)), np.empty(len(distinct))
    for program in range(len(distinct)):
        line = fitted(tallies, distinct[program], rows, target_mean, offset, variation)
        scalings[program, 0], scalings[program, 1], errors[program] = line
    return scalings, errors


@helper
def fitted(
    tallies: np.ndarray, report: int, rows: int, target_mean: float, offset: float, variation: float
) -> tuple[float, float, float]:
    """Slope, intercept and summed squared error, from a tally of moments."""
    first, second = total(tallies, report, 0), total(tallies, report, 1)
    mean = tallies[report, SHIFT] + first / rows
    spread, covariation = second - first * (first / rows), total(tallies, report, 2) - first * offset
    noise = LEAST_VARIATION * mean
    slope = covariation / spread if spread / rows > max(noise * noise, LEAST_VARIANCE) else 0.0
    error = variation - slope * covariation
    if not (second < np.inf and abs(error) < np.inf):
        return 1.0, 0.0, np.inf
    return slope, target_mean - slope * mean, error
