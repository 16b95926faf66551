"""`sgp report --size`: series, censoring, stuck runs and the named family."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from running import refusal, run, sgp

from analysis.report.design import Design
from analysis.report.series import SizeSeries, series_of
from analysis.statistics.runtimes import fitted_exponent, fitted_growth

CLIMBER = ["engine=sshc", "engine.founders=constant", "problem=odd_parity"]
BRIEF = [*CLIMBER, "budget.generations=0"]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def report(out, key="problem.bits"):
    reply = sgp("report", out, "--size", key, "--problems", 1, "tracking=off")
    assert reply.status == 0, reply.err
    return reply.out, *(pd.read_csv(out / "_report" / "tables" / f"scaling-{name}.csv") for name in ("fits", "sizes"))


def sizes_by_label(record, key="problem.bits"):
    return {series.label: series.by_size.index.tolist() for series in series_of(Design(record), key)}


@pytest.mark.long
def test_point_mutation_is_exponential_and_block_mutation_polynomial(tmp_path):
    run(tmp_path, *CLIMBER, "problem.bits=3,5,7,9,11,13", "engine.steps=100000", "repeats=30")
    sampled = ["problem.bits=8,16,32,64,128", "problem.rows=4", "engine.block_variables=log2(${problem.bits})"]
    run(tmp_path, *CLIMBER, "engine.block=fixed", *sampled, "repeats=30")
    printed, fits, sizes = report(tmp_path)
    assert fits["Growth"].tolist() == ["exponential", "polynomial"]
    assert fits["Exponent low"][1] < 1 < fits["Exponent high"][1]
    assert "exponential, on sizes 3 to 13" in printed
    assert sizes["Stuck"].sum() > 0 and sizes["Censored"].sum() == 0
    assert sizes["Not stuck (%)"].tolist() == approx((100 * sizes["Solved"] / 30).tolist())
    page = (tmp_path / "_report" / "index.html").read_text()
    assert "Scaling with problem.bits" in page and "figures/scaling-times.pdf" in page


def test_tree_runs_without_any_success_tell_nothing(tmp_path):
    run(tmp_path, "problem=parity", "problem.bits=5,6", "engine.population=10", "budget.generations=1", "repeats=2")
    _, fits, sizes = report(tmp_path)
    assert fits["Growth"].tolist() == ["cannot tell"] and fits["Exponent"].isna().all()
    assert sizes["Censored"].tolist() == [2, 2] and np.isinf(sizes["Median time"]).all()


def test_stuck_runs_are_left_out_of_the_times_and_censored_ones_are_not():
    times = [50, 70, 90, 200, 260, 330, 800, 1000, 1000, 3, 5]
    runs = pd.DataFrame({"size": [8] * 3 + [16] * 3 + [32] * 5, "time": times, "test_error": np.nan, "test_rows": 0})
    series = SizeSeries("", [], runs.assign(solved=runs.index < 7, stuck=runs.index >= 9))
    without = SizeSeries("", [], runs.assign(solved=runs.index < 7, stuck=False).head(9))
    assert series.exponent == without.exponent
    last = series.by_size.loc[32]
    assert last[["solved", "censored", "stuck", "median"]].tolist() == [1, 2, 2, np.inf]
    assert (last["mean"].value, last["not_stuck"].value) == (2800, 0.6)


@pytest.mark.parametrize(
    ("family", "sizes", "law"),
    [
        ("exponential", [4, 6, 8, 10, 12], lambda n: n * 2**n),
        ("polynomial", [4, 8, 16, 64], lambda n: n * np.log1p(n)),
        ("polynomial", [4, 8, 16, 64], lambda n: n),
    ],
)
def test_a_logarithmic_factor_does_not_hide_the_family(family, sizes, law):
    sizes = np.repeat(sizes, 10)
    noise = np.resize(np.exp(np.linspace(-0.01, 0.01, 10)), len(sizes))
    assert fitted_growth(sizes, law(sizes) * noise, np.ones(len(sizes), bool)).family == family


def test_a_spread_that_changes_is_modelled():
    sizes, rng = np.repeat([8, 32, 128], 40), np.random.default_rng(0)
    noise, solved = np.tile(rng.normal(size=40), 3), np.ones(120, bool)
    steady, changing = (fitted_exponent(sizes, sizes**2 * np.exp(noise * s), solved).b for s in (0.5, 8 / sizes))
    assert steady.high - steady.value == approx(steady.value - steady.low)
    assert changing.high - changing.value != approx(changing.value - changing.low)
    assert changing.low < 2 < changing.high


def test_other_factors_make_series_and_derived_settings_do_not(tmp_path):
    derived = ["problem.rows=${problem.bits}*2", "engine.steps=10,20", "engine.accept_ties=true,false"]
    record = run(tmp_path, *BRIEF, "problem.bits=4,5,6", *derived)
    labels = [f"engine.steps={steps}, engine.accept_ties={ties}" for steps in (10, 20) for ties in ("true", "false")]
    assert sizes_by_label(record) == {label: [4, 5, 6] for label in labels}
    assert sizes_by_label(record, "problem.rows") == {label: [8, 10, 12] for label in labels}


def test_two_rules_for_one_setting_are_two_series(tmp_path):
    run(tmp_path, *BRIEF, "problem.bits=4,6,8", "problem.rows=${problem.bits}")
    record = run(tmp_path, *BRIEF, "problem.bits=6,8,10", "problem.rows=${problem.bits}*2")
    expected = {"problem.rows=4…8": [4, 6, 8], "problem.rows=12…20": [6, 8, 10]}
    assert sizes_by_label(type(record)(tmp_path)) == expected


def test_sizes_added_later_join_their_series_and_other_problems_are_left_out(tmp_path):
    for bits in (4, 5, 6):
        run(tmp_path, *BRIEF, f"problem.bits={bits}", "problem.rows=${problem.bits}")
    run(tmp_path, "problem=quartic", "engine.population=10", "budget.generations=0")
    printed, fits, sizes = report(tmp_path)
    assert len(fits) == 1 and sizes["problem.bits"].tolist() == [4, 5, 6]
    assert "Left out for having no problem.bits: 1 run." in printed
    for key, hint in [("problem.bit", "'problem.bits'"), ("problem", "positive numbers"), ("engine.steps", "two or")]:
        assert hint in refusal("report", tmp_path, "--size", key, "tracking=off")
