"""Multinomial logistic regression by L-BFGS (Liu and Nocedal 1989), in arithmetic that is the same on any CPU."""

import numpy as np

from sgp.core.elementary import scalar_exp, scalar_log
from sgp.core.jit import helper, kernel
from sgp.programs.terms import dot

_MOST_STEPS, _MEMORY, _MOST_HALVINGS = 200, 10, 40
_FLAT = 1e-12  # the squared gradient for each row at which to stop


def logistic(features: np.ndarray, classes: np.ndarray, weights: np.ndarray, count: int, ridge: float) -> np.ndarray:
    """Returns coefficients [classes, features and then the intercept], for standardised `features[features, rows]`.

    `classes` has each row's class, below `count`. The coefficients minimise the weighted log loss plus ridge / 2 times
    their squares, the intercepts aside.
    """
    design = np.vstack([features, np.ones(features.shape[1])])
    return _minimum(design, classes, weights, count, ridge).reshape(count, -1)


@kernel
def _minimum(design: np.ndarray, classes: np.ndarray, weights: np.ndarray, count: int, ridge: float) -> np.ndarray:
    size, rows = count * len(design), design.shape[1]
    point, gradient, trial, new_gradient = np.zeros(size), np.empty(size), np.empty(size), np.empty(size)
    moves, changes = np.empty((_MEMORY, size)), np.empty((_MEMORY, size))
    curvatures, shares = np.empty(_MEMORY), np.empty(_MEMORY)
    direction, scratch = np.empty(size), np.empty((count, rows))
    loss, scale = _loss(point, design, classes, weights, ridge, scratch, gradient), 1 / rows
    for step in range(_MOST_STEPS):
        if dot(gradient, gradient) <= _FLAT * rows * rows:
            break
        _combine(direction, 0.0, gradient, -1.0, gradient)
        for past in range(step - 1, max(step - _MEMORY, 0) - 1, -1):
            at = past % _MEMORY
            shares[at] = dot(moves[at], direction) / curvatures[at]
            _combine(direction, 1.0, direction, -shares[at], changes[at])
        _combine(direction, scale, direction, 0.0, direction)
        for past in range(max(step - _MEMORY, 0), step):
            at = past % _MEMORY
            _combine(direction, 1.0, direction, shares[at] - dot(changes[at], direction) / curvatures[at], moves[at])

        length, slope, new_loss = 1.0, dot(gradient, direction), loss
        for _ in range(_MOST_HALVINGS):
            _combine(trial, 1.0, point, length, direction)
            new_loss = _loss(trial, design, classes, weights, ridge, scratch, new_gradient)
            if new_loss <= loss + 1e-4 * length * slope:
                break
            length /= 2
        at = step % _MEMORY
        _combine(moves[at], 1.0, trial, -1.0, point)
        _combine(changes[at], 1.0, new_gradient, -1.0, gradient)
        curvatures[at] = dot(moves[at], changes[at])
        if not (new_loss < loss and curvatures[at] > 0):
            break
        loss, scale = new_loss, curvatures[at] / dot(changes[at], changes[at])
        point, trial, gradient, new_gradient = trial, point, new_gradient, gradient
    return point


@helper
def _combine(result: np.ndarray, a: float, first: np.ndarray, b: float, second: np.ndarray) -> None:
    for index in range(len(result)):
        result[index] = a * first[index] + b * second[index]


@kernel
def _loss(
    point: np.ndarray,
    design: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    ridge: float,
    scores: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Returns the penalised log loss at `point`, and fills in `gradient`. `scores` is scratch space."""
    (count, rows), width, loss = scores.shape, len(design), 0.0
    for label in range(count):
        for row in range(rows):
            scores[label, row] = 0.0
        for feature in range(width):
            coefficient = point[label * width + feature]
            for row in range(rows):
                scores[label, row] += coefficient * design[feature, row]
    for row in range(rows):
        own, largest, total = scores[classes[row], row], -np.inf, 0.0
        for label in range(count):
            largest = max(largest, scores[label, row])
        for label in range(count):
            scores[label, row] = scalar_exp(scores[label, row] - largest)
            total += scores[label, row]
        loss += weights[row] * (scalar_log(total) + largest - own)
        for label in range(count):
            scores[label, row] = weights[row] * (scores[label, row] / total - (label == classes[row]))
    for label in range(count):
        for feature in range(width):
            at, penalty = label * width + feature, ridge if feature < width - 1 else 0.0
            gradient[at] = dot(scores[label], design[feature]) + penalty * point[at]
            loss += penalty * point[at] * point[at] / 2
    return loss


@kernel
def squared_misses(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each row of `scores[classes, rows]`, half the squared distance of its probabilities from the truth."""
    count, rows = scores.shape
    misses, odds = np.zeros(rows), np.empty(count)
    for row in range(rows):
        largest, total = -np.inf, 0.0
        for label in range(count):
            largest = max(largest, scores[label, row])
        for label in range(count):
            odds[label] = scalar_exp(scores[label, row] - largest)
            total += odds[label]
        for label in range(count):
            miss = odds[label] / total - (label == classes[row])
            misses[row] += miss * miss / 2
    return misses
