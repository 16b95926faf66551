"""A few rows that stand for a large table with weights."""

import numpy as np


def by_weight(weights: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns at most `count` rows in rising order, and weights for them that have the table's total.

    A row too heavy to be left out keeps its own weight. The others are taken at equal steps of their summed weight.
    """
    if count >= len(weights):
        return np.arange(len(weights)), weights
    # Each candidate sets one more of the heaviest rows aside, and shares the others' weight among the places left.
    step = (np.cumsum(np.sort(weights))[-count:] / np.arange(1, count + 1)).min()
    rows = np.unique(np.searchsorted(np.cumsum(np.minimum(weights / step, 1)), np.arange(count) + 0.5))
    return rows, np.maximum(weights[rows], step)
