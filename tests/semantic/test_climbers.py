import itertools
from contextlib import suppress

import numpy as np
import pytest
from oracles import FALSE_ALARM
from scipy.stats import norm
from semantic_runs import advanced, built, model_of, outputs_of, recipe_and_problem, training_inputs, vectors

from sgp.core.context import IslandContext
from sgp.engines.geometric import block_climb
from sgp.errors import InputError
from sgp.problems.finite_valued import all_cases
from sgp.problems.truth_table import TruthTable
from sgp.programs.leaves import input_leaves
from sgp.programs.model import Model
from sgp.search.evaluator import OutOfBudget
from sgp.semantic.blocks import ANY, Blocks, labels_of
from sgp.semantic.real import real_operators

KINDS = ["point", "fixed", "alternative", "varying", "multiple_size"]
PROBLEMS = {
    "table": ({"name": "majority", "bits": 5}, 2),
    "sample": ({"name": "dnf", "bits": 9, "rows": 70}, 4),
    "wide": ({"name": "parity", "bits": 90, "rows": 30}, 3),
    "classifier": ({"name": "classifier", "variables": 4, "classes": 3}, 2),
}


def harmonic(count):
    return sum(1 / term for term in range(1, count + 1))


def inside(cube, cases):
    return np.all((cube[:, None] == ANY) | (cube[:, None] == cases), axis=0)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", PROBLEMS)
def test_a_block_climber_takes_the_steps_of_a_plain_one(case, kind, ties):
    given, variables = PROBLEMS[case]
    engine, problem = built("sshc", given, block=kind, block_variables=variables, accept_ties=ties, steps=70)
    founder, rows, inputs = advanced(engine, 1).model(), problem.train_rows, len(problem.input_names)
    others = np.random.default_rng(0).integers(problem.values, size=(inputs, 200))
    cases = np.concatenate([problem.train.cases, others], axis=1)

    def outputs(model):
        return outputs_of(model, cases + problem.first) - problem.first

    blocks, current = Blocks(kind, variables, problem, seed=0), outputs(founder)
    writes, champion, best_at = blocks.drawn(8 * 70, engine.rng.copy()), current, 1
    error = np.count_nonzero(current[:rows] != problem.train.labels)
    for evaluation, (cube, label) in enumerate(zip(blocks.cubes(writes), labels_of(writes), strict=True), 2):
        mutant = np.where(inside(cube, cases), label, current)
        mutant_error = np.count_nonzero(mutant[:rows] != problem.train.labels)
        if mutant_error < error:
            champion, best_at = mutant, evaluation
        if mutant_error < error + ties:
            current, error = mutant, mutant_error

    totals = advanced(engine, 8).evaluator.totals
    assert (totals.evaluations, totals.best_error, totals.best_at) == (561, error, best_at)
    assert totals.solved_at == (0 if error else best_at)
    assert outputs(engine.model()).tolist() == champion.tolist()
    assert outputs(model_of(engine, 0)).tolist() == current.tolist()
    assert (engine.model().predict(cases.T + problem.first) - problem.first).tolist() == champion.tolist()


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize(
    ("given", "settings"),
    [
        ("quartic", {}),
        ("diabetes", {"variant": "euclidean"}),
        ({"name": "diabetes", "error": "mae"}, {}),
        ({"name": "formula", "formula": "x", "error": "hits", "tolerance": 0.3, "scaling": False}, {}),
        ({"name": "formula", "formula": "x*x", "rows": 13, "tolerance": 0.15, "scaling": False}, {}),
        ({"name": "formula", "formula": "x", "rows": 13, "error": "mse", "success_error": 1e-3}, {}),
    ],
)
def test_a_real_climber_takes_the_steps_of_a_plain_one(given, settings, ties):
    engine, problem = built("sshc", given, accept_ties=ties, steps=100, **settings)
    current, error = vectors(advanced(engine, 1))[0].copy(), engine.population.errors[0]
    operators = real_operators(
        recipe_and_problem("sshc", given, **settings)[0], problem, IslandContext(0, 0, engine.rng.copy())
    )
    changes = np.concatenate([problem.vectors(operators.changes(100)) for _ in range(4)])
    champion, best_at, solved_at, leaf = current, 1, engine.evaluator.totals.solved_at, input_leaves(np.arange(1))
    for evaluation, change in enumerate(changes, 2):
        scored = problem.on((current + change)[None])
        errors = scored.errors(leaf)
        if not solved_at and scored.first_solution(leaf, errors, errors[0]) is not None:
            solved_at = evaluation
        if errors[0] < error:
            champion, best_at = current + change, evaluation
        if errors[0] < error or (ties and errors[0] == error):
            current, error = current + change, errors[0]

    totals = advanced(engine, 4).evaluator.totals
    assert (totals.best_error, totals.best_at, totals.solved_at) == (error, best_at, solved_at)
    assert vectors(engine)[0].tolist() == current.tolist()
    predictions = Model.from_json(engine.model().to_json()).predict(problem.inputs.T)
    if problem.is_scaled:
        assert problem.train_error(engine.model()) == pytest.approx(error, rel=1e-9)
    else:
        assert predictions.tolist() == champion.tolist()
        assert model_of(engine, 0).size == engine.population.sizes[0]


