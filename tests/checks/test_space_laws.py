"""The exact laws of search spaces, against worked examples and independent enumeration."""

import itertools
from collections import Counter

import numpy as np
import pytest
from oracles import BOOLEAN, assert_distributed, evaluate, subtree_children, trees_of

from analysis.checks.support.behaviour_laws import (
    AND_OR,
    XOR,
    Instruction,
    every_instruction,
    nand_laws,
    register_law,
)
from analysis.checks.support.behaviours import GATES, BehaviourSampler
from analysis.checks.support.black_boxes import evolving, in_order, inferring
from analysis.checks.support.error_classes import class_names, classes_of, counts_in
from analysis.checks.support.population_chain import PopulationChain
from analysis.checks.support.spaces import ProgramSpace, every_tree
from sgp.core.context import IslandContext
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.randomness import stream
from sgp.trees.alphabet import FIRST, alphabet

A, B, C = 0b0001, 0b0111, 0b0101  # m0 AND m1, m0 OR m1, and m1
REGRESSION = [(0, 1, 2), (1, 0, 1), (2, 1, 0)]


def majority(**engine):
    defaults = {"functions": ["and"], "max_size": 3, "population": 2, "elites": 0, "points": "uniform"}
    return ProgramSpace.of({"problem": {"name": "majority", "bits": 2}, "engine": {**defaults, **engine}}, 0)


@pytest.mark.parametrize("length", [1, 2, 4, 10])
def test_the_two_bit_chain(length):
    law = register_law(AND_OR, length)
    assert law[[A, B, C]].tolist() == [2**-length, 2**-length, 1 - 2 ** (1 - length)]
    assert_distributed(np.repeat(np.arange(16), BehaviourSampler(10_000, 0).of_instructions(AND_OR, length)), law)


def test_a_lone_xor_alternates():
    xor = (Instruction("xor", 0, 0, 1),)
    assert [register_law(xor, length).argmax() for length in range(1, 5)] == [XOR, 0b0011] * 2
    assert [BehaviourSampler(5, 0).of_instructions(xor, length).argmax() for length in range(1, 5)] == [XOR, 0b0011] * 2


def test_only_unprotected_inputs_leave_nothing_but_constants():
    unprotected, protected = (register_law(every_instruction(GATES, each), 1000) for each in (False, True))
    assert unprotected[[0, 15]] == pytest.approx([0.5, 0.5])
    assert protected.min() > 1e-4  # XOR is the rarest


def test_the_reference_shares_of_xor_among_nand_trees():
    laws = nand_laws(801)
    shares = [laws[size][XOR] for size in (11, 13, 21, 101, 801)]
    assert shares == pytest.approx([0.026786, 0, 0.007928, 0.013984, 0.014444], abs=5e-7)


def test_the_law_of_nand_trees_is_that_of_enumeration():
    symbols, inputs = alphabet("boolean", ["nand"], 2), np.array([[0, 0, 1, 1], [0, 1, 0, 1]], bool)
    trees = trees_of(Forest.of(every_tree(tuple(symbols[FIRST:].tolist()), 11, 11)))
    tables = [evaluate(tree, inputs, BOOLEAN) @ [8, 4, 2, 1] for tree in trees]
    assert len(set(trees)) == len(trees) == 42 * 2**6
    assert np.bincount(tables, minlength=16) / len(trees) == pytest.approx(nand_laws(11)[11])


def test_classes_of_errors_keep_ties_together_and_none_is_empty():
    errors = np.array([*[2.0] * 60, *np.linspace(2.5, 3, 20), *[np.inf] * 20])
    assert classes_of(errors[[0, 60, 80]]).tolist() == [2, 2.5]
    cuts = classes_of(errors)
    assert class_names(cuts) == ["error ≤ 2", "2 < error ≤ 2.74", "2.74 < error"]
    assert counts_in(cuts, errors).tolist() == [60, 10, 30]


def test_the_worked_example_of_no_free_lunch():
    def tries(search, functions):
        return np.mean([search(errors).index(errors.index(0)) + 1 for errors in functions])

    clever, permutations = inferring(REGRESSION), list(itertools.permutations(range(3)))
    assert [clever(errors) for errors in REGRESSION] == [[0, 1, 2], [0, 1, 2], [0, 2, 1]]
    assert tries(in_order, permutations) == tries(clever, permutations) == 2
    assert (tries(in_order, REGRESSION), tries(clever, REGRESSION)) == (2, pytest.approx(5 / 3))


