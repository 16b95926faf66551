"""The methods in whole runs."""

import json

import numpy as np
import pytest
from running import INLINE, assert_same_run, refusal, run, table_of
from selecting import KINDS, VARIANTS, engine_on, evolved, table

from islands.island import Island
from sgp.errors import InputError
from sgp.problems.finite_valued import all_cases
from sgp.problems.truth_table import TruthTable
from sgp.programs.forest import Forest
from sgp.programs.interpreter import Batch

SAMPLED = ["downsampled_lexicase", "dss", "sfimx"]
_ISLANDS = ["engine.population=16", "islands.count=2", "islands.interval=2", "budget.stop_on_success=false"]


def assert_errors_are_true(engine, problem):
    population = engine.population
    true = np.where(population.sizes > 0, problem.errors(population.programs), np.inf)
    assert ((population.errors == true) | (population.errors == np.inf)).all()
    assert (engine.true_errors(population) == true).all()
    champion = Forest.of([engine.evaluator.champion])
    assert engine.evaluator.totals.best_error == problem.errors(champion)[0] <= engine.best_error() < np.inf


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_method_on_every_kind_of_problem(variant):
    for kind in KINDS.values():
        task = kind()
        assert_errors_are_true(evolved(engine_on(task, **VARIANTS[variant]), 3), task[0])


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name not in ("archive", "introns")])
def test_on_straight_line_programs(variant):
    task = table()
    assert_errors_are_true(evolved(engine_on(task, "slp", **VARIANTS[variant]), 3), task[0])


@pytest.mark.parametrize("kind", ["scaled and weighted", "Boolean"])
@pytest.mark.parametrize("variant", ["epsilon_lexicase", "fitness_sharing", "semantic_mates", "doc", "best per case"])
def test_gsgp_selects_by_its_vectors(kind, variant):
    task = KINDS[kind]()
    plain, engine = (evolved(engine_on(task, "gsgp", **settings), 1) for settings in ({}, VARIANTS[variant]))
    first = engine.best_error()
    assert evolved(engine, 12).best_error() < first
    assert (engine.population.errors != evolved(plain, 12).population.errors).any()
    assert task[0].train_error(engine.model()) == pytest.approx(engine.best_error())


@pytest.mark.parametrize(("method", "most"), list(zip(SAMPLED, [0.2, 0.25, 0.6], strict=True)))
def test_a_sample_saves_the_work_and_loses_no_elite(method, most, monkeypatch):
    task, work, make_batch = table(rows=1000, scaling=False), [], Batch.__init__

    def counted(batch, graph, inputs, *precision):
        make_batch(batch, graph, inputs, *precision)
        work.append(len(batch.distinct) * inputs.shape[1])

    monkeypatch.setattr(Batch, "__init__", counted)
    engine = engine_on(task, selection=method, population=100)
    errors = [evolved(engine, 1).best_error() for _ in range(6)]
    assert 0 < sum(work) < most * 1000 * engine.evaluator.totals.evaluations
    assert errors == sorted(errors, reverse=True) and errors[-1] == engine.evaluator.totals.best_error


@pytest.mark.parametrize("method", SAMPLED)
def test_success_is_on_all_cases_and_is_never_missed(method):
    cases, names = all_cases(6), list("abcdef")
    task = TruthTable(names, "all", cases.all(axis=0)), {"functions": ["and"]}
    chains = [names[0]]
    for name in names[1:]:
        chains.append(f"and({chains[-1]}, {name})")
    for formulas, solved_at in ((chains[:-1], 0), (chains, 6)):
        engine = evolved(engine_on(task, selection=method, initial_programs=formulas), 1)
        assert engine.evaluator.totals.solved_at == solved_at


