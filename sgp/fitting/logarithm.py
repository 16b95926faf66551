"""Logarithms and other functions that are the same on every CPU, which the C library's last digits are not."""

import functools

import numpy as np

from sgp.fitting.rules import LOG_WORD
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.words import constant, symbol


def log(values: np.ndarray | float) -> np.ndarray:
    """Returns the natural logarithm of each value."""
    values = np.asarray(values, np.float64)
    graph = lower(Forest.of([[symbol(0, 0), LOG_WORD]]))
    return Batch(graph, values.reshape(1, -1)).outputs().reshape(values.shape)


@functools.lru_cache(1 << 12)
def applied(word: int, *arguments: float) -> float:
    """Returns the value of a primitive at one point."""
    return float(Batch(lower(Forest.of([[*map(constant, arguments), word]])), np.zeros((1, 1))).outputs()[0, 0])


def log_binomials(total: int, most: int) -> np.ndarray:
    """Returns the logarithm of the number of ways to choose 0, 1, ... `most` things among `total`."""
    taken = np.arange(most, dtype=np.float64)
    return np.cumsum(log(np.concatenate([[1.0], (total - taken) / (taken + 1)])))
