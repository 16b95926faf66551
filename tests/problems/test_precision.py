import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exporting import Compiled, script
from running import INLINE, refusal, run, sgp

from islands.execution.jobs import settings_of
from sgp.engines.grammars.language import definedness_for
from sgp.errors import InputError
from sgp.problems.registry import PROBLEMS
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.models.float32 import Float32Model
from sgp.programs.parser import parse
from sgp.search.recipe import ENGINES

NARROW = ["problem.precision=float32", "budget.generations=4", "budget.stop_on_success=false"]
FIXTURE = Path(__file__).parent.parent / "fixtures" / "float32_3"
ROWS = np.random.default_rng(0).uniform(-3, 3, (300, 2))
USERS_CODE = """
def ramp(a):
    return a % 0.7 + a


def worst(actual, predicted):
    return abs(actual - predicted).max()
"""


def rmse(model, inputs, target):
    return np.sqrt(np.mean((model.predict(inputs.T) - target) ** 2))


def problem_of(record):
    row = record.runs.iloc[0]
    settings = settings_of(row.config).problem
    return settings.build(settings.load(), settings.data_seed_of(int(row.seed)))


def narrow(formula, line=None):
    return Float32Model(parse(formula, "real", ["a", "b"]), line, ["a", "b"], "y")


def write_table(path, **columns):
    pd.DataFrame({"a": ROWS[:, 0], "b": ROWS[:, 1], **columns}).to_csv(path, index=False)
    return ["problem=csv", f"problem.path={path}", "problem.target=y"]


@pytest.mark.parametrize(
    "engine", [pytest.param(name, marks=[] if name == "tree" else pytest.mark.long) for name in ENGINES]
)
def test_an_engine_refuses_float32_or_its_model_has_the_recorded_errors(tmp_path, engine):
    paced = [f"engine.{key}={value}" for key, value in ENGINES[engine].paced(40).items()]
    try:
        record = run(tmp_path, "problem=friedman1", f"engine={engine}", *paced, *NARROW)
    except InputError as error:
        assert engine != "tree" and f"engine={engine}" in str(error)
        return
    model, data, row = record.model(), problem_of(record).data, record.runs.iloc[0]
    assert isinstance(model, Float32Model)
    assert rmse(model, data.train_inputs, data.train_target) == pytest.approx(row.best_error, rel=1e-12)
    assert rmse(model, data.test_inputs, data.test_target) == pytest.approx(row.test_error, rel=1e-12)


def test_a_table_with_a_large_mean_is_predicted_replayed_and_recorded_alike(tmp_path):
    target = 1e7 + ROWS[:, 0] * np.sin(ROWS[:, 1])  # float32 would round it to whole numbers
    table, out = write_table(tmp_path / "data.csv", y=target), tmp_path / "out"
    record = run(out, *table, "problem.test_fraction=0", "engine.preset=plain", "engine.population=50", *NARROW)
    printed = np.array(sgp("predict", out, tmp_path / "data.csv").out.split()[1:], float)
    np.testing.assert_array_equal(printed, record.model().predict(ROWS))
    assert np.sqrt(np.mean((printed - target) ** 2)) == pytest.approx(record.runs.best_error[0], rel=1e-8)
    assert record["predictions"].predicted.isin(printed).all()
    assert sgp("replay", out, record.runs.run_id[0]).status == 0


def test_float32_names_another_run_and_float64_the_same(tmp_path):
    settings = ["problem=sextic", "engine.population=20", "budget.generations=1"]
    ids = [run(tmp_path, *settings, *more).runs.run_id[0] for more in ([], ["problem.precision=float64"], NARROW[:1])]
    assert ids[0] == ids[1] != ids[2]


def test_a_perfect_program_is_a_success_after_scaling_and_a_near_one_is_not():
    problem = PROBLEMS["formula"](name="formula", formula="3 * x * x + x / 7", precision="float32").build(None, 0)
    programs = Forest.of([parse(text, "real", ["x"]) for text in ("x * x + x / 21.1", "x * x + x / 21")])
    errors = problem.errors(programs)
    assert 1e-9 < errors[1] < 1e-6
    assert problem.first_solution(programs, errors, errors.min()) == 1


