"""The default search on users' tables, through whole runs."""

import json

import numpy as np
import pandas as pd
import pytest
from oracles import arguments, trees_of
from running import assert_same_record, assert_same_run, refusal, run, sgp

from islands.setup import SetupSettings
from sgp.fitting.rows import sampled
from sgp.problems.registry import PROBLEMS
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL

SHORT = ["engine.population=60", "budget.generations=8"]


def table(folder, rows=200, noise=0.0, law=lambda a, b, c: 3 * a * b + 2 / c, scales=(1, 1, 1)):
    draws = np.random.default_rng(rows)
    inputs = draws.uniform(1, 3, (3, rows)) * np.array(scales)[:, None]
    frame = pd.DataFrame(dict(zip("abc", inputs, strict=True)))
    return saved(folder, frame.assign(y=law(*inputs) + noise * draws.normal(size=rows)))


def saved(folder, frame):
    frame.to_csv(folder / "table.csv", index=False)
    return ["problem=csv", f"problem.path={folder / 'table.csv'}", "problem.target=y"]


def engine_for(*entries, stored=False, **engine):
    config = {"problem": {"name": "diabetes"}, "engine": {"name": "tree", **engine}, "budget": {}}
    islands = {"count": 2, "engines": list(entries)} if entries else {}
    return SetupSettings.from_config({**config, "islands": islands}, stored).engine


def test_the_plain_command_finds_the_law_in_the_tables_own_units(tmp_path):
    given = table(tmp_path, law=lambda a, b, c: 3e-3 * a * b + 2e6 / c, scales=(1e-9, 1e12, 1e6))
    record = run(tmp_path / "out", *given)
    assert record.model().formula == "0.003 * a * b + 2000000 / c" and record.runs.solved[0]


def test_noise_leaves_the_law_and_the_record_agrees_with_its_model(tmp_path):
    given = [*table(tmp_path, 400, 0.02), "problem.test_fraction=0", "engine.population=200", "budget.generations=20"]
    given += ["engine.laws=false"]  # which would stop before the front has longer formulas
    record, frame = run(tmp_path / "out", *given, "islands.count=2"), pd.read_csv(tmp_path / "table.csv")
    front, (result,) = record.front, record.runs.itertuples()
    assert record.model().formula == "3 * a * b + 2 / c"
    assert front["size"].is_monotonic_increasing and (front.error.diff()[1:] < 0).all() and not front.chosen.iloc[-1]
    for row in front.itertuples():
        model = Model.from_json(row.model)
        assert (model.size, model.formula) == (row.size, row.formula) and row.size <= 50
        assert row.error == pytest.approx(np.sqrt(np.mean((model.predict(frame) - frame.y) ** 2)))
    (chosen,) = front[front.chosen].itertuples()
    assert (result.best_error, result.best_size, record.models.model[0]) == (chosen.error, chosen.size, chosen.model)
    assert run(tmp_path / "out", *given, "engine.choice=least_error").front.chosen.iloc[-1]


def test_test_rows_change_nothing_but_test_errors(tmp_path):
    given, fronts = table(tmp_path, noise=0.5), []
    for scale in (1, -1000):
        (pd.read_csv(tmp_path / "table.csv")[:50] * scale).to_csv(tmp_path / "test.csv", index=False)
        fronts.append(run(tmp_path / "out", *given, *SHORT, f"problem.test_path={tmp_path / 'test.csv'}").front)
    columns = ["error", "chosen", "model"]
    assert fronts[0][columns].equals(fronts[1][columns]) and not fronts[0].test_error.equals(fronts[1].test_error)


def test_noise_buys_no_model_of_the_front_a_pole_between_rows_or_just_beyond(tmp_path):
    x = np.linspace(-2, 2, 40)
    given = saved(tmp_path, pd.DataFrame({"x": x, "y": x + np.random.default_rng(0).laplace(size=40)}))
    between = np.linspace(-2.3, 2.3, 100_001)[:, None]
    for is_bounded in (True, False):
        settings = ["problem.test_fraction=0", "problem.error=rmse", "engine.population=200", "budget.generations=15"]
        front = run(tmp_path / "out", *given, *settings, f"engine.bounded={is_bounded}").front
        assert all(np.abs(Model.from_json(text).predict(between)).max() < 500 for text in front.model) == is_bounded


