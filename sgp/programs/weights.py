"""Weights of rows, in the forms that sums over rows take. None stands for equal weights, and costs nothing."""

import math
from typing import Any

import numpy as np

from sgp.core.simd import WIDTH
from sgp.programs import reductions
from sgp.programs.interpreter import padded


def normalised(weights: np.ndarray | None) -> tuple[np.ndarray | None, float]:
    """Positive weights scaled to a mean of 1, and what their mean was."""
    if weights is None or not len(weights):
        return None, 1.0
    largest = float(weights.max())
    if weights.min() == largest:
        return None, largest
    shares = weights / largest
    mean = math.fsum(shares.tolist()) / len(shares)
    return shares / mean, mean * largest


def weighted_sum(values: np.ndarray, weights: np.ndarray | None) -> float:
    """The sum of values times weights, rounded once."""
    return math.fsum((values if weights is None else values * weights).tolist())


def weighted_measure(measure: Any, weights: np.ndarray | None) -> Any:
    """The form of a measure from `reductions` that takes these weights."""
    return measure if weights is None else reductions.Weighted(measure)


def weighted_target(target: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The target as `weighted_measure` reads it."""
    if weights is None:
        return padded(target)
    return np.hstack([padded(target).reshape(-1, WIDTH), padded(weights).reshape(-1, WIDTH)]).reshape(-1)
