"""A solved run saves a solution, although a program that misses the tolerance may have less summed error."""

import numpy as np
import pytest
from evolving import individuals
from running import assert_same_run, run

from sgp.engines.recipes.tree import TreeRecipe
from sgp.engines.suitability import suits
from sgp.fitting.finalists import finalists
from sgp.fitting.rules import rules_for
from sgp.problems.registry import PROBLEMS
from sgp.problems.regression import Scoring
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.search.evaluator import Evaluator
from sgp.search.recipe import ENGINES
from sgp.tables.dataset import table_from_arrays

# One target is 1 and the others are near 0. A program near 0 has the least summed error, and misses the tolerance.
SPIKE = ["problem=csv", "problem.test_fraction=0", "problem.error=sae", "problem.task=regression"]
SPIKE += ["problem.duplicates=anywhere", "problem.tolerance=0.85", "engine.random_constants=[-1,1]"]
ONWARD = "budget.stop_on_success=false"


@pytest.fixture
def spike(tmp_path):
    inputs = np.random.default_rng(0).uniform(-1, 1, 20)
    target = np.where(inputs == np.sort(inputs)[10], 1.0, 0.01 * inputs)
    np.savetxt(tmp_path / "spike.csv", np.column_stack([inputs, target]), delimiter=",", header="x,y", comments="")
    return [*SPIKE, f"problem.path={tmp_path / 'spike.csv'}"], inputs, target


def assert_solutions_are_saved(record, inputs, target, tolerance=0.85):
    """Returns the solved runs."""
    solved = record.runs[record.runs.solved]
    assert len(solved)
    for row in solved.itertuples():
        distances = np.abs(record.model(row.run_id).predict(inputs[:, None]) - target)
        assert distances.max() <= tolerance
        assert row.best_error == pytest.approx(distances.sum(), rel=1e-6, abs=1e-12)
    return solved


def assert_others_had_less_error(record, solved):
    least = record.generations.groupby("run_id", observed=True).best_error.min()
    assert (least[solved.run_id].to_numpy() < solved.best_error.to_numpy()).any()


def test_the_champion_is_the_solution_of_least_error_however_programs_are_batched():
    settings = PROBLEMS["sextic"](name="sextic")
    problem, law = settings.build(settings.load(), 0), "x*x*x*x*x*x - 2*x*x*x*x + x*x"
    # The second and the last miss the tolerance of 0.01 only near the ends, and have the least summed errors.
    peak = "x*x*x*x*x*x*x*x*x*x*x*x*x*x*x*x"
    texts = [f"{law} + {rest}" for rest in ("0.009", f"0.03*{peak}", "0.007", "0.008", f"0.025*{peak}")]
    programs = Forest.of([parse(text, "real", problem.input_names) for text in texts])
    errors = problem.errors(programs)
    assert errors[4] < errors[1] < errors[2]
    for cut in range(5):
        scorer = Evaluator(problem)
        for batch in (programs.take(slice(cut)), programs.take(slice(cut, None))):
            if len(batch):
                scorer(individuals(batch))
        assert (scorer.totals.solved_at, scorer.totals.best_at, scorer.totals.best_error) == (1, 3, errors[2])
        assert np.array_equal(scorer.champion, programs[2])


CASES = {
    "tree": ["engine.preset=plain"],
    "unscaled": ["engine.preset=plain", "problem.scaling=false"],
    "float32": ["engine.preset=plain", "problem.precision=float32"],
    "steady": ["engine.preset=plain", "problem.scaling=false", "engine.replacement=steady_state"],
    "islands": ["engine.preset=plain", "problem.scaling=false", "islands.count=3", "islands.interval=2"],
    "fitted": ["engine.population=50", "engine.max_size=5", "engine.fit_steps=0", "problem.scaling=false"],
    "sampled": ["engine.population=50", "engine.sample_rows=15"],
    "gsgp": ["engine=gsgp", "problem.scaling=false"],
    "sshc": ["engine=sshc", "problem.scaling=false"],
    "polynomials": ["engine=sshc", "engine.variant=polynomial", "problem.scaling=false"],
    "cartesian": ["engine=cartesian", "problem.scaling=false"],
    "plain cartesian": ["engine=cartesian", "problem.scaling=false", "probes=[locality]"],
}


@pytest.mark.parametrize("onward", [[], [ONWARD]], ids=["stopping", "going on"])
@pytest.mark.parametrize("case", CASES)
def test_a_solved_run_saves_a_solution(tmp_path, spike, case, onward):
    overrides, *table = spike
    record = run(tmp_path / "out", *overrides, *CASES[case], *onward, "budget.generations=4", "repeats=6")
    solved = assert_solutions_are_saved(record, *table)
    if onward:
        assert_others_had_less_error(record, solved)


@pytest.mark.long
@pytest.mark.parametrize("engine", [engine for engine in ENGINES if suits(engine, "diabetes")])
def test_in_every_engine(tmp_path, spike, engine):
    overrides, *table = spike
    overrides = [
        each
        for each in overrides
        if "random_constants" in ENGINES[engine].model_fields or "engine" not in each.split(".")
    ]
    overrides += [f"engine={engine}", "problem.scaling=false", ONWARD, "budget.evaluations=3000", "repeats=6"]
    assert_solutions_are_saved(run(tmp_path / "out", *overrides), *table)


@pytest.mark.parametrize(("front", "chosen"), [(["0.0", "0.0 + 0.4"], "0.0 + 0.4"), (["0.0", "0.0 * x"], "0.5")])
def test_a_front_whose_choice_misses_the_tolerance_gives_way_to_a_solution(spike, front, chosen):
    _, inputs, target = spike
    data = table_from_arrays(inputs[:, None], target, ["x"], "y", 0, None).split(0, None)
    problem = Scoring(error="sae", tolerance=0.85, scaling=False).problem_of(data)
    models = {text: problem.model(parse(text, "real", ["x"])) for text in [*front, "0.5"]}
    trees = Forest.of([parse(text, "real", ["x"]) for text in front])
    settings = TreeRecipe(functions=["add", "mul"], front=True)
    rules = rules_for("real", settings.functions, (), problem.input_box())
    found = finalists(trees, problem.errors(trees), parse("0.5", "real", ["x"]), problem, settings, rules, 0)
    assert [each.model.formula for each in found if each.is_chosen] == [models[chosen].formula]
    assert len({each.model.size for each in found}) == len(found)
    assert all(each.error == problem.train_error(each.model) for each in found)


def test_a_checkpoint_keeps_the_solution(tmp_path, spike):
    overrides, *table = spike
    overrides = [*overrides, *CASES["islands"], ONWARD]
    run(tmp_path / "out", *overrides, "budget.generations=2", "checkpoint_seconds=0")
    record = run(tmp_path / "out", *overrides, "budget.generations=8")
    assert_others_had_less_error(record, assert_solutions_are_saved(record, *table))
    run(tmp_path / "unbroken", *overrides, "budget.generations=8")
    assert_same_run(tmp_path / "out", tmp_path / "unbroken")
