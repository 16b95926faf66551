"""Constant fitting against SciPy and NumPy, and the rounding of constants."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from sgp.engines.recipes.tree import TreeRecipe
from sgp.fitting.constant_rounding import ConstantRounder
from sgp.fitting.fitter import Fitter
from sgp.fitting.postprocessing import Postprocessor
from sgp.fitting.preset import fitted_defaults
from sgp.fitting.rows import sampled
from sgp.fitting.rules import rules_for
from sgp.problems.regression import Regression, Scoring
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.programs.words import is_constant
from sgp.tables.dataset import table_from_arrays

NAMES, ROWS = ["x", "y", "z"], 203
DRAWS = np.random.default_rng(5)
X, Y, Z = INPUTS = DRAWS.uniform(1, 4, (3, ROWS))
NOISE, WEIGHTS = DRAWS.normal(size=ROWS), DRAWS.uniform(0.1, 3, ROWS)


def problem_of(target, weights=None, inputs=INPUTS, **scoring):
    data = table_from_arrays(inputs.T, target, NAMES, "t", 0, None).split(0)
    data.train_weights = weights
    return Regression(data, Scoring(**scoring))


def parts_for(problem, **changes):
    settings = TreeRecipe(**fitted_defaults([{}], True) | {"fit_steps": 50} | changes)
    return problem, settings, rules_for(REAL, settings.functions, (), problem.input_box())


def fitted(text, problem, **changes):
    trees, costs = Fitter(*parts_for(problem, **changes), is_thorough=True)(Forest.of([parse(text, REAL, NAMES)]))
    return Model(REAL, trees[0], NAMES, "t"), costs[0]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("scaling", [True, False])
def test_a_fit_reaches_scipys_optimum(weights, scaling):
    def curve(_, a, b, c, d, e):
        return a * np.exp(b * X) + c * Y / (Z + d) + e

    target, sigma = curve(0, 3, -0.8, 2, 1.5, -1) + 0.02 * NOISE, None if weights is None else weights**-0.5
    best = curve(0, *curve_fit(curve, X, target, [3, -0.8, 2, 1.5, -1], sigma)[0])
    text = "exp(-0.3 * x) + y / (z + 0.5)" if scaling else "2 * exp(-0.3 * x) + 1.5 * y / (z + 0.5) + 0.1"
    model, cost = fitted(text, problem_of(target, weights, scaling=scaling))
    assert model.predict(INPUTS.T) == pytest.approx(best, abs=1e-4)
    assert 4 < cost <= 102


def test_terms_get_least_squares_coefficients_in_one_pass():
    target, columns = np.sin(X) * 3 + Y * Z + 4 / X + 0.1 * NOISE, np.stack([X**0, np.sin(X), Y * Z, 1 / X], axis=1)
    model, cost = fitted("sin(x) - 7 * (y * z) + 2 / x + y * z", problem_of(target))
    assert model.predict(INPUTS.T) == pytest.approx(columns @ np.linalg.lstsq(columns, target)[0], rel=1e-9)
    assert (model.size, cost) == (16, 1)


def test_a_sum_loses_useless_terms_and_then_its_weakest():
    problem = problem_of(10 * X + 2 * Y + 5)
    assert fitted("x + y + z + sin(z) + (x + y)", problem)[0].used_inputs == [0, 1]
    for limit in ({"max_size": 8}, {"max_depth": 2}):
        model = fitted("x + y + z", problem, **limit)[0]
        assert (model.used_inputs, model.size) == ([0], 5)


def test_no_step_brings_a_pole_into_the_box():
    inputs = np.stack([np.linspace(1, 4, ROWS), Y, Z])
    problem, beyond = problem_of(1 / (4.05 - inputs[0]), inputs=inputs), np.array([[x, 2, 2] for x in (4.04, 4.06)])
    assert fitted("1 / (5 - x)", problem, bounded=False)[0].predict(beyond) == pytest.approx([100, -100])
    assert (fitted("1 / (5 - x)", problem)[0].predict(beyond) > 0).all()


@pytest.mark.parametrize(("noise", "digits"), [(0, 9), (0.05, 6)])
def test_constants_are_as_round_as_the_data_allow(noise, digits):
    problem = problem_of(0.5 * X * Y + np.exp(1.23456789 * Z) + noise * NOISE)
    tree = parse("0.5001 * x * y + 0.9999 * exp(1.2346 * z) + 0.001", REAL, NAMES)
    rounded = ConstantRounder(*parts_for(problem), rounding=1e-12)(tree)
    half, one, rate, zero = rounded.view(float)[is_constant(tree)].tolist()
    assert (half, one, zero) == (0.5, 1, 0)
    assert rate == pytest.approx(1.23456789, abs=noise / 500) and len(str(rate)) <= 1 + digits


def test_rounding_does_not_draw_a_pole_towards_the_box():
    inputs = np.stack([np.linspace(1, 4, ROWS), Y, Z])
    problem = problem_of(1 / (4.31 - inputs[0]), inputs=inputs)
    tree = parse("1 / (4.35 - x)", REAL, NAMES)
    rounders = [ConstantRounder(*parts_for(problem, bounded=is_bounded), 1e-12) for is_bounded in (True, False)]
    at_the_edge = [Model(REAL, rounder(tree), NAMES, "t").predict([[4.3, 2, 2]])[0] for rounder in rounders]
    assert at_the_edge[0] < 45 and at_the_edge[1] == pytest.approx(100)


def test_a_heavy_row_is_always_in_the_sample():
    problem = problem_of(np.arange(ROWS) + 0.0, np.where(np.arange(ROWS) == 50, ROWS, 1.0))
    sample = sampled(problem, 20, 0)
    assert sample.train_rows <= 20 and sample.weights[sample.target == 50] / sample.train_rows == pytest.approx(
        0.5, 0.1
    )


def test_a_solution_loses_what_it_can_do_without():
    problem = problem_of(2 * X + np.sin(3 * Y))
    tree = parse("2 * x * cos(1e-9 * z) + cos(4.71238898038469 + 3 * y)", REAL, NAMES)
    assert formula(Postprocessor(*parts_for(problem))(Forest.of([tree]))[0], NAMES) == "2.0 * x + sin(3.0 * y)"


def test_under_absolute_error_outliers_do_not_pull_the_constants():
    target, trees = 2 * X + 1 + 0.01 * NOISE + 30 * (np.arange(ROWS) % 10 == 0), Forest.of([parse("x", REAL, NAMES)])
    misses = {}
    for error in ("rmse", "mae"):
        finished = Postprocessor(*parts_for(problem_of(target, error=error)))(trees)[0]
        misses[error] = np.abs(Model(REAL, finished, NAMES, "t").predict(INPUTS.T) - 2 * X - 1).max()
    assert misses["mae"] < 0.02 and misses["rmse"] > 2


def test_the_box_has_a_margin_that_keeps_signs():
    inputs = np.stack([np.linspace(0, 10, ROWS), np.geomspace(1e-3, 1e3, ROWS), np.full(ROWS, -2.0)])
    (zero, above), (tiny, far), constant = problem_of(X, inputs=inputs).input_box()
    assert zero == 0 and 11 <= above < 11.2 and 0 < tiny < 0.5e-3 and far > 1900 and constant.tolist() == [-2, -2]


def test_a_sample_is_spread_over_the_table_and_follows_the_seed():
    problem = problem_of(np.arange(ROWS) + 0.0)
    first, again, other = (sampled(problem, 29, seed).target for seed in (1, 1, 2))
    assert (first // 7).tolist() == list(range(29)) and (first == again).all() and (first != other).any()
