"""Islands that see unlike problems, checked with NumPy on the saved models and the islands' own data."""

import gc
from collections import defaultdict
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from running import INLINE, assert_same_record, assert_same_run, refusal, run, sgp

from islands.settings import Archipelago
from islands.setup import SetupSettings
from islands.viewed_island import ViewedIsland
from sgp.problems.regression import Scoring
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.leaves import input_leaves
from sgp.search.recipe import ENGINES
from sgp.tables.dataset import table_from_arrays

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 3, (40, 3))
Y = np.exp(X[:, 0] * X[:, 2] / 3) + RNG.uniform(0, 0.3, 40)
PROBLEM = Scoring().problem_of(table_from_arrays(X, Y, list("abc"), "y", 0, None).split(0))
PLAIN = ["engine.preset=plain", "engine.population=20", "islands.interval=2"]
UNLIKE = "islands.views=[common,log,{error:mae},{split:true,inputs:[a,c]},split+reciprocal,bootstrap]"


def seen(views, count, problem=PROBLEM):
    dealt = Archipelago(count=count, views=views).island_views
    return [dealt.problem(problem, 0, island).problem for island in range(count)]


def table(folder, target=Y):
    pd.DataFrame(X, columns=list("abc")).assign(y=target).to_csv(folder / "t.csv", index=False)
    return ["problem=csv", f"problem.path={folder / 't.csv'}", "problem.test_fraction=0"]


def rmse(model, target=Y):
    return np.sqrt(np.mean((model.predict(X) - target) ** 2))


def test_a_split_deals_each_row_once_among_the_islands_that_have_it():
    parts = seen(["split", "common", "split+log"], 7)
    assert parts[1] is parts[4] is PROBLEM
    rows = [parts[island].inputs[0] for island in (0, 2, 3, 5, 6)]
    assert [len(each) for each in rows] == [8] * 5 and sorted(np.concatenate(rows)) == sorted(X[:, 0])


def test_a_split_by_a_column_gives_each_island_a_stretch_of_it():
    parts = [np.sort(each.inputs[1]) for each in seen([{"split": "b"}], 4)]
    assert np.array_equal(parts, np.sort(X[:, 1]).reshape(4, 10))


def test_a_bootstrap_has_the_share_of_distinct_rows_that_theory_gives_and_a_sample_no_repeats():
    distinct = [len(set(each.target)) for each in seen(["bootstrap"], 200)]
    assert np.mean(distinct) == pytest.approx(40 * (1 - (1 - 1 / 40) ** 40), abs=0.6)  # four standard errors
    first, second = (set(each.target) for each in seen([{"sample": 0.25}], 2))
    assert len(first) == len(second) == 10 and first != second


@pytest.mark.parametrize(
    ("view", "function"), {"log": np.log, "reciprocal": np.reciprocal, "sqrt": np.sqrt, "square": np.square}.items()
)
def test_the_best_model_of_a_transformed_target_is_a_model_of_the_target(tmp_path, view, function):
    np.testing.assert_allclose(seen([view], 1)[0].target, function(Y), rtol=1e-15)
    inverse = {"log": np.exp, "reciprocal": np.reciprocal, "sqrt": np.square, "square": np.sqrt}[view]
    exact = inverse(0.5 + 0.3 * X[:, 0] * X[:, 2])
    given = [*table(tmp_path, exact), *PLAIN, "engine.initial_programs=[a*c]", "budget.generations=0"]
    record = run(tmp_path / "view", *given, f"islands.views={view}")
    assert record.runs.solved[0] and rmse(record.model(), exact) < 1e-12
    assert not run(tmp_path / "common", *given).runs.solved[0]


def test_a_view_of_a_shared_problem_does_not_keep_it_alive():
    dealt, problem = Archipelago(count=2, views=["log"]).island_views, PROBLEM.on_rows(np.arange(9))
    assert dealt.problem(problem, 0, 0) is dealt.problem(problem, 0, 1)
    del problem
    gc.collect()
    assert not dealt._shared


