"""Ridge regression on a subset of the inputs. The subset and the penalty have the highest evidence (MacKay 1992).

Forward selection needs a solver that takes one input in at a time, and so uses the sweep operator. Classifiers are
scored by `sgp.programs.terms.explained`, a compiled loop for one penalty and a whole population.
"""

from typing import NamedTuple

import numpy as np

from sgp.core.simd import WIDTH
from sgp.core.summation import ordered_sum
from sgp.fitting.least_squares import LEAST_PIVOT, LEAST_VARIANCE, gram_matrix, sweep, weigh
from sgp.fitting.logarithm import log, log_binomials

PENALTIES = (1e-8, 1e-4, 0.01, 0.25, 1.0, 4.0, 16.0, 64.0, 256.0, 1024.0)  # in rows, on standardised inputs
_MOST_INPUTS = 128  # of a wider table, those that correlate best with the target
_BLOCK_INPUTS = 32
_ROUNDING = 1e-14  # of a squared error from normal equations, as a share of the target's variation


class Ridge(NamedTuple):
    """A fitted ridge regression."""

    inputs: list[int]  # in the order in which forward selection took them
    slopes: np.ndarray  # for the first target
    intercept: float
    length: float  # what it adds to the length of its residuals
    shrinkage: float  # the largest share of a slope that the penalty took


class _Moments(NamedTuple):
    products: np.ndarray  # about the means, for each row: of the targets and then of the inputs
    means: np.ndarray


def ridge(
    inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, rows: int, most: int | None
) -> Ridge | None:
    """Regresses `targets[targets, rows]` on at most so many of `inputs[inputs, rows]`, or with None on all of them.

    The weights have a mean of 1, and the data count as `rows` observations. The result is None if nothing varies.
    """
    first, kept = len(targets), _screened(inputs, targets, weights)
    products, means = _moments(np.vstack([targets, inputs[kept]]), weights)
    spreads, variation = np.sqrt(products.diagonal()[first:]), float(ordered_sum(products.diagonal()[:first]))
    selects, most = most is not None, len(kept) if most is None else min(most, len(kept))
    if most < 1 or not variation > LEAST_VARIANCE:
        return None
    scales = np.concatenate([np.full(first, np.sqrt(variation)), spreads])
    correlations = products / scales / scales[:, None]
    choice_lengths = 2 * log_binomials(len(inputs), most)[1:] + log(float(rows))
    choice_lengths += 2 * log(float(most * len(PENALTIES))) if selects else 0.0
    best, least = None, np.inf
    for penalty in PENALTIES:
        steps = _forward(correlations, first, penalty / rows, most)
        pivots, left, residual = log(np.array([step[:3] for step in steps])).T
        lengths = rows * (left - residual) + np.cumsum(pivots) + choice_lengths[: len(steps)]
        totals = rows * residual + lengths
        if totals[last := int(totals.argmin()) if selects else len(steps) - 1] < least:
            chosen, (*_, slopes, shrinkage) = [step.input for step in steps[: last + 1]], steps[last][:5]
            slopes = slopes * scales[0] / spreads[chosen]
            intercept = means[0] - float(ordered_sum(slopes * means[first:][chosen]))
            best, least = Ridge(kept[chosen].tolist(), slopes, intercept, lengths[last], shrinkage), totals[last]
    return best


class _Step(NamedTuple):
    pivot: float  # in units of the penalty
    left: float  # the squared error and the penalty, as a share of the targets' variation
    residual: float  # the squared error alone
    slopes: np.ndarray
    shrinkage: float
    input: int


def _forward(correlations: np.ndarray, first: int, penalty: float, most: int) -> list[_Step]:
    """Returns the steps of forward selection. Each takes in the input that removes the most penalised error."""
    matrix, taken, steps = correlations.copy(), list[int](), list[_Step]()
    inputs = np.arange(first, len(matrix))
    matrix[inputs, inputs] += penalty
    for _ in range(most):
        pivots = matrix[inputs, inputs]
        gains = np.square(matrix[:first, first:]).sum(axis=0) / np.where(pivots > LEAST_PIVOT, pivots, np.inf)
        if not gains[best := int(gains.argmax())] > 0 and steps:
            break
        sweep(matrix, len(matrix), first + best)
        taken.append(first + best)
        left = max(float(ordered_sum(matrix.diagonal()[:first])), _ROUNDING)
        residual = max(left - penalty * float(ordered_sum(np.square(matrix[taken, :first]).ravel())), _ROUNDING)
        shrinkage = -penalty * float(matrix[taken, taken].min())
        steps.append(_Step(pivots[best] / penalty, left, residual, matrix[taken, 0], shrinkage, best))
    return steps


def _screened(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Returns the inputs that vary, or the most promising of them."""
    first, gains = len(targets), []
    for start in range(0, len(inputs), _BLOCK_INPUTS):
        products = _moments(np.vstack([targets, inputs[start : start + _BLOCK_INPUTS]]), weights).products
        variances = products.diagonal()[first:]
        with np.errstate(all="ignore"):
            explained = np.square(products[:first, first:] / np.sqrt(variances)).sum(axis=0)
        gains += np.where(variances > LEAST_VARIANCE, explained, np.nan).tolist()
    order = np.argsort(-np.array(gains), kind="stable")[: min(_MOST_INPUTS, np.isfinite(gains).sum())]
    return np.sort(order)


def _moments(columns: np.ndarray, weights: np.ndarray | None) -> _Moments:
    rows = columns.shape[1]
    columns = np.ascontiguousarray(np.pad(columns, ((0, 0), (0, -rows % WIDTH))))  # kernels read them by address
    roots = np.pad(np.ones(rows) if weights is None else np.sqrt(weights), (0, -rows % WIDTH))
    shifts = weigh(columns, roots, int(roots.argmax()))
    matrix = gram_matrix([roots, *columns])
    sweep(matrix, len(matrix), 0)
    return _Moments(matrix[1:, 1:] / rows, shifts + matrix[0, 1:])
