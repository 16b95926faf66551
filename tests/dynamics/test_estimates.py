"""Rates from smoothing, sparse regression and shooting, against closed forms and brute force."""

import itertools

import numpy as np
import pytest
from scipy.optimize import curve_fit

from sgp.dynamics.equations import words_of
from sgp.dynamics.rates import rate_regressions
from sgp.dynamics.shooting import Shooting
from sgp.dynamics.smoothing import smoothed
from sgp.dynamics.subsets import best_subsets
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.tables.trajectories import Trajectories, TrajectoryTable

TIMES = np.sort(np.random.default_rng(0).uniform(0, 10, 600))


def observed(values, times=TIMES):
    return Trajectories(times, values[None], np.zeros((0, len(times))), np.array([0, len(times)]))


def noise(seed=1):
    return np.random.default_rng(seed).normal(size=len(TIMES))


def test_clean_rates_are_near_rounding_at_uneven_times():
    errors = np.abs(smoothed(observed(np.exp(np.sin(TIMES)))).rates[0] - np.cos(TIMES) * np.exp(np.sin(TIMES)))
    assert np.median(errors) < 1e-12 and errors.max() < 1e-8


@pytest.mark.parametrize("is_relative", [False, True])
def test_noise_and_the_errors_of_rates_are_as_large_as_stated(is_relative):
    values = np.exp(2 * np.sin(TIMES))
    spreads = 0.02 * (values if is_relative else np.ones(len(TIMES)))
    estimates = smoothed(observed(values + spreads * noise()))
    assert np.quantile(estimates.noise[0] / spreads, [0.05, 0.95]) == pytest.approx(1, abs=0.3)
    scores = (estimates.rates[0] - 2 * np.cos(TIMES) * values) / np.sqrt(estimates.variances[0])
    assert 0.4 < np.median(np.abs(scores)) < 1.5  # 0.67 without any bias
    assert np.std(estimates.states[0] - values) < 0.5 * np.std(spreads * noise())


def test_the_search_gets_rows_whose_errors_are_nearly_independent():
    data = observed(np.sin(6 * TIMES) + 0.05 * noise())
    estimates = smoothed(data)
    (rates,) = rate_regressions(TrajectoryTable(data, data.take([]), "t", ["x"], []), estimates)
    errors = (estimates.rates[0] - 6 * np.cos(6 * TIMES)) / np.sqrt(estimates.variances[0])
    kept = errors[np.isin(estimates.rates[0], rates.target)]
    assert np.corrcoef(errors[1:], errors[:-1])[0, 1] > 0.7 > 0.3 > np.corrcoef(kept[1:], kept[:-1])[0, 1]


def test_the_best_subset_is_that_of_brute_force():
    rng = np.random.default_rng(2)
    columns, costs = rng.normal(size=(40, 8)) + 3 * rng.normal(size=(40, 1)), rng.uniform(2, 6, 8)
    target = columns[:, 1] - columns[:, 4] + 0.5 * columns[:, 6] + rng.normal(size=40)

    def length(subset):
        return 40 * np.log(np.linalg.lstsq(columns[:, subset], target)[1][0]) + costs[subset].sum()

    wanted = min((list(each) for size in range(1, 9) for each in itertools.combinations(range(8), size)), key=length)
    both = np.column_stack([target, columns])
    found = best_subsets(both.T @ both, costs, 40.0, 8, 1)[0]
    assert found.columns == wanted and found.length == pytest.approx(length(wanted))
    np.testing.assert_allclose(found.coefficients, np.linalg.lstsq(columns[:, wanted], target)[0])


def test_shooting_finds_the_least_squares_fit_of_the_closed_form():
    def logistic(times, start, growth, crowding):
        limit = growth / crowding
        return limit / (1 + (limit / start - 1) * np.exp(-growth * (times - TIMES[0])))

    data = observed(logistic(TIMES, 0.5, 0.9, 0.2) + 0.1 * noise())
    estimates = smoothed(data)
    wanted, covariance = curve_fit(logistic, TIMES, data.states[0], [0.5, 0.9, 0.2], estimates.noise[0])
    system = (tuple(tuple(parse(text, REAL, ["x"]).tolist()) for text in ("0.5 * x", "-0.3 * (x * x)")),)
    fit = Shooting(data, estimates, data.spans).fit(system, np.array([[1.0]]))
    growth, crowding = words_of(fit.system).view(np.float64)[[0, 3]]
    assert (np.abs([fit.starts[0, 0], growth, -crowding] - wanted) < 0.2 * np.sqrt(covariance.diagonal())).all()
