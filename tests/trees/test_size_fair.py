from collections import Counter
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from oracles import (
    FALSE_ALARM,
    assert_distributed,
    forest_of,
    point_chances,
    random_tree,
    replaced,
    size,
    subtrees,
    trees_of,
)
from scipy.stats import ttest_1samp

from sgp.randomness import stream
from sgp.trees.alphabet import alphabet
from sgp.trees.edits import UNIFORM_POINTS, Limits, splice
from sgp.trees.operators import CROSSOVERS, MUTATIONS
from sgp.trees.variation import Variation

NO_LIMITS = Limits(10_000, 10_000)
FUNCTIONS = {"sin": 1, "add": 2, "if": 3}
PARENT = ("add", ("if", 0, ("sin", 1), 0), ("add", 1, ("add", 0, 1)))
DONOR = ("add", ("add", ("sin", 0), 0), ("add", ("if", 1, 1, 0), ("add", 1, 0)))
POINTS = {"uniform": (UNIFORM_POINTS, None), "90/10": (0.9, Fraction(9, 10))}


def chain(nodes):
    return ("add", 0, chain(nodes - 2)) if nodes > 1 else 0


def variation(functions=FUNCTIONS, points="uniform"):
    return Variation(alphabet("real", list(functions), 2), NO_LIMITS, stream(0), POINTS[points][0])


def crossed(trees, parents, donors, points="uniform"):
    """The sizes removed and inserted, and the children."""
    forest = forest_of(trees)
    roots = forest.take(parents)
    edits = CROSSOVERS["size_fair"](roots, np.arange(len(parents)), forest.take(donors), variation(points=points))
    return *np.diff(edits.spans)[:, ::2].T, splice(roots, edits, NO_LIMITS)[0]


def size_chances(removed, sizes):
    sizes = {other for other in sizes if other <= 2 * removed + 1}
    above, below = [other for other in sizes if other > removed], [other for other in sizes if other < removed]
    if not (above and below):
        return {removed: Fraction(1)} if removed in sizes else {}
    same = Fraction(removed in sizes, removed)
    up, down = Fraction(sum(above), len(above)) - removed, removed - Fraction(sum(below), len(below))
    chances = dict.fromkeys(above, (1 - same) * down / (len(above) * (up + down)))
    return {**chances, **dict.fromkeys(below, (1 - same) * up / (len(below) * (up + down))), removed: same}


def child_chances(parent, donor, points):
    children, grafts = Counter(), list(subtrees(donor).values())
    counts = Counter(map(size, grafts))
    for cut, chance in point_chances(parent, POINTS[points][1]).items():
        chances = size_chances(size(subtrees(parent)[cut]), counts)
        for graft in grafts:
            children[replaced(parent, cut, graft)] += chance * chances.get(size(graft), 0) / counts[size(graft)]
    return {child: chance / children.total() for child, chance in children.items()}  # a cut with no match is redrawn


def test_three_nodes_give_way_to_1_3_5_or_7_with_the_reference_chances():
    reference = {1: Fraction(2, 5), 3: Fraction(1, 3), 5: Fraction(2, 15), 7: Fraction(2, 15)}
    removed, inserted, _ = crossed([chain(3), chain(11)], np.zeros(60_000, int), np.ones(60_000, int))
    assert size_chances(3, [1, 3, 5, 7, 9, 11]) == reference
    assert_distributed(inserted[removed == 3], reference)
    assert set(inserted[removed == 1]) == {1}


@pytest.mark.parametrize("points", POINTS)
@pytest.mark.parametrize(
    ("parent", "donor"), [(PARENT, DONOR), (DONOR, PARENT), (PARENT, chain(7)), (PARENT, 1), (0, DONOR)]
)
def test_each_child_comes_with_its_exact_chance(parent, donor, points):
    chances = child_chances(parent, donor, points)
    assert sum(chance * size(child) for child, chance in chances.items()) == size(parent)
    children = crossed([parent, donor], np.zeros(30_000, int), np.ones(30_000, int), points)[2]
    assert_distributed(trees_of(children), chances)


def test_crossover_keeps_the_mean_size_of_random_trees():
    random, rng = Random(0), np.random.default_rng(0)
    trees = [random_tree(random, FUNCTIONS, [0, 1], random.randrange(7)) for _ in range(200)]
    removed, inserted, _ = crossed(trees, *rng.integers(200, size=(2, 100_000)), "90/10")
    assert (inserted <= 2 * removed + 1).all()
    assert ttest_1samp(inserted - removed, 0).pvalue > FALSE_ALARM


@pytest.mark.parametrize(
    ("functions", "parent", "new_sizes"),
    [
        (["sin", "add"], chain(7), {1: [1], 3: [2, 3, 4], 5: [3, 4, 5, 6, 7], 7: [4, 5, 6, 7, 8, 9, 10]}),
        (["add"], chain(9), {1: [1], 3: [3], 5: [3, 5, 7], 7: [5, 7, 9], 9: [5, 7, 9, 11, 13]}),
        (["add", "if"], ("add", chain(3), ("if", 0, 0, 0)), {1: [1], 3: [3], 4: [3, 4, 5], 8: range(4, 13)}),
        (["if"], ("if", 0, 0, ("if", 0, 0, 0)), {1: [1], 4: [4], 7: [4, 7, 10]}),
        (["add"], 0, {1: [1]}),
    ],
)
def test_mutation_draws_uniformly_among_symmetric_pairs_of_feasible_sizes(functions, parent, new_sizes):
    parents = forest_of([parent]).take(np.zeros(10_000, int))
    edits = MUTATIONS["size_fair"](parents, variation(functions))
    removed, inserted = np.diff(edits.spans)[:, ::2].T
    assert set(removed) == set(new_sizes)
    for old, sizes in new_sizes.items():
        assert_distributed(inserted[removed == old], dict.fromkeys(sizes, 1 / len(sizes)))
    children = trees_of(splice(parents, edits, NO_LIMITS)[0])
    assert list(map(size, children)) == (size(parent) + inserted - removed).tolist()