def test_constant_targets_constant_columns_and_wide_tables(tmp_path):
    assert run(tmp_path / "out", *table(tmp_path, law=lambda a, b, c: 0 * a + 4.2)).model().formula == "4.2"
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 120))).add_prefix("x").assign(x0=7.0)
    given = saved(tmp_path, frame.assign(y=2 * frame.x5 - 3 * frame.x77 + 1))
    record = run(tmp_path / "out", *given)
    assert record.model().formula == "1 + 2 * x5 - 3 * x77"
    assert not any(0 in Model.from_json(text).used_inputs for text in record.front.model)


def test_a_sample_is_searched_and_all_rows_judge(tmp_path):
    given = [*table(tmp_path, 3000, law=lambda a, b, c: a + (np.arange(3000) == 17)), "problem.test_fraction=0"]
    record = run(tmp_path / "out", *given, *SHORT, "engine.sample_rows=20")
    assert record.generations.best_error.min() < 1e-12 and not record.runs.solved[0]
    assert record.runs.best_error[0] == pytest.approx(3000**-0.5, rel=0.05)


@pytest.mark.parametrize("evaluations", [1, 61, 1234])
def test_fitting_counts_against_the_budget(tmp_path, evaluations):
    record = run(tmp_path, "engine.population=30", "islands.count=2", f"budget.evaluations={evaluations}")
    assert record.runs.evaluations.tolist() == [evaluations] and np.isfinite(record.generations.best_error).all()
    assert record.runs.generations[0] <= evaluations / 120


def test_a_timed_run_replays_and_a_checkpoint_goes_on(tmp_path):
    given = ["engine.population=30", "islands.count=3", "islands.interval=2", "engine.sample_rows=100"]
    run_id = run(tmp_path / "timed", *given, "budget.seconds=0.1").runs.run_id[0]
    assert sgp("replay", tmp_path / "timed", run_id).status == 0
    run(tmp_path / "whole", *given, "budget.generations=7")
    for generations in (4, 7):
        run(tmp_path / "parts", *given, f"budget.generations={generations}", "checkpoint_seconds=0")
    assert_same_run(tmp_path / "parts", tmp_path / "whole")


@pytest.mark.long
def test_workers_change_no_bit(tmp_path, shared_ray):
    given = [*SHORT, "islands.count=4", "islands.interval=3"]
    run(tmp_path / "inline", *given)
    run(tmp_path / "ray", *given, *shared_ray)
    assert_same_record(tmp_path / "ray", tmp_path / "inline")


@pytest.mark.parametrize("error", ["rmse", "mae"])
def test_a_classifier_has_a_front_too(tmp_path, error):
    given = table(tmp_path, law=lambda a, b, c: a * b)
    frame = pd.read_csv(tmp_path / "table.csv")
    saved(tmp_path, frame.assign(y=np.where(frame.y > 4, "high", "low")))
    record = run(tmp_path / "out", *given, *SHORT, f"problem.error={error}")
    assert record.runs.test_error[0] < 0.1 and record.model().size == record.runs.best_size[0]
    assert len(record.front) > 2 and set(record.model().predict(frame)) == {"high", "low"}


def test_a_users_function_has_its_constants_fitted(tmp_path, monkeypatch):
    (tmp_path / "bends.py").write_text("def soft(a):\n    return a / (1 + a * a)\n")
    monkeypatch.chdir(tmp_path)
    given = table(tmp_path, law=lambda a, b, c: 0.7 * a / (1 + 0.49 * a * a))
    start = ["engine.functions=[add,mul,bends.soft]", {"engine.initial_programs": ["bends.soft(0.6 * a)"]}]
    record = run(tmp_path / "out", *given, *start, "engine.population=2", "budget.generations=0")
    assert record.front.formula.tolist() == ["bends.soft(0.7 * a)"]


def nested(tree, name):
    below = max((nested(argument, name) for argument in arguments(tree)), default=0)
    return below + (bool(arguments(tree)) and tree[0] == name)


