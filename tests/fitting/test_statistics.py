"""Noise models, ridge regression, leverage and the periodogram, each against an independent oracle."""

import itertools
import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import signal, special, stats
from sklearn.linear_model import Ridge

from sgp.engines.recipes.tree import TreeRecipe
from sgp.fitting.description_length import residual_lengths
from sgp.fitting.noise import Noise, NoiseModels
from sgp.fitting.poles import has_spike
from sgp.fitting.preset import fitted_defaults
from sgp.fitting.ridge import PENALTIES, ridge
from sgp.fitting.rows import sampled
from sgp.fitting.rules import rules_for
from sgp.fitting.subtree_pruning import influential_rows, pruned
from sgp.fitting.waves import with_a_wave
from sgp.problems.regression import Regression, Scoring
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.programs.words import value_of
from sgp.tables.dataset import table_from_arrays

SETTINGS, NAMES = TreeRecipe(**fitted_defaults([{}], True)), ["x", "y", "z"]


def problem_of(inputs, target, weights=None, **scoring):
    inputs = np.atleast_2d(inputs)
    data = table_from_arrays(inputs.T, target, NAMES[: len(inputs)], "t", 0, None).split(0)
    data.train_weights = weights
    return Regression(data, Scoring(**scoring))


def rules_of(problem):
    return rules_for(REAL, SETTINGS.functions, (), problem.input_box(), problem.input_spacings())


def tree_of(text):
    return parse(text, REAL, NAMES)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("is_relative", "outliers"), list(itertools.product([False, True], [0, 1, 20])))
def test_the_likeliest_noise_is_the_true_one_and_has_scipys_likelihood(seed, is_relative, outliers):
    draws, rows = np.random.default_rng(seed), 200
    law = np.geomspace(1, 1000, rows)
    noise = draws.normal(size=rows)
    noise[wild := draws.choice(rows, outliers, replace=False)] = 40 * draws.choice([-1, 1], outliers)
    target = law + noise * (0.01 * law if is_relative else 0.1)
    models = NoiseModels(problem_of(law, target), may_be_relative=True)
    (length,), (found,) = models.likeliest(law[None])
    assert (found.floor < 3, found.outliers) == (is_relative, outliers)

    spreads, is_wild = np.sqrt(1 + (law / found.floor) ** 2), np.isin(np.arange(rows), wild)
    expected = 2 * math.log(special.comb(rows, outliers)) + math.log(rows) * (2 * is_relative + bool(outliers))
    for part in filter(np.any, (is_wild, ~is_wild)):
        sigma = np.sqrt(np.mean(((target - law) / spreads)[part] ** 2))
        expected -= 2 * stats.norm.logpdf(target[part], law[part], sigma * spreads[part]).sum()
    assert length + rows * (1 + math.log(2 * math.pi)) == pytest.approx(expected)
    weights = models.weights(law, found) * spreads**2
    assert weights[~is_wild] == pytest.approx(1) and (weights[is_wild] < 0.002).all()


@pytest.mark.parametrize("error", ["rmse", "mae"])
def test_plain_noise_has_the_length_of_its_error(error):
    law = np.linspace(-1, 1, 50)
    problem = problem_of(law, law + np.random.default_rng(0).uniform(-1, 1, 50), error=error)
    misses = np.abs(problem.target - law)
    errors = np.array([misses.mean() if error == "mae" else np.sqrt(np.mean(misses**2))])
    lengths, found = NoiseModels(problem, may_be_relative=False).likeliest(law[None])
    assert found == [Noise()] and lengths == pytest.approx(residual_lengths(errors, problem))


