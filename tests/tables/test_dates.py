"""Dates as inputs, from the table to the saved model and its exports, and the split that they ask for."""

import json
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from exporting import model_of, recalculated, script
from running import run, sgp

from islands import SymbolicRegressor
from sgp.programs.exports import FORMATS
from sgp.programs.model import Model
from sgp.tables.dataset import read_table
from sgp.tables.matching import read_inputs
from sgp.tables.random_walks import is_random_walk
from sgp.tables.settings import TableSettings

DAYS = np.random.default_rng(2).permutation(60) * 7
START = datetime(2015, 11, 3)
DATES = pd.Series([START + timedelta(int(day)) for day in DAYS])
NOISE = np.random.default_rng(3).normal(size=60)
NAME = "date_days_since_2015_11_03"
SPELLINGS = ["%Y-%m-%d", "%Y%m%d", "%Y%m%d%H%M%S", "%Y/%m/%d", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d 02:00+02:00"]
SPELLINGS += ["%d.%m.%Y", "%m/%d/%Y", "%-m/%-d/%Y %I:%M %p", "%d-%b-%Y", "%B %d, %Y", "%a, %d %b %Y"]
WRITTEN = {form: DATES.dt.strftime(form) for form in SPELLINGS} | {"serial": DAYS + 42311}
UNIX = 1_446_508_800 + DAYS * 86_400


@pytest.fixture
def load(tmp_path):
    def load(columns, suffix="csv", **settings):
        path, frame = tmp_path / f"table.{suffix}", pd.DataFrame(columns)
        {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}[suffix](path, index=False)
        return read_table(TableSettings(path=str(path), **settings))

    return load


def has_latest_test_rows(table, days=DAYS):
    """The target is the row's place in the file."""
    splits = [table.split(seed) for seed in range(3)]
    return all(days[data.train_target.astype(int)].max() < days[data.test_target.astype(int)].min() for data in splits)


@pytest.mark.parametrize("cells", WRITTEN.values(), ids=WRITTEN)
def test_a_date_counts_days_and_puts_the_latest_rows_in_the_test(load, cells):
    table = load({"date": cells, "x": NOISE, "y": range(60)})
    assert (table.input_names, table.values[0].tolist()) == ([NAME, "x"], DAYS.tolist())
    assert has_latest_test_rows(table)


@pytest.mark.parametrize(
    ("suffix", "cells"),
    [
        ("xlsx", DATES),
        ("parquet", DATES),
        ("parquet", DATES.dt.date),
        ("parquet", DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        ("parquet", DATES.dt.to_period("D")),
        ("parquet", DATES.dt.strftime("%Y%m%d").astype(int)),
    ],
)
def test_so_does_a_typed_date(load, suffix, cells):
    table = load({"date": cells, "x": NOISE, "y": range(60)}, suffix)
    assert (table.input_names, table.values[0].tolist()) == ([NAME, "x"], DAYS.tolist())
    assert has_latest_test_rows(table)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("frequency", "days"), [("M", [0, 31, 60, 91]), ("Q", [0, 91, 182, 274]), ("W-TUE", [0, 7, 14, 21])]
)
def test_a_period_counts_from_its_start(load, suffix, frequency, days):
    table = load({"p": pd.period_range("2020-01", periods=4, freq=frequency), "y": NOISE[:4]}, suffix)
    assert (table.input_names, table.values[0].tolist()) == (["p_days_since_2020_01_01"], days)


def test_a_short_log_counts_seconds(load):
    table = load({"t": ["2024-05-01 23:59:58.5", "2024-05-02 00:00:01", "2024-05-02 00:01:00"], "y": [3, 1, 2]})
    assert (table.input_names, table.values[0].tolist()) == (["t_seconds_since_2024_05_01_23_59_58"], [0.5, 3, 62])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("k", UNIX),
        ("k", UNIX * 1000),
        ("k", UNIX + np.arange(60)),
        ("stamp", UNIX + NOISE),
        ("createdAt", UNIX + NOISE),
        ("Year", 1900 + DAYS // 7),
        ("year", 1900 + DAYS / 8),
    ],
    ids=["seconds", "milliseconds", "irregular", "by name", "by a name in camel case", "years", "decimal years"],
)
def test_a_numeric_time_keeps_its_unit_and_splits_too(load, name, cells):
    table = load({"x": NOISE, name: cells, "y": range(60)})
    assert table.values[1].tolist() == cells.tolist() and has_latest_test_rows(table)