def test_the_record_of_a_sampled_run_holds_true_errors(tmp_path):
    settings = [*_ISLANDS, "problem=sextic", "engine.selection=dss", "islands.emigrants=random", "budget.generations=6"]
    run(tmp_path / "plain", *settings)
    run(tmp_path / "probed", *settings, "probes=[individuals,births]")
    assert_same_run(tmp_path / "probed", tmp_path / "plain")
    for name in ("individuals", "births", "migrations"):
        assert np.isfinite(table_of(tmp_path / "probed", name).error).all()
    assert table_of(tmp_path / "plain", "breeding").expected_size.notna().all()


def test_lexicase_claims_no_exact_odds():
    engine = evolved(engine_on(table(), selection="lexicase", tables=["breeding", "parents"]), 2)
    assert None in engine.rows["breeding"][0] and "parents" not in engine.rows


@pytest.fixture(scope="module")
def unbroken_and_resumed(tmp_path_factory, shared_ray):
    """Every variant inline; and begun on Ray, with the generations from which its islands then went on."""
    out, begun, step = tmp_path_factory.mktemp("selectors"), [], Island.step
    variants = {"islands.engines": [[variant] for variant in VARIANTS.values()]}
    settings = [variants, *_ISLANDS, "problem=sextic", "checkpoint_seconds=0"]
    run(out / "unbroken", *settings, "budget.generations=6")
    run(out / "resumed", *settings, "budget.generations=3", *shared_ray, "cluster.workers=2")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Island, "step", lambda self, *given: begun.append(self.generation) or step(self, *given))
        run(out / "resumed", *settings, "budget.generations=6")
    return out / "unbroken", out / "resumed", begun


@pytest.mark.long
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_bits_on_ray_and_after_a_resume(unbroken_and_resumed, variant):
    *folders, begun = unbroken_and_resumed
    runs = table_of(folders[0], "runs")
    (run_id,) = runs.run_id[[json.loads(text)["islands"]["engines"] == [VARIANTS[variant]] for text in runs.config]]
    assert min(begun) == 3
    for name in ("runs", "generations", "migrations", "models"):
        unbroken, resumed = (table_of(folder, name, run_id) for folder in folders)
        assert len(unbroken) and unbroken.equals(resumed)


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_engine_goes_on_from_its_state(variant):
    task = table(weighted=True)
    first, second = evolved(engine_on(task, **VARIANTS[variant]), 3), engine_on(task, **VARIANTS[variant])
    second.restore(first.state())
    second.rng[:] = first.rng
    ours, theirs = (evolved(engine, 3).state() for engine in (first, second))
    np.testing.assert_equal(*({**state, "champion_words": 0} for state in (ours, theirs)))


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("problem=ant engine.selection=lexicase", "an error for each training case"),
        ("problem=size engine.protect=best_per_case", "engine.protect=best_per_case needs"),
        ("problem=ant engine.intron_deletion=1", "engine.intron_deletion needs"),
        ("engine.selection=lexicas", "did you mean 'lexicase'"),
        ("engine.mutation=[archive]", "engine.selection=behavioural"),
        ("engine.selection=dss engine.tarpeian=0.3", "engine.case_share=1"),
        ("engine.selection=dss engine.replacement=steady_state", "engine.case_share=1"),
        ("engine.selection=dss engine.protect=best_per_case", "engine.case_share=1"),
        ("engine=gsgp engine.selection=novelty", "keeps only outputs"),
        ("engine=gsgp engine.selection=dss", "engine.case_share=1"),
    ],
)
def test_refusals(tmp_path, overrides, words):
    assert words in refusal("run", *INLINE, *overrides.split(), f"out={tmp_path}")


def test_too_large_a_table_is_refused_with_a_share_that_fits():
    task = table(rows=100_000)
    with pytest.raises(InputError, match="case_share=") as refused:
        engine_on(task, selection="lexicase", population=1000)
    share = float(str(refused.value).rpartition("=")[2])
    assert engine_on(task, selection="lexicase", population=1000, case_share=share).selector.sample_size == 10_000
