from dataclasses import replace

import numpy as np
import pytest

from sgp.problems.regression import Regression, Scoring
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.tables.dataset import table_from_arrays

PROGRAMS = Forest.of([parse(text, "real", ["a", "b"]) for text in ("a*b", "a + b*b", "2", "a")])


def dataset(rows, weights=None, test_fraction=0):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 603))[:, rows]
    return table_from_arrays(np.c_[a, b], a * b + noise, ["a", "b"], "y", test_fraction, None, weights=weights).split(0)


@pytest.mark.parametrize("rows", [5, 603])
@pytest.mark.parametrize("scaling", [False, True])
@pytest.mark.parametrize("error", ["rmse", "mse", "mae", "sae", "hits"])
def test_a_whole_weight_is_so_many_copies(error, scaling, rows):
    weights, scoring = np.arange(rows) % 4 + 1, Scoring(error=error, scaling=scaling, tolerance=0.5)
    weighted = Regression(dataset(np.arange(rows), weights.astype(float)), scoring)
    repeated = Regression(dataset(np.repeat(np.arange(rows), weights)), scoring)
    expected = repeated.errors(PROGRAMS)
    assert weighted.errors(PROGRAMS) == pytest.approx(expected, rel=1e-12)
    assert weighted.train_error(weighted.model(PROGRAMS[1])) == pytest.approx(expected[1], rel=1e-12)


def test_scaling_and_the_test_error_are_weighted_least_squares():
    data = dataset(np.arange(603), np.random.default_rng(1).exponential(size=603), test_fraction=0.3)
    problem = Regression(data, Scoring(error="mse"))
    slope, intercept = np.polyfit(data.train_inputs.prod(axis=0), data.train_target, 1, w=np.sqrt(data.train_weights))
    misses = slope * data.test_inputs.prod(axis=0) + intercept - data.test_target
    expected = np.average(misses**2, weights=data.test_weights)
    assert problem.test_error(problem.model(PROGRAMS[0])) == pytest.approx(expected, rel=1e-10)


def test_equal_weights_are_no_weights():
    data = dataset(np.arange(50))
    weighted = Regression(replace(data, train_weights=np.full(50, 0.3)), Scoring())
    assert weighted.weights is None
    assert np.array_equal(weighted.errors(PROGRAMS), Regression(data, Scoring()).errors(PROGRAMS))


def test_the_canonical_form_forgets_order_and_repetition():
    weights = np.arange(40) % 3 + 1
    weighted = dataset(np.arange(40), weights.astype(float)).canonical()
    repeated = dataset(np.random.default_rng(0).permutation(np.repeat(np.arange(40), weights))).canonical()
    for part in ("train_inputs", "train_target", "train_weights"):
        assert np.array_equal(getattr(weighted, part), getattr(repeated, part))
    assert (weighted.merged_rows, repeated.merged_rows) == (0, weights.sum() - 40)
    assert dataset(np.arange(40)).canonical().train_weights is None
