"""Short laws that the default search must return, under awkward noise, weights, poles and waves."""

import itertools
import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from running import INLINE, assert_same_run, run, sgp
from sklearn.linear_model import LinearRegression, LogisticRegression

from sgp.programs.model import Model

SHORT = ["budget.generations=20"]
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 10))]


def uniform(low, high, inputs=1):
    return lambda draws, rows: draws.uniform(low, high, (inputs, rows))


def decades(low, high, inputs=1):
    return lambda draws, rows: 10 ** draws.uniform(low, high, (inputs, rows))


def steps(_, rows):
    return np.arange(rows, dtype=float)[None]


def noisy(spread, outliers=0.0, size=0.0):
    """Outliers lie on one side, which no symmetry makes up for."""

    def with_noise(draws, values):
        values = values + spread * draws.normal(size=len(values))
        values[draws.choice(len(values), round(outliers * len(values)), replace=False)] += size
        return values

    return with_noise


def relative(spread):
    return lambda draws, values: values * (1 + spread * draws.normal(size=len(values)))


class Case(NamedTuple):
    inputs: Any
    law: Any
    noise: Any
    rows: int
    settings: tuple[str, ...] = ()


MAE = ("problem.error=mae",)
RELATIVE = {
    "power law": Case(decades(-1, 4), lambda a: 0.8 * a**1.37, relative(0.02), 150),
    "growth": Case(uniform(0, 12), lambda a: 4 * np.exp(0.7 * a), relative(0.03), 200),
    "three inputs": Case(decades(2, 9, 3), lambda a, b, c: 9e9 * a * b / c**2, relative(0.01), 200),
    "two powers": Case(decades(-2, 3), lambda a: 2 * a * a + 30 * a, relative(0.01), 300),
}
OTHERS = {
    "heavy tails": Case(
        uniform(0, 4, 2), lambda a, b: a * b + 2 * a, lambda r, y: y + r.standard_cauchy(400) / 20, 400
    ),
    "sentinels": Case(uniform(1, 5, 2), lambda a, b: 3 * a / b, noisy(0.05, 0.06, -9999), 200),
    "one stray row": Case(uniform(1, 5, 2), lambda a, b: a * a / b, noisy(0, 1 / 30, 7), 30),
    "one stray row by rmse": Case(
        uniform(1, 5, 3), lambda a, b, c: 4 * a * b, noisy(0.1, 1 / 80, 15), 80, ("problem.error=rmse",)
    ),
    "mae, huge outliers": Case(uniform(0, 4), lambda a: 3 * a * a + 5, noisy(0.1, 0.05, 1e6), 200, MAE),
    "mae, a third wrong": Case(uniform(0, 4, 2), lambda a, b: 2 * a * b + 3, noisy(0.05, 0.3, 400), 200, MAE),
    "pole at 0": Case(uniform(-2, 2, 2), lambda a, b: 3 * a / b, noisy(0.1), 200),
    "pole among the rows": Case(uniform(0, 8), lambda a: 5 + 2 / (a - 3.7), noisy(0), 300),
    "pole of two inputs": Case(uniform(1, 5, 3), lambda a, b, c: 2 * a / (b - c), noisy(0), 300),
    "double pole": Case(uniform(-2, 2, 2), lambda a, b: a / b**2, noisy(0), 200),
    "weeks and a trend": Case(steps, lambda a: 30 + 0.02 * a + 5 * np.sin(2 * np.pi * a / 7 + 1), noisy(0.5), 700),
    "two waves": Case(steps, lambda a: 20 + 6 * np.sin(a / 40) + 3 * np.cos(a / 2), noisy(0.3), 900),
    "wave among inputs": Case(uniform(0, 10, 3), lambda a, b, c: np.sin(35 * a) + b + 2, noisy(0.05), 500),
}


def table(folder, inputs, target, **others):
    frame = pd.DataFrame(inputs.T, columns=list("abcdefghijklmnop")[: len(inputs)])
    frame.assign(**others, y=target).to_parquet(path := folder / "table.parquet")
    return ["problem=csv", f"problem.path={path}", f"problem.inputs=[{','.join(frame)}]"]


