"""Regressions of each state's estimated rate on the states and inputs."""

import numpy as np

from sgp.dynamics.smoothing import ROUNDING, Smoothed, root_mean_square
from sgp.problems.regression import Regression, Scoring
from sgp.tables.dataset import Dataset
from sgp.tables.encoding import numeric_encoding
from sgp.tables.trajectories import TrajectoryTable

_FEWEST_ESTIMATES = 24  # fewer would forbid the search formulas that the trajectories can tell apart


def rate_name(state: str, time: str) -> str:
    """The name of a state's rate, as a column of predictions."""
    return f"d{state}/d{time}"


def rate_regressions(table: TrajectoryTable, estimates: Smoothed) -> list[Regression]:
    """Returns a regression for each state, weighted by the inverse variances of its rates.

    Neighbouring estimates share their errors, and description length would take them for evidence of further terms. So
    there are only as many rows as the smoother has degrees of freedom.
    """
    names, rows = table.state_names + table.input_names, _independent_rows(estimates.leverages)
    variables = np.vstack([estimates.states, table.train.inputs]).take(rows, axis=1)
    regressions = []
    for state, rates, variances in zip(table.state_names, estimates.rates, estimates.variances, strict=True):
        # The least variances are the least certain, so no row weighs much more than the median one.
        variances = variances[rows] + np.square(ROUNDING * (root_mean_square(rates) or 1.0))
        weights = 1 / (1 + variances / np.median(variances))
        named = names, rate_name(state, table.time_name), numeric_encoding(names)
        data = Dataset(variables, rates[rows], variables[:, :0], rates[:0], *named, [], train_weights=weights)
        regressions.append(Regression(data, Scoring.model_construct()))
    return regressions


def _independent_rows(leverages: np.ndarray) -> np.ndarray:
    """Returns a row for each degree of freedom of the state that has most of them there."""
    shares = leverages.max(axis=0)
    counted = np.cumsum(shares)
    counted = (counted - shares / 2) * max(1.0, _FEWEST_ESTIMATES / counted[-1])
    return np.flatnonzero(np.diff(np.floor(counted + 0.5), prepend=0))
