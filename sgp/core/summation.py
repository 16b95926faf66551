"""Sums with the same bits on every CPU. NumPy's `sum` and matrix products choose their own order."""

import numpy as np


def ordered_sum(values: np.ndarray) -> np.ndarray:
    """Adds up the last axis from left to right."""
    return np.cumsum(values, axis=-1).take(-1, axis=-1)