@pytest.mark.parametrize(
    "cells",
    [1.2e9 + 1e8 * NOISE, np.round(1.2e9 + 2e8 * NOISE), 1e9 + 1e7 * (DAYS % 11), np.round(2e7 + 1e5 * NOISE)],
    ids=["a modulus", "populations", "frequencies", "eight digits"],
)
def test_large_numbers_are_no_times(load, cells):
    table = load({"k": cells, "x": NOISE, "y": range(60)})
    assert table.input_names == ["k", "x"] and table.times is None


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, np.round(1.2e9 + 2e8 * NOISE)) for name in ("runtime_ns", "lifetime", "candidate_votes", "T")),
        ("rpm", 1600 + DAYS),
        ("year", 1990 + DAYS % 11),
        ("year", np.repeat([2019, 2020], 30)),
    ],
)
def test_a_quantity_is_no_time_for_its_size_or_a_part_of_its_name(load, name, cells):
    assert load({name: cells, "x": NOISE, "y": range(60)}).times is None


def test_the_years_of_a_panel_split_it(load):
    years = np.repeat(np.arange(2001, 2013), 5)
    assert has_latest_test_rows(load({"year": years, "x": NOISE, "y": range(60)}), years)


def test_the_users_own_split_stands(load):
    columns = {"date": DATES, "x": NOISE, "site": DAYS % 5, "y": range(60)}
    assert not has_latest_test_rows(load(columns, time="none"))
    assert load(columns, group="site").times is None
    assert load(columns, time="date").input_names == ["x", "site"]
    assert has_latest_test_rows(load(columns, folds=3, inputs=["date", "x"]))


@pytest.mark.parametrize(
    ("law", "is_input"),
    [
        (lambda day, noise: np.cumsum(noise), False),
        (lambda day, noise: np.cumsum(noise + 0.7), True),
        (lambda day, noise: 0.01 * day + noise, True),
        (lambda day, noise: 3 * np.sin(day * np.pi / 6) + noise, True),
        (lambda day, noise: 20 * np.sin(day / 12) + noise, True),
        (lambda day, noise: np.sin(day / 40), True),
    ],
    ids=["a walk", "a walk with drift", "a trend", "a short season", "a long season", "no noise"],
)
def test_the_date_stays_an_input_unless_the_target_is_a_random_walk(load, law, is_input):
    days = np.arange(320)
    for seed in range(10):
        x, noise = np.random.default_rng(seed).normal(size=(2, len(days)))
        columns = {"date": START + pd.to_timedelta(days, "D"), "x": x, "y": law(days, noise) + 4 * x}
        table = load(columns)
        assert table.input_names == [NAME] * is_input + ["x"] and set(table.split(0).test_inputs[-1]) == set(x[240:])
    assert load(columns, inputs=["date", "x"]).input_names == [NAME, "x"]


@pytest.mark.parametrize("days", [np.arange(45), np.arange(75), np.cumsum(1 + DAYS % 4)], ids=["45", "75", "uneven"])
def test_a_short_series_is_told_from_a_walk(days):
    span = days / days[-1]
    laws = [4 * span, 10 * np.sin(12 * span), 40 * (span - 0.5) ** 2, 20 * np.exp(-5 * span), 10 * (span > 0.4)]
    laws += [3 * np.sin(days * np.pi / 6) + 3 * np.sin(days / 7)]
    noises = np.random.default_rng(0).normal(size=(20, len(days)))
    assert sum(is_random_walk(days, [], np.cumsum(noise)) for noise in noises) >= 15
    assert all(sum(is_random_walk(days, [], law + noise) for noise in noises) <= 2 for law in laws)


