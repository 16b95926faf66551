"""Each check on the production engine: its claim, its controls, and faults that it must notice."""

import pytest
from checking import QUICK, assert_sound_on_few_runs, check, control_verdicts
from running import run

from analysis.checks.support.births import size_terms
from analysis.checks.support.price_split import price_split
from analysis.checks.support.samples import samples_of
from sgp.selection import by_key
from sgp.trees import crossover
from sgp.trees.edits import CUT_END, CUT_START, GRAFT_END, GRAFT_START, Edits

SMALL = {
    "size-evolution": QUICK,
    "price": ["budget.generations=20", "repeats=2"],
    "schema": ["engine.population=5000"],
    "lagrange": ["engine.population=500", "repeats=6"],
    "diffusion": ["engine.population=300", "repeats=4"],
    "no-fitness-no-bloat": QUICK,
    "crossover-bias": ["engine.population=300", "budget.generations=15", "repeats=4"],
    "size-limits": ["engine.population=300", "repeats=5"],
    "covariant-parsimony": ["engine.population=300", "budget.generations=20", "repeats=4"],
    "takeover": ["islands.count=6", "repeats=3"],
}


@pytest.mark.parametrize("name", SMALL)
def test_on_few_runs_no_claim_fails_and_every_control_does(name, tmp_path):
    assert_sound_on_few_runs(name, SMALL[name], tmp_path)


@pytest.mark.long
@pytest.mark.parametrize(
    "arguments",
    [
        *([name] for name in SMALL),
        ["price", "trait=if"],
        ["lagrange", "engine.functions=[if]", "engine.initial_depth=[2,2]", "repeats=200"],
    ],
    ids=" ".join,
)
def test_at_full_size_the_claim_holds(arguments, tmp_path):
    result = check(*arguments, f"out={tmp_path}")
    assert result["verdict"] == "holds"
    assert set(control_verdicts(result)) == {"fails"}


def larger_of_two(parents, crossing, donors, variation):
    """One child in ten gets the larger of two proposals."""
    first, second = (crossover.subtree(parents, crossing, donors, variation).spans for _ in range(2))
    changes = [s[:, GRAFT_END] - s[:, GRAFT_START] - s[:, CUT_END] + s[:, CUT_START] for s in (first, second)]
    swapped = [child for child in crossing[::10] if changes[1][child] > changes[0][child]]
    first[swapped] = second[swapped]
    return Edits(first, donors.words)


@pytest.mark.parametrize("limit", ["engine.max_size=null", "engine.max_size=63"])
def test_a_biased_crossover_fails_size_evolution(limit, tmp_path, monkeypatch):
    settings = ["engine.selection=tournament", "budget.generations=25", "repeats=12", limit]
    assert check("size-evolution", *settings, f"out={tmp_path / 'fair'}")["verdict"] == "holds"
    monkeypatch.setattr(
        "sgp.trees.representation.crossover_named",
        lambda name, *_: larger_of_two if name == "subtree" else getattr(crossover, name),
    )
    biased = check("size-evolution", *settings, f"out={tmp_path / 'biased'}")
    assert biased["verdict"] == "fails"
    assert biased["findings"][0]["measured"] > 0


def test_a_tournament_with_an_extra_entrant_fails_price(tmp_path, monkeypatch):
    fair = by_key.tournament
    monkeypatch.setattr(by_key, "tournament", lambda keys, count, size, rng: fair(keys, count, size + 1, rng))
    result = check("price", "engine.tournament_size=1", "budget.generations=20", f"out={tmp_path}")
    assert [finding["verdict"] for finding in result["findings"]] == ["fails", "holds", "fails"]


@pytest.mark.parametrize(
    "settings",
    [
        ["engine.mutation=[subtree,hoist,shrink,size_fair]", "engine.mutation_rate=0.8"],
        ["engine.elites=150"],
        ["engine.max_size=31", "engine.attempts=5"],
        ["engine.crossover=one_point"],
        ["engine.crossover=size_fair"],
        ["engine.tarpeian=0.3"],
        ["engine.parsimony=0.1"],
        ["engine.replacement=plus"],
        ["engine.equalisation=dynamic"],
        ["engine.reject_crossovers=worse"],
        ["islands.count=3", "islands.interval=2", "islands.migrants=50"],
    ],
    ids=" ".join,
)
def test_size_evolution_accounts_for_the_rest_of_the_engine(settings, tmp_path):
    run(
        tmp_path,
        "problem=multiplexer",
        "engine.max_depth=null",
        "budget.stop_on_success=false",
        *QUICK,
        "repeats=8",
        *settings,
    )
    finding = check("size-evolution", "--record", tmp_path)["findings"][0]
    assert finding["verdict"] != "fails"
    assert finding["interval"][1] - finding["interval"][0] < 0.06


@pytest.mark.parametrize(
    "settings",
    [
        ["engine.max_size=25", "islands.replacement=worst_if_better", "islands.emigrants=random"],
        ["engine.replacement=plus", "engine.offspring=20"],
        ["engine.replacement=steady_state", "engine.offspring=10"],
        ["islands.engines=[{population:30},{population:70,elites:5}]"],
    ],
    ids=" ".join,
)
def test_the_price_split_sums_to_the_change_in_mean_size(settings, tmp_path):
    archipelago = ["islands.count=4", "islands.interval=3", "engine.population=50", "budget.generations=12"]
    record = run(
        tmp_path, "problem=sextic", "budget.stop_on_success=false", "probes=[individuals]", *archipelago, *settings
    )
    (sample,) = samples_of(record)
    split = price_split(size_terms(sample), sample["migrations"])
    assert split["migration"].any()
    means = record.individuals.groupby("generation")["size"].mean()
    assert split.sum(axis=1).tolist() == pytest.approx(means.diff().dropna().tolist(), abs=1e-9)


def test_takeover_distances_are_those_of_the_topology(tmp_path):
    shapes = "islands.topology=ring,two_way_ring,torus,complete"
    result = check("takeover", "-m", shapes, "islands.count=9", "problem=friedman1", "repeats=2", f"out={tmp_path}")
    assert [finding["predicted"] for finding in result["findings"]] == [8, 4, 2, 1]


def test_a_takeover_that_is_cut_short_does_not_hold(tmp_path):
    settings = ["islands.topology=ring", "islands.count=5", "budget.generations=16", "problem=friedman1", "repeats=3"]
    result = check("takeover", *settings, f"out={tmp_path}")
    assert result["findings"][0]["measured"] == result["findings"][0]["predicted"] == 4
    assert result["verdict"] == "inconclusive"


def test_a_limit_does_not_speed_up_early_bloat_here(tmp_path):
    result = check("size-limits", "speed_up=true", "repeats=5", f"out={tmp_path}")
    assert result["verdict"] == "fails"
    assert result["findings"][0]["interval"][1] < 0
