"""A solved run saves a solution, although a program that misses the tolerance may have less summed error."""

import numpy as np
import pytest
from running import assert_same_run, run

from sgp.engines.catalogue import ENGINES
from sgp.engines.scorer import Scorer
from sgp.engines.suitability import suits
from sgp.problems.catalogue import PROBLEMS
from sgp.programs.forest import Forest
from sgp.programs.parser import parse

# The best constant is 0.5, which is within 0.5 of every target. Programs near 0 have a third of its summed error.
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
        scorer = Scorer(problem)
        for batch in (programs.take(slice(cut)), programs.take(slice(cut, None))):
            if len(batch):
                scorer(batch)
        assert (scorer.tally.solved_at, scorer.tally.best_at, scorer.tally.best_error) == (1, 3, errors[2])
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
@pytest.mark.parametrize("engine", [engine for engine in ENGINES if suits(engine, "sextic")])
def test_in_every_engine(tmp_path, engine):
    settings = PROBLEMS["sextic"](name="sextic")
    record = run(
        tmp_path,
        "problem=sextic",
        f"engine={engine}",
        "problem.tolerance=0.13",
        ONWARD,
        "budget.generations=3",
        "repeats=3",
    )
    for row in record.runs[record.runs.solved].itertuples():
        problem = settings.build(settings.load(), settings.data_seed_of(row.seed))
        assert np.abs(record.model(row.run_id).predict(problem.inputs.T) - problem.target).max() <= 0.13


def test_a_checkpoint_keeps_the_solution(tmp_path, spike):
    overrides, *table = spike
    overrides = [*overrides, *CASES["islands"], ONWARD]
    run(tmp_path / "out", *overrides, "budget.generations=2", "checkpoint_seconds=0")
    record = run(tmp_path / "out", *overrides, "budget.generations=8")
    assert_others_had_less_error(record, assert_solutions_are_saved(record, *table))
    run(tmp_path / "unbroken", *overrides, "budget.generations=8")
    assert_same_run(tmp_path / "out", tmp_path / "unbroken")