def test_a_polynomial_climber_scores_the_program_that_it_saves():
    engine, problem = built("sshc", "polynomial")
    model, totals = advanced(engine, 101).model(), engine.evaluator.totals
    assert (problem.train_error(model), model.size) == (totals.best_error, 41)
    expected = np.polynomial.polynomial.polyval(problem.inputs[0], vectors(engine)[0])
    np.testing.assert_allclose(model.predict(problem.inputs.T), expected, atol=1e-14)
    assert totals.solved_at and np.abs(expected - problem.target).max() < 0.01


def table(function, bits):
    return TruthTable([f"x{at}" for at in range(bits)], "y", function(all_cases(bits).astype(int)) > 0)


def hitting_times(problem_of_blocks, bits, runs=600, **settings):
    """From the constant 0. The target may depend on which variables the run fixes."""
    times = []
    for seed in range(runs):
        sets = Blocks(settings["block"], settings.get("block_variables"), table(lambda x: x[0], bits), seed).sets
        data = table(lambda x, sets=sets: problem_of_blocks(x, sets), bits)
        engine = built("sshc", "parity", seed, data=data, founders="constant", steps=500, **settings)[0]
        while not engine.evaluator.totals.solved_at:
            assert not engine.strategy.is_stuck
            engine.next_generation()
        times.append(engine.evaluator.totals.solved_at - 1)
    return np.array(times)


