"""The search over sums of power products: its parts against independent oracles, and whole runs."""

import itertools

import numpy as np
import pandas as pd
import pytest
from running import assert_same_run, run
from scipy.optimize import curve_fit

from benchmarks.support.exactness import judge
from sgp.fitting.laws import form
from sgp.fitting.laws.estimation import fit, free_parameters, round_off
from sgp.fitting.laws.form import EXPONENTS, KIND, TERM, VALUE
from sgp.fitting.laws.lengths import normalise
from sgp.fitting.laws.library import library_of_inputs
from sgp.fitting.laws.linearisation import evaluate, linearise, move, new_workspace
from sgp.fitting.laws.sample import sample_of
from sgp.fitting.laws.score_test import ScoreTest
from sgp.fitting.laws.trees import law_of, tree_of
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.randomness import stream

NAMES, ROWS = ["a", "b", "x"], 45
INPUTS = np.random.default_rng(0).uniform([[1], [2], [-2]], [[2], [5], [2]], (3, ROWS))
FUNCTIONS = ["add", "mul", "div", "square", "sqrt", "pow"]
FORMULAS = [
    "2.5 * a**1.3 * x / b",
    "a / sqrt(1 - 0.5 * a**2 / b**2) - 3 * x**3",
    "(a - x) * (b + 0.3 * x**2) / (a + 2 * b)**2",
    "exp(-0.4 * a * x) * cos(b - x) + log(1 + b / a)**2 / sin(0.5 * a)",
    "(b * (1.5 + sin(a * x)) + 2 * a)**0.7",
]


def law_in(text):
    return law_of(parse(text, REAL, NAMES), range(3))


def values_of(text):
    functions = {name: getattr(np, name) for name in ("sqrt", "exp", "log", "sin", "cos")}
    return eval(text, functions | dict(zip(NAMES, INPUTS, strict=True)))


def prepared(target, floor=np.inf, is_signed=True):
    sample = sample_of(INPUTS, target, np.ones(ROWS), INPUTS.min(axis=1) > 0, floor, is_signed)
    return sample, new_workspace(sample)


def outputs(law):
    sample, work = prepared(np.ones(ROWS))
    evaluate(law, sample, work)
    return work.values[-1, :ROWS]


@pytest.mark.parametrize("text", FORMULAS)
def test_a_law_has_the_values_of_its_formula_in_every_form(text):
    law, wanted = law_in(text), values_of(text)
    assert outputs(law) == pytest.approx(wanted, rel=1e-12)
    normalise(law, prepared(wanted)[0])
    assert outputs(law) == pytest.approx(wanted, rel=1e-12)
    model = Model(REAL, tree_of(law, range(3), FUNCTIONS), NAMES, "y")
    assert model.predict(INPUTS.T) == pytest.approx(wanted, rel=1e-12)


def test_a_tree_has_only_the_functions_of_the_run():
    assert tree_of(law_in("pow(a, 1.3)"), range(3), ["sqrt"]) is None
    assert tree_of(law_in("pow(a, 2.5)"), range(3), []) is None
    model = Model(REAL, tree_of(law_in("pow(a, 2.5)"), range(3), ["sqrt"]), NAMES, "y")
    assert model.tree.tolist() == parse("1 * (a * a * sqrt(a))", REAL, NAMES).tolist()
    assert law_in("tanh(a)") is None
    assert law_of(parse("a + x", REAL, NAMES), [0, 1]) is None


@pytest.mark.parametrize("view", [(np.inf, True), (0.1, True), (0.1, False)])
@pytest.mark.parametrize("text", FORMULAS)
def test_derivatives_agree_with_central_differences(text, view):
    law, (sample, work) = law_in(text), prepared(values_of(text) + 1, *view)
    count = free_parameters(law, sample, work, len(law))
    linearise(law, sample, work, count)
    derivatives = work.columns[:count].copy()

    def residuals(parameter, step):
        work.steps[:], moved = np.arange(len(work.steps)) == parameter, law.copy()
        move(moved, sample, work, count, step)
        linearise(moved, sample, work, count)
        return work.columns[count].copy()

    for parameter, wanted in enumerate(derivatives):
        difference = (residuals(parameter, -1e-6) - residuals(parameter, 1e-6)) / 2e-6
        assert difference == pytest.approx(wanted, rel=1e-4, abs=1e-6)


def test_fitting_agrees_with_scipy_and_rounding_keeps_only_what_the_data_ask_for():
    target = values_of("3.3 * a**1.37 / b**2") * (1 + 0.002 * np.random.default_rng(1).normal(size=ROWS))
    law, (sample, work) = law_in("a / b"), prepared(target)
    count = free_parameters(law, sample, work, 1)
    fit(law, sample, work, count, 50, 0.0)
    wanted = curve_fit(lambda x, c, p, q: c * x[0] ** p * x[1] ** q, INPUTS, target, (1, 1, -1))[0]
    assert law[0, VALUE:] == pytest.approx([*wanted, 0], rel=1e-4)
    round_off(law, sample, work, count, False, 0.0)
    assert law[0, EXPONENTS:].tolist() == [pytest.approx(1.37, abs=0.01), -2, 0]


