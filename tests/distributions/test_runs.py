"""The loop that these engines share, their record, and the report."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from estimating import NAMES, assert_same_state, engine, graph, shares
from grammar_tools import PAGIE, problem
from running import refusal, run, sgp

from sgp.engines.distributions import stepwise
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.search.evaluator import OutOfBudget
from sgp.search.migration import Migration
from sgp.search.search import Stage
from sgp.selection.settings import SELECTIONS

every_engine = pytest.mark.parametrize("name", NAMES)


def advanced(search, generations):
    for _ in range(generations):
        search.next_generation()
    return search


@pytest.mark.parametrize("name", ["pipe", "ants"])
@pytest.mark.parametrize(
    "on",
    [
        ("quartic", {}),
        ("friedman1", {"rows": 300}),
        ("parity", {"bits": 4}),
        ("multiplexer", {"bits": 11}),
        ("ant", {}),
    ],
    ids=lambda on: on[0],
)
def test_compiled_steps_equal_those_in_python_and_those_through_stages(name, on, monkeypatch):
    def built():
        return engine(name, problem(on[0], **on[1]), population=55)

    compiled, staged = built(), built()
    staged.stages = [Stage()]
    for scorer in "evaluator_for", "ant_scorer_for":
        monkeypatch.setattr(stepwise, scorer, lambda *_: None)
    plain = built()
    for search in compiled, plain, staged:
        model = search.strategy.distribution
        with patch.object(model, "compiled_steps", wraps=model.compiled_steps) as steps:
            advanced(search, 4)
        assert steps.called == (search is compiled)
        assert_same_state(search.state(), compiled.state())
        assert search.evaluator.totals == compiled.evaluator.totals


@every_engine
@pytest.mark.parametrize("language", [{"random_constants": (-1, 1)}, {"rules": PAGIE}], ids=["derived", "written"])
def test_a_restored_model_goes_on_to_the_bit(name, language):
    small = {"pipe": {"max_tables": 8, "context": "parent"}, "ants": {"max_tables": 8}, "peel": {"split_interval": 1}}
    first, second = (engine(name, population=30, max_size=20, **language, **small.get(name, {})) for _ in range(2))
    state = advanced(first, 8).state()
    second.rng[:], second.evaluator.totals = first.rng, type(first.evaluator.totals)(**vars(first.evaluator.totals))
    rows = first.strategy.learned()
    advanced(first, 4)
    second.restore(state)
    assert second.strategy.learned() == rows
    assert_same_state(advanced(second, 4).state(), first.state())


ONE_SAMPLE = {"population": 10, "truncation": 0.1}


@pytest.mark.parametrize(
    ("name", "error", "settings"),
    [
        ("pipe", 0, {"population": 10, "learning_rate": 0.5, "mutation_chance": 0}),
        ("ants", 0, {"population": 100}),
        ("scfg", 1e9, {"learning_rate": 1, **ONE_SAMPLE}),
        ("peel", 1e9, {"learning_rate": 1, **ONE_SAMPLE}),
        ("gmpe", 1e9, {"patience": 0, "elites": 0, **ONE_SAMPLE}),
    ],
)
def test_an_immigrant_is_a_training_sample(name, error, settings):
    """Where selection chooses the samples, even one that is the worst of all."""
    host, alone = (advanced(engine(name, **settings), 1) for _ in range(2))
    migration = Migration(host, "samples", lifts_own_engine=True)
    migration.admit_lifted(Forest.of([migration.lift(graph("z * z"))]), np.array([float(error)]), np.array([3]))
    with_it, without = (shares(advanced(search, 1), 1000).get("z * z", 0) for search in (host, alone))
    assert with_it > without + 0.1


@every_engine
def test_a_generation_that_is_cut_short_leaves_the_model_as_it_was(name):
    search = advanced(engine(name, population=40), 3)
    before, search.evaluator.max_evaluations = search.strategy.learned(), search.evaluator.totals.evaluations + 15
    with pytest.raises(OutOfBudget):
        search.next_generation()
    assert (
        search.strategy.learned() == before and search.evaluator.totals.evaluations == search.evaluator.max_evaluations
    )


@pytest.mark.parametrize("name", ["scfg", "gmpe"])
@pytest.mark.parametrize("selection", [name for name, method in SELECTIONS.items() if not method.calls_sklearn])
def test_any_selection_chooses_the_training_samples(name, selection):
    search = advanced(engine(name, problem("multiplexer"), population=40, selection=selection), 4)
    assert len(search.population) == 40 and search.evaluator.totals.evaluations == (160 if name == "scfg" else 100)
    assert search.evaluator.totals.best_error == search.problem.train_error(search.model())


@every_engine
@pytest.mark.parametrize("rate", [0.5, 1])
def test_the_tarpeian_method_spares_the_evaluation_of_large_samples(name, rate):
    varied = {"pheromone": (1, 2)} if name == "ants" else {}
    search = advanced(engine(name, population=400, max_size=30, tarpeian=rate, **varied), 1)
    last_sizes, before = search.population.sizes.copy(), search.evaluator.totals.evaluations
    population = advanced(search, 1).population
    new = slice(200 if name == "gmpe" else 0, None)
    sizes, is_culled = population.sizes[new], np.isinf(population.errors[new])
    is_large = sizes > (last_sizes if name in ("pipe", "ants") else sizes).mean()
    is_large[:1] &= name not in ("scfg", "peel")  # their elite
    assert is_large.sum() >= 15 and not is_culled[~is_large].any()
    assert is_culled[is_large].mean() == pytest.approx(rate, abs=0.25 * (rate < 1))
    assert search.evaluator.totals.evaluations - before == np.count_nonzero(~is_culled)


@pytest.mark.parametrize("name", ["scfg", "peel", "gmpe"])
@pytest.mark.parametrize("target", [5, 11])
def test_covariant_parsimony_steers_the_size_of_the_training_samples(name, target):
    search = advanced(engine(name, population=300, truncation=0.2, max_size=30, covariant_parsimony=str(target)), 3)
    model = search.strategy.distribution
    with patch.object(model, "learn", wraps=model.learn) as learn:
        advanced(search, 1)
    assert learn.call_args.args[0].sizes.mean() == pytest.approx(target, abs=0.5)
    assert search.rows["parsimony"][0][2:4] == (target, True)


@every_engine
def test_constants_are_fitted_and_programs_simplified(name):
    on = problem(formula="2.5*x*x + 1.25*x", rows=20, scaling=False)
    given = {"functions": ["add", "mul"], "population": 100, "max_size": 20}
    plain, fitted = (
        advanced(engine(name, on, **given, **more), 4) for more in ({}, {"fit_steps": 10, "simplify": True})
    )
    assert fitted.problem.train_error(fitted.model()) < 1e-6 < plain.evaluator.totals.best_error


@pytest.mark.parametrize("name", ["pipe", "scfg", "ants"])
def test_it_builds_a_royal_tree(name):
    search = engine(name, problem("royal_tree", level=2 + (name != "ants")), population=200)
    assert advanced(search, 30).evaluator.totals.solved_at


@every_engine
def test_a_grammar_without_a_valid_program_is_refused(name):
    steps = {"batch": 500} if name in ("pipe", "ants") else {}
    with pytest.raises(InputError, match="no valid program"):
        engine(name, rules="<e> ::= x + y | x * y", max_size=2, population=500, **steps).next_generation()


def test_settings_that_cannot_work_are_refused():
    assert "engine.truncation" in refusal("run", "engine=gmpe", "engine.truncation=1")
    assert "engine.elites" in refusal("run", "engine=scfg", "engine.elites=500")
    assert "30 training samples" in refusal("run", "engine=gmpe", "engine.elites=31")
    assert "covariant_parsimony" in refusal("run", "engine=pipe", "engine.covariant_parsimony=9")
    assert "cannot steer" in refusal("run", "engine=scfg", "engine.covariant_parsimony=9", "engine.selection=lexicase")
    assert "crossover_rate" in refusal("run", "engine=pipe", "engine.crossover_rate=0.5")


def test_the_report_shows_what_a_plain_run_learned(tmp_path):
    (grammar := tmp_path / "wide.bnf").write_text("<e> ::= (<e>+<e>) | x | <n> | <b>\n<n> ::= GE_RANGE:50\n<b> ::= x*x")
    small = ["problem=quartic", "engine.population=40", "budget.generations=4"]
    record = run(out := tmp_path / "out", "engine=pipe,gmpe", f"engine.grammar={grammar}", *small)
    rows = pd.read_parquet(out / "distributions")
    contexts = rows.groupby(["run_id", "place"])["probability"]
    assert set(rows["run_id"]) == set(record.runs["run_id"]) and contexts.size().max() == 12
    assert np.allclose(contexts.sum()[contexts.size() < 12], 1)
    report = tmp_path / "report"
    assert sgp("report", out, "--to", report).status == 0
    page = (report / "index.html").read_text()
    assert "What the model learned" in page and "&lt;e&gt; root" in page and "<e>" not in page
    assert len(list(report.glob("figures/learned-*.pdf"))) == 2