@pytest.mark.parametrize(
    ("block", "variables", "bits", "target", "ties", "mean"),
    [
        ("point", None, 5, lambda x, sets: x.sum(0) % 2, True, 64 * harmonic(16)),
        ("fixed", 3, 6, lambda x, sets: x[sets[0]].sum(0) % 2, True, 16 * harmonic(4)),
        ("alternative", 2, 4, lambda x, sets: x[sets].prod(1).sum(0), True, 24),
        ("alternative", 2, 4, lambda x, sets: x[sets].prod(1).sum(0), False, 24),
        ("varying", 2, 3, lambda x, sets: x.sum(0) // 2, True, 39.684),
        ("varying", 2, 3, lambda x, sets: x.sum(0) // 2, False, 44),
        ("multiple_size", None, 3, lambda x, sets: x.sum(0) % 2, True, 119.013),
        ("multiple_size", None, 3, lambda x, sets: x.sum(0) % 2, False, 133.333),
    ],
)
def test_mean_hitting_times_are_those_of_the_markov_chains(block, variables, bits, target, ties, mean):
    times = hitting_times(target, bits, block=block, block_variables=variables, accept_ties=ties)
    assert abs(times.mean() - mean) < norm.isf(FALSE_ALARM / 2) * times.std(ddof=1) / np.sqrt(len(times))


@pytest.mark.parametrize("ties", [False, True])
def test_a_fixed_block_run_is_stuck_exactly_when_a_block_is_bad_and_mixed(ties):
    outcomes = set()
    for seed in range(40):
        given = {"name": "parity", "bits": 16, "rows": 16}
        engine, problem = built("sshc", given, seed, block="fixed", block_variables=6, accept_ties=ties, steps=100)
        wrong = outputs_of(advanced(engine, 1).model(), problem.train.cases) != problem.train.labels
        fixed = problem.train.cases[Blocks("fixed", 6, problem, seed).sets[0]]
        blocks = [(key == fixed.T).all(axis=1) for key in np.unique(fixed.T, axis=0)]
        bad = [wrong[rows].any() for rows in blocks]
        counts = [np.bincount(problem.train.labels[rows], minlength=2) for rows in blocks]
        mixed = [count.all() for count in counts]
        both = np.logical_and(bad, mixed).sum()
        shared = sum(rows.sum() > 1 for rows in blocks)
        assert engine.rows["starts"] == [(wrong.sum(), 6, len(blocks), shared, sum(bad), sum(mixed), both)]
        assert engine.strategy.is_stuck == bool(both)
        while not (engine.strategy.has_halted or engine.evaluator.totals.solved_at):
            engine.next_generation()
        final = sum(min(wrong[rows].sum(), *count) for rows, count in zip(blocks, counts, strict=True))
        assert (engine.population.errors[0], engine.strategy.is_stuck) == (final, bool(both))
        outcomes.add(engine.strategy.is_stuck)
    assert outcomes == {False, True}


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("kind", ["fixed", "alternative", "varying"])
def test_parity_on_the_full_table_defeats_blocks(kind, ties):
    settings = {"block": kind, "block_variables": 3, "accept_ties": ties, "founders": "constant"}
    assert advanced(built("sshc", "odd_parity", **settings)[0], 1).strategy.has_halted
    engine = advanced(built("sshc", "odd_parity", stop_when_stuck=False, **settings)[0], 20)
    assert engine.strategy.is_stuck and not engine.strategy.has_halted
    assert 4 <= engine.population.errors[0] <= 32 if ties and kind != "fixed" else engine.population.errors[0] == 32


@pytest.mark.parametrize("ties", [False, True])
def test_no_run_is_called_stuck_that_could_still_succeed(ties):
    """Searches all that each function of three inputs can lead to, by writes to pairs of variables."""
    cases, verdicts = all_cases(3), set()
    cubes = [np.array(cube) for cube in itertools.product([0, 1, ANY], repeat=3) if cube.count(ANY) == 1]
    masks = [int(np.packbits(inside(cube, cases))[0]) for cube in cubes]
    for target in range(1, 256):
        reached, pending = {0}, [0]
        while pending:
            error = ((current := pending.pop()) ^ target).bit_count()
            mutants = {mutant for mask in masks for mutant in (current | mask, current & ~mask)} - reached
            pending += (new := {mutant for mutant in mutants if (mutant ^ target).bit_count() < error + ties})
            reached |= new
        data = table(lambda x, target=target: np.unpackbits(np.uint8(target)), 3)
        settings = {"block": "varying", "block_variables": 2, "accept_ties": ties, "founders": "constant"}
        is_stuck = advanced(built("sshc", "parity", data=data, **settings)[0], 1).strategy.is_stuck
        assert not (is_stuck and target in reached)
        verdicts.add(is_stuck)
    assert verdicts == {False, True}


def test_neither_ties_nor_the_length_of_a_generation_changes_a_hitting_time():
    given, times = {"name": "dnf", "bits": 256, "rows": 20}, set()
    for ties, steps in [(False, 1000), (True, 777), (True, 100_000)]:
        engine, problem = built("sshc", given, block="fixed", block_variables=14, accept_ties=ties, steps=steps)
        while not engine.evaluator.totals.solved_at:
            assert not advanced(engine, 1).strategy.is_stuck
        assert not (outputs_of(engine.model(), training_inputs(problem)) != problem.target).any()
        times.add(engine.evaluator.totals.solved_at)
    assert len(times) == 1


def test_only_the_last_write_to_each_block_is_kept():
    given = {"name": "parity", "bits": 30, "rows": 5}
    engine, _ = built("sshc", given, block="fixed", block_variables=8, accept_ties=True)
    held = [len(advanced(engine, 1).representation.ancestry.words) for _ in range(500)]
    assert engine.population.sizes[0] <= 256
    assert max(held[250:]) <= max(held[:250]) + 1000 < 25_000


def test_a_program_that_ties_would_grow_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(block_climb, "MOST_WORDS", 10_000)
    with pytest.raises(InputError, match="accept_ties=false"):
        advanced(built("sshc", {"name": "parity", "bits": 64, "rows": 5}, accept_ties=True)[0], 100)


@pytest.mark.parametrize("given", ["parity", "quartic", "polynomial"])
@pytest.mark.parametrize("name", ["sshc", "gsgp"])
def test_a_budget_only_cuts_the_search_short(name, given):
    whole = advanced(built(name, given)[0], 4)
    engine = built(name, given)[0]
    engine.evaluator.max_evaluations = whole.evaluator.totals.best_at
    with suppress(OutOfBudget):
        advanced(engine, 4)
    assert engine.evaluator.totals.evaluations == engine.evaluator.totals.best_at == whole.evaluator.totals.best_at
    assert engine.model().to_json() == whole.model().to_json()