def test_the_engine_as_a_black_box_is_steered_by_the_errors():
    space = majority(mutation_rate=0.5)
    searches = [evolving(space, space.programs(6), population=3, seed=seed) for seed in range(10)]
    orders = [(search((0, 1, 2, 3, 4, 5)), search((5, 4, 3, 2, 1, 0))) for search in searches]
    assert any(first != second for first, second in orders)
    assert all(sorted(first) == sorted(second) == list(range(6)) for first, second in orders)


def test_a_space_keeps_its_limits_and_a_large_one_is_refused():
    assert len(majority(max_size=7, max_depth=1).programs(200)) == 6
    for limit in (9, 1_000_000, None):
        with pytest.raises(InputError, match=r"engine\.max_size"):
            majority(max_size=limit).programs(200)


def test_a_chain_of_crossover_is_that_of_enumerated_children():
    chain = PopulationChain(majority(selection="uniform", crossover_rate=1, mutation_rate=0, points="90/10"))
    trees = trees_of(Forest.of(chain.programs))
    for state, row in zip(chain.states, chain.moves, strict=True):
        children = Counter()
        for root, donor in itertools.product(np.repeat(np.arange(6), state), repeat=2):
            for child, chance in subtree_children(trees[root], trees[donor], 0.9).items():
                children[child if child in trees else trees[root]] += float(chance) / 4
        law = np.array([children[tree] for tree in trees])
        assert row == pytest.approx([np.prod(law**after) * (3 - after.max()) for after in chain.states])


@pytest.mark.parametrize(
    "settings",
    [
        {"elites": 1, "population": 3},
        {"selection": "proportionate", "points": "90/10", "mutation": ["point", "subtree", "subtree"]},
        {"selection": "truncation", "truncation": 0.5, "parsimony": 1, "mutation_depth": 2},
    ],
    ids=str,
)
def test_the_engine_steps_as_the_chain_says_where_errors_tie(settings):
    first = {"initial_programs": ["d0", "and(d1, d1)"], "mutation_rate": 0.8, "mutation_depth": 1}
    space = majority(**first | settings)
    chain, engine = PopulationChain(space), space.settings.build(space.problem, IslandContext(0, 0, stream(0)))

    def state():
        trees = engine.population.programs
        members = [chain.programs.index(tuple(trees[each].tolist())) for each in range(len(trees))]
        return chain.state_of(np.bincount(members, minlength=6)[None])[0]

    engine.next_generation()
    start, saved, reached = state(), engine.state(), []
    for _ in range(2000):
        engine.restore(saved)
        engine.next_generation()
        reached.append(state())
    row, counts = chain.moves[start], np.bincount(reached, minlength=len(chain.states))
    outcomes = np.where((row > 0) & (row < 0.01), row.argmax(), np.arange(len(row)))  # rare ones join the likeliest
    assert_distributed(np.repeat(outcomes, counts), np.bincount(outcomes, row))


@pytest.mark.parametrize(
    ("settings", "chance", "is_ergodic"),
    [
        ({}, 0.5 / 3 * 2 / 12, True),
        ({"points": "90/10"}, 0.5 * 0.9 * 2 / 12, True),
        ({"mutation": ["subtree", "point"]}, 0.25 / 3 * 2 / 12, True),
        ({"elites": 1}, 0.5 / 3 * 2 / 12, False),
        ({"mutation_depth": 0}, 0, False),
        ({"mutation_rate": 0}, 0, False),
    ],
)
def test_what_the_bound_and_ergodicity_need(settings, chance, is_ergodic):
    """Two of the six programs are solutions."""
    chain = PopulationChain(majority(**{"mutation": ["subtree"], "mutation_rate": 0.5, "mutation_depth": 1} | settings))
    assert chain.moves.sum(axis=1) == pytest.approx(1)
    assert chain.least_chance_of_a_solution() == pytest.approx(chance)
    assert (chain.pairs_apart() == 0) == is_ergodic
    births = 2 - settings.get("elites", 0)
    assert chain.moves[:, ~chain.is_solved].sum(axis=1).max() <= (1 - chance) ** births + 1e-12