def islands_of(views):
    engine = {"name": "tree", "population": 30, "preset": "plain", "functions": ["add", "mul"]}
    config = {"problem": {"name": "sextic"}, "engine": engine, "islands": {"views": views, "migrants": 5}, "budget": {}}
    settings = SetupSettings.from_config(config)
    return [ViewedIsland(settings, PROBLEM, 0, index, ()) for index in range(len(views))]


def test_a_migrant_is_scored_on_the_receivers_data_with_the_mean_for_an_input_that_it_lacks():
    sender, receiver = islands_of([{"inputs": ["b", "c"]}, {"inputs": ["a", "c"], "log": True, "error": "mae"}])
    rows = defaultdict(list)
    sender.step(rows), receiver.step(rows)
    receiver.step(rows, {0: (batch := sender.emigrants([1])[1])})
    as_sent = sender.search.population.from_arrays(batch.migrants.arrays).programs
    outputs = Batch(lower(as_sent), np.array([np.full(40, X[:, 1].mean()), X[:, 2]])).outputs()
    expected = []
    for output in outputs:
        design = np.column_stack([np.ones(40), output])
        expected.append(np.abs(design @ np.linalg.lstsq(design, np.log(Y))[0] - np.log(Y)).mean())
    assert [row[3] for row in rows["migrations"]] == [True] * 5
    np.testing.assert_allclose([row[5] for row in rows["migrations"]], expected, rtol=1e-9)
    assert receiver.status.evaluations == 2 * 30 + 5


VIEWS_OF_THE_TARGET = {
    "common": lambda y: y,
    "log": np.log,
    "reciprocal": np.reciprocal,
    "square": np.square,
    "reciprocal+square": lambda y: y**-2.0,
}


def error_after_trading(views, target, functions):
    """The error on the second island of `a*c`, the only program of the first."""
    problem = Scoring().problem_of(table_from_arrays(X, target, list("abc"), "y", 0, None).split(0))
    engine = {"name": "tree", "population": 2, "elites": 0, "preset": "plain", "initial_programs": ["a*c"] * 2}
    engine["functions"] = functions
    config = {"problem": {"name": "sextic"}, "engine": engine, "islands": {"views": views, "migrants": 1}, "budget": {}}
    settings = SetupSettings.from_config(config)
    (sender, receiver), rows = (ViewedIsland(settings, problem, 0, index, ()) for index in (0, 1)), defaultdict(list)
    sender.step(rows), receiver.step(rows)
    receiver.step(rows, {0: sender.emigrants([1])[1]})
    ((*_, is_accepted, _, error, _, _),) = rows["migrations"]
    assert is_accepted
    return error


@pytest.mark.parametrize(("sender", "receiver"), list(permutations(VIEWS_OF_THE_TARGET, 2)))
def test_a_migrant_that_solves_one_view_of_the_target_solves_any_other(sender, receiver):
    line = 0.5 + 0.3 * X[:, 0] * X[:, 2]
    inverses = {"log": np.exp(line), "reciprocal": 1 / line, "square": line**0.5, "reciprocal+square": line**-0.5}
    target = inverses.get(sender, line)
    np.testing.assert_allclose(VIEWS_OF_THE_TARGET[sender](target), line)
    functions = ["add", "mul", "div", "square", "sqrt", "log", "exp"]
    assert error_after_trading([sender, receiver], target, functions) < 1e-12


def test_a_translation_cancels_inverses_and_gives_way_to_the_program_where_it_cannot_live():
    target, functions = (0.5 + 0.3 * X[:, 0] * X[:, 2]) ** -0.5, ["add", "mul", "div", "square"]
    assert error_after_trading(["reciprocal+square", "square"], target, functions) < 1e-12  # though it has no sqrt
    line = np.polyval(np.polyfit(X[:, 0] * X[:, 2], np.log(target), 1), X[:, 0] * X[:, 2])
    error = error_after_trading(["reciprocal+square", "log"], target, functions)
    assert error == pytest.approx(np.std(line - np.log(target)))


def test_the_root_of_a_square_is_not_cancelled(tmp_path):
    exact = np.abs(X[:, 0] - X[:, 2])
    given = [*table(tmp_path, exact), *PLAIN, "problem.scaling=false", "budget.generations=0", "islands.views=square"]
    record = run(tmp_path / "out", *given, "engine.functions=[sub,square]", "engine.initial_programs=['square(a-c)']")
    assert rmse(record.model(), exact) < 1e-12


