"""Registers the built-in values of problem.error."""

import numpy as np

from sgp.errors import InputError
from sgp.problems.regression import ERRORS, REDUCTIONS, Regression, Scoring
from sgp.tables.dataset import Dataset

_SMALLEST_TARGET = 1e-150


@ERRORS.register(*REDUCTIONS)
def problem_under_built_in_error(data: Dataset, scoring: Scoring) -> Regression:
    """Returns a classification if the data has class labels, and otherwise a regression."""
    if data.labels is None:
        if 0 < np.abs(data.train_target).max() < _SMALLEST_TARGET:
            raise InputError(f"the target {data.target_name!r} is below {_SMALLEST_TARGET:g}, so errors would all be 0")
        return Regression(data, scoring)
    from sgp.problems.classification import Classification  # its kernels would slow the start of every regression

    return Classification(data, scoring)
