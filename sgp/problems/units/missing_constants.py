"""Notices when the data do not obey the stated units, as happens when the law has a constant that was not given."""

import numpy as np

from sgp.core.summation import ordered_sum
from sgp.problems.regression import Regression
from sgp.programs.model import Model

_MOST_ROWS, _FEWEST_ROWS, _MOST_INPUTS = 2000, 8, 50
_ROUNDING = 1e-9  # of the target's size
_LEAST_GAIN = 2.0  # as a ratio of squared errors


def missing_constant_warning(problem: Regression, model: Model, dimensioned: list[int]) -> str | None:
    """Returns a warning if a simple correction that breaks the units halves a model's squared error.

    A correction is an offset, alone or with a term in one of the `dimensioned` inputs. It is fitted to half of the
    training rows and scored on the other half, in turn, so that chance does not pass for a gain.
    """
    rows = slice(None, None, 1 + problem.train_rows // _MOST_ROWS)
    inputs, target = problem.inputs[:, rows], problem.target[rows]
    if not dimensioned or len(target) < _FEWEST_ROWS:
        return None
    roots = np.ones(len(target)) if problem.weights is None else np.sqrt(problem.weights[rows])
    predicted = model.predict(inputs.T)
    with np.errstate(all="ignore"):
        residuals = roots * (target - predicted) / np.abs(target).max()
        further = [term for x in inputs[dimensioned[:_MOST_INPUTS]] for term in (x, predicted * x, predicted / x)]
        offset = [roots, roots * predicted]
        errors = [_held_out_error(terms, residuals) for terms in (offset, *([*offset, roots * x] for x in further))]
        own, least = _dot(residuals, residuals), np.nan_to_num(errors, nan=np.inf).min()
    if not np.inf > own > max(_LEAST_GAIN * least, len(target) * _ROUNDING * _ROUNDING):
        return None
    return (
        f"A correction that breaks the units removes {1 - least / own:.0%} of the squared error in "
        f"{problem.target_name}. If the units are right, the law may need a constant that is no column, such as an "
        "offset; give its unit in problem.constants."
    )


def _held_out_error(terms: list[np.ndarray], target: np.ndarray) -> float:
    """Least squares by Gram-Schmidt, whose numbers are the same on every machine, unlike those of BLAS."""
    total = 0.0
    for fitted, scored in ((np.s_[::2], np.s_[1::2]), (np.s_[1::2], np.s_[::2])):
        columns = [*(term / np.abs(term).max() for term in terms), target]
        while len(columns) > 1:
            first, *columns = columns
            if (size := _dot(first[fitted], first[fitted])) > _ROUNDING * _ROUNDING:
                columns = [column - first * (_dot(first[fitted], column[fitted]) / size) for column in columns]
        total += _dot(columns[0][scored], columns[0][scored])
    return total


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    return float(ordered_sum(first * second))