def test_the_mean_for_a_missing_input_counts_every_copy_of_a_row():
    rows = np.r_[:40, [0] * 60]
    data = table_from_arrays(X[rows], Y[rows], list("abc"), "y", 0, None).split(0).canonical()
    viewed = Archipelago(views=[{"inputs": ["a"]}]).island_views.problem(Scoring().problem_of(data), 0, 0)
    outputs = Batch(viewed.inward(lower(input_leaves(np.array([1])))), viewed.problem.inputs).outputs()
    assert outputs.shape == (1, 40) and outputs[0, 0] == pytest.approx(X[rows, 1].mean())


def test_only_migrants_from_another_view_cost_evaluations(tmp_path):
    given = [*table(tmp_path), *PLAIN, "islands.views=[log,log,common]", "budget.generations=5"]
    record = run(tmp_path / "out", *given)
    assert record.islands.evaluations.tolist() == [6 * 20 + 4, 6 * 20, 6 * 20 + 4]
    assert record.views.groupby("island").rescored.sum().tolist() == [4, 0, 4]


@pytest.mark.parametrize("evaluations", [6 * 60 + 1, 6 * 60 + 25, 700])
def test_a_budget_of_evaluations_is_kept_even_where_it_ends_among_the_migrants(tmp_path, evaluations):
    record = run(tmp_path / "out", *table(tmp_path), *PLAIN, UNLIKE, f"budget.evaluations={evaluations}")
    assert record.runs.evaluations[0] == evaluations and np.isfinite(record.generations.mean_size).all()
    assert sgp("replay", tmp_path / "out").status == 0


def test_the_champion_is_the_best_on_the_common_problem_and_not_in_any_islands_own_terms(tmp_path):
    record = run(tmp_path / "out", *table(tmp_path), *PLAIN, UNLIKE, "budget.generations=6")
    (only,), views = record.runs.itertuples(), record.views
    assert only.best_error == pytest.approx(rmse(record.model()), rel=1e-9)
    assert only.best_error == views.common_error.min() == record.generations.best_error.min() > 2 * views.error.min()
    best = views.loc[views.common_error.idxmin()]
    assert (only.best_island, only.best_generation) == (best.island, best.generation)
    assert record.lineage.island.iloc[-1] == only.best_island


def test_solving_a_view_is_no_success(tmp_path):
    """A line goes through any two rows."""
    record = run(tmp_path / "out", *table(tmp_path), *PLAIN, "islands.views={sample:0.05}", "budget.generations=4")
    assert record.views.error.max() < 1e-9 and record.views.common_error.min() > 0.1
    assert (record.runs.solved[0], record.runs.stop_reason[0], record.runs.generations[0]) == (False, "generations", 4)


def test_islands_with_parts_of_a_truth_table_succeed_only_with_all_of_it(tmp_path):
    given = ["problem=majority", "problem.bits=3", "islands.count=2", "islands.views=split", "islands.interval=2"]
    record = run(tmp_path, *given, "engine.population=100", "budget.generations=30", "repeats=4")
    cases = np.indices((2, 2, 2)).reshape(3, 8).T
    for each in record.runs.itertuples():
        wrong = (record.model(each.run_id).predict(cases) != (cases.sum(axis=1) >= 2)).sum()
        assert wrong == each.best_error and each.solved == (wrong == 0)
    assert record.runs.solved.any() and ((record.views.error == 0) & (record.views.common_error > 0)).any()


@pytest.mark.parametrize("view", ["{sample:0.05}", "{sample:0.05,inputs:[a,c],reciprocal:true}"])
def test_a_true_solution_is_found_among_the_false_ones_with_which_it_ties(tmp_path, view):
    """Every one of these programs fits two rows, and only the fourth fits all."""
    exact = 1 / (X[:, 0] * X[:, 2]) if "reciprocal" in view else X[:, 0] * X[:, 2]
    given = [*table(tmp_path, exact), *PLAIN, "engine.initial_programs=[a,c,a+c,a*c,a-c,a*a]", "engine.population=6"]
    record = run(tmp_path / "out", *given, f"islands.views={view}", "budget.generations=0")
    assert (record.runs.solved[0], record.runs.solved_at[0]) == (True, 4) and rmse(record.model(), exact) < 1e-12


