"""T7 programs as users evolve, save and run them."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import assert_same_run, run, sgp

from islands.island import Island
from sgp.engines.t7.code import assembled
from sgp.engines.t7.problem import T7Settings
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.model import Model

FIXTURE = Path(__file__).parents[1] / "fixtures" / "t7_3"
SMALL = [
    "problem=t7",
    "engine=linear",
    "engine.population=60",
    "problem.rows=20",
    "islands.count=2",
    "islands.interval=3",
]
SUM = [["ADD", 0, 8, 88]]
SUM_AND_LOOP_ON_OVERFLOW = [*SUM, ["BVS", 1], ["COPY", 0, 0]]


def problem(**given):
    return T7Settings(name="t7", **given).build(None, 0)


def test_programs_are_scored_by_their_wrong_bits():
    programs = Forest.of([assembled(SUM), assembled([["COPY", 0, 88]])])
    assert problem(formula="x + y").errors(programs)[0] == 0
    assert problem(formula="255 - x").errors(programs)[1] == 8
    assert problem(formula="x + 128.9 - 512").errors(programs)[1] == 1


def test_a_program_that_does_not_halt_is_penalised_or_read():
    code = assembled(SUM_AND_LOOP_ON_OVERFLOW)
    strict, lenient = (problem(formula="x + y", rows=4000, non_halting=choice) for choice in ("penalise", "read"))
    assert strict.errors(Forest.of([code]))[0] == pytest.approx(8 * 255 / 512, abs=0.25)
    assert lenient.errors(Forest.of([code]))[0] == lenient.test_error(lenient.model(code)) == 0
    np.testing.assert_array_equal(strict.model(code).predict([[1, 2], [200, 100]]), [3, np.nan])
    np.testing.assert_array_equal(lenient.model(code).predict([[1, 2], [200, 100]]), [3, 44])


def test_test_rows_are_not_training_rows():
    few = problem(formula="x", rows=5000)
    assert few.test_rows == 0
    assert few.test_error(few.model(assembled(SUM))) is None


@pytest.mark.parametrize("non_halting", ["penalise", "read"])
def test_a_run_improves_resumes_and_saves_its_program(non_halting, tmp_path, monkeypatch):
    settings, begun, step = [*SMALL, f"problem.non_halting={non_halting}"], [], Island.step
    record = run(tmp_path / "whole", *settings, "budget.generations=12")
    run(tmp_path / "parts", *settings, "budget.generations=5", "checkpoint_seconds=0")
    monkeypatch.setattr(Island, "step", lambda self, *given: begun.append(self.generation) or step(self, *given))
    run(tmp_path / "parts", *settings, "budget.generations=12")
    assert min(begun) > 0
    assert_same_run(tmp_path / "parts", tmp_path / "whole")

    row, model, built = record.runs.iloc[0], record.model(), problem(rows=20, non_halting=non_halting)
    assert row.best_error < record.generations.query("generation == 0").best_error.min()
    assert record.migrations.accepted.any()
    assert built.errors(Forest.of([model.code]))[0] == row.best_error
    assert (built.test_error(model), model.size) == (row.test_error, row.best_size)
    assert pickle.loads(pickle.dumps(model)).formula == model.formula == record.models.formula[0]
    (tmp_path / "rows.csv").write_text("y,x\n1,2\n255,0\n")
    printed = sgp("predict", record.out, tmp_path / "rows.csv").out.split()[1:]
    np.testing.assert_array_equal(list(map(float, printed)), model.predict([[2, 1], [0, 255]]))
    assert "no export" in sgp("export", record.out, "--format", "python").err


@pytest.mark.parametrize(("given", "rate"), [([], 1), (["engine.mutation_rate=0.25"], 0.25)])
def test_every_child_is_mutated_by_default(given, rate, tmp_path):
    record = run(tmp_path, *SMALL, *given, "budget.generations=0")
    assert json.loads(record.runs["config"][0])["engine"]["mutation_rate"] == rate


def test_a_model_of_format_3_predicts_what_it_did():
    rows, model = pd.read_csv(FIXTURE / "predictions.csv"), Model.from_json((FIXTURE / "model.json").read_text())
    np.testing.assert_array_equal(model.predict(rows), rows.prediction)
    for value in (256, -1, 0.5, np.nan):
        with pytest.raises(InputError, match="whole numbers from 0 to 255"):
            model.predict([[value, 0]])


@pytest.mark.parametrize(
    "damage",
    [
        *(
            {"t7": [line]}
            for line in (["ADD", 0, 8], ["COPY", 89, 0], ["BVS", 1], ["NOP"], ["JUMP", -1], ["JUMP", 0.5], 7)
        ),
        {"t7": []},
        {"steps": 0},
        {"inputs": list("abcdefghijklm")},
    ],
    ids=str,
)
def test_a_damaged_model_is_refused(damage):
    with pytest.raises(InputError, match="damaged"):
        Model.from_json(json.dumps(json.loads((FIXTURE / "model.json").read_text()) | damage))


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("engine=tree", "needs engine=linear"),
        ("islands.engines=[linear,stack]", "needs engine=linear"),
        ("engine.registers=3", "does not apply to T7"),
        ("engine.functions=[ADD,JMP]", "JUMP"),
        ("engine.selection=lexicase", "engine.selection=lexicase needs"),
        ("problem.formula=3", "from 1 to 12 inputs"),
        ("problem.formula=x/0", "undefined"),
        ("problem.formula=exp(x)", "too large"),
    ],
)
def test_what_does_not_fit_is_refused(setting, complaint, tmp_path):
    engine = [] if setting.startswith("engine=") else ["engine=linear"]
    reply = sgp("run", "problem=t7", *engine, setting, "cluster=inline", "tracking=off", f"out={tmp_path}")
    assert reply.status == 2
    assert complaint in reply.err
