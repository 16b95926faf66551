"""Tree edit distance, and the probes `locality` and `convergence`."""

import functools
import random

import numpy as np
import pytest
from every_engine import evolved, migration_of, problem_named
from oracles import arguments, forest_of, random_tree, replaced, size, subtrees, trees_of

from sgp.probes import convergence, locality
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.graph_building import expanded
from sgp.programs.parser import parse
from sgp.trees.distance import UNKNOWN, edit_distances


def forest(*texts):
    return Forest.of([parse(text, "real", ["x", "y"]) if text else [] for text in texts])


@functools.cache
def distance(first, second):
    """Between two tuples of trees, by the definition."""
    if not first or not second:
        return sum(map(size, first + second))
    (*p, v), (*q, w) = first, second
    differ = (v[0] if arguments(v) else v) != (w[0] if arguments(w) else w)
    return min(
        distance((*p, *arguments(v)), second) + 1,
        distance(first, (*q, *arguments(w))) + 1,
        distance(arguments(v), arguments(w)) + distance(tuple(p), tuple(q)) + differ,
    )


def test_small_distances():
    assert edit_distances(forest("x", "x+y", "x+x*y", "x"), forest("x+y", "y+x", "x*y", "x")).tolist() == [2, 2, 2, 0]


def test_distances_follow_the_definition():
    draws, pairs = random.Random(0), []
    grown = functools.partial(random_tree, draws, {"add": 2, "mul": 2, "sin": 1, "if": 3}, [0, 1])
    for _ in range(500):
        parent = child = grown(3)
        for _ in range(draws.randrange(1, 3)):
            graft = draws.choice([grown(2), *subtrees(parent).values()])
            child = replaced(child, draws.choice(list(subtrees(child))), graft)
        pairs.append((parent, child))
    assert edit_distances(*map(forest_of, zip(*pairs, strict=True))).tolist() == [
        distance((a,), (b,)) for a, b in pairs
    ]


def test_only_the_parts_that_differ_must_be_small():
    sums, products = "+".join("x" * 3000), "*".join("y" * 3000)
    assert edit_distances(forest(f"y+{sums}", sums), forest(f"sin(y)+{sums}", products)).tolist() == [1, UNKNOWN]


def test_rows_tell_invalid_neutral_and_changed_children():
    rows = locality.rows(problem_named("sextic")[1], "any", forest("x", "x", "x", ""), forest("x*1", "x*2", "", "x"))
    assert [row[1:] for row in rows] == [
        (1, 3, 2, True),
        (1, 3, 2, False),
        (1, None, None, None),
        (None, 1, None, None),
    ]


@pytest.mark.parametrize("rates", [(1, 0), (0, 1), (1, 1)])
def test_geometric_children_are_measured_as_whole_programs(rates):
    settings = dict(zip(("crossover_rate", "mutation_rate"), rates, strict=True))
    engine = evolved("gsgp", "sextic", 2, ["locality"], pace=6, elites=0, initial_depth=(1, 2), **settings)
    rows, children = (
        engine.rows["locality"][-6:],
        [expanded(migration_of(engine).graph_of(child)) for child in range(6)],
    )
    assert [size for _, _, size, *_ in rows] == list(map(len, children))
    assert all(distance == size - parent_size for _, parent_size, size, distance, _ in rows)


def test_convergence_counts_matching_pairs_by_position():
    programs = lower(forest("x + y", "x + x*y", "y * (x*x)", "x"))
    assert convergence.rows(programs) == [(0, 12, 12, 2), (1, 18, 12, 4), (2, 12, 4, 2)]


@pytest.mark.parametrize("name", ["tree", "gsgp", "slp"])
def test_convergence_reads_the_whole_population(name):
    engine = evolved(name, "multiplexer", 2)
    trees = Forest.of([expanded(migration_of(engine).graph_of(individual)) for individual in range(24)])
    depths = [len(path) for tree in trees_of(trees) for path in subtrees(tree)]
    rows = convergence.rows(migration_of(engine).sample_graph())
    assert rows == convergence.rows(lower(trees))
    assert [comparisons for _, comparisons, *_ in rows] == (23 * np.bincount(depths)[:9]).tolist()
