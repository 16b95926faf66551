"""The same regression on a sample of its rows, or with other weights."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from sgp.fitting.settings import FittingSettings
from sgp.problems.classification import Classification
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import REDUCTIONS, Regression, Scoring
from sgp.randomness import stream, uniforms
from sgp.tables.samples import by_weight

SQUARED_ERRORS, ABSOLUTE_ERRORS = ("rmse", "mse"), ("mae", "sae")
DISTANCES = SQUARED_ERRORS + ABSOLUTE_ERRORS  # the errors that have a likelihood
_REFITTED_ROWS = 10  # times those of the search
_SAMPLES: WeakKeyDictionary[BaseProblem, tuple[tuple[int, int], Regression]] = WeakKeyDictionary()


def numeric_target(problem: BaseProblem) -> Regression | None:
    """Returns the problem as a regression, or None if it is none or its target is a column of classes."""
    return None if problem.offering(Classification) else problem.offering(Regression)


def sampled(problem: Regression, count: int | None, seed: int) -> Regression:
    """Returns the problem on one row from each of `count` equal strata of the table. All islands share it."""
    if count is None or count >= problem.train_rows:
        return problem
    if problem.scoring.error not in REDUCTIONS:  # a user's error may have a state on each island
        return _sample(problem, count, seed)
    if _SAMPLES.get(problem, (None,))[0] != (count, seed):
        _SAMPLES[problem] = (count, seed), _sample(problem, count, seed)
    return _SAMPLES[problem][1]


def sampled_for_refitting(problem: Regression, settings: FittingSettings, seed: int) -> Regression:
    """Returns the problem on the rows that the front is fitted to in the end."""
    return sampled(problem, settings.sample_rows and _REFITTED_ROWS * settings.sample_rows, seed)


def _sample(problem: Regression, count: int, seed: int) -> Regression:
    if problem.scores_terms and (classes := problem.offering(Classification)):
        return classes.on_sample(count)
    if problem.weights is not None:
        # Half of the sample follows the weights. A light row can have a large residual, so the other half does not.
        importance = problem.weights + 1
        rows, stood_for = by_weight(importance, count)
        weights = problem.weights[rows] * (stood_for / importance[rows])
        return type(problem)(replace(problem.data.on_rows(rows), train_weights=weights), problem.scoring)
    edges = np.arange(count + 1) * problem.train_rows // count
    rows = edges[:-1] + (uniforms(stream(seed, "sample", count), count) * np.diff(edges)).astype(np.int64)
    return problem.on_rows(rows)


def reweighted(problem: Regression, factors: np.ndarray) -> Regression:
    """Returns the problem with each row's weight times its factor. It scores programs unscaled, by RMSE or MAE."""
    data, error = problem.data, "mae" if problem.scoring.error in ABSOLUTE_ERRORS else "rmse"
    weights = factors if problem.weights is None else factors * problem.weights
    data = replace(data.on_rows(slice(None)), train_weights=weights, merged_rows=data.observations - problem.train_rows)
    return Regression(data, Scoring.model_construct(error=error, scaling=problem.scoring.scaling)).as_written()


def masked(problem: Regression, is_used: np.ndarray) -> Regression:
    """Returns the problem with a weight of 0 for the rows that are not used."""
    return reweighted(problem, is_used.astype(np.float64))


def under_noise(problem: Regression, weights: np.ndarray) -> Regression:
    """Returns the problem whose residuals are divided by their spreads. The weights are inverse variances."""
    return reweighted(problem, np.sqrt(weights) if problem.scoring.error in ABSOLUTE_ERRORS else weights)


def rounding_of(problem: Regression) -> float:
    """Returns the residual that floating point may leave in an exact formula."""
    target, weights = problem.target, problem.weights
    roots, origin = (1.0, 0.0) if weights is None else (np.sqrt(weights), target[weights.argmax()])
    return 1e-13 * float(np.ptp(roots * (target - origin))) + 1e-15 * float(np.abs(roots * target).max())