@pytest.mark.long
@pytest.mark.parametrize("engine", ["tree", "tree engine.replacement=steady_state", "slp", "gsgp"])
def test_a_view_succeeds_where_the_whole_problem_does_if_both_score_the_same_programs(tmp_path, engine):
    """Generation 0 does not depend on the rows."""
    given = ["problem=majority", "problem.bits=3", *f"engine={engine}".split(), "engine.population=3000", "repeats=4"]
    whole, half = (
        run(tmp_path / view, *given, f"islands.views={view}", "budget.generations=0").runs.sort_values("seed")
        for view in ("common", "sample")
    )
    assert whole.solved.any() and half.solved_at.fillna(0).tolist() == whole.solved_at.fillna(0).tolist()


def test_islands_with_other_rows_and_inputs_are_compared_on_the_common_ones(tmp_path):
    given = [*table(tmp_path), *PLAIN, "engine.initial_programs=[a*c]", "engine.population=1", "engine.elites=0"]
    given += ["islands.views=[common,{split:true,inputs:[a,c]},split+log]", "islands.topology=none"]
    diversity = run(tmp_path / "out", *given, "budget.generations=0", "probes=diversity").diversity
    assert len(diversity) == 3 and diversity.outputs.nunique() == diversity.signatures.nunique() == 1


@pytest.mark.long
@pytest.mark.parametrize("view", ["{sample:0.05}", "{sample:0.05,inputs:[a,c],log:true}"])
def test_a_semantic_island_that_has_solved_its_view_is_still_judged_and_probed(tmp_path, view):
    given = [*table(tmp_path), "engine=gsgp", "engine.population=20", "problem.scaling=true", "probes=diversity"]
    record = run(tmp_path / "out", *given, f"islands.views={view}", "budget.generations=4")
    assert record.views.error.max() < 1e-9 and record.diversity.signatures.count() == 5
    assert record.runs.best_error[0] == pytest.approx(rmse(record.model()), rel=1e-6)


@pytest.mark.long
def test_the_genealogy_is_that_of_the_common_champion(tmp_path):
    record = run(tmp_path / "out", *table(tmp_path), *PLAIN, UNLIKE, "budget.generations=8")
    assert sgp("genealogy", tmp_path / "out").status == 0
    (path,) = (tmp_path / "out" / "_genealogy").glob("*.parquet")
    last, only = pd.read_parquet(path).iloc[-1], record.runs.iloc[0]
    assert (last.island, last.generation) == (only.best_island, only.best_generation)
    assert last.formula in record.model().formula


def test_views_resume_to_the_record_of_an_unbroken_run(tmp_path):
    given = [*table(tmp_path), *PLAIN, UNLIKE, "checkpoint_seconds=0", "islands.rules={source:0,interval:3}"]
    run(tmp_path / "whole", *given, "budget.generations=8")
    run(tmp_path / "parts", *given, "budget.generations=4")
    assert any((tmp_path / "parts" / "_checkpoints").iterdir())
    run(tmp_path / "parts", *given, "budget.generations=8")
    assert_same_run(tmp_path / "parts", tmp_path / "whole")


@pytest.mark.long
@pytest.mark.parametrize("engine", ["cartesian", "slp"])
def test_other_engines_fit_constants_under_views(tmp_path, engine):
    given = [*table(tmp_path), f"engine={engine}", "engine.population=20", "engine.fit_steps=3", "engine.front=true"]
    record = run(tmp_path / "out", *given, "islands.views=[log,split+log]", "budget.generations=3")
    assert record.runs.best_error[0] == pytest.approx(rmse(record.model()), rel=1e-9) and record.front.chosen.sum() == 1


