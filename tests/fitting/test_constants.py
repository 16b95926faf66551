"""Recognising simple constants, and standard errors: against SciPy, and by their rates in simulation."""

import math

import numpy as np
import pandas as pd
import pytest
from running import INLINE, run, sgp
from scipy.optimize import curve_fit

from islands import SymbolicRegressor
from sgp import load
from sgp.engines.recipes.tree import TreeRecipe
from sgp.fitting.postprocessing import Postprocessor
from sgp.fitting.preset import fitted_defaults
from sgp.fitting.rules import rules_for
from sgp.fitting.standard_errors import constants_of
from sgp.problems.regression import Regression, Scoring
from sgp.programs.exports.text import readable_formula
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.tables.dataset import table_from_arrays

SETTINGS, NAMES = TreeRecipe(**fitted_defaults([{}], True)), ["x", "y"]
LONG = pytest.mark.long
X, Y = INPUTS = np.random.default_rng(0).uniform(1, 3, (2, 200))


def problem_of(target, weights=None, error="rmse", scaling=True):
    data = table_from_arrays(INPUTS.T, target, NAMES, "t", 0, None).split(0)
    data.train_weights = weights
    return Regression(data, Scoring(scaling=scaling, error=error))


def tree_of(text):
    return parse(text, REAL, NAMES, SETTINGS.all_functions)


def finished(start, problem):
    rules = rules_for(REAL, SETTINGS.all_functions, (), problem.input_box(), problem.input_spacings())
    return Postprocessor(problem, SETTINGS, rules)(Forest.of([tree_of(start)]))[0]


def formula_for(start, target):
    return readable_formula(finished(start, problem_of(target)), NAMES)


def noise(seed, spread):
    return np.random.default_rng(seed).normal(0, spread, len(X))


LAWS = {
    "x / (4 * pi * y**2)": ("x / y / y", X / (4 * np.pi * Y**2)),
    "exp(-x**2 / 2) / sqrt(2 * pi)": ("exp(-0.4 * x * x)", np.exp(-(X**2) / 2) / np.sqrt(2 * np.pi)),
    "2 * pi * sqrt(x / y)": ("exp(0.45 * log(x) - 0.6 * log(y))", 2 * np.pi * np.sqrt(X / Y)),
    "2/3 * x**(3/4)": ("exp(0.7 * log(x))", 2 / 3 * X**0.75),
    "y * sin(2 * x)": ("y * cos(2.1 * x + 4.6)", Y * np.sin(2 * X)),
    "x / (1 + x * y)": ("x / (0.9 * x * y + 1.2)", X / (1 + X * Y)),
}


@pytest.mark.parametrize("law", LAWS)
def test_exact_and_rounded_data_give_the_law(law):
    start, target = LAWS[law]
    assert formula_for(start, target) == formula_for(start, np.array([float(f"{t:.5g}") for t in target])) == law


@LONG
@pytest.mark.parametrize("law", LAWS)
def test_noisy_data_nearly_always_give_the_law(law):
    start, target = LAWS[law]
    assert sum(formula_for(start, target + noise(seed, 0.003 * target.std())) == law for seed in range(20)) >= 18


def test_constants_that_are_equal_within_their_errors_become_one():
    formulas = [
        formula_for("sin(x) + y * y", 2.37 * (np.sin(X) + ratio * Y * Y) + noise(0, 0.02)) for ratio in (1, 1.02)
    ]
    assert formulas[0].endswith(" * (y**2 + sin(x))") and " * (" not in formulas[1]


