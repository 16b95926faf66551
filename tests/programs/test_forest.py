from random import Random

import numpy as np
import pytest
from oracles import REAL, arities, depth, forest_of, random_tree, size, trees_of

from sgp.programs.forest import Forest


def some_trees(random, count):
    return [random_tree(random, arities(REAL), [0, 1, -0.5], random.randrange(6)) for _ in range(count)]


def test_sizes_and_depths():
    trees = some_trees(Random(0), 300)
    forest = forest_of(trees)
    assert forest.sizes.tolist() == [size(tree) for tree in trees]
    assert forest.depths().tolist() == [depth(tree) for tree in trees]
    assert forest.nodes == sum(map(size, trees))


def test_a_forest_behaves_as_a_list_and_never_disturbs_those_that_share_its_words():
    random = Random(1)
    trees = some_trees(random, 20)
    forest, earlier = forest_of(trees).compact(spare=100), []
    for _ in range(200):
        chosen = random.choices(range(20), k=5)
        earlier.append((forest.take(np.array(chosen)), [trees[index] for index in chosen]))
        sibling = forest.take(slice(None))
        sibling.put(np.array([0]), forest_of(some_trees(random, 1)))
        positions, new = random.sample(range(20), 3), some_trees(random, 3)
        forest.put(np.array(positions), forest_of(new))
        for position, tree in zip(positions, new, strict=True):
            trees[position] = tree
        assert trees_of(forest) == trees
    assert all(trees_of(taken) == expected for taken, expected in earlier)
    assert trees_of(Forest.joined([earlier[0][0], forest])) == earlier[0][1] + trees


def test_replacing_trees_does_not_pile_up_words():
    forest = forest_of([("add", 0, 1)] * 10)
    for step in range(1000):
        forest.put(np.array([step % 10]), forest_of([("mul", 0, 1)]))
    assert len(forest.words) <= 2 * forest.nodes


def test_the_empty_forest():
    empty = Forest.of([])
    assert (len(empty), empty.nodes, len(empty.depths()), len(empty.compact())) == (0, 0, 0, 0)
    assert trees_of(Forest.joined([empty, forest_of([0])])) == [0]


@pytest.mark.parametrize("spare", [0, 2, 50])
def test_trees_take_the_places_of_others_and_leave_both_forests_whole(spare):
    others, new = Forest.of([[1], [2, 2], [3], [4, 4, 4]]), Forest.of([[7, 7], [8]]).compact(spare)
    merged = new.in_place_of(np.array([3, 0]), others)
    new.put(np.array([1]), Forest.of([[9, 9]]))  # must not write into the room that `merged` took over
    assert [merged[at].tolist() for at in range(4)] == [[8], [2, 2], [3], [7, 7]]
    assert (new[0].tolist(), others[3].tolist()) == ([7, 7], [4, 4, 4])
