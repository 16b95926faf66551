"""A column that is positive in training, and 0 later."""

from pathlib import Path

import numpy as np
import pytest
from exporting import model_of
from running import INLINE, run, sgp, table_of
from tracking_records import Sweep

from islands import SymbolicRegressor
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.models.classifier import ClassifierModel
from sgp.programs.undefined import REMEDY

DOSES = np.linspace(0.5, 20, 60)
TABLE = ["problem=csv", "problem.path=data.csv", "budget.generations=5", *INLINE]


@pytest.fixture(autouse=True)
def tables():
    Path("data.csv").write_text("dose,y\n" + "".join(f"{dose},{3 * np.log(dose)}\n" for dose in DOSES))
    Path("new.csv").write_text("dose,y\n1,0\n0,-9\n-1,-9\n2,2\n")


def test_predict_fails_and_keeps_the_other_rows():
    assert "log(dose)" in sgp("run", *TABLE).out
    reply = sgp("predict", "results", "new.csv")
    assert reply.status == 2
    assert "undefined on row 2 of the data ('dose' is 0) and on 1 more" in reply.err
    np.testing.assert_allclose(np.loadtxt(reply.out.splitlines()[1:]), [0, np.nan, np.nan, 3 * np.log(2)], atol=1e-9)


def test_the_summary_explains_an_infinite_test_error_and_its_remedy_works():
    assert "undefined on a test row" in sgp("run", *TABLE, "problem.test_path=new.csv").out
    reply = sgp("run", *TABLE, "problem.test_path=new.csv", REMEDY.split()[-1], "out=again")
    assert "Test error" in reply.out and "undefined" not in reply.out
    assert sgp("predict", "again", "new.csv").status == 0


def test_the_summary_of_repeats_says_how_many_are_undefined():
    Path("data.csv").write_text(Path("data.csv").read_text() + "0,-9\n")
    printed = sgp("run", *TABLE, "repeats=8").out
    undefined = np.isinf(table_of(Path("results"), "runs").test_error).sum()
    assert 0 < undefined < 8
    assert f"In {undefined} of the 8 runs the formula is undefined on a test row" in printed
    assert f"The {8 - undefined} defined on all their test rows" in printed and "-inf" not in printed


def test_predict_and_export_fall_back_on_the_front_unless_a_run_is_named():
    record = run("results", *TABLE, "problem.test_path=new.csv")
    (run_id,), front = record.runs.run_id, record.front
    best = front[np.isfinite(front.test_error)].sort_values("error").iloc[0]
    assert record.runs.test_error[0] == np.inf
    reply = sgp("predict", "results", "new.csv")
    assert reply.status == 0 and f"formula of size {best['size']} on the front" in reply.err
    predictions = np.loadtxt(reply.out.splitlines()[1:])
    assert np.sqrt(np.mean((predictions - [0, -9, -9, 2]) ** 2)) == pytest.approx(best.test_error)
    assert sgp("export", "results") == (0, sgp("export", "results", "--size", best["size"]).out, reply.err)
    with pytest.warns(UserWarning, match="undefined on a row"):
        assert record.model().formula == best.formula
    assert sgp("predict", "results", "new.csv", "--run", run_id).status == 2
    assert sgp("export", "results", "--run", run_id).err == ""


def test_among_repeats_the_least_training_error_of_a_defined_model_decides():
    sweep = Sweep(Path("results"), seeds=range(3))
    for seed, (text, test_error) in enumerate([("log(a)", np.inf), ("a + 1", 5.0), ("a + 2", 1.0)]):
        sweep.model = model_of(text).to_json()
        sweep.finish(3, seed, best_error=seed, test_error=test_error)
    sweep.writer.publish()
    Path("zero.csv").write_text("a\n0\n")
    reply = sgp("predict", "results", "zero.csv")
    assert reply[:2] == (0, "prediction\n1.0\n")
    assert f"run {sweep.run_id(0)} is undefined" in reply.err and f"model of run {sweep.run_id(1)}" in reply.err


def test_where_no_model_is_defined_the_champion_is_given_and_that_is_said():
    sweep = Sweep(Path("results"), model=model_of("log(a)").to_json())
    sweep.finish(3, test_error=np.inf)
    sweep.writer.publish()
    reply = sgp("export", "results")
    assert reply.status == 0 and "log" in reply.out and "so is every other" in reply.err


def test_a_classifier_that_gives_a_test_row_no_label_is_passed_over():
    labels = np.where(np.sin(3 * np.log(DOSES)) > 0, "up", "down")
    Path("data.csv").write_text("dose,y\n" + "".join(f"{dose},{y}\n" for dose, y in zip(DOSES, labels, strict=True)))
    Path("new.csv").write_text("dose,y\n1,up\n-1,down\n")
    start = {"engine.initial_programs": ["sin(3 * log(dose))"], "engine.functions": ["add", "mul", "sin", "log"]}
    record = run("results", *TABLE, "problem.test_path=new.csv", start)
    assert record.undefined.query("chosen").rows.tolist() == [1]
    assert sgp("predict", "results", "new.csv", "--run", record.runs.run_id[0]).status == 2
    reply = sgp("predict", "results", "new.csv")
    assert reply.status == 0 and "on the front" in reply.err and len(reply.out.split()) == 3


def test_the_regressor_refuses():
    regressor = SymbolicRegressor(generations=5).fit(DOSES[:, None], 3 * np.log(DOSES))
    with pytest.raises(InputError, match=r"row 2 of the data \('x1' is 0\)"):
        regressor.predict([[1.0], [0.0]])


def test_two_infinite_scores_give_no_label():
    scores = lower(Forest.of([model_of(text).tree for text in ("0.0", "2 / a", "3 / a + 1 / b")]))
    model = ClassifierModel(scores, ["a", "b"], "y", None, ["first", "second", "third"])
    assert model.predict([[1e-9, 1], [1, 0]]).tolist() == ["third", "third"]
    with pytest.raises(InputError, match=r"row 1 of the data \('a' is 0, 'b' is 1\)"):
        model.predict([[0, 1]])
