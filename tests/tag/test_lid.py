"""The Lid problem, and the hill climber on it and elsewhere."""

import itertools
import json
import random

import numpy as np
import pandas as pd
import pytest
from every_engine import evolved
from oracles import depth, forest_of, random_tree, size
from running import INLINE, refusal, run, sgp, table_of

from sgp.core.context import IslandContext
from sgp.engines.suitability import settings_for
from sgp.problems.built_in.lid import Lid
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.randomness import stream

EVERY_MUTATION = ["subtree", "insertion", "deletion", "relocation", "duplication", "truncation", "transposition"]


def test_the_published_scores():
    problem = Lid(name="lid", depth=3, leaves=5).build(None, 0)
    trees = Forest.of([parse(text, "real", ["X"]) for text in ["(X+X)+X", "((X+X)+X)+X", "((X+X)+X)+(X+X)"]])
    assert (100 - problem.errors(trees)).tolist() == [20, 86, 100]


def test_errors_follow_daidas_formula_below_zero_too():
    draws = random.Random(0)
    trees = [random_tree(draws, {"add": 2}, [0], draws.randrange(9)) for _ in range(200)]
    scores = [
        30 * (1 - abs(3 - depth(tree)) / 3) + (70 * (1 - abs(6 - (size(tree) + 1) / 2) / 6) if depth(tree) == 3 else 0)
        for tree in trees
    ]
    assert min(scores) < 0
    errors = Lid(name="lid", depth=3, leaves=6).build(None, 0).errors(forest_of(trees))
    assert 100 - errors == pytest.approx(scores)


@pytest.mark.parametrize("wanted", [2, 9])
def test_an_impossible_shape_is_refused(wanted, tmp_path):
    reply = refusal("run", "problem=lid", f"problem.depth={wanted}", "problem.leaves=9", f"out={tmp_path}", *INLINE)
    assert "problem.depth from 4 to 8" in reply


@pytest.mark.parametrize(
    "wishes",
    [{}, {"adjoin_at_foot": False, "max_depth": 6}, {"mutation": EVERY_MUTATION, "functions": ["add", "sin"]}],
    ids=["default", "limited", "every mutation"],
)
def test_compiled_steps_give_the_bits_of_plain_ones(wishes):
    chosen, outcomes = Lid(name="lid", depth=6, leaves=24), []
    settings = settings_for("tag3p", chosen, climb=True, steps=100, **wishes)
    for is_plain in False, True:
        climber, history = settings.build(chosen.build(None, 0), IslandContext(0, 0, stream("lid"))), []
        assert climber.strategy.compiled
        if is_plain:
            climber.strategy.compiled = None
        for _ in range(5):
            climber.next_generation()
            history.append(({key: value.tolist() for key, value in climber.state().items()}, climber.rows["validity"]))
        outcomes.append((history, climber.evaluator.totals))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][1].evaluations == 401 and outcomes[0][1].best_error < 70


def test_the_climber_never_goes_down_and_takes_ties():
    climber, seen = evolved("tag3p", "multiplexer", climb=True, pace=2), []
    for _ in range(100):
        climber.next_generation()
        seen.append((climber.population.errors[0], climber.population.stored[0].tolist()))
    steps = [(new[0] - old[0], new[1] != old[1]) for old, new in itertools.pairwise(seen)]
    assert max(steps) == (0, True) and min(steps)[0] < 0


def test_an_invalid_child_gives_way_to_its_parent():
    breeder = evolved("tag3p", "sextic", 5, max_depth=3, mutation=["duplication"], mutation_rate=1)
    assert breeder.population.sizes.all()


@pytest.mark.parametrize("problem", ["lid", "sextic"])
def test_climbing_islands_resume_and_spend_their_budget(problem, tmp_path):
    common = [f"problem={problem}", "engine=tag3p", "engine.climb=true", "engine.steps=20", "islands.count=2"]
    common += ["islands.interval=2", "budget.stop_on_success=false"]
    whole = run(tmp_path / "whole", *common, "budget.evaluations=333")
    run(tmp_path / "parts", *common, "budget.evaluations=150", "checkpoint_seconds=0")
    run(tmp_path / "parts", *common, "budget.evaluations=333", "probes=[locality]")
    ((run_id, evaluations),) = whole.runs[["run_id", "evaluations"]].to_numpy()
    assert evaluations == 333 and whole.migrations["accepted"].any()
    for table in "generations", "migrations", "models", "validity":
        pd.testing.assert_frame_equal(*(table_of(tmp_path / out, table, run_id) for out in ("whole", "parts")))


def test_a_solution_has_the_shape(tmp_path):
    record = run(tmp_path, "problem=lid", "problem.depth=7", "problem.leaves=20", "engine=tag3p", "engine.climb=true")
    tree = Forest.of([record.model().tree])
    assert record.runs["solved"].all() and np.array_equal([tree.sizes, tree.depths()], [[39], [7]])


@pytest.mark.long
def test_a_small_study(tmp_path):
    small = ["repeats=1", "budget.evaluations=1000", "methods=[tree,climber]"]
    reply = sgp("study", "structural-difficulty", *small, f"out={tmp_path}", "--json")
    tables = json.loads(reply.out)["tables"]
    assert reply.status == 0 and [row["Reference"] for row in tables["calibration"]] == ["20/20"] * 6 + ["11/20"]
    assert [row["Method"] for row in tables["plane"]] == ["tree", "climber"]
    assert tables["by-leaves"][-1] == {"leaves": 1024, "tree": "0/1", "climber": "0/1"}
