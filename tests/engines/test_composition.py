"""Parts that were written once reach every engine that can take them."""

import numpy as np
import pytest
from every_engine import evolved, problem_named, problems_for
from running import INLINE, assert_same_run, refusal, run

from sgp.core.context import IslandContext
from sgp.engines.suitability import settings_for
from sgp.randomness import stream
from sgp.search.evaluator import OutOfBudget
from sgp.search.recipe import ENGINES


def having(setting):
    return [name for name, recipe in ENGINES.items() if setting in recipe.model_fields]


def mean_size(engine, seed, **control):
    """After 15 generations of a breeding population, on a problem that the engine suits."""
    chosen, problem = problem_named(problems_for(engine)[0])
    settings = settings_for(engine, chosen, population=60, climb=False, families=False, **control)
    search = settings.build(problem, IslandContext(seed, 0, stream(seed)))
    for _ in range(16):
        search.next_generation()
    return search.population.mean_size()


def test_every_engine_with_a_population_has_the_controls_of_bloat():
    assert set(ENGINES) - set(having("tarpeian")) == {"random", "sshc"}
    assert set(ENGINES) - set(having("parsimony")) == {"random", "sshc", "pipe", "ants"}  # these select nobody


@pytest.mark.parametrize("engine", having("tarpeian"))
def test_tarpeian_culls_large_children_and_spends_nothing_on_them(engine):
    """The same seed makes the same children, so those that are culled can be told from those that are not."""
    wishes = {"climb": False, "families": False, "batch": 24}
    plain, culling = (evolved(engine, problems_for(engine)[0], 1, tarpeian=rate, **wishes) for rate in (0, 1))
    sizes, errors = culling.population.sizes, culling.population.errors
    is_culled = np.isinf(errors) & np.isfinite(plain.population.errors)
    assert sizes.tolist() == plain.population.sizes.tolist()
    assert is_culled.any() and sizes[is_culled].min() > sizes[np.isfinite(errors)][-5:].max()
    assert plain.evaluator.totals.evaluations - culling.evaluator.totals.evaluations >= is_culled.sum()


@pytest.mark.parametrize("engine", having("parsimony"))
def test_parsimony_keeps_programs_smaller(engine):
    chosen = {"selection": "tournament"}
    free, pressed = (sum(mean_size(engine, seed, parsimony=rate, **chosen) for seed in range(3)) for rate in (0, 100))
    assert pressed < free


@pytest.mark.parametrize("engine", having("covariant_parsimony"))
def test_covariant_parsimony_steers_the_mean_size(engine):
    targets = "mean / 2", "mean * 2"
    small, large = (mean_size(engine, 0, covariant_parsimony=target, selection="tournament") for target in targets)
    assert small < large


def test_covariant_parsimony_is_refused_where_the_default_selection_ignores_it(tmp_path):
    given = "problem=sextic", "engine=slp", "engine.covariant_parsimony=9", f"out={tmp_path}"
    assert "set engine.selection=tournament" in refusal("run", *INLINE, *given)


def test_every_representation_that_has_mutation_can_climb():
    sampling = {"random", "pipe", "scfg", "peel", "gmpe", "ants"}
    assert set(ENGINES) - set(having("climb")) == sampling | {"gsgp", "sshc"}  # sshc is gsgp's climber


def test_the_crossover_of_codons_does_not_name_a_climbers_run():
    chosen, _ = problem_named("sextic")
    usual, other = (settings_for("ge", chosen, climb=True, **given) for given in ({}, {"crossover": "geometric"}))
    assert usual.identity() == other.identity()


@pytest.mark.parametrize("children", [1, 3])
@pytest.mark.parametrize("engine", having("climb"))
def test_a_climber_keeps_one_parent_that_never_gets_worse(engine, children):
    gains = []
    for problem in problems_for(engine):
        search = evolved(engine, problem, pace=60, climb=True, children=children)
        errors, before = [search.best_error()], search.evaluator.totals.evaluations
        for _ in range(5):
            search.next_generation()
            errors.append(search.best_error())
            assert len(search.population) == 1
        assert errors == sorted(errors, reverse=True)
        assert errors[-1] == search.evaluator.totals.best_error
        assert search.evaluator.totals.evaluations == before + 5 * 60
        gains.append(errors[0] - errors[-1])
    assert max(gains) > 0  # on some problem: a climber may start at a local optimum


@pytest.mark.parametrize("engine", ["tree", "ge", "slp"])
def test_climbers_migrate_and_resume(tmp_path, engine):
    given = [f"engine={engine}", "engine.climb=true", "engine.steps=20", "problem=friedman1", "islands.count=3"]
    given += ["islands.interval=2", "islands.migrants=1", "probes=[locality,individuals]"]
    whole = run(tmp_path / "whole", *given, "budget.generations=6")
    run(tmp_path / "resumed", *given, "budget.generations=3", "checkpoint_seconds=0")
    run(tmp_path / "resumed", *given, "budget.generations=6")
    assert whole.migrations["accepted"].any()
    assert_same_run(tmp_path / "resumed", tmp_path / "whole")


def test_a_climber_that_the_clock_stops_among_its_children_replays():
    timed, replayed = (evolved("ge", "sextic", pace=100, climb=True, children=50) for _ in range(2))
    record = timed.evaluator.record

    def record_late(*batch):
        timed.evaluator.deadline = 0
        return record(*batch)

    timed.evaluator.record = record_late
    with pytest.raises(OutOfBudget):
        timed.next_generation()
    replayed.evaluator.max_evaluations = timed.evaluator.totals.evaluations
    with pytest.raises(OutOfBudget):
        replayed.next_generation()
    assert replayed.evaluator.totals == timed.evaluator.totals
