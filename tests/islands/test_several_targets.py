import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import sympy
from exporting import script
from reporting import Report
from running import INLINE, assert_same_run, refusal, run, sgp

from islands.setup import SetupSettings
from sgp.core.context import IslandContext
from sgp.fitting.sharing import SubexpressionSharing
from sgp.problems.built_in.tabular import CsvSettings
from sgp.programs.model import Model
from sgp.programs.models.multi_target import MultiTargetModel
from sgp.programs.parser import parse
from sgp.randomness import stream

BOTH = ["problem=csv", "problem.path=t.csv", "problem.target=[u,v]"]
SMALL = ["engine.population=40", "budget.generations=4", "engine.laws=false"]


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    a, b, noise = rng.uniform(1, 3, (3, 80))
    frame = pd.DataFrame({"u": 1e9 * (a * a + noise), "a": a, "v": 1e-9 * np.sin(a * b + noise), "b": b})
    frame.to_csv("t.csv", index=False)
    return frame


def model_of(formula, target):
    return Model("real", parse(formula, "real", ["a", "b"]), ["a", "b"], target)


def test_equal_subexpressions_are_one_node_of_the_model():
    model = MultiTargetModel.of([model_of("sin(a * b) + a", "u"), model_of("sin(a * b)", "v"), model_of("b", "w")])
    assert len(json.loads(model.to_json())["nodes"]) == 5
    assert Model.from_json(model.to_json()).predict([[2, 3]]) == pytest.approx(
        np.array([[np.sin(6) + 2, np.sin(6), 3]])
    )


def test_without_fitting_each_target_gets_the_formula_of_a_run_of_its_own(tmp_path):
    given = [*SMALL, "engine.preset=plain", "problem.inputs=[a,b]", "islands.count=2", "islands.interval=2"]
    together = run(tmp_path / "both", *BOTH, *given)
    for name, own in together.target_generations.groupby("target"):
        alone = run(tmp_path / name, *BOTH, *given, f"problem.target={name}").generations
        columns = ["island", "generation", "evaluations", "best_error", "mean_size"]
        assert sorted(own[columns].to_numpy().tolist()) == sorted(alone[columns].to_numpy().tolist())


def test_the_model_is_predicted_exported_and_reported(tmp_path, frame):
    reply = sgp("run", *INLINE, *BOTH, *SMALL, "problem.test_fraction=0", "out=out")
    assert reply.status == 0 and "Target:      v: train error" in reply.out
    predicted = pd.read_csv(io.StringIO(sgp("predict", "out", "t.csv").out))
    errors = np.sqrt(np.square(predicted - frame[["u", "v"]]).mean())
    assert pd.read_parquet("out/targets").set_index("target").error.to_dict() == pytest.approx(
        dict(errors), rel=1e-9, abs=0
    )
    assert pd.read_parquet("out/runs").best_error[0] == pytest.approx((errors / frame[["u", "v"]].std(ddof=0)).mean())

    model = Model.from_json(pd.read_parquet("out/models").model[0])
    np.testing.assert_allclose(script(model, "python", tmp_path)["predict"](frame), predicted, rtol=1e-9)
    for name, expression in model.to_sympy().items():
        values = sympy.lambdify(sympy.symbols("a b", real=True), expression)(frame.a, frame.b)
        np.testing.assert_allclose(values, predicted[name], rtol=1e-9)
    assert all(sgp("export", "out", "--format", form).status == 0 for form in ("c", "latex", "dot", "sympy"))
    assert sgp("export", "out", "--format", "excel").out.count("\t") == 1


@pytest.mark.long
def test_the_report_scores_each_target(tmp_path):
    record = run(tmp_path / "out", *BOTH, *SMALL)
    report = Report(tmp_path / "out")
    assert "The best model of u" in report.answer and "The best model of v" in report.answer
    front = report.table("problem-1-target-2-front")
    assert front.Size.tolist() == record.target_fronts.query("target == 'v'")["size"].tolist()


def test_a_solved_target_takes_no_more_of_the_budget(tmp_path, frame):
    frame.assign(u=frame.a * frame.b).to_csv("t.csv", index=False)
    record = run(tmp_path / "out", *BOTH, "engine.population=100", "engine.laws=false", "budget.evaluations=3000")
    spent = record.target_generations.groupby("target").evaluations.max()
    assert record.targets.solved.tolist() == [True, False] and not record.runs.solved[0]
    assert spent.sum() == record.runs.evaluations[0] == 3000 and spent["u"] < 1000


