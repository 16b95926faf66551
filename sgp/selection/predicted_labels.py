"""The labels that programs predict where a classification scores them by their terms."""

import math

import numpy as np

from sgp.core.jit import kernel
from sgp.problems.classification import Classification
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.terms import MOST_TERMS, dot, standardise, terms_of
from sgp.selection.matrices import add_multiple

_BATCH_VALUES = 8_000_000


def predicted_labels(problem: Classification, programs: Forest, weights: np.ndarray) -> np.ndarray:
    """The class whose indicator the ridge regression puts highest, or NaN for a program that is not finite."""
    classes, parts = problem.target.astype(np.int64), []
    for batch in programs.batches(max(1, _BATCH_VALUES // problem.train_rows)):
        terms, members, starts = terms_of(lower(batch))
        outputs = np.ascontiguousarray(Batch(terms, problem.inputs).outputs())
        standardise(outputs, weights)
        parts.append(_labels(outputs, members, starts, weights, classes, len(problem.labels), problem.ridge))
    return np.concatenate(parts)


@kernel
def _labels(
    outputs: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    classes: np.ndarray,
    class_count: int,
    ridge: float,
) -> np.ndarray:
    """Projects each indicator on an orthonormal basis of the terms. The ridge is a further row for each term.

    It solves the regression of sgp.programs.terms.explained, which gives only the error and no prediction for a row.
    """
    rows, roots = len(weights), np.sqrt(weights)
    labels, basis = np.empty((len(starts) - 1, rows)), np.empty((MOST_TERMS + 1, rows + MOST_TERMS + 1))
    scores, shares, sums = np.empty((class_count, rows)), np.zeros(class_count), np.empty(class_count)
    for row in range(rows):
        shares[classes[row]] += weights[row] / rows
    for program in range(len(labels)):
        for label in range(class_count):
            for row in range(rows):
                scores[label, row] = shares[label] * roots[row]
        for term in range(starts[program + 1] - starts[program]):
            own, values = basis[term], outputs[members[starts[program] + term]]
            for row in range(rows):
                own[row] = values[row] * roots[row]
            for extra in range(MOST_TERMS + 1):
                own[rows + extra] = math.sqrt(ridge) * (extra == term)
            for earlier in range(term):
                add_multiple(own, -dot(own, basis[earlier]), basis[earlier])
            add_multiple(own, 1 / math.sqrt(dot(own, own)) - 1, own)
            sums.fill(0)
            for row in range(rows):
                sums[classes[row]] += own[row] * roots[row]
            for label in range(class_count):
                add_multiple(scores[label], sums[label], own)
        for row in range(rows):
            best = 0
            for label in range(1, class_count):
                best = label if scores[label, row] > scores[best, row] else best
            labels[program, row] = best if scores[best, row] < np.inf else np.nan
    return labels
