"""Tells a target that wanders like a random walk from one that follows a trend or a season.

A formula of time fits a random walk's past closely and says nothing of its future.
"""

import numpy as np

_FEWEST_TIMES, _MOST_TIMES, _LONGEST_LAG = 15, 20_000, 100
_STANDARD_ERRORS, _UNCLIPPED = 4.0, 0.8
_LIKELIER = 3.0  # a log-likelihood ratio
_MOST_WAVES, _TIMES_PER_WAVE, _MOST_IN_A_CURVE = 3, 10, 1_000
# In parameters of the BIC. Each is above the true number, since a walk also bends and swings.
_POWER_COST, _WAVE_COST, _JUMP_COST = 2, 4, 4
_FINE_GRID = 8  # points for each time, and for each turn of a wave
_TOWARDS_A_LAW = 0.6  # of the way from a walk's variance ratio to that of pure noise or a smooth curve, in logarithms


@np.errstate(all="ignore")
def is_random_walk(times: np.ndarray, inputs: np.ndarray | list[np.ndarray], target: np.ndarray) -> bool:
    """Whether what the other `inputs[inputs, rows]` leave of the target has independent steps and no drift."""
    distinct, moments, counts = np.unique(times, return_inverse=True, return_counts=True)
    if len(counts) < _FEWEST_TIMES:
        return False
    columns = [*inputs[: len(counts) // 4], target]
    means = np.array([np.bincount(moments, np.nan_to_num(column)) / counts for column in columns])
    changes = np.diff(means[:, -_MOST_TIMES:]).T
    if not np.isfinite(changes).all():
        return False
    centred = changes - changes.mean(axis=0)
    steps = changes[:, -1] - changes[:, :-1] @ np.linalg.lstsq(centred[:, :-1], centred[:, -1])[0]
    has_no_drift = abs(steps.mean()) < _STANDARD_ERRORS * steps.std() / np.sqrt(len(steps))
    # A walk is one throughout, whereas a curve that levels off leaves plain noise in one half.
    if not has_no_drift or any(map(_has_dependent_steps, [steps, *np.array_split(steps, 2)])) or _is_smooth(steps):
        return False
    return not _is_a_curve_with_noise(distinct[-_MOST_IN_A_CURVE:], steps[1 - _MOST_IN_A_CURVE :])


def _has_dependent_steps(steps: np.ndarray) -> bool:
    """The variance ratio test of Lo and MacKinlay (1988), where the ratio is also far from 1.

    A walk's changes over k steps have k times the variance of one step. Noise has less, and a smooth curve has more.
    """
    # Clipped steps show the noise around a peak or a jump, and those of a walk stay independent.
    if not (limit := np.quantile(np.abs(steps), _UNCLIPPED)):
        return True
    steps = np.clip(steps, -limit, limit)
    path, lags = np.cumsum(steps - steps.mean()), np.arange(2, min(len(steps) // 4, _LONGEST_LAG) + 1)
    squares = np.array([((path[lag:] - path[:-lag]) ** 2).mean() for lag in lags])
    ratios = squares / (lags * (1 - lags / len(steps)) * steps.var())
    errors = np.sqrt(2 * (2 * lags - 1) * (lags - 1) / (3 * lags * len(steps)))
    return bool((np.abs(np.log(ratios)) > np.maximum(_STANDARD_ERRORS * errors, _TOWARDS_A_LAW * np.log(lags))).any())


def _is_smooth(steps: np.ndarray) -> bool:
    """Whether the path's spectrum is likelier for a smooth curve with noise than for a walk with noise.

    A walk's power falls with the square of the frequency, and a smooth curve's falls faster (Harvey 1989).
    """
    from scipy.fft import dct

    power = dct(np.cumsum([0, *steps]))[1:] ** 2
    frequencies = np.sin(np.pi / 2 * np.arange(1, len(power) + 1) / (len(power) + 1))
    corners = np.geomspace(frequencies[0], 10, 30)[:, np.newaxis]  # above which the noise has more power

    def log_likelihood(exponent: int) -> float:
        shapes = 1 + (corners / frequencies) ** exponent
        return -(len(power) * np.log((power / shapes).mean(axis=1)) + np.log(shapes).sum(axis=1)).min() / 2

    return max(log_likelihood(4), log_likelihood(8)) > log_likelihood(2) + _LIKELIER


def _is_a_curve_with_noise(times: np.ndarray, steps: np.ndarray) -> bool:
    """Whether a trend or one jump, with a few waves, predicts the path better than its last value does, by the BIC.

    This decides where a series is too short for the variance ratio.
    """
    path, count = np.cumsum([0, *steps]), len(times)
    places = (times - times[0]) / (times[-1] - times[0])
    jump = np.arange(count) > np.abs(steps).argmax()
    shapes = [([places**power for power in range(2, degree + 1)], (degree - 1) * _POWER_COST) for degree in (1, 2, 3)]
    for bends, cost in [*shapes, ([jump], _JUMP_COST)]:
        terms = [np.ones(count), places, *bends]
        for waves in range(min(_MOST_WAVES, count // _TIMES_PER_WAVE) + 1):
            design = np.column_stack(terms)
            residuals = path - design @ np.linalg.lstsq(design, path)[0]
            variance = (residuals**2).sum() / (count - len(terms))
            if variance * count ** ((1 + cost + _WAVE_COST * waves) / count) < (steps**2).mean():
                return True
            phases = 2 * np.pi * _strongest_frequency(places, residuals) * places
            terms += [np.sin(phases), np.cos(phases)]
    return False


def _strongest_frequency(places: np.ndarray, values: np.ndarray) -> float:
    """Returns the peak of the periodogram, in turns from place 0 to place 1. The places may be uneven."""
    cells = _FINE_GRID * (len(places) - 1)
    on_grid = np.bincount(np.round(places * cells).astype(np.int64), values)
    spectrum = np.abs(np.fft.rfft(on_grid, _FINE_GRID * cells))
    return spectrum[: _FINE_GRID * len(places) // 2].argmax() / _FINE_GRID