def test_what_is_known_of_one_target_solves_another(tmp_path, frame):
    part = "sin(a * b + b) / (a + 1.3 * sqrt(b))"
    values = np.sin(frame.a * frame.b + frame.b) / (frame.a + 1.3 * np.sqrt(frame.b))
    frame.assign(u=values, v=1e-6 * (values * frame.a + frame.b)).to_csv("t.csv", index=False)
    problem = CsvSettings(name="csv", path="t.csv", target=["u", "v"])
    problem = problem.build(problem.load(), 0)
    given = {"problem": {"name": "csv", "path": "t.csv"}, "islands": {}, "budget": {}}
    knowing, plain = (
        SetupSettings.from_config(
            given | {"engine": {"name": "tree", "regressions": False, "laws": False} | own}
        ).engine
        for own in ({"initial_programs": [part]}, {})
    )

    def is_solved(is_shared):
        donor, search = (
            recipe.build(target, IslandContext(0, 0, stream(0)))
            for recipe, target in zip((knowing, plain), problem.targets, strict=True)
        )
        SubexpressionSharing.connect([donor, search] if is_shared else [])
        donor.next_generation()
        while search.generation < 8 and not search.evaluator.totals.solved_at:
            search.next_generation()
        return search.evaluator.totals.solved_at > 0

    assert is_solved(is_shared=True) and not is_solved(is_shared=False)


@pytest.mark.long
def test_a_run_resumes_with_migrants_on_their_way(tmp_path):
    given = [*BOTH, "engine.population=20", "islands.count=2", "islands.interval=1", "islands.lag=1"]
    run(tmp_path / "resumed", *given, "budget.generations=2", "checkpoint_seconds=0")
    assert list((tmp_path / "resumed" / "_checkpoints").iterdir())
    for out in ("resumed", "unbroken"):
        run(tmp_path / out, *given, "budget.generations=5")
    assert_same_run(tmp_path / "resumed", tmp_path / "unbroken")


@pytest.mark.parametrize("budget", ["seconds=0.00001", "seconds=0.1", "evaluations=2", "evaluations=333"])
def test_any_budget_gives_every_target_a_formula_and_replays(tmp_path, budget):
    record = run(tmp_path / "out", *BOTH, "engine.population=30", f"budget.{budget}")
    assert np.isfinite(record.targets.error).tolist() == [True, True]
    assert "bit for bit" in sgp("replay", tmp_path / "out", record.runs.run_id[0]).out


def test_targets_share_the_split_the_weights_and_a_table_of_test_rows(frame):
    frame.assign(v=np.where(frame.index == 3, np.nan, -frame.u), w=frame.a).to_csv("t.csv", index=False)
    shutil.copy("t.csv", "test.csv")
    for given in ({"folds": 3}, {"test_path": "test.csv"}, {"validation_fraction": 0.5}):
        settings = CsvSettings(name="csv", path="t.csv", target=["u", "v"], weight="w", missing="drop", **given)
        u, v = (target.data for target in settings.build(settings.load(), 1).targets)
        assert u.input_names == ["a", "b"] and len(u.test_target)
        assert np.array_equal(u.test_target, -v.test_target) and np.array_equal(v.test_weights, v.test_inputs[0])
        assert set(u.train_target) == set(-v.train_target) and frame.u[3] not in u.train_target


def test_a_file_without_a_header_is_predicted_with_or_without_its_targets(frame):
    frame.to_csv("t.csv", index=False, header=False)
    frame[["a", "b"]].to_csv("inputs.csv", index=False, header=False)
    run("out", *BOTH, *SMALL, "problem.target=[1,3]")
    assert sgp("predict", "out", "inputs.csv").out == sgp("predict", "out", "t.csv").out != ""


def test_brackets_may_be_part_of_a_name_and_a_name_stays_text(frame):
    frame.rename(columns={"u": "[Na]", "v": "=1+1"}).to_csv("t.csv", index=False)
    assert run("one", *BOTH, *SMALL, "problem.target=[Na]").model().target_name == "[Na]"
    assert run("list", *BOTH, *SMALL, "problem.target=[a]").model().target_name == "a"
    run("both", *BOTH, *SMALL, {"problem.target": [["[Na]", "=1+1"]]})
    assert sgp("predict", "both", "t.csv").out.startswith("[Na],'=1+1\n")


def test_a_flat_list_in_python_is_a_sweep_over_single_targets(frame):
    record = run("out", *BOTH, *SMALL, {"problem.target": ["u", "v"]})
    assert sorted(record.runs["problem.target"]) == ["u", "v"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("problem.target=[u,u]", "names 'u' twice"),
        ("problem.target=[u,z]", "'z'"),
        ("problem.inputs=[a,v]", "'v' is also in problem.inputs"),
        ("problem.exclude=[v]", "'v' is also in problem.exclude"),
        ("problem.categorical=[v]", "'v' is read as classes"),
        ("probes=[individuals]", "probes=[individuals]"),
        ("budget.evaluations=1", "one for each target"),
    ],
)
def test_refusals(given, cause):
    assert cause in refusal("run", *INLINE, *BOTH, given)
