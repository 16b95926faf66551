"""How hitting times grow with the problem's size n, by maximum likelihood with unsolved runs censored.

The model is ln T = location(n) + σ·ε, where ε makes T log-normal or Weibull. `sizes`, `times` and `solved` have one
entry for each run, and an unsolved run's time is where it stopped.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats
from statsmodels.tools.numdiff import approx_hess

from analysis.statistics.estimates import LEVEL, Estimate, quantiles

__all__ = ["Exponent", "Growth", "exponent", "growth"]

Noise = Literal["log-normal", "Weibull"]
_Model = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # parameters to each run's location and ln σ

_NOISES: tuple[Noise, ...] = ("log-normal", "Weibull")
_LEAST_LOG_SPREAD = -7.0  # times without any noise would have an unbounded likelihood
TEST_LEVEL = 0.01  # a model is rejected at a p-value below this
_RESAMPLES = 200


@dataclass(frozen=True)
class Exponent:
    """The fit T ≈ exp(intercept) · n^b."""

    b: Estimate
    standard_error: float
    intercept: float
    noise: Noise
    caveats: list[str]  # where the design falls short of what the interval was calibrated for


@dataclass(frozen=True)
class Growth:
    """How well polynomial and exponential growth each fit the times."""

    polynomial_p: float  # of c₀ + c·n^b, against a free location for each size
    exponential_p: float  # of c₀ + c·exp(b·n), likewise
    noise: Noise
    caveats: list[str]

    @property
    def family(self) -> Literal["polynomial", "exponential"] | None:
        """The family that fits, if the other is rejected. That says nothing of sizes that were not tried."""
        if (self.polynomial_p < TEST_LEVEL) == (self.exponential_p < TEST_LEVEL):
            return None
        return "polynomial" if self.polynomial_p > self.exponential_p else "exponential"


class _Runs(NamedTuple):
    sizes: np.ndarray
    log_times: np.ndarray
    solved: np.ndarray


class _LikelihoodFit(NamedTuple):
    loss: float  # minus the log-likelihood
    parameters: np.ndarray
    noise: Noise


def exponent(
    sizes: ArrayLike,
    times: ArrayLike,
    solved: ArrayLike,
    noise: Noise | None = None,
    varying_spread: bool = False,
    level: float = LEVEL,
) -> Exponent:
    """Fits ln T = intercept + b·ln n. The noise is by default the likelier one.

    With `varying_spread`, ln σ is linear in ln n too, and the interval comes from resampling runs within sizes.
    Without successes at two sizes, b is NaN. Its interval takes a third success.
    """
    runs = _runs(sizes, times, solved)
    if len(np.unique(runs.sizes[runs.solved])) < 2:
        return Exponent(Estimate(math.nan), math.nan, math.nan, noise or _NOISES[0], _caveats(runs))
    centre = np.log(runs.sizes).mean()
    x = np.log(runs.sizes) - centre

    def model(p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return p[0] + p[1] * x, p[2] + (p[3] * x if varying_spread else 0)

    slope, height = np.polyfit(x, runs.log_times, 1)
    spread = math.log(max(np.std(runs.log_times - height - slope * x), math.exp(_LEAST_LOG_SPREAD)))
    fit = _fit(runs, model, [[height, slope, spread] + [0] * varying_spread], [noise] if noise else _NOISES)
    b = float(fit.parameters[1])
    if varying_spread:
        slopes = [_fit(again, model, [fit.parameters], [fit.noise]).parameters[1] for again in _resampled(runs)]
        error = float(np.std(slopes, ddof=1))
        low, high = quantiles(slopes, [(1 - level) / 2, (1 + level) / 2]).tolist()
    elif (freedom := int(runs.solved.sum()) - 2) > 0:
        information = approx_hess(fit.parameters, _loss, args=(runs, model, fit.noise))
        error = math.sqrt(abs(np.linalg.pinv(information)[1, 1]))
        # The likeliest spread is too small. This correction is exact for log-normal times without censoring.
        half = float(stats.t.ppf((1 + level) / 2, freedom)) * math.sqrt((freedom + 2) / freedom) * error
        low, high = b - half, b + half
    else:
        error = low = high = math.nan
    return Exponent(Estimate(b, low, high), error, float(fit.parameters[0] - b * centre), fit.noise, _caveats(runs))


def growth(sizes: ArrayLike, times: ArrayLike, solved: ArrayLike) -> Growth:
    """Tests polynomial and exponential growth. Both get a constant c₀ ≥ 0, or n² + 1000 would pass for exponential.

    Without successes at four sizes, and a second one at some size, the p-values are NaN.
    """
    runs = _runs(sizes, times, solved)
    successes, solved_sizes = int(runs.solved.sum()), len(np.unique(runs.sizes[runs.solved]))
    if solved_sizes < 4 or successes == solved_sizes:
        return Growth(math.nan, math.nan, _NOISES[0], _caveats(runs))
    distinct, group = np.unique(runs.sizes, return_inverse=True)
    means = np.bincount(group, runs.log_times) / np.bincount(group)
    spread = math.log(max(np.std(runs.log_times - means[group]), math.exp(_LEAST_LOG_SPREAD)))
    free = _fit(runs, lambda p: (p[:-1][group], p[-1]), [[*means, spread]], _NOISES)

    def misfit(x: np.ndarray) -> float:
        x = (x - x.max()) / np.ptp(x)  # from -1 to 0, so that both families take the same starts
        first, last = means[0], means[-1]
        starts = [[first - drop, last, steeper * (last - first), spread] for drop in (0.1, 1, 10) for steeper in (1, 2)]
        fit = _fit(runs, lambda p: (np.logaddexp(p[0], p[1] + p[2] * x), p[3]), starts, [free.noise])
        # The likelihood ratio as an F statistic: against χ², few runs would reject the true family too often.
        tested, freedom = len(distinct) - 3, successes - solved_sizes
        excess = math.expm1(min(2 * (fit.loss - free.loss) / successes, 100))
        return float(stats.f.sf(excess * freedom / tested, tested, freedom))

    return Growth(misfit(np.log(runs.sizes)), misfit(runs.sizes), free.noise, _caveats(runs))


def _runs(sizes: ArrayLike, times: ArrayLike, solved: ArrayLike) -> _Runs:
    sizes, times = np.asarray(sizes, float), np.asarray(times, float)
    if not ((sizes > 0) & (times > 0) & np.isfinite(times)).all():
        raise ValueError("sizes and times must be positive and finite; an unsolved run's time is where it stopped")
    return _Runs(sizes, np.log(times), np.asarray(solved, bool))


def _loss(parameters: np.ndarray, runs: _Runs, model: _Model, noise: Noise) -> float:
    location, log_spread = model(parameters)
    log_spread = np.clip(log_spread, _LEAST_LOG_SPREAD, -_LEAST_LOG_SPREAD)
    z = (runs.log_times - location) / np.exp(log_spread)
    if noise == "log-normal":
        log_density, log_survival = -(z**2 + math.log(2 * math.pi)) / 2, special.log_ndtr(-z)
    else:
        log_survival = -np.exp(np.minimum(z, 50)) * (1 + np.maximum(z - 50, 0))  # stays finite, and keeps its slope
        log_density = z + log_survival
    return -float(np.where(runs.solved, log_density - log_spread, log_survival).sum())


def _fit(runs: _Runs, model: _Model, starts: list, noises: Iterable[Noise]) -> _LikelihoodFit:
    """The likeliest of all starts and noises. They have equally many parameters, so it has the least AIC."""
    fits = []
    for noise in noises:
        for start in starts:
            found = optimize.minimize(_loss, start, (runs, model, noise), "BFGS")
            fits.append(_LikelihoodFit(found.fun, found.x, noise))
    return min(fits, key=lambda fit: fit.loss)


def _resampled(runs: _Runs) -> Iterable[_Runs]:
    rng = np.random.default_rng(0)
    groups = [np.flatnonzero(runs.sizes == size) for size in np.unique(runs.sizes)]
    for _ in range(_RESAMPLES):
        picks = np.empty(len(runs.sizes), int)
        for group in groups:
            picks[group] = rng.choice(group, len(group))
        yield _Runs(runs.sizes, runs.log_times[picks], runs.solved[picks])


def _caveats(runs: _Runs) -> list[str]:
    sizes, counts = np.unique(runs.sizes, return_counts=True)
    unsolved = ", ".join(f"{size:g}" for size in np.setdiff1d(sizes, runs.sizes[runs.solved]))
    shortcomings = {
        "fewer than 5 sizes": len(sizes) < 5,
        "the sizes span less than a factor of 16": sizes[-1] < 16 * sizes[0],
        "fewer than 30 runs at some size": counts.min() < 30,
        f"no success at size {unsolved}": unsolved,
    }
    return [text for text, applies in shortcomings.items() if applies]
