"""Chooses a few subexpressions of a run's formulas as features for another model."""

from collections.abc import Sequence

import numpy as np

from sgp.programs.graph_building import rooted
from sgp.programs.model import Model
from sgp.programs.models.multi_target import MultiTargetModel
from sgp.programs.value_types import REAL
from sgp.programs.words import symbol

_MOST_CANDIDATES, _MOST_ROWS = 1000, 5000
_NODE_COST = 4.0  # what a feature must explain for each node, in residual variances: about a node's description length
_NEGLIGIBLE = 1e-8  # of a variance


def chosen_features(
    models: Sequence[Model],
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    count: int,
    max_correlation: float,
) -> list[Model]:
    """Returns up to `count` subexpressions of the models, by forward selection (Chen, Billings and Luo 1989).

    Each is the one that most improves a linear model of the targets on those before it, for its size. No two are
    correlated by more than `max_correlation`. `inputs` and `targets` have a column for each row of the data.
    """
    rows = slice(None, None, -(-len(weights) // _MOST_ROWS))
    candidates, shares = _subexpressions(models), weights[rows] / weights[rows].sum()
    with np.errstate(all="ignore"):
        values = _standardised(MultiTargetModel.of(candidates).predict_roots(inputs[:, rows].T), shares)
    residuals, unexplained = _standardised(targets[:, rows], shares), values.copy()
    sizes, is_open, chosen = np.array([each.size for each in candidates]), values.any(axis=1), list[Model]()
    usefulness = np.square(values @ residuals.T).sum(axis=1)
    while len(chosen) < count and is_open.any():
        left, variances = np.square(residuals).sum(), np.square(unexplained).sum(axis=1)
        gains = usefulness  # once the targets are explained, by itself
        if left > _NEGLIGIBLE:
            gains = np.square(unexplained @ residuals.T).sum(axis=1) / np.maximum(variances, _NEGLIGIBLE) / left
        # Rounding lets the earlier of two equal candidates win on any machine.
        scores = (gains - _NODE_COST * sizes * np.maximum(1 - gains, 1e-3) / len(shares)).round(9)
        chosen.append(candidates[best := int(np.where(is_open, scores, -np.inf).argmax())])
        direction = unexplained[best] / np.sqrt(variances[best])
        residuals -= np.outer(residuals @ direction, direction)
        unexplained -= np.outer(unexplained @ direction, direction)
        is_open &= np.abs(values @ values[best]) <= max_correlation
        is_open &= np.square(unexplained).sum(axis=1) > _NEGLIGIBLE
    return chosen or candidates[:1]


def _subexpressions(models: Sequence[Model]) -> list[Model]:
    """Returns the inputs, and the distinct parts of the models that read any, by rising size."""
    names, encoding = models[0].input_names, models[0].encoding
    words, arguments, _ = MultiTargetModel.of(models).graph
    nodes = np.unique(np.linspace(1, len(words) - 1, _MOST_CANDIDATES).astype(np.int64)).tolist()
    parts = [Model(REAL, rooted(words, arguments, node), names, "", encoding) for node in nodes]
    inputs = [Model(REAL, np.array([symbol(index, 0)]), names, "", encoding) for index in range(len(names))]
    return inputs + sorted((part for part in parts if part.size > 1 and part.used_inputs), key=lambda part: part.size)


def _standardised(vectors: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Returns vectors whose dot products are weighted correlations. One that is constant or not finite becomes 0."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    vectors = vectors / np.where(largest > 0, largest, 1)
    centred = (vectors - (vectors @ shares)[:, None]) * np.sqrt(shares)
    spreads = np.sqrt(np.square(centred).sum(axis=1, keepdims=True))
    return np.divide(centred, spreads, out=np.zeros_like(centred), where=spreads > 1e-12)
