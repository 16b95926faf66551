"""The awkward tables of ../shared/faults, each with default settings on ten seeds."""

import numpy as np
import pandas as pd
import pytest
from running import INLINE, refusal, run, sgp

from sgp.problems.built_in.tabular import CsvSettings

pytestmark = [pytest.mark.long, pytest.mark.parametrize("seed", range(10))]


@pytest.fixture
def given(shared_faults, seed):
    return lambda name: ["problem=csv", f"problem.path={shared_faults / name}", f"seed={seed}"]


@pytest.fixture
def split(shared_faults, seed):
    return lambda name, **settings: (
        CsvSettings(name="csv", path=str(shared_faults / name), **settings).load().split(seed)
    )


def r_squared(record, data):
    return 1 - record.runs.test_error[0] ** 2 / data.test_target.var()


def grid(*axes):
    return np.array(np.meshgrid(*axes)).reshape(len(axes), -1)


LAWS = {
    "relative_noise.csv": ([], lambda m: 3.4 * m**0.75, grid(np.geomspace(0.011, 9800, 100_000)), 0.01),
    "pole.csv": ([], lambda a, b: a / b, grid([-3, 0.5, 2], np.linspace(-3, 3, 1000)), 1e-9),
    "wrappers.csv": ([], lambda n, e, k, j: n * e + k / j, grid([0, 2], [-1, 2], [3], [0.004, 2]), 1e-9),
    "row_of_means.csv": (
        ["problem.skip_bottom=0", "budget.generations=15"],
        lambda m, v: m * v * v / 2,
        grid(np.linspace(1, 10, 300), np.linspace(-5, 5, 300)),
        1e-9,
    ),
    "outliers.csv": (["problem.error=mae"], lambda x: 2 * x * x + 1, grid(np.linspace(0.01, 5, 10_000)), 0.1),
    "tiny_weights.csv": (
        ["problem.target=y", "problem.weight=w"],
        lambda a, b, r: 6.674e-11 * a * b / r**2,
        grid([1e22, 1e30], [1e22, 1e30], [1e8, 1e12]),
        1e-9,
    ),
    "xor.csv": (["problem.test_fraction=0"], lambda a, b: (a - b) ** 2, grid([0, 1], [0, 1]), 1e-9),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_model_is_the_law(tmp_path, given, name):
    settings, law, inputs, tolerance = LAWS[name]
    model = run(tmp_path, *given(name), *settings).model()
    assert model.predict(inputs.T) == pytest.approx(law(*inputs), rel=tolerance) and model.size <= 11


def test_independent_rows_of_few_cells_score_as_their_rule_does(tmp_path, given):
    record = run(tmp_path, *given("few_cells.csv"), "budget.generations=10")
    assert 1 - record.runs.test_error[0] == pytest.approx(0.70, abs=0.08)


def test_a_counter_is_refused_and_nothing_is_learnt_without_it(tmp_path, given, split, shared_faults):
    message = refusal("run", *INLINE, *given("row_number.csv"), f"out={tmp_path}")
    assert all(f"problem.{setting}=" in message for setting in ("inputs", "exclude", "time"))
    record = run(tmp_path, *given("row_number.csv"), "problem.exclude=[1]")
    assert r_squared(record, split("row_number.csv", exclude=["1"])) < 0.05


def test_a_random_walk_is_not_predicted(tmp_path, given, split):
    assert r_squared(run(tmp_path, *given("random_walk.csv")), split("random_walk.csv")) <= 0


def test_a_row_of_means_is_refused_by_its_number(tmp_path, given):
    assert "row 32" in refusal("run", *INLINE, *given("row_of_means.csv"), f"out={tmp_path}")


def test_the_users_own_table_can_be_predicted(tmp_path, given, shared_faults):
    run(tmp_path, *given("zero_count.csv"), "budget.generations=8")
    reply = sgp("predict", tmp_path, shared_faults / "zero_count.csv")
    assert reply.status == 0 and "nan" not in reply.out


def test_seasons_have_a_period_of_12(tmp_path, given, split):
    record = run(tmp_path, *given("seasons.csv"))
    months = np.arange(228.0)[:, None]
    assert record.model().predict(months) == pytest.approx(record.model().predict(months + 12), abs=0.1)
    assert r_squared(record, split("seasons.csv")) > 0.85


def test_a_target_rises_by_2_a_day(tmp_path, given):
    model = run(tmp_path, *given("dates.csv")).model()
    first, last = model.predict(pd.DataFrame({"Date": ["2001-01-11", "2001-04-21"]}))
    assert (last - first) / 100 == pytest.approx(2, abs=0.02)


def test_tables_are_read_as_they_are_meant(split):
    def rows(data):
        return len(data.train_target) + len(data.test_target)

    assert rows(split("text_no_header.csv")) == 60
    assert {"site=1", "site=2", "site=30"} <= set(split("categorical_codes.parquet").input_names)
    assert split("income.csv").labels == ["<=50K", ">50K"]
    assert split("column_called_no.csv").input_names == ["No", "year"]
    merged = split("merged_cells.xlsx")
    is_label = ["category" in entry for entry in merged.encoding]
    assert (merged.train_inputs[is_label].sum(axis=0) == 1).all()
