"""Tells a target that wanders like a random walk from one that follows a trend or a season.

A formula of time fits a random walk's past closely and says nothing of its future.
"""

import numpy as np

_FEWEST_TIMES, _MOST_TIMES, _LONGEST_LAG = 50, 20_000, 100
_STANDARD_ERRORS = 4.0
_TOWARDS_A_LAW = 0.6  # of the way from a walk's variance ratio to that of pure noise or a smooth curve, in logarithms


@np.errstate(all="ignore")
def is_random_walk(times: np.ndarray, inputs: np.ndarray, target: np.ndarray) -> bool:
    """Whether what the other `inputs[inputs, rows]` leave of the target has independent steps and no drift.

    This is the variance ratio test of Lo and MacKinlay (1988): a walk's changes over k steps have k times the
    variance of one step. Noise about a law has less, and a smooth curve has more.
    """
    _, moments, counts = np.unique(times, return_inverse=True, return_counts=True)
    if len(counts) < _FEWEST_TIMES:
        return False
    columns = [*inputs[: len(counts) // 4], target]
    means = np.array([np.bincount(moments, np.nan_to_num(column)) / counts for column in columns])
    changes = np.diff(means[:, -_MOST_TIMES:]).T
    if not np.isfinite(changes).all():
        return False
    centred = changes - changes.mean(axis=0)
    steps = changes[:, -1] - changes[:, :-1] @ np.linalg.lstsq(centred[:, :-1], centred[:, -1])[0]
    if not abs(steps.mean()) < _STANDARD_ERRORS * steps.std() / np.sqrt(len(steps)):
        return False
    path, lags = np.cumsum(steps - steps.mean()), np.arange(2, min(len(steps) // 4, _LONGEST_LAG) + 1)
    squares = np.array([((path[lag:] - path[:-lag]) ** 2).mean() for lag in lags])
    ratios = squares / (lags * (1 - lags / len(steps)) * steps.var())
    errors = np.sqrt(2 * (2 * lags - 1) * (lags - 1) / (3 * lags * len(steps)))
    return bool((np.abs(np.log(ratios)) < np.minimum(_STANDARD_ERRORS * errors, _TOWARDS_A_LAW * np.log(lags))).all())
