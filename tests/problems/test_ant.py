from random import Random

import numpy as np
import pytest
from oracles import ant_meals, forest_of, random_tree, trees_of

from sgp.problems.built_in.ant import SantaFe, trail
from sgp.programs.ant import ACTIONS, Trail
from sgp.programs.forest import Forest
from sgp.programs.parser import parse

KOZA = (
    "if_food(move, prog3(left, prog2(if_food(move, right), prog2(right, prog2(left, right))),"
    " prog2(if_food(move, left), move)))"
)


def test_the_trail_is_the_published_one(shared_data):
    lines = (shared_data / "santafe.txt").read_text().split()
    assert trail().tolist() == [[cell == "#" for cell in line] for line in lines]


@pytest.mark.parametrize(
    ("program", "steps", "meals"),
    [(KOZA, 545, 89), (KOZA, 544, 88), (KOZA, 400, 79), ("move", 600, 3), ("if_food(move, right)", 600, 11)],
)
def test_known_ants(program, steps, meals):
    forest = Forest.of([parse(program, "ant", ACTIONS)])
    assert SantaFe(name="ant", steps=steps).build(None, 0).errors(forest).tolist() == [89 - meals]
    assert ant_meals(trees_of(forest)[0], trail(), steps) == meals


@pytest.mark.parametrize(("count", "steps"), [(1, 600), (7, 1), (8, 2), (9, 37), (150, 600)])
@pytest.mark.parametrize("shape", [None, (9, 14)], ids=["Santa Fe", "oblong"])
def test_random_ants_match_a_plain_simulation(count, steps, shape):
    food = trail() if shape is None else np.random.default_rng(0).random(shape) < 0.5
    random = Random(count)
    functions = {"if_food": 2, "prog2": 2, "prog3": 3}
    trees = [random_tree(random, functions, [0, 0, 1, 2], random.randrange(6)) for _ in range(count)]
    eaten = Trail(food).eaten(forest_of(trees, "ant"), steps)
    assert eaten.tolist() == [ant_meals(tree, food, steps) for tree in trees]


def test_an_ant_2000_deep():
    tree = parse("prog2(move, " * 2000 + "left" + ")" * 2000, "ant", ACTIONS)
    assert Trail(trail()).eaten(Forest.of([tree]), 600).tolist() == [3]
