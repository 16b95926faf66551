"""The Royal Tree and Max, against recursive oracles and their published values."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from running import run

from sgp.core.context import IslandContext
from sgp.engines.suitability import kinds_taken_by, settings_for
from sgp.errors import InputError
from sgp.problems.built_in.max import Maximum
from sgp.problems.built_in.royal_tree import RoyalTree
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.randomness import stream
from sgp.search.recipe import ENGINES

LETTERS = "xABCDE"


def perfect(level):
    return (perfect(level - 1),) * level if level else ()


def text(tree):
    return f"{LETTERS[len(tree)]}({', '.join(map(text, tree))})" if tree else "x"


def score(tree):
    weights = [(2 if child == perfect(len(child)) else 1) if len(child) == len(tree) - 1 else 0 for child in tree]
    total = sum((weight or Fraction(1, 3)) * score(child) for weight, child in zip(weights, tree, strict=True))
    return total * (2 if tree == perfect(len(tree)) else 1) if tree else 1


def depth(tree):
    return 1 + max(map(depth, tree), default=-1)


def drawn(draws, level, room):
    if draws.random() < 0.3 or not room:
        return perfect(draws.randint(0, room))
    return tuple(drawn(draws, level, room - 1) for _ in range(draws.randint(0, level)))


def forest(*texts):
    return Forest.of([parse(each, "royal", ["x"]) for each in texts])


def royal(level):
    return RoyalTree(name="royal_tree", level=level).build(None, 0)


def max_errors(limit, *texts):
    problem = Maximum(name="max", depth=limit).build(None, 0)
    return problem.errors(Forest.of([parse(each, "real", ["half"]) for each in texts])).tolist()


def full(*operators):
    tree = "half"
    for operator in operators:
        tree = f"({tree} {operator} {tree})"
    return tree


@pytest.mark.parametrize(
    ("level", "points", "nodes"), [(1, 4, 2), (2, 32, 5), (3, 384, 16), (4, 6144, 65), (5, 122880, 326)]
)
def test_perfect_trees_have_the_published_scores(level, points, nodes):
    tree = forest(text(perfect(level)))
    assert (royal(level).perfect_score, royal(level).errors(tree)[0], tree.nodes) == (points, 0, nodes)


def test_a_misplaced_child_counts_a_third():
    assert royal(2).errors(forest("B(A(x), x)"))[0] == pytest.approx(32 - 25 / 3)


@pytest.mark.parametrize("level", [3, 5])
def test_random_trees_are_scored_and_measured_as_by_recursion(level):
    draws = random.Random(level)
    trees = [drawn(draws, level, level) for _ in range(100)]
    programs = forest(*map(text, trees))
    expected = [float(score(perfect(level)) - score(tree)) for tree in trees]
    assert royal(level).errors(programs) == pytest.approx(expected)
    sizes, depths = listings.measured(programs)
    assert programs.depths().tolist() == depths.tolist() == list(map(depth, trees))
    assert sizes.tolist() == programs.sizes.tolist()


def test_only_the_perfect_tree_solves():
    trees = [()]
    for _ in range(2):
        trees = [children for arity in range(3) for children in itertools.product(trees, repeat=arity)]
    errors = royal(2).errors(forest(*map(text, trees)))
    assert [tree for tree, error in zip(trees, errors, strict=True) if error <= 0] == [perfect(2)]


def test_an_oversized_tree_never_wins():
    deep, wide = (perfect(2),) * 2, ((perfect(1),) * 2,) * 3
    assert score(((deep, deep),) * 3) > score(perfect(2)) < score(wide)
    texts = map(text, [((deep, deep),) * 2, deep, wide, ((),) * 3])
    assert np.isposinf(royal(2).errors(forest(*texts))).all()
    assert max_errors(3, full(*"++++")) == [np.inf]


@pytest.mark.parametrize(("limit", "optimum"), [(3, 4), (4, 16), (5, 256), (6, 65536), (11, 2.0**512)])
def test_max_has_the_published_optimum(limit, optimum):
    best, lesser = full(*"++" + "*" * (limit - 2)), full(*"+*")
    assert max_errors(limit, best, lesser, "half") == [0, optimum - 1, 2 * optimum - 1]


def test_no_value_exceeds_the_optimum_of_max():
    values = {0.5}
    for _ in range(4):
        values |= {each for a, b in itertools.product(values, repeat=2) for each in (a + b, a * b)}
    assert max(values) == Maximum(name="max", depth=4).build(None, 0).optimum


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_holds_wide_functions_or_refuses_them(engine):
    chosen = RoyalTree(name="royal_tree", level=5)
    problem = chosen.build(None, 0)
    try:
        settings = settings_for(engine, chosen, **ENGINES[engine].paced(40))
        search = settings.build(problem, IslandContext(0, 0, stream(engine)))
    except InputError:
        assert "wide" not in kinds_taken_by(engine)
        return
    for _ in range(4):
        search.next_generation()
    champion = forest(search.model().formula)
    assert problem.errors(champion)[0] == search.evaluator.totals.best_error < np.inf
    for individual in np.flatnonzero(search.population.sizes):
        graph = settings.build_migration(search).graph_of(individual)
        assert isinstance(graph, str) or not {"D", "E"} & set(problem.model(graph).formula)
        assert isinstance(graph, str) or np.isfinite(problem.errors(forest(problem.model(graph).formula))[0])


def test_wide_trees_are_probed_and_migrate_and_resume(tmp_path):
    given = ["problem=royal_tree", "problem.level=4", "engine.population=30", "islands.engines=[tree,tree,gggp]"]
    given += ["islands.count=3", "islands.interval=2", "probes=[locality,convergence,programs]"]
    whole = run(tmp_path / "whole", *given, "budget.generations=8")
    run(tmp_path / "parts", *given, "budget.generations=4", "checkpoint_seconds=0")
    parts = run(tmp_path / "parts", *given, "budget.generations=8")
    assert whole.migrations["accepted"].any()
    assert whole.programs["depth"].max() == 4
    (row,) = whole.runs.itertuples()
    assert parts.model(row.run_id).formula == whole.model(row.run_id).formula
    assert royal(4).errors(forest(whole.model(row.run_id).formula))[0] == row.best_error


def test_the_model_of_max_is_its_value(tmp_path):
    record = run(tmp_path, "problem=max", "problem.depth=3", "engine.population=100")
    model = record.model(record.runs["run_id"].iloc[0])
    assert (model.used_inputs, model.predict([[7.0]]).tolist()) == ([], [4.0])