def table_of(folder, case, seed):
    inputs = case.inputs(draws := np.random.default_rng(seed), case.rows)
    return [*table(folder, inputs, case.noise(draws, case.law(*inputs))), *case.settings, f"seed={seed}"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", RELATIVE | OTHERS)
def test_the_model_is_the_law_on_new_rows(tmp_path, name, seed):
    case = (RELATIVE | OTHERS)[name]
    model = run(tmp_path / "out", *table_of(tmp_path, case, seed), *SHORT).model()
    fresh = case.inputs(np.random.default_rng(99), case.rows if case.inputs is steps else 20_000)
    truth = case.law(*fresh)
    scale = np.abs(truth) + (0 if name in RELATIVE else np.median(np.abs(truth)))
    assert (np.abs(model.predict(fresh.T) - truth) < 0.05 * scale).all(), model.formula


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rows", [100, 5000])
def test_extreme_weights_leave_the_law(tmp_path, rows, seed):
    inputs = decades(10, 20, 3)(np.random.default_rng(seed), rows)
    target = 2.5e-7 * inputs[0] * inputs[1] / inputs[2]
    given = [*table(tmp_path, inputs, target, w=target**-2.0), "problem.weight=w", f"seed={seed}"]
    assert run(tmp_path / "out", *given, *SHORT).model().predict(inputs.T) == pytest.approx(target, rel=1e-9)


def test_linear_scaling_withstands_extreme_weights(tmp_path):
    inputs = decades(0, 20)(np.random.default_rng(0), 50)
    given = [*table(tmp_path, inputs, 3 * inputs[0] + 7, w=inputs[0] ** -2.0), "problem.weight=w"]
    plain = ["engine.preset=plain", "engine.initial_programs=[a]", "budget.generations=0"]
    assert run(tmp_path / "out", *given, *plain).model().predict([[0], [1]]) == pytest.approx([7, 10])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("outputs", [(0, 1, 1, 0), (1, 0, 0, 1), (0, 1, 1, 1), (0, 0, 1, 1, 1, 1, 0, 0)])
def test_a_truth_table_is_fitted_exactly(tmp_path, outputs, seed):
    inputs = np.array(list(itertools.product([0.0, 1.0], repeat=len(outputs).bit_length() - 1)))
    record = run(tmp_path / "out", *table(tmp_path, inputs.T, outputs), "problem.test_fraction=0", f"seed={seed}")
    assert record.model().predict(inputs) == pytest.approx(outputs, abs=1e-9)


def test_a_constant_model_is_the_mean(tmp_path):
    given = [*table(tmp_path, np.ones((1, 4)), [0.0, 0.25, 0.75, 1.0]), "problem.test_fraction=0", *SHORT]
    assert run(tmp_path / "out", *given).model().formula == "0.5"


@pytest.mark.parametrize(
    "start",
    [
        "log(exp(a * b + c / d))",
        "log(3 * exp(a * b + c / d))",
        "sqrt(square(a * b + c / d))",
        "exp(log(a) + log(b)) + exp(log(c) - log(d))",
        "log(exp(a * b) * exp(c / d))",
        "a * (b + c / (a * d))",
    ],
)
def test_idle_wrappers_are_taken_off(tmp_path, start):
    a, b, c, d = inputs = uniform(1, 3, 4)(np.random.default_rng(0), 60)
    given = [*table(tmp_path, inputs, a * b + c / d), {"engine.initial_programs": [start]}]
    predictions = run(tmp_path / "out", *given).model().predict([[2, 2, 3, 0.004], [0, 1, -3, 1]])
    assert predictions == pytest.approx([754, -3])


def test_errors_are_recorded_in_problem_error_whatever_the_noise(tmp_path):
    given = [*table_of(tmp_path, RELATIVE["power law"], 0), "problem.test_fraction=0", "budget.generations=5"]
    reply = sgp("run", *INLINE, *given, "probes=[programs]", f"out={tmp_path / 'out'}")
    record, frame = run(tmp_path / "out", *given, "probes=[programs]"), pd.read_parquet(tmp_path / "table.parquet")
    assert "Noise:       relative" in reply.out and record.noise.relative_above[0] < 1
    for member in record.front.itertuples():
        assert member.error == pytest.approx(
            np.sqrt(np.mean((Model.from_json(member.model).predict(frame) - frame.y) ** 2))
        )
    # A weighted loss would be about 2% of the smallest values.
    assert record.programs.error.min() == record.generations.best_error.iloc[-1] > 0.1 * record.runs.best_error[0]


@pytest.mark.parametrize("chosen", ["problem.error=rmse", "engine.noise_model=given", "engine.choice=least_error"])
def test_a_user_who_chooses_the_error_gets_it(tmp_path, chosen):
    record = run(tmp_path / "out", *table_of(tmp_path, RELATIVE["power law"], 0), "budget.generations=3", chosen)
    assert json.loads(record.runs.config[0])["engine"]["noise_model"] == "given" and record.noise.empty


def test_a_users_robust_error_gets_a_robust_fit(tmp_path, monkeypatch):
    code = "import numpy as np\ndef median(actual, predicted):\n    return np.median(np.abs(actual - predicted))\n"
    (tmp_path / "robust.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    given = table_of(tmp_path, OTHERS["sentinels"], 0)
    model = run(tmp_path / "out", *given, "problem.error=robust.median", "budget.generations=10").model()
    assert model.predict([[2, 3], [4, 2]]) == pytest.approx([2, 6], abs=0.1)


def test_a_target_that_is_mostly_0_is_no_constant_with_outliers(tmp_path):
    inputs = uniform(0, 1)(draws := np.random.default_rng(0), 400)
    target = np.where(inputs[0] > 0.8, 50 * (inputs[0] - 0.8) + draws.uniform(0, 1, 400), 0)
    record = run(tmp_path / "out", *table(tmp_path, inputs, target), *SHORT)
    assert record.noise.empty and record.runs.test_error[0] < 0.3 * target.std()


def test_weights_of_a_noise_model_go_through_checkpoints_migration_and_replay(tmp_path):
    given = [
        *table_of(tmp_path, OTHERS["sentinels"], 0),
        "engine.population=30",
        "islands.count=2",
        "islands.interval=3",
    ]
    given += ["islands.replacement=worst_if_better"]
    whole = run(tmp_path / "whole", *given, "budget.generations=9")
    for generations in (3, 6, 9):
        run(tmp_path / "parts", *given, f"budget.generations={generations}", "checkpoint_seconds=0")
    assert_same_run(tmp_path / "parts", tmp_path / "whole")
    assert whole.noise.outliers[0] and whole.migrations.accepted.any() and whole.migrations.error.min() > 1000
    before_refitting = whole.generations.query("generation == 1").evaluations.sum()
    for evaluations in range(before_refitting + 100, before_refitting + 900, 200):
        run_id = run(tmp_path / "cut", *given, f"budget.evaluations={evaluations}").runs.run_id[0]
        assert sgp("replay", tmp_path / "cut", run_id).status == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_many_weak_linear_effects_are_predicted_as_well_as_by_least_squares(tmp_path, seed):
    draws = np.random.default_rng(seed)
    inputs, fresh = draws.normal(size=(10, 120)), draws.normal(size=(10, 5000))
    target = 0.4 * inputs.sum(axis=0) + draws.normal(size=120)
    given = [*table(tmp_path, inputs, target), "problem.test_fraction=0", f"seed={seed}", *SHORT]
    models = run(tmp_path / "out", *given).model(), LinearRegression().fit(inputs.T, target)
    ours, theirs = (1 + np.mean((model.predict(fresh.T) - 0.4 * fresh.sum(axis=0)) ** 2) for model in models)
    assert ours < 1.1 * theirs


@pytest.mark.parametrize("limit", ["engine.max_size=12", "engine.max_depth=3"])
def test_the_linear_model_keeps_the_limits(tmp_path, limit):
    inputs = np.random.default_rng(0).normal(size=(10, 300))
    model = run(
        tmp_path / "out", *table(tmp_path, inputs, inputs.sum(axis=0) + 5), limit, "budget.generations=0"
    ).model()
    assert len(model.used_inputs) >= 2 and model.size <= (12 if "size" in limit else 15)


def test_a_classifier_has_the_linear_model_among_its_candidates(tmp_path):
    inputs = (draws := np.random.default_rng(0)).normal(size=(16, 4000))
    labels = np.where(draws.normal(size=16) @ inputs + draws.logistic(size=4000) > 0, "up", "down")
    given = [*table(tmp_path, inputs[:, :1000], labels[:1000]), "problem.test_fraction=0", "budget.generations=2"]
    models = run(tmp_path / "out", *given).model(), LogisticRegression().fit(inputs.T[:1000], labels[:1000])
    ours, theirs = (np.mean(model.predict(inputs.T[1000:]) == labels[1000:]) for model in models)
    assert ours > theirs - 0.015


def test_an_exponential_needs_no_search_beside_a_constant_column(tmp_path):
    inputs = np.vstack([uniform(-2, 2, 3)(np.random.default_rng(0), 50), np.full(50, 2.0)])
    target = 3 * np.exp([0.5, -1.5, 0.25, 0] @ inputs)
    model = run(
        tmp_path / "out", *table(tmp_path, inputs, target), "engine.population=2", "budget.generations=0"
    ).model()
    assert model.predict(inputs.T) == pytest.approx(target)
