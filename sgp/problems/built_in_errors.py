"""Registers the built-in values of problem.error."""

from sgp.problems.regression import ERRORS, REDUCTIONS, Regression, Scoring
from sgp.tables.dataset import Dataset


@ERRORS.register(*REDUCTIONS)
def problem_under_built_in_error(data: Dataset, scoring: Scoring) -> Regression:
    """Returns a classification if the data has class labels, and otherwise a regression."""
    if data.labels is None:
        return Regression(data, scoring)
    from sgp.problems.classification import Classification  # its kernels would slow the start of every regression

    return Classification(data, scoring)