@pytest.mark.parametrize("count", [240, 900])
@pytest.mark.parametrize("level", [0, 0.01, 0.03, 0.1])
def test_a_peak_a_decay_or_a_switch_is_no_walk(count, level):
    t = np.linspace(0, 8, count)
    noise = level * np.random.default_rng(count).normal(size=count)
    for law in (1 / (1 + 7 * (t - 3) ** 2), np.exp(-4 * t), np.exp(-t / 2) * np.cos(5 * t), np.sign(np.sin(3 * t))):
        assert not is_random_walk(t, [], law + noise)


def test_noise_does_not_hide_a_long_walk():
    for steps, noise in np.random.default_rng(0).normal(size=(5, 2, 2000)):
        assert is_random_walk(np.arange(2000), [], np.cumsum(steps) + noise / 2)


def test_a_date_alone_runs_without_asking(load):
    columns = {"date": DATES, "y": range(60)}
    assert load(columns).times is None
    timed = load(columns, time="date")
    assert timed.input_names == [NAME] and has_latest_test_rows(timed)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_unnamed_index_of_dates_splits_by_time(tmp_path, suffix):
    frame, path = pd.DataFrame({"x": NOISE, "y": range(60)}, DATES.to_numpy()), str(tmp_path / f"t.{suffix}")
    getattr(frame, f"to_{suffix}")(path)
    table = read_table(TableSettings(path=path))
    assert table.input_names == ["x"] and has_latest_test_rows(table)
    assert read_table(TableSettings(path=path, exclude=["x"])).values[0].tolist() == DAYS.tolist()


def test_two_times_must_agree_on_the_order(load, refused):
    assert has_latest_test_rows(load({"from": DATES, "to": DATES + timedelta(3), "y": range(60)}))
    born = DATES[::-1].to_numpy()
    refused(lambda: load({"born": born, "seen": DATES, "y": range(60)}), "problem.time=seen", "problem.time=none")


def test_a_row_with_no_date_is_imputed_and_never_tested(load, refused):
    columns = {"date": DATES.mask(DAYS.max() == DAYS), "x": NOISE, "y": range(60)}
    refused(lambda: load(columns), "column 'date'", "missing value")
    data = load(columns, missing="impute").split(0)
    assert DAYS.argmax() in data.train_target and np.isfinite(data.train_inputs).all()


def test_dates_that_could_be_misread_are_refused(load, refused):
    columns = {"date": ["01/02/2024", "01/03/2024", "01/04/2024"], "y": [5, 3, 4]}
    refused(lambda: load(columns), "row 2", "problem.date_order=day_first")
    assert load(columns, date_order="day_first").values[0].tolist() == [0, 29, 60]
    assert load(columns, date_order="month_first").values[0].tolist() == [0, 1, 2]
    for wrong in ("2024-02-30", "2024-13-01", "soon"):
        columns["date"] = ["2024-01-01", "2024-01-02", wrong]
        refused(lambda: load(columns), "row 4", "is not a date")


def test_new_rows_are_read_in_any_spelling_and_in_the_order_of_training(load, write, refused):
    encoding = load({"date": WRITTEN["%d.%m.%Y"], "y": NOISE}).encoding
    new = write("date\n01.12.2015\n2015-11-02 12:00\n20151104\n", "new.csv")
    assert read_inputs(new, encoding, [0]).tolist() == [[28, -0.5, 1]]
    encoding = load({"date": DATES, "y": NOISE}).encoding
    refused(lambda: read_inputs(new, encoding, [0]), "--date-order=day_first")
    refused(lambda: read_inputs(write("date\n28\n", "new.csv"), encoding, [0]), "is not a date")


