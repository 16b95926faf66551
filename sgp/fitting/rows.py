"""Which training rows a search looks at and with what weights, and what they say of each input's range."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from sgp.problems.classification import Classification
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression, Scoring
from sgp.randomness import stream, uniforms
from sgp.tables.samples import by_weight

_TAIL = 0.05  # the share of rows that show how far an input's tail reaches
_TAIL_ROWS = 5000
_LEAST_MARGIN = 0.1  # of an input's range
_BOXES: WeakKeyDictionary[BaseProblem, np.ndarray] = WeakKeyDictionary()
_SPACINGS: WeakKeyDictionary[BaseProblem, np.ndarray] = WeakKeyDictionary()
_SAMPLES: WeakKeyDictionary[BaseProblem, tuple[tuple[int, int], Regression]] = WeakKeyDictionary()


def sampled(problem: Regression, count: int | None, seed: int) -> Regression:
    """On one row from each of `count` equal stretches of the table, or of its weight. All islands share it."""
    if count is None or count >= problem.train_rows:
        return problem
    if type(problem) not in (Regression, Classification):  # a user's error may have a state on each island
        return _sample(problem, count, seed)
    if _SAMPLES.get(problem, (None,))[0] != (count, seed):
        _SAMPLES[problem] = (count, seed), _sample(problem, count, seed)
    return _SAMPLES[problem][1]


def _sample(problem: Regression, count: int, seed: int) -> Regression:
    if isinstance(problem, Classification) and problem.scores_terms:
        return problem.on_sample(count)
    if problem.weights is not None:
        # Half of the sample follows the weights. A light row can have a large residual, so the other half does not.
        importance = problem.weights + 1
        rows, stood_for = by_weight(importance, count)
        weights = problem.weights[rows] * (stood_for / importance[rows])
        return type(problem)(replace(problem.data.on_rows(rows), train_weights=weights), problem.scoring)
    edges = np.arange(count + 1) * problem.train_rows // count
    rows = edges[:-1] + (uniforms(stream(seed, "sample", count), count) * np.diff(edges)).astype(np.int64)
    return problem.on_rows(rows)


def box_of(problem: BaseProblem) -> np.ndarray:
    """[inputs, 2]. A problem without rows has inputs from -1 to 1."""
    if not isinstance(problem, Regression):
        return np.tile([-1.0, 1.0], (len(problem.input_names), 1))
    if problem not in _BOXES:
        ends = [(-_beyond(-values) + 0.0, _beyond(values) + 0.0) for values in problem.inputs]
        _BOXES[problem] = np.array(ends).reshape(-1, 2)
    return _BOXES[problem]


def spacings_of(problem: BaseProblem) -> np.ndarray:
    """The usual gap between each input's distinct values: half of its range lies in gaps that are no wider."""
    if not isinstance(problem, Regression):
        return np.full(len(problem.input_names), np.inf)
    if problem not in _SPACINGS:
        _SPACINGS[problem] = np.array([_spacing(values) for values in problem.inputs])
    return _SPACINGS[problem]


def reweighted(problem: Regression, factors: np.ndarray) -> Regression:
    """With each row's weight times its factor. It scores programs as written, by RMSE or else the problem's MAE."""
    data, error = problem.data, "mae" if problem.scoring.error in ("mae", "sae") else "rmse"
    weights = factors if problem.weights is None else factors * problem.weights
    data = replace(data.on_rows(slice(None)), train_weights=weights, merged_rows=data.observations - problem.train_rows)
    return Regression(data, Scoring.model_construct(error=error, scaling=problem.scoring.scaling)).as_written()


def under_noise(problem: Regression, weights: np.ndarray) -> Regression:
    """The problem whose error is that of residuals divided by their spreads. The weights are inverse variances."""
    return reweighted(problem, np.sqrt(weights) if problem.scoring.error in ("mae", "sae") else weights)


def rounding_of(problem: Regression) -> float:
    """The residual that floating point may leave in an exact formula."""
    target, weights = problem.target, problem.weights
    roots, origin = (1.0, 0.0) if weights is None else (np.sqrt(weights), target[weights.argmax()])
    return 1e-13 * float(np.ptp(roots * (target - origin))) + 1e-15 * float(np.abs(roots * target).max())


def _spacing(values: np.ndarray) -> float:
    gaps = np.sort(np.diff(np.sort(values)))
    covered = np.cumsum(gaps)
    return float(gaps[np.searchsorted(covered, covered[-1] / 2)]) if gaps.any() else np.inf


def _beyond(values: np.ndarray) -> float:
    """How high a new row might plausibly go: further where the tail is long, but never across 0."""
    low, high = float(values.min()), float(values.max())
    ordered = np.sort(values[:: -(-len(values) // _TAIL_ROWS)])
    shoulder = float(ordered[int((1 - _TAIL) * (len(ordered) - 1))])
    reach = high + max(_LEAST_MARGIN * (high - low), 2 * (high - shoulder))
    if high > 0:
        return reach
    ratio = high / shoulder if high else 0.0
    return min(reach, high * min(ratio * ratio, 1 - 2 * _LEAST_MARGIN))