def test_nesting_holds_for_children_and_immigrants(tmp_path):
    given = ["problem=sextic", "engine.functions=[add,mul,sin]", "engine.max_size=40", "engine.node_mutation_rate=0.1"]
    mixed = ["islands.count=2", "islands.interval=2", "islands.migrants=20", "islands.engines=[{nesting:[sin]},{}]"]
    record = run(tmp_path, *given, *mixed, *SHORT, "probes=[programs]")
    trees = trees_of(Forest.of([parse(text, REAL, ["x"]) for text in record.programs.formula]))
    deepest = pd.Series([nested(tree, "sin") for tree in trees]).groupby(record.programs.island).max()
    assert deepest[0] == 1 < deepest[1] and "breaks engine.nesting" in set(record.migrations.refusal)


@pytest.mark.parametrize(
    "changes",
    [
        "engine.tarpeian=0.3",
        "engine.replacement=steady_state engine.offspring=10",
        "engine.selection=lexicase engine.crossover=subtree engine.mutation=[subtree,hoist]",
        "engine.max_depth=3",
        "engine.functions=[add,mul,aq,tanh,if] engine.simplify=false",
        "problem.scaling=false",
        "problem.error=mae",
        "problem.error=hits problem.tolerance=30",
    ],
)
def test_other_settings_combine_with_fitting(tmp_path, changes):
    record = run(tmp_path, *SHORT, "engine.max_size=20", "probes=[individuals]", *changes.split())
    config, front = json.loads(record.runs.config[0])["engine"], record.front
    assert config["fit_steps"] and front.chosen.sum() == 1 and front.error.iloc[-1] < 0.9 * front.error[0]
    assert max(front["size"].max(), record.individuals["size"].max()) <= 20
    assert record.individuals.depth.max() <= (config["max_depth"] or 20)


def test_defaults_yield_to_what_they_clash_with():
    assert (engine_for().selection, engine_for().replacement, engine_for().fit_steps > 0) == ("nsga2", "plus", True)
    for changes in ({"tarpeian": 0.3}, {"replacement": "steady_state"}, {"parsimony": 0.1}, {"elites": 3}):
        assert engine_for(**changes).selection == engine_for(changes).selection == "tournament"
        assert engine_for(**changes).fit_steps
    plain = engine_for(preset="plain")
    assert plain.identity() == {"functions": plain.functions, "random_constants": [-1, 1], "max_size": 50}
    for changes in ({"equalisation": "static"}, {"functions": ["mul"]}, {"random_constants": None}, {"name": "rdo"}):
        assert not engine_for(**changes).refines
    assert not engine_for("gsgp", {}).refines and not engine_for(stored=True, functions=["add", "mul"]).refines


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ("problem=parity engine.simplify=true", "engine.simplify"),
        ("problem=ant engine.sample_rows=5", "engine.sample_rows"),
        ("problem=sextic engine.random_constants=null engine.mutation=[wrap]", "engine.random_constants"),
        ("engine.fit_steps=3 engine.functions=[mul]", "add and mul"),
        ("islands.count=2 islands.engines=[{preset:plain}]", "fit_steps"),
        ("engine.nesting=[sin:x]", "sin+cos:2"),
        ("engine.nesting=[sine]", "sin"),
        ("engine.nesting=[mul]", "engine.simplify=false"),
        ("engine.initial_programs=[log(bmi-30)]", "engine.bounded"),
    ],
)
def test_refusals(tmp_path, given, named):
    assert named in refusal("run", "cluster=inline", "tracking=off", f"out={tmp_path}", *given.split())


def test_the_islands_of_a_run_share_one_sample_of_rows():
    problem = PROBLEMS["friedman1"](name="friedman1", rows=500).build(None, 0)
    first = sampled(problem, 50, seed=1)
    assert sampled(problem, 50, seed=1) is first
    assert sampled(problem, 50, seed=2).target.tolist() != first.target.tolist()
    assert sampled(problem, 60, seed=2).train_rows == 60


def test_a_search_that_has_found_nothing_finite_goes_on(tmp_path):
    given = [*table(tmp_path), "engine=ge", {"engine.rules": "<e> ::= log(a - 9)"}, "engine.functions=[add,mul,log]"]
    fitting = ["engine.fit_steps=2", "engine.noise_model=auto", "problem.scaling=false"]
    runs = run(tmp_path / "out", *given, *fitting, *SHORT).runs
    assert (runs.generations[0], runs.best_error[0]) == (8, np.inf)
