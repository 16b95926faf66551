import re

import numpy as np
import pandas as pd
import pytest
from running import INLINE, run, sgp
from sklearn.datasets import load_iris

from analysis import baselines
from sgp.tables.dataset import read_table, table_from_arrays
from sgp.tables.settings import TableSettings

BRIEF = ["problem=csv", "engine.population=50", "budget.generations=4"]


@pytest.fixture
def frame():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 80))
    return pd.DataFrame({"a": a, "b": b, "y": a * b + a + noise / 10})


def scores(text, measure):
    line = re.search(rf"Test {measure}: +(\S+)  \(linear model (\S+), random forest ([-.\d]+)", text)
    return [float(number) for number in line.groups()]


def test_the_summary_compares_on_the_same_split(frame, write, tmp_path):
    path = write(frame.to_csv(index=False))
    ours, linear, forest = scores(sgp("run", *INLINE, *BRIEF, f"problem.path={path}", f"out={tmp_path}/r").out, "R²")
    data = read_table(TableSettings(path=path)).split(0)
    line = np.linalg.lstsq(np.c_[data.train_inputs.T, np.ones(60)], data.train_target)[0]
    misses = np.c_[data.test_inputs.T, np.ones(20)] @ line - data.test_target
    assert linear == pytest.approx(1 - np.mean(misses**2) / data.test_target.var(), abs=1e-4)
    error = pd.read_parquet(tmp_path / "r" / "runs").test_error[0]
    assert ours == pytest.approx(1 - error**2 / data.test_target.var(), abs=1e-4)
    assert 0 < forest < 1


def test_a_sweep_over_folds_is_summed_up_as_one(write, tmp_path):
    iris = load_iris(as_frame=True)
    path = write(iris.data.assign(kind=iris.target_names[iris.target]).to_csv(index=False))
    folds = ["problem.folds=3", "problem.fold=1,2,3"]
    text = sgp("run", "-m", *INLINE, *BRIEF, f"problem.path={path}", *folds, f"out={tmp_path}/r").out
    runs = pd.read_parquet(tmp_path / "r" / "runs")
    assert runs.test_rows.sum() == 150 and "all folds: 0 of 3 solved" in text
    assert scores(text, "accuracy")[0] == pytest.approx(1 - runs.test_error.mean(), abs=1e-4)
    train, test = map(float, re.search(r"Wrong labels: (\S+) in training, (\S+) in testing", text).groups())
    assert 0 < train < 0.1 and test == pytest.approx(runs.test_error.mean(), abs=1e-4)
    assert min(scores(text, "balanced accuracy")) > 0.85


@pytest.mark.parametrize("change", [{"y": 1.0}, {"a": 1e200}])
def test_a_table_that_has_no_score_is_not_compared(frame, write, tmp_path, change):
    path = write(frame.assign(**change).to_csv(index=False))
    reply = sgp("run", *INLINE, *BRIEF, f"problem.path={path}", f"out={tmp_path}/r")
    assert reply.status == 0 and "Test error" in reply.out and "forest" not in reply.out


def test_a_large_table_is_sampled_and_that_is_said(monkeypatch):
    monkeypatch.setattr(baselines, "_FOREST_SECONDS", 0)
    inputs = np.random.default_rng(0).normal(size=(140_000, 2))
    result = baselines.baselines(table_from_arrays(inputs, inputs[:, 0] > 0, ["a", "b"], "y", 0.25, None).split(0))
    assert result.savings == ["the linear model learnt from 100,000 rows", "the forest has 10 trees, from 50,000 rows"]
    assert result.forest["R²"] > 0.99 > result.linear["R²"] > 0.6


@pytest.mark.parametrize("split", [[], ["problem.time=day"], ["problem.group=day", "problem.folds=3"]])
def test_the_test_rows_do_not_reach_the_search(frame, write, tmp_path, split):
    frame = frame.assign(day=np.arange(80) // 2, w=np.arange(80) % 3 + 1.0)
    frame.loc[::9, "b"] = np.nan
    settings = ["problem.target=y", "problem.weight=w", "problem.missing=impute", *split]
    given = dict(setting.removeprefix("problem.").split("=") for setting in settings)
    tested = read_table(TableSettings(path=write(frame.to_csv(index=False)), **given)).split(0).test_inputs[0]
    other = frame.copy()
    other.loc[frame.a.isin(tested), ["a", "b", "y", "w"]] *= 1000
    for name, table in {"one": frame, "two": other}.items():
        run(tmp_path / name, *BRIEF, f"problem.path={write(table.to_csv(index=False))}", *settings)
    (first, first_run), (second, second_run) = (
        [pd.read_parquet(tmp_path / name / table) for table in ("models", "runs")] for name in ("one", "two")
    )
    assert first.model[0] == second.model[0] and first_run.test_error[0] < second_run.test_error[0]
