"""Templates: reading them, fitting through them, and runs as users make them."""

import io

import numpy as np
import pandas as pd
import pytest
import sympy
from running import INLINE, assert_same_record, refusal, run, sgp, table_of
from scipy.optimize import curve_fit

from islands import SymbolicRegressor
from sgp.errors import InputError
from sgp.problems.built_in.tabular import CsvSettings
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.words import is_constant
from sgp.templates.design import TemplateDesign
from sgp.templates.genomes import Genomes

RATES = {"north": 0.3, "south": 0.7, "west": 1.4}


def table(rows=80):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.uniform(1, 5, rows), "b": rng.uniform(1, 5, rows), "t": rng.uniform(0, 4, rows)})
    return frame.assign(site=rng.choice(list(RATES), rows)), rng.normal(size=rows)


@pytest.fixture
def path(tmp_path):
    frame = table()[0]
    frame.assign(y=frame.a**2 / frame.b * np.exp(-0.7 * frame.t)).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def problem_of(path, **given):
    settings = CsvSettings(name="csv", path=str(path), test_fraction=0, **given)
    return settings.build(settings.load(), 0)


def test_the_command_finds_the_parts_and_its_model_predicts_and_exports(path, tmp_path):
    out, template = tmp_path / "out", "problem.template=f(a,b)*exp(-g(t))"
    reply = sgp("run", *INLINE, "problem=csv", f"problem.path={path}", template, f"out={out}")
    assert "f(a, b) = a**2 / b\n" in reply.out and "g(t) = 0.7 * t\n" in reply.out, reply
    predicted = pd.read_csv(io.StringIO(sgp("predict", out, path).out)).iloc[:, -1]
    np.testing.assert_allclose(predicted, pd.read_csv(path).y, rtol=1e-12)
    a, b, t = sympy.symbols("a b t")
    for text in table_of(out, "front").model:
        model = Model.from_json(text)
        f, g = (sympy.sympify(model.parts[name].formula) for name in "fg")
        assert f.free_symbols <= {a, b} and g.free_symbols <= {t}
        for whole in (f * sympy.exp(-g), sympy.sympify(model.formula)):
            expected = model.predict(pd.DataFrame({"a": [2.0], "b": [3.0], "t": [1.5], "site": ["west"]}))[0]
            assert float(whole.subs({a: 2, b: 3, t: 1.5})) == pytest.approx(expected, rel=1e-9)
    assert "exp" in sgp("export", out, "--format", "c").out


def test_a_template_of_constants_alone_agrees_with_scipys_curve_fit():
    frame, noise = table()
    frame.loc[0, "t"] = 0  # where the derivative of t^n by n needs care
    y = 9 * frame.t**2.5 / (1.3**2.5 + frame.t**2.5) + 0.2 * noise
    fitted = SymbolicRegressor(template="V*t^n/(K^n+t^n)", parameters=["V", "n", "K"], population=30).fit(frame, y)
    expected, covariance = curve_fit(lambda t, v, n, k: v * t**n / (k**n + t**n), frame.t, y, [9, 2.5, 1.3])
    assert list(fitted.model_.constants.values()) == pytest.approx(expected, rel=1e-4)
    assert list(fitted.model_.standard_errors.values()) == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-3)
    assert fitted.constants_.loc["K"].tolist() == pytest.approx([expected[2], covariance[2, 2] ** 0.5, False], rel=1e-3)
    assert fitted.run_["generations"] < 20


def test_one_part_is_called_twice_with_expressions_as_arguments():
    frame = table()[0]
    y = np.log(frame.a + frame.b) * frame.t - np.log(2 * frame.b)
    model = SymbolicRegressor(template="f(a+b)*t - f(2*b)", generations=10).fit(frame, y).model_
    assert model.parts == {"f": (["u1"], "log(u1)")}


def test_a_category_without_training_rows_gets_the_mean_and_an_unknown_one_is_refused():
    frame = table()[0]
    y = frame.a * np.exp(-frame.site.map(RATES) * frame.t)
    frame["site"] = pd.Categorical(frame.site, [*RATES, "east"])
    fitted = SymbolicRegressor(template="a*exp(-k[site]*t)", population=20).fit(frame, y)
    assert fitted.model_.constants == {"k": pytest.approx(RATES)}
    row = pd.DataFrame({"a": [2.0], "b": [1.0], "t": [1.0], "site": ["east"]})
    assert fitted.predict(row) == pytest.approx(2 * np.exp(-0.8))
    with pytest.raises(InputError, match="'moon' is not among the categories"):
        fitted.predict(row.assign(site="moon"))