@pytest.mark.parametrize(("precision", "is_defined"), [("float64", True), ("float32", False)])
def test_a_hidden_overflow_is_undefined_in_the_precision_of_the_run(precision, is_defined):
    problem = PROBLEMS["sextic"](name="sextic", precision=precision).build(None, 0)
    settings = ENGINES["ge"](functions=["mul", "div"], reject_undefined=True)
    program = Forest.of([parse("x / (1e30 * 1e30)", "real", problem.input_names)])
    assert definedness_for(settings, problem)(program).tolist() == [is_defined]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["problem=diabetes"], "use engine.preset=plain"),
        (["problem=sextic", "engine.fit_steps=2"], "engine.fit_steps needs"),
        (["problem=sextic", "engine.bounded=true"], "engine.bounded needs"),
        (["problem=sextic", "engine.intron_deletion=0.5"], "engine.intron_deletion needs"),
        (["problem=sextic", "islands.count=2", "islands.engines=[tree,gsgp]"], "engine=gsgp needs"),
        (["problem=parity"], "problem.precision"),
    ],
)
def test_settings_that_cannot_honour_it_are_refused(tmp_path, settings, cause):
    assert cause in refusal("run", *INLINE, *settings, *NARROW, f"out={tmp_path}")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"y": ["u", "v"] * 150}, "classifying 'y' needs"),
        ({"b": -1e39 * ROWS[:, 1] ** 2, "y": ROWS[:, 0]}, "input 'b'"),
    ],
)
def test_tables_that_cannot_honour_it_are_refused(tmp_path, columns, cause):
    table = write_table(tmp_path / "data.csv", **columns)
    assert cause in refusal("run", *INLINE, *table, "engine.preset=plain", *NARROW, f"out={tmp_path / 'out'}")


@pytest.mark.parametrize("line", [None, (0.1, 1e7), (0.1, 0.1)])
def test_saved_and_exported_models_give_the_same_bits(tmp_path, line):
    model = narrow("pdiv(a + 0.1, b + 1000 - 1000) * psqrt(a) - square(b) / 3", line)
    expected = model.predict(ROWS)
    assert np.abs(expected / Model("real", model.graph, ["a", "b"], "y").predict(ROWS) - 1).max() > 1e-12
    np.testing.assert_array_equal(Model.from_json(model.to_json()).predict(ROWS), expected)
    np.testing.assert_array_equal(script(model, "python", tmp_path)["predict"](ROWS), expected)
    np.testing.assert_array_equal(Compiled(model, tmp_path).predict(ROWS), expected)


def test_mathematics_is_exported_without_rounding_and_a_spreadsheet_is_refused():
    model = narrow("a * b", (2.0, 3.0))
    assert model.export("latex") == Model("real", model.graph, ["a", "b"], "y").export("latex")
    with pytest.raises(InputError, match="spreadsheet cannot round"):
        model.export("excel")


@pytest.mark.parametrize("count", [0, 1, 2, 4, 99, "3"])
def test_a_model_whose_float32_nodes_end_elsewhere_is_damaged(count):
    saved = json.loads(narrow("a * b", (2.0, 3.0)).to_json())
    assert saved["float32_nodes"] == 3
    with pytest.raises(InputError, match="damaged"):
        Model.from_json(json.dumps(saved | {"float32_nodes": count}))


def test_an_old_model_predicts_what_it_did():
    rows = pd.read_csv(FIXTURE / "predictions.csv")
    predicted = Model.from_json((FIXTURE / "model.json").read_text()).predict(rows)
    assert predicted == pytest.approx(rows.prediction.to_numpy(), rel=1e-12)


@pytest.mark.long
def test_a_users_function_and_error_run_in_float32(tmp_path, monkeypatch):
    (tmp_path / "narrow_mine.py").write_text(USERS_CODE)
    monkeypatch.chdir(tmp_path)
    settings = ["problem=friedman1", "problem.scaling=true", "problem.error=narrow_mine.worst", "engine.population=40"]
    record = run(tmp_path / "out", *settings, "engine.functions=[add,narrow_mine.ramp]", *NARROW)
    data = problem_of(record).data
    assert np.abs(record.model().predict(data.train_inputs.T) - data.train_target).max() == record.runs.best_error[0]
    model, a = narrow("narrow_mine.ramp(a)", (2.0, 1.0)), ROWS[:, 0].astype(np.float32).astype(np.float64)
    np.testing.assert_array_equal(model.predict(ROWS), 1 + 2 * (a % 0.7 + a).astype(np.float32).astype(np.float64))
    assert Model.from_json(model.to_json()).predict(ROWS).tolist() == model.predict(ROWS).tolist()
