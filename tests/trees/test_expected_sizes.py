"""The exact means that the record's predictions rest on, and per-node mutation."""

import itertools
import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from oracles import FALSE_ALARM, assert_distributed, forest_of, point_chances, random_tree, size, subtrees, trees_of
from scipy.stats import norm

from sgp.randomness import stream
from sgp.trees.alphabet import alphabet
from sgp.trees.edits import UNIFORM_POINTS, Limits, splice
from sgp.trees.mutation import expected_changes, per_node
from sgp.trees.operators import MUTATIONS
from sgp.trees.subtrees import mean_subtree_sizes
from sgp.trees.variation import Variation

FUNCTIONS = {"sin": 1, "add": 2, "mul": 2, "if": 3}
SYMBOLS = alphabet("real", list(FUNCTIONS), 2, [3.5])
NO_LIMITS = Limits(10_000, 10_000)
PARENTS = [0, ("sin", 3.5), ("add", ("if", 0, ("sin", 1), 3.5), ("mul", 1, ("add", 0, 1)))]


@pytest.mark.parametrize("probability", [None, Fraction(9, 10), Fraction(1)])
def test_mean_subtree_sizes_match_enumeration(probability):
    random = Random(0)
    trees = [random_tree(random, FUNCTIONS, [0, 1], random.randrange(5)) for _ in range(100)]
    expected = [
        float(sum(chance * size(subtrees(tree)[path]) for path, chance in point_chances(tree, probability).items()))
        for tree in trees
    ]
    assert mean_subtree_sizes(forest_of(trees), float(probability or UNIFORM_POINTS)) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["subtree", "point", "hoist", "shrink", "constant", "size_fair"])
@pytest.mark.parametrize(("points", "depth"), [(UNIFORM_POINTS, 4), (0.9, 2), (0.9, 0)])
def test_mutations_change_size_by_what_is_expected(name, points, depth):
    variation, draws = Variation(SYMBOLS, NO_LIMITS, stream(0), points, mutation_depth=depth), 20_000
    for parent, expected in zip(PARENTS, expected_changes(name, forest_of(PARENTS), variation), strict=True):
        parents = forest_of([parent]).take(np.zeros(draws, int))
        changes = splice(parents, MUTATIONS[name](parents, variation), NO_LIMITS)[0].sizes - size(parent)
        assert abs(changes.mean() - expected) <= norm.isf(FALSE_ALARM / 2) * changes.std() / math.sqrt(draws) + 1e-12


def test_the_mean_graft_is_unknown_where_growth_can_be_cut_short():
    variation = Variation(SYMBOLS, Limits(50, 50), stream(0), mutation_depth=9)
    assert np.isnan(expected_changes("subtree", forest_of(PARENTS), variation)).all()


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_each_node_mutates_on_its_own_into_another_symbol_of_its_arity(rate):
    parent = ("add", 0, ("sin", 3.5))
    parents = forest_of([parent]).take(np.zeros(10_000, int))
    children = per_node(parents, rate, Variation(SYMBOLS, NO_LIMITS, stream(0)))

    def chance(old, new, others):
        return 1 - rate if new == old else rate / others

    chances = {
        (root, left, ("sin", right)): chance("add", root, 1) * chance(0, left, 2) * chance(3.5, right, 2)
        for root, left, right in itertools.product(["add", "mul"], [0, 1, 3.5], [0, 1, 3.5])
    }
    assert_distributed(trees_of(children), chances)
    assert set(trees_of(parents)) == {parent}