def test_derivatives_by_a_genomes_constants_agree_with_differences(path):
    problem = problem_of(path, template="c*f(a-c, g(t))/f(b, k[site]) + h(t, d)", parameters=["c", "d"])
    layout = Genomes(problem.data.template)
    texts = {"g": "0.3*u0 + 1.5", "f": "sin(0.4*u1)*u2*u2 + 7", "h": "1.1*u3"}  # h ignores d
    parts = [Forest.of([parse(texts[name], "real", [f"u{i}" for i in range(5)])]) for name in layout.part_names]
    genome = layout.joined(parts, np.array([[0.6, 2.0, 0.9, 1.2, 1.7]]))
    a, b, t, *sites = problem.inputs
    k, g = np.array([0.9, 1.2, 1.7]) @ sites, 0.3 * t + 1.5
    expected = 0.6 * (np.sin(0.4 * (a - 0.6)) * g * g + 7) / (np.sin(0.4 * b) * k * k + 7) + 1.1 * t
    values, _, places = TemplateDesign(problem, ["sin"], layout).columns(genome, is_constant(genome.words))
    np.testing.assert_allclose(values[places[0]], expected)
    for position, place in zip(np.flatnonzero(is_constant(genome.words))[::-1], places[1:], strict=True):
        moved = genome.compact()
        moved.words.view(np.float64)[position] += 1e-7
        difference = (problem.vectors(layout.programs(moved))[0] - expected) / 1e-7
        np.testing.assert_allclose(values[place], difference, atol=1e-5)


@pytest.mark.parametrize(
    ("template", "parameters", "message"),
    [
        ("f(a)*tt", [], "unknown input 'tt'; did you mean 't'.*problem.parameters"),
        ("f(a)*epx(t)", [], "function 'epx'; did you mean 'exp'"),
        ("a(b+t)", [], r"write a\*"),
        ("f(a)+f(a,b)", [], "1 arguments in one place, 2 in another"),
        ("f(site)", [], "holds categories"),
        ("k[a]*t", [], "problem.categorical"),
        ("k[sight]*t", [], "did you mean 'site'"),
        ("f(y)", [], "is the target"),
        ("a*b", [], "nothing to find"),
        ("a*b", ["a"], "name of a column"),
        ("c*a", ["c", "d"], "does not use the constant 'd'"),
        ("c*a", ["c=fast"], "name and a start"),
        ("f(a", [], "not closed"),
        ("np.exp(f(a))", [], "write exp for np.exp"),
        (None, ["c"], "which is not given"),
    ],
)
def test_a_faulty_template_is_refused_by_name(path, template, parameters, message):
    with pytest.raises(ValueError, match=message):
        problem_of(path, template=template, parameters=parameters)


@pytest.mark.parametrize("other", ["engine=ge", "engine.preset=plain", "engine.initial_programs=[a]"])
def test_a_search_that_cannot_keep_the_form_is_refused(path, tmp_path, other):
    given = "problem=csv", f"problem.path={path}", "problem.template=f(a)", other, f"out={tmp_path / 'out'}"
    assert "cannot be used with problem.template" in refusal("run", *INLINE, *given)


@pytest.mark.long
def test_the_report_shows_the_parts_and_a_contradicted_constraint(path, tmp_path):
    given = "problem.template=f(a,b)*exp(-g(t))", "problem.constraints=[increasing(t)]", "engine.population=30"
    run(out := tmp_path / "out", "problem=csv", f"problem.path={path}", *given, "budget.generations=1")
    assert sgp("report", out).status == 0
    page = (out / "_report" / "index.html").read_text("utf-8")
    assert "f(a, b) = " in page and "The data contradict increasing(t)" in page


@pytest.mark.long
def test_islands_with_a_template_repeat(path, tmp_path):
    given = ["problem=csv", f"problem.path={path}", "problem.template=f(a)*g(t)+c", "problem.parameters=[c]"]
    given += ["islands.count=2", "islands.interval=1", "engine.population=20", "budget.evaluations=1500"]
    run(tmp_path / "first", *given, "probes=[individuals,diversity]")
    run(tmp_path / "second", *given, "probes=[individuals,diversity]", "checkpoint_seconds=0")
    assert_same_record(tmp_path / "first", tmp_path / "second")
    assert table_of(tmp_path / "first", "runs").evaluations.item() == 1500


@pytest.mark.parametrize("constraints", [None, ["y>0", "decreasing(t)"]])
def test_named_constants_beside_a_part_keep_their_least_squares_values(constraints):
    frame, noise = table()
    y = frame.a * np.exp(-frame.site.map(RATES) * frame.t) + 0.05 * noise
    given = {"template": "f(a)*exp(-k[site]*t)", "constraints": constraints, "generations": 1, "population": 30}
    model = SymbolicRegressor(**given).fit(frame, y).model_
    assert model.parts["f"].formula == "a"
    for site, rows in frame.groupby("site"):
        (expected,), _ = curve_fit(lambda x, k: x[0] * np.exp(-k * x[1]), [rows.a, rows.t], y[rows.index])
        assert model.constants["k"][site] == pytest.approx(expected, rel=1e-4)