@pytest.mark.parametrize("share", [3e-3, *(pytest.param(each, marks=LONG) for each in (1e-7, 1e-4, 1e-3, 1e-2, 0.1))])
def test_an_arbitrary_constant_is_seldom_taken_for_a_closed_form(share):
    """`share` is the constant's relative standard error. Fractions count unless they are short decimals."""
    mistaken = 0
    for seed, slope in enumerate(10 ** np.random.default_rng(1).uniform(-1, 1, 100)):
        target = slope * (X + noise(seed, share * math.sqrt(X @ X)))
        mistaken += any(sign in formula_for("x", target) for sign in ("pi", "sqrt", "log", "/3", "/7", "/9", "/1"))
    assert mistaken <= (6 if 1e-4 <= share <= 1e-2 else 0)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_standard_errors_are_those_of_curve_fit(is_weighted):
    def law(_, a, b, c, d):
        return a * np.exp(-b * X) + c * Y**d + b * Y

    spreads = 0.02 * (X if is_weighted else np.ones(len(X)))
    target = law(None, 7.3, 1.21, 0.43, 2.6) + noise(0, 1) * spreads
    values, covariance = curve_fit(law, None, target, [7, 1, 0.5, 2.5], sigma=spreads, ftol=1e-14, xtol=1e-14)
    tree = tree_of("{0} * exp(-{1} * x) + {2} * y**{3} + {1} * y".format(*values))
    weights = spreads**-2 / np.mean(spreads**-2) if is_weighted else None
    expected = np.column_stack([values, np.sqrt(covariance.diagonal())])
    assert np.array(constants_of(tree, problem_of(target, weights))) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("error", ["rmse", pytest.param("mae", marks=LONG)])
def test_two_standard_errors_cover_the_truth(error):
    truth, misses = np.array([4.37, 0.713]), []
    for seed in range(100):
        problem = problem_of(truth[0] * np.exp(-truth[1] * X) + noise(seed, 0.05), error=error, scaling=False)
        if len(constants := constants_of(finished("4 * exp(-0.6 * x)", problem), problem)) == 2:
            values, errors = np.array(constants, float).T
            misses += list((values - truth) / errors)
    assert len(misses) >= 180 and 0.9 <= np.mean(np.abs(misses) < 2) < 0.99 and 0.85 < np.std(misses) < 1.2


def test_exact_constants_have_no_standard_error():
    law, tree = 2 * np.pi * X**3 / (1 + 0.37 * Y), tree_of(f"{2 * np.pi} * x**3 / (1 + 0.37 * y)")
    assert constants_of(tree, problem_of(law)) == [(2 * np.pi, None), (3, None), (0.37, None)]
    precise, rough = (constants_of(tree, problem_of(law + noise(0, spread))) for spread in (0.01, 3))
    assert [error is None for _, error in precise] == [True, True, False]
    assert [error is None for _, error in rough][:2] == [False, True]


def test_the_record_the_summary_and_the_estimator_give_the_errors_of_least_squares(tmp_path):
    target = 4.37 * X * Y + noise(0, 0.3)
    (slope,), ((variance,),) = curve_fit(lambda _, a: a * X * Y, None, target)
    frame, out = pd.DataFrame({"x": X, "y": Y, "t": target}), tmp_path / "out"
    frame.to_csv(tmp_path / "t.csv", index=False)
    given = ["problem=csv", f"problem.path={tmp_path / 't.csv'}", "problem.target=t", "problem.test_fraction=0"]
    printed = sgp("run", *INLINE, *given, "budget.generations=2", f"out={out}").out
    recorded = load(out).constants.query("chosen")
    fitted = SymbolicRegressor(generations=2, random_state=0).fit(frame[NAMES], target)
    for (row,) in (recorded.itertuples(), fitted.constants_.itertuples()):
        assert abs(row.value - slope) < row.standard_error / 3 and not row.exact
        assert row.standard_error == pytest.approx(math.sqrt(variance), rel=1e-2)
    assert f"Estimates:   {recorded.value.item()} ± {recorded.standard_error.item():.2g}\n" in printed


@LONG
def test_under_units_the_errors_are_those_of_the_printed_constants_and_reach_the_report(tmp_path):
    pd.DataFrame({"x": X, "y": Y, "t": 4.37 * X / Y + noise(0, 0.1)}).to_csv(path := tmp_path / "t.csv", index=False)
    given = ["problem=csv", f"problem.path={path}", "problem.target=t", "problem.units={x:km,y:s,t:m/s}"]
    record = run(tmp_path / "out", *given, "problem.test_fraction=0", "budget.generations=2")
    (row,) = record.constants.query("chosen").itertuples()
    assert f"{row.value} * " in record.model().formula
    assert row.standard_error == pytest.approx(0.1 / np.linalg.norm(X / Y), rel=0.15)
    assert sgp("report", tmp_path / "out").status == 0
    assert f">{row.standard_error:.2g}<" in (tmp_path / "out" / "_report" / "index.html").read_text()