def dated_model(table):
    return Model.from_json(
        model_of(f"3 * {table.input_names[0]}", table.input_names, encoding=table.encoding).to_json()
    )


@pytest.mark.parametrize("form", WRITTEN)
def test_a_saved_model_and_its_python_export_take_dates(load, tmp_path, form):
    model = dated_model(load({"date": WRITTEN[form], "y": NOISE}))
    assert json.loads(model.to_json())["format"] == 4
    exported = script(model, "python", tmp_path)["predict"]
    for cells in (WRITTEN[form], DATES, DATES.dt.to_period("D"), WRITTEN["%Y-%m-%d 02:00+02:00"]):
        frame = pd.DataFrame({"date": cells})
        assert model.predict(frame).tolist() == exported(frame).tolist() == (3 * DAYS).tolist()


def test_the_python_export_reads_each_date_as_the_model_does(load, tmp_path):
    model = dated_model(load({"date": WRITTEN["%m/%d/%Y"], "y": NOISE}))
    cells = ["2016Q2", "Mar 2016", "Sept. 3, 2016", "1/2/2016 12:30 AM", "1/2/2016 1:05:09 PM", "2016-01-04/2016-01-10"]
    cells += ["Tue, 05 Jan 2016 10:00:00 GMT", "2016-01-05 9:15", "20160105T101500Z", "2016-01-05T10:15:00.25-0330"]
    frame, exported = pd.DataFrame({"date": cells}), script(model, "python", tmp_path)["predict"]
    assert exported(frame) == pytest.approx(model.predict(frame), rel=1e-12)
    with pytest.raises(ValueError, match="is not a date"):
        exported({"date": ["31 Feb 2016"]})


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"excel"}))
def test_exports_state_the_unit_and_the_origin(load, format):
    assert NAME in dated_model(load({"date": DATES, "y": NOISE})).export(format).replace("\\", "")


@pytest.mark.long
def test_a_spreadsheet_takes_dates(load, tmp_path):
    by_day, in_digits = (dated_model(load({"date": cells, "y": NOISE})) for cells in (DATES, WRITTEN["%Y%m%d"]))
    by_second = dated_model(load({"date": START + pd.to_timedelta(DAYS + 60, "s"), "y": NOISE}))
    noon = datetime(2015, 11, 4, 12)
    cases = [(by_day, noon), *((in_digits, cell) for cell in (noon, 20151201, 201511041800, 201512)), (by_second, noon)]
    results = list(map(float, recalculated([(model.export("excel"), [cell]) for model, cell in cases], tmp_path)))
    assert results == pytest.approx([4.5, 4.5, 84, 5.25, 84, 3 * (129_600 - 60)], rel=1e-9)


def test_the_command_learns_a_daily_rise_and_predicts_new_dates(tmp_path, write):
    path = write(pd.DataFrame({"date": DATES, "y": 40 - 1.5 * DAYS}).to_csv(index=False))
    run(tmp_path / "out", "problem=csv", f"problem.path={path}", "engine.population=30", "budget.generations=2")
    printed = sgp("predict", tmp_path / "out", write("date\n05/11/2015\n", "new.csv"), "--date-order=day_first").out
    assert float(printed.split()[1]) == pytest.approx(37)


@pytest.mark.parametrize(
    "cells", [DATES, DATES.dt.to_period("D"), WRITTEN["%Y-%m-%d"]], ids=["typed", "period", "text"]
)
def test_an_estimator_takes_dates_and_keeps_a_counter(cells):
    frame = pd.DataFrame({"date": cells, "row": range(60)})
    fitted = SymbolicRegressor(population=30, generations=2).fit(frame, 40 - 1.5 * DAYS)
    assert fitted.model_.input_names == [NAME, "row"]
    assert fitted.predict(frame[5:9]) == pytest.approx(40 - 1.5 * DAYS[5:9])