@pytest.mark.long
def test_the_fitted_search_chooses_among_the_fronts_of_all_views_on_the_common_problem(tmp_path):
    exact = 2 * np.exp(0.7 * X[:, 0] * X[:, 2])
    given = ["islands.views=[common,log,{inputs:[b,c]}]", "engine.population=50", "budget.generations=6"]
    record = run(tmp_path / "exact", *table(tmp_path, exact), *given)
    assert record.runs.solved[0] and "exp" in record.model().formula and rmse(record.model(), exact) < 1e-9
    record = run(tmp_path / "noisy", *table(tmp_path), *given)
    assert record.runs.best_error[0] == pytest.approx(rmse(record.model()), rel=1e-9) and len(record.front) > 2


@pytest.mark.long
def test_a_solution_is_finished_though_intervals_cannot_bound_its_inverse(tmp_path):
    exact = 2 * X[:, 1] / np.sqrt(X[:, 0] ** 2 + X[:, 2] ** 2 - 1.5 * X[:, 0] * X[:, 2])
    model = run(tmp_path / "out", *table(tmp_path, exact), "islands.views=square", "budget.generations=6").model()
    assert rmse(model, exact) < 1e-9 and model.formula.startswith("2 * b")


@pytest.mark.long
@pytest.mark.parametrize("engine", [name for name in ENGINES if name not in ("pado", "logic")])
def test_every_engine_of_expressions_takes_views(tmp_path, engine):
    kind = ENGINES[engine].model_fields
    small = [f"engine.{key}=20" for key in ("population", "steps") if key in kind] + ["engine.preset=plain"] * (
        "preset" in kind
    )
    given = [*table(tmp_path), f"engine={engine}", *small, UNLIKE, "islands.interval=2", "budget.generations=5"]
    record = run(tmp_path / "out", *given)
    assert record.runs.best_error[0] == pytest.approx(rmse(record.model()), rel=1e-6)
    assert record.views.rescored.sum() and sgp("replay", tmp_path / "out").status == 0


@pytest.mark.long
def test_views_and_rules_and_a_changing_graph_give_the_same_record_on_ray(tmp_path):
    given = [*table(tmp_path), *PLAIN, UNLIKE, "islands.reshuffle=2", "islands.rules={source:0::2,interval:3}"]
    given += ["islands.topology=networkx.wheel_graph", "budget.generations=12"]
    run(tmp_path / "inline", *given)
    run(tmp_path / "ray", *given, "cluster=local", "cluster.workers=2")
    assert_same_record(tmp_path / "ray", tmp_path / "inline")


def test_each_sites_file_can_have_an_island(tmp_path):
    for site, rows, target in zip("pqr", np.split(X, [8, 18]), "bac", strict=True):
        (folder := tmp_path / "sites" / f"site={site}").mkdir(parents=True)
        pd.DataFrame(rows, columns=list("abc")).eval(f"y = 2 * {target}").to_parquet(folder / "rows.parquet")
    given = ["problem=csv", f"problem.path={tmp_path / 'sites'}", "problem.target=y", *PLAIN, "budget.generations=0"]
    given += ["islands.count=3", "islands.views={split:site}", "engine.initial_programs=[b]", "islands.topology=none"]
    errors = run(tmp_path / "out", *given, "engine.population=1", "engine.elites=0").views.error
    assert errors[0] < 1e-9 < min(errors[1:])


@pytest.mark.parametrize(
    ("typed", "cause"),
    {
        "islands.views=splt": "did you mean 'split'",
        "islands.views={sample:2}": "at most 1, not 2",
        "islands.views={log:10}": "log takes no value",
        "islands.views={error:mea}": "problem.error",
        "islands.views={error:hits} problem=diabetes": "problem.tolerance",
        "islands.views={inputs:[z]}": "'z'",
        "islands.views=log": "log cannot take a target of",
        "islands.views=split islands.count=15": "island 14 with 1 of 20",
        "islands.views=[split,split] islands.count=1": "has 2 entries",
        "islands.views=split problem=ant": "islands.views=split needs rows",
        "islands.views=log problem=parity": "islands.views=log needs real inputs",
        "islands.views=split engine=pado": "engine=pado",
    }.items(),
)
def test_a_view_that_cannot_work_is_refused_before_the_run(tmp_path, typed, cause):
    assert cause in refusal("run", *INLINE, "problem=quartic", *typed.split(), f"out={tmp_path}")
    assert not (tmp_path / "failures").exists()