@pytest.mark.parametrize("seed", range(5))
def test_ridge_has_scikit_learns_slopes_and_the_highest_evidence(seed):
    draws, rows = np.random.default_rng(seed), 60
    inputs = draws.normal(size=(6, rows)) * np.geomspace(1e-3, 1e3, 6)[:, None] + 5
    standard = (inputs - inputs.mean(axis=1, keepdims=True)) / inputs.std(axis=1, keepdims=True)
    target = 3 + standard[1] - standard[3] + standard[4] + draws.normal(size=rows)
    fit = ridge(inputs, target[None], None, rows, most=3)
    assert sorted(fit.inputs) == [1, 3, 4]

    def evidence(penalty):
        kernel = np.eye(rows) + standard[fit.inputs].T @ standard[fit.inputs] / penalty
        centred = target - target.mean()
        return stats.multivariate_normal(cov=kernel * (centred @ np.linalg.solve(kernel, centred)) / rows).logpdf(
            centred
        )

    oracle = Ridge(max(PENALTIES[1:], key=evidence)).fit(standard[fit.inputs].T, target)
    assert fit.slopes @ inputs[fit.inputs] + fit.intercept == pytest.approx(oracle.predict(standard[fit.inputs].T))


def test_ridge_finds_its_inputs_in_a_wide_table_and_none_in_a_constant_one():
    inputs = np.random.default_rng(0).normal(size=(700, 80))
    assert sorted(ridge(inputs, (inputs[650] - 2 * inputs[3])[None], None, 80, most=10).inputs) == [3, 650]
    assert ridge(np.ones((2, 80)), inputs[:1], None, 80, most=2) is None


def test_influential_rows_have_the_leverages_of_statsmodels():
    draws = np.random.default_rng(1)
    x, y = draws.uniform(0, 1, (2, 60))
    x[7], y[[20, 41]] = 9, 14
    leverages = sm.OLS(x, sm.add_constant(np.c_[x, y])).fit().get_influence().hat_matrix_diag
    rows = influential_rows(tree_of("2 * x + 3 * y"), problem_of([x, y], x + y), SETTINGS)
    assert rows.tolist() == np.argsort(-leverages)[:3].tolist() and np.sort(leverages)[-4] < 0.4


@pytest.mark.parametrize(
    "text", ["2 * x + 9 * exp(-4000 * square(x - 0.5))", "2 * x * (1 + 9 * exp(-4000 * square(x - 0.5)))"]
)
def test_a_part_that_rests_on_one_row_is_pruned_and_one_on_many_is_kept(text):
    for rows, is_kept in ((21, False), (801, True)):
        x = np.linspace(0, 1, rows)
        target = 2 * x + 9 * np.exp(-4000 * (x - 0.5) ** 2) + 0.01 * np.random.default_rng(0).normal(size=rows)
        problem = problem_of(x, target)
        shorter, is_used = pruned(tree_of(text), problem, SETTINGS, rules_of(problem))
        assert (len(shorter) > 5) == is_kept == is_used[rows // 2]


@pytest.mark.parametrize(
    ("text", "is_wild"),
    [("x * x * x * y", False), ("exp(-square(9 * x - 4))", False), ("x + 30 * exp(-square(99 * x - 45))", True)],
)
def test_a_spike_between_the_rows_is_found(text, is_wild):
    x = np.linspace(0, 1, 11)
    assert has_spike(tree_of(text), problem_of([x, x[::-1] + 1], x)) == is_wild


@pytest.mark.parametrize("seed", range(5))
def test_the_periodogram_has_the_peak_of_lomb_and_scargle_and_none_in_noise(seed):
    draws = np.random.default_rng(seed)
    inputs, noise, rate = draws.uniform(0, 10, (2, 400)), draws.normal(size=400), draws.uniform(15, 50)
    quiet, loud = (problem_of(inputs, noise + size * np.sin(rate * inputs[1])) for size in (0, 1))
    assert not with_a_wave(tree_of("0"), quiet, SETTINGS, rules_of(quiet))
    rates = np.linspace(5, 60, 5000)
    peak = rates[signal.lombscargle(inputs[1], loud.target, rates).argmax()]
    wave = with_a_wave(tree_of("0"), loud, SETTINGS, rules_of(loud))[0]
    assert value_of(wave[0]) == pytest.approx(peak, abs=0.1) and wave[1] == tree_of("y")[0]


def test_a_sample_keeps_light_rows_and_the_weighted_mean():
    values = np.geomspace(1, 1e20, 5000)
    sample = sampled(problem := problem_of(values, values, values**-2.0), 200, 0)
    assert sample.target.max() > 1e19
    mean = np.average(problem.target, weights=problem.weights)
    assert np.average(sample.target, weights=sample.weights) == pytest.approx(mean, rel=0.02)
