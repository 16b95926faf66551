"""What the geometric semantic engines gain from the shared search: columns, and the control of bloat."""

import numpy as np
import pytest
from running import assert_same_run, refusal, run
from semantic_runs import advanced, built, migrate, model_of, training_inputs, vectors

from sgp.search.search import Probe

ENGINES = {
    "gsgp": ("gsgp", "sextic", {"population": 10}),
    "real climber": ("sshc", "sextic", {"steps": 20}),
    "polynomial climber": ("sshc", "polynomial", {"steps": 20}),
    "block climber": ("sshc", "parity", {"steps": 20, "accept_ties": True}),
}


def tagged(case, island=0):
    """A search whose first individuals each have a number of their own in the column `tag`."""
    name, problem, settings = ENGINES[case]
    search = built(name, problem, island=island, **settings)[0]
    search.population.add_column("tag")
    population = advanced(search, 1).population
    population.columns["tag"][:] = 100 * (island + 1) + np.arange(len(population))
    return search


class Births(Probe):
    def after_evaluation(self, search, offspring):
        self.offspring = offspring


def watched(search):
    search.probes = [births := Births()]
    return births


def test_a_child_has_its_root_parents_row_of_a_column():
    search = tagged("gsgp")
    births = watched(search)
    for _ in range(4):
        before = search.population.columns["tag"].copy()
        after = advanced(search, 1).population.columns["tag"]
        assert after.tolist() == before[births.offspring.matches.parents].tolist() and after.all()


@pytest.mark.parametrize("case", ENGINES)
def test_a_column_passes_through_migration_and_a_checkpoint(case):
    home, source, resumed = advanced(tagged(case), 2), advanced(tagged(case, island=1), 2), tagged(case, island=2)
    migrate(home, [source])
    assert home.population.columns["tag"][0] == source.population.columns["tag"][-1] >= 200
    resumed.restore(home.state())
    resumed.rng[:] = home.rng
    ours, theirs = (advanced(search, 3).population for search in (resumed, home))
    assert ours.columns["tag"].tolist() == theirs.columns["tag"].tolist() and ours.columns["tag"].all()
    assert ours.errors.tolist() == theirs.errors.tolist()


@pytest.mark.parametrize("names", [("gsgp", "sshc"), ("sshc", "gsgp")])
def test_polynomials_migrate_between_a_population_and_a_climber(names):
    (home, problem), (source, _) = (built(name, "polynomial", island=at) for at, name in enumerate(names))
    migrate(advanced(home, 1), [advanced(source, 3)])
    assert model_of(home, 0).to_json() == model_of(source, -1).to_json()
    assert problem.train_error(model_of(advanced(home, 1), 0)) == home.population.errors[0]


def test_tarpeian_culls_only_large_children_and_spends_nothing_on_them():
    search, problem = built("gsgp", "sextic", population=40, tarpeian=0.6, selection="uniform")
    births, culled = watched(advanced(search, 1)), 0
    for _ in range(6):
        population = advanced(search, 1).population
        unlucky = births.offspring.culled
        culled += len(unlucky)
        assert (population.sizes[unlucky] > population.sizes.mean()).all()
        assert (population.errors[unlucky] == np.inf).all()
    assert culled > 20 and search.evaluator.totals.evaluations == 7 * 40 - culled
    for place, vector in enumerate(vectors(search)):  # uniform selection has bred from the culled too
        assert model_of(search, place).predict(training_inputs(problem).T).tolist() == vector.tolist()


def test_covariant_parsimony_draws_parents_of_the_size_that_it_is_given():
    search, within_reach = built("gsgp", "sextic", population=200, elites=0, covariant_parsimony="0.8*mean")[0], 0
    births = watched(advanced(search, 1))
    for _ in range(8):
        target = 0.8 * search.population.mean_size()
        ((*_, wanted, is_within_reach, _),) = advanced(search, 1).rows["parsimony"]
        assert wanted == pytest.approx(target)
        assert not is_within_reach or births.offspring.mating.expected_size() == pytest.approx(target, rel=0.02)
        within_reach += is_within_reach
    assert within_reach >= 4


@pytest.mark.parametrize("control", [{"tarpeian": 0.9}, {"covariant_parsimony": "start"}])
def test_bloat_control_slows_growth(control):
    plain, held = (advanced(built("gsgp", "sextic", **settings)[0], 30) for settings in ({}, control))
    assert held.population.mean_size() < plain.population.mean_size() / 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("selection", ["tournament", "proportionate"])
def test_bloat_control_outlasts_sizes_that_overflow(selection):
    controls = {"tarpeian": 0.2, "covariant_parsimony": "start", "selection": selection}
    search = built("gsgp", "sextic", population=4, elites=0, crossover_rate=1, step=0.01, **controls)[0]
    assert advanced(search, 1100).population.mean_size() == np.inf > search.best_error()


def test_a_run_under_bloat_control_continues_from_a_checkpoint(tmp_path):
    settings = ["engine=gsgp", "problem=sextic", "engine.population=20", "islands.count=2", "islands.interval=2"]
    settings += ["engine.tarpeian=0.3", "engine.covariant_parsimony=start+20*t"]
    whole = run(tmp_path / "whole", *settings, "budget.generations=8")
    run(tmp_path / "parts", *settings, "budget.generations=4", "checkpoint_seconds=0")
    run(tmp_path / "parts", *settings, "budget.generations=8")
    assert_same_run(tmp_path / "parts", tmp_path / "whole")
    assert len(whole.parsimony) == 2 * 8 and whole.runs.evaluations[0] < 2 * 9 * 20


def test_covariant_parsimony_needs_selection_by_error(tmp_path):
    settings = ["engine=gsgp", "engine.covariant_parsimony=start", "engine.selection=lexicase", f"out={tmp_path}"]
    assert "cannot steer" in refusal("run", "problem=parity", *settings)
