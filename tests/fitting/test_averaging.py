"""Model averaging: its weights against SciPy's, and which tables get an average."""

import numpy as np
import pandas as pd
import pytest
from running import run
from scipy.optimize import minimize
from sklearn.linear_model import BayesianRidge

from sgp.fitting.averaging import shortest_mixture

SHORT = ["problem.target=y", "problem.test_fraction=0", "engine.population=60", "budget.generations=6"]


def fitted(folder, inputs, target, *settings):
    pd.DataFrame(inputs).add_prefix("x").assign(y=target).to_csv(folder / "table.csv", index=False)
    return run(folder / "out", "problem=csv", f"problem.path={folder / 'table.csv'}", *SHORT, *settings).model()


def test_equally_good_models_with_independent_errors_share_the_weight():
    mixture = shortest_mixture(np.eye(4), np.array([5.0, 5.0, 5.0, 1000.0]), rows=50)
    assert mixture.weights == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=1e-6)
    assert mixture.length == pytest.approx(50 * np.log(1 / 3) + 5)


@pytest.mark.parametrize("seed", range(5))
def test_the_weights_are_those_of_a_general_optimiser(seed):
    draws = np.random.default_rng(seed)
    residuals, lengths = draws.normal(size=60) + 0.5 * draws.normal(size=(6, 60)), draws.uniform(10, 25, 6)
    products = residuals @ residuals.T / 60
    expected = minimize(
        lambda weights: 60 * np.log(weights @ products @ weights) + weights @ lengths,
        np.full(6, 1 / 6),
        bounds=[(0, 1)] * 6,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-12,
    )
    mixture = shortest_mixture(products, lengths, rows=60)
    assert mixture.weights == pytest.approx(expected.x, abs=1e-4) and mixture.length == pytest.approx(expected.fun)


@pytest.mark.long
def test_a_sum_of_many_inputs_may_pass_the_default_size_but_not_the_users(tmp_path):
    draws = np.random.default_rng(0)
    inputs, slopes = draws.normal(size=(600, 30)), draws.choice([-1.5, 2.5], 30)
    target = inputs @ slopes + draws.normal(size=600)
    model, linear = fitted(tmp_path, inputs[:300], target[:300]), BayesianRidge().fit(inputs[:300], target[:300])
    assert model.size > 50
    assert np.std(model.predict(inputs[300:]) - target[300:]) < 1.1 * np.std(
        linear.predict(inputs[300:]) - target[300:]
    )
    for setting in ("engine.max_size=50", "engine.averaging=false"):
        assert fitted(tmp_path, inputs[:300], target[:300], setting).size <= 50


def test_a_noisy_law_is_not_averaged(tmp_path):
    draws = np.random.default_rng(0)
    inputs = draws.uniform(1, 5, (100, 3))
    model = fitted(tmp_path, inputs, inputs[:, 0] * inputs[:, 1] + draws.normal(size=100))
    assert model.formula == "x0 * x1"


@pytest.mark.long
def test_averages_predict_better_on_small_samples_of_a_real_table(tmp_path):
    from sklearn.datasets import load_wine

    table, errors = load_wine().data, {"true": [], "false": []}
    for column in range(8):
        rows = table[np.random.default_rng(column).permutation(len(table))]
        inputs, target = np.delete(rows, column, axis=1), rows[:, column]
        for averages, each in errors.items():
            model = fitted(tmp_path, inputs[:60], target[:60], f"engine.averaging={averages}")
            each.append(np.mean((model.predict(inputs[60:]) - target[60:]) ** 2) / target.var())
    assert np.mean(errors["true"]) < np.mean(errors["false"])