@np.errstate(all="ignore")
def test_the_score_test_agrees_with_least_squares():
    law, (sample, work) = law_in("a * b + x"), prepared(values_of("a * b / (3 + x)"))
    count = free_parameters(law, sample, work, len(law))
    linearise(law, sample, work, count)
    candidates = np.random.default_rng(2).normal(size=(len(sample.target), 7))
    test = ScoreTest(work, count, work.adjoints[0], candidates)

    def regressed(*places):
        columns = np.column_stack([work.adjoints[0][:, None] * candidates[:, places], *work.columns[:count]])
        coefficients, error, *_ = np.linalg.lstsq(columns, work.columns[count])
        return error[0], coefficients[: len(places)]

    assert test.gains == pytest.approx([1 - regressed(at)[0] / regressed()[0] for at in range(7)], rel=1e-5)
    assert test.coefficients == pytest.approx([regressed(at)[1][0] for at in range(7)], rel=1e-5)
    pair = min(itertools.combinations(range(7), 2), key=lambda pair: regressed(*pair)[0])
    assert dict(test.best_pair()) == pytest.approx(dict(zip(pair, regressed(*pair)[1], strict=True)), rel=1e-5)


def test_the_library_screens_the_expressions_that_it_gives():
    with np.errstate(all="ignore"):
        library = library_of_inputs(prepared(np.ones(ROWS))[0], [form.SUM, *form.FUNCTIONS], stream(0))
    for entry, column in zip(library.addends.entries, library.addends.columns.T, strict=True):
        assert outputs(library.expression(entry)) == pytest.approx(column[:ROWS], rel=1e-7, abs=1e-9)
    for entry, column in zip(library.bases.entries, library.bases.columns.T, strict=True):
        assert np.abs(outputs(library.expression(entry))) == pytest.approx(np.exp(column[:ROWS]), rel=1e-7, abs=1e-9)


def test_removing_a_term_opens_the_bracket_that_is_left():
    law = law_in("x / sqrt(4 * a + b)")
    row = next(at for at in range(len(law)) if law[at, KIND] == TERM and law[at, EXPONENTS + 1] == 1)
    assert form.tidied(form.without(law, row)).tolist() == [[form.ROOT, TERM, 0.5, -0.5, 0, 1]]


def table(folder, text, noise=0.0, idle=0, rows=400):
    """Returns the settings of a table whose inputs lie between 1 and 4, and those inputs."""
    draws = np.random.default_rng(3)
    frame = pd.DataFrame({name: draws.uniform(1, 4, rows) for name in [*"abcd", *(f"z{at}" for at in range(idle))]})
    target = frame.eval(text)
    frame.assign(y=target + noise * target.std() * draws.normal(size=rows)).to_csv(folder / "t.csv", index=False)
    return ["problem=csv", f"problem.path={folder / 't.csv'}"], {name: frame[name].values for name in frame}


def only(record):
    return record.runs.iloc[0], record.model(record.runs.run_id.iloc[0])


@pytest.mark.parametrize(
    ("text", "idle"),
    [
        ("a * b**0.75 / (c + d)**2", 0),
        ("d / sqrt(a**2 + b**2 - 2 * a * b * cos(c))", 0),  # intervals cannot show that its root is defined
        ("a * exp(-b / c) / d**3", 30),
    ],
)
def test_exact_laws_end_the_run(tmp_path, text, idle):
    settings, points = table(tmp_path, text, idle=idle)
    row, model = only(run(tmp_path / "out", *settings))
    assert row.stop_reason == "solved"
    assert judge(model.formula, text, points, up_to_constant=False) == "exact"


def test_a_noisy_law_ends_the_run_unless_told_not_to(tmp_path):
    settings, points = table(tmp_path, "a * b / c**2", noise=0.05)
    row, model = only(run(tmp_path / "stops", *settings))
    assert row.stop_reason == "law found"
    assert judge(model.formula, "a * b / c**2", points) == "exact"
    longer = f"budget.generations={row.generations + 1}", "budget.stop_on_success=false"
    assert only(run(tmp_path / "goes on", *settings, *longer))[0].stop_reason == "generations"


@pytest.mark.parametrize(("text", "noise"), [("a * b + abs(c - 2 * d)", 0.001), ("a * b", 2.0)])
def test_neither_an_approximation_nor_a_loose_fit_ends_the_run(tmp_path, text, noise):
    settings, _ = table(tmp_path, text, noise, rows=200)
    functions = "engine.functions=[add,mul,div]", "engine.population=20", "budget.generations=16"
    assert only(run(tmp_path / "out", *settings, *functions))[0].stop_reason == "generations"


def test_a_longer_budget_continues_the_same_search(tmp_path):
    settings, _ = table(tmp_path, "a * arctan(b - c) + d**a", noise=0.01, rows=120)
    settings.append("engine.population=20")
    run(tmp_path / "resumed", *settings, "budget.generations=3")
    for name in ("resumed", "whole"):
        run(tmp_path / name, *settings, "budget.generations=10")
    assert_same_run(tmp_path / "resumed", tmp_path / "whole")
