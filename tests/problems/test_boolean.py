import itertools
from random import Random

import numpy as np
import pytest
from oracles import BOOLEAN, FALSE_ALARM, arities, evaluate, forest_of, random_tree
from scipy.stats import binomtest

from sgp.problems.finite_valued import all_cases
from sgp.problems.registry import PROBLEMS
from sgp.programs.forest import Forest
from sgp.programs.parser import parse


def multiplexed(case):
    address = {3: 1, 6: 2, 11: 3}[len(case)]
    return case[address + int("".join(map(str, case[:address])), 2)]


TARGETS = {
    "parity": (lambda case: sum(case) % 2 == 0, [1, 2, 3, 5, 6, 7, 9, 10, 15]),
    "majority": (lambda case: sum(case) > len(case) / 2, [1, 5, 6, 7]),
    "comparator": (lambda case: case[: len(case) // 2] < case[len(case) // 2 :], [2, 6, 8]),
    "multiplexer": (multiplexed, [3, 6, 11]),
}


def build(name, bits):
    return PROBLEMS[name](name=name, bits=bits).build(None, 0)


@pytest.mark.parametrize(("name", "bits"), [(name, bits) for name in TARGETS for bits in TARGETS[name][1]])
def test_errors_count_the_wrong_cases(name, bits):
    cases = list(itertools.product((0, 1), repeat=bits))
    inputs, target = np.array(cases, bool).T, np.array([TARGETS[name][0](case) for case in cases], bool)
    random = Random(bits)
    trees = [random_tree(random, arities(BOOLEAN), range(bits), 4) for _ in range(100)]
    expected = [np.count_nonzero(evaluate(tree, inputs, BOOLEAN) != target) for tree in trees]
    assert build(name, bits).errors(forest_of(trees, "boolean")).tolist() == expected


@pytest.mark.parametrize("bits", [3, 4, 5, 6])
def test_a_constant_or_one_input_gets_half_of_parity(bits):
    trees = [*range(bits), ("xor", 0, 0), ("nand", 0, ("not", 0))]
    assert set(build("parity", bits).errors(forest_of(trees, "boolean"))) == {2**bits / 2}


def test_the_perfect_multiplexer_is_the_first_solution():
    problem = build("multiplexer", 6)
    perfect = "if(a0, if(a1, d3, d2), if(a1, d1, d0))"
    forest = Forest.of([parse(text, "boolean", problem.input_names) for text in ("d0", perfect, perfect)])
    errors = problem.errors(forest)
    assert errors.tolist() == [24, 0, 0]
    assert problem.first_solution(forest, errors, 0) == 1


def test_random_tables_are_fair_and_follow_their_seed():
    settings = PROBLEMS["random_boolean"](name="random_boolean", bits=12)
    first, again, other = (settings.target(all_cases(12), seed) for seed in (0, 0, 1))
    assert (first == again).all()
    for flips in (first, first == other):
        assert binomtest(int(flips.sum()), 4096).pvalue > FALSE_ALARM


@pytest.mark.parametrize(("name", "bits"), [("multiplexer", 7), ("comparator", 5), ("parity", 0), ("parity", 40)])
def test_impossible_sizes_are_refused(name, bits):
    with pytest.raises(ValueError, match="bits"):
        build(name, bits)
