"""The checks of search spaces on the production code: their claims and controls, and faults that they must notice."""

import numpy as np
import pytest
from checking import assert_sound_on_few_runs, check, control_verdicts
from running import refusal, run

from analysis.checks.support import black_boxes
from analysis.checks.support.behaviours import BehaviourSampler
from sgp.selection import by_key
from sgp.trees import growth, mutation, uniform

FEW_STEPS = ["repeats=40", "budget.generations=20", "engine.mutation_rate=1"]
FEW_PROGRAMS = ["programs=3000", "length=51"]
FEW_TARGETS = ["problem.formula=4"]


def verdicts(result, *words):
    return {finding["verdict"] for finding in result["findings"] if any(word in finding["quantity"] for word in words)}


def test_on_few_trees_the_counts_do_not_fail_and_the_controls_do(tmp_path):
    assert_sound_on_few_runs("program-counts", ["engine.population=3000", "engine.initial_size=[1,5]"], tmp_path)


def test_on_few_runs_the_chain_does_not_fail_and_the_controls_do(tmp_path):
    assert_sound_on_few_runs("ergodicity", ["repeats=25", "budget.generations=80"], tmp_path)


def test_on_few_programs_no_limit_fails_and_the_controls_do(tmp_path):
    assert_sound_on_few_runs("limiting-distribution", [*FEW_PROGRAMS, "problem=parity", "problem.bits=4"], tmp_path)


def test_no_free_lunch_holds_and_regression_has_one(tmp_path):
    result = check("no-free-lunch", f"out={tmp_path}")
    assert (result["verdict"], control_verdicts(result)) == ("holds", ["fails"])
    on_three = result["controls"][0]["findings"][0]
    assert (on_three["predicted"], on_three["measured"]) == (2, pytest.approx(5 / 3))
    assert int(result["notes"][-1].split()[-1].rstrip(".")) > 1  # the errors steered the engine


@pytest.mark.long
@pytest.mark.parametrize("name", ["program-counts", "limiting-distribution", "ergodicity"])
def test_at_full_size_the_claim_holds(name, tmp_path):
    result = check(name, f"out={tmp_path}")
    assert result["verdict"] == "holds"
    assert set(control_verdicts(result)) == {"fails"}
    assert check(name, "--record", tmp_path) == result


def grown_instead(symbols, sizes, rng, max_depth=10**6, attempts=1):
    return growth.sized(symbols, sizes, max_depth, rng)


def test_a_sampler_that_is_not_uniform_fails_the_counts_even_on_large_trees(tmp_path, monkeypatch):
    monkeypatch.setattr(uniform, "uniform_trees", grown_instead)
    result = check("program-counts", "engine.population=200", "engine.initial_size=[301,301]", f"out={tmp_path}")
    assert "fails" in verdicts(result, "arity")


@pytest.mark.long
def test_a_sampler_that_is_not_uniform_fails_the_law_of_nand_trees(tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.checks.support.behaviours.uniform_trees", grown_instead)
    result = check(
        "limiting-distribution", *FEW_PROGRAMS, "problem=parity", "problem.bits=2", "seed=5", f"out={tmp_path}"
    )
    BehaviourSampler.of_nand_trees.cache_clear()
    assert "fails" in verdicts(result, "NAND")
    assert "fails" not in verdicts(result, "two registers", "two bits")


def test_a_search_that_looks_at_untried_programs_fails_no_free_lunch(tmp_path, monkeypatch):
    honest = black_boxes.LookupProblem

    def leaking(problem, programs, errors):
        return honest(problem, programs, np.roll(errors, 1))

    monkeypatch.setattr(black_boxes, "LookupProblem", leaking)
    result = check("no-free-lunch", *FEW_TARGETS, f"out={tmp_path}")
    assert "fails" in verdicts(result, "tree engine")
    assert verdicts(result, "in order", "inferring") == {"holds"}


@pytest.mark.long
def test_a_tournament_with_an_extra_entrant_leaves_the_chain(tmp_path, monkeypatch):
    fair = by_key.tournament
    monkeypatch.setattr(by_key, "tournament", lambda keys, count, size, rng: fair(keys, count, size + 1, rng))
    result = check("ergodicity", "repeats=10", "budget.generations=400", "engine.tournament_size=1", f"out={tmp_path}")
    assert verdicts(result, "χ²") == {"fails"}


def test_a_mutation_that_skips_the_root_breaks_the_bound(tmp_path, monkeypatch):
    def below_the_root(parents, variation):
        edits = mutation.subtree(parents, variation)
        is_root = edits.spans[:, 1] == parents.ends
        edits.spans[is_root] = np.column_stack(
            [parents.starts, parents.starts, 0 * parents.starts, 0 * parents.starts]
        )[is_root]
        return edits

    monkeypatch.setattr(
        "sgp.trees.representation.mutation_named",
        lambda name, *_: below_the_root if name == "subtree" else getattr(mutation, name),
    )
    assert verdicts(check("ergodicity", *FEW_STEPS, f"out={tmp_path}"), "the bound") == {"fails"}


def test_a_generator_that_cannot_grow_a_solution_voids_the_bound(tmp_path):
    result = check("ergodicity", *FEW_STEPS, "repeats=2", "engine.mutation_depth=0", f"out={tmp_path}")
    assert verdicts(result, "the bound") == {"inconclusive"}
    assert "the bound is 1" in result["broken_assumptions"][0]


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("program-counts", "budget.generations=0"),
        ("limiting-distribution", "engine.initialisation=uniform"),
        ("no-free-lunch", "engine.max_size"),
        ("ergodicity", "engine.max_size"),
    ],
)
def test_an_ordinary_record_is_refused_by_name(name, hint, tmp_path):
    run(tmp_path, "problem=parity", "budget.generations=1", "engine.population=20")
    assert hint in refusal("check", name, "--record", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["limiting-distribution", "length=200"], "length=201"),
        (["limiting-distribution", "programs=100", "length=23", "engine.max_size=21"], "engine.max_size"),
        (["program-counts", "engine.population=10", "engine.random_constants=[0,1]"], "random_constants=null"),
        (["no-free-lunch", "engine.population=3"], "raise engine.population"),
        (["no-free-lunch", *FEW_TARGETS, "engine.max_size=1", "engine.constants=[]"], "2 programs or more"),
        (
            ["ergodicity", "repeats=1", "budget.generations=1", "engine.functions=[add]", "problem.formula=x+y"],
            "differ",
        ),
        (["ergodicity", "repeats=1", "budget.generations=1", "engine.population=50"], "lower engine.population"),
        (["ergodicity", "repeats=1", "budget.generations=1", "islands.count=2"], "islands.count=1"),
    ],
)
def test_a_space_that_cannot_be_judged_is_refused(arguments, hint, tmp_path):
    assert hint in refusal("check", *arguments, f"out={tmp_path}")
