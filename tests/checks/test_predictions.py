"""The formulas behind the checks, against exact reference values and brute force."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import oracles
import pandas as pd
import pytest

from analysis.checks.support.births import bias
from analysis.checks.support.lagrange_law import LagrangeLaw
from analysis.checks.support.price_split import price_split
from analysis.checks.support.programs import TreeLanguage
from analysis.checks.support.schemata import Parents, matches, schema_of, tree_of
from sgp.errors import InputError
from sgp.search.parsimony import proportionate_penalty
from sgp.selection import by_key, probabilities

LANGUAGE = TreeLanguage("real", ["x", "y"], [])
W = Parents(
    [tree_of(LANGUAGE.tree(text).tolist()) for text in ("x", "x + y", "y - x", "x + y + 3")], [0.1, 0.2, 0.3, 0.4]
)
SIZES, FITNESS = np.array([1, 3, 3, 5]), np.array([1.0, 2, 4, 4])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=", ["1/10", "1313/5625", "1387/10000", "1/10"]),
        ("(+ x =)", ["1/5", "1649/11250", "17459/60000", "9/50"]),
        ("(sub x x)", ["0", "13/375", "83/40000", "1/50"]),
    ],
)
def test_schema_chances(text, expected):
    schema = schema_of(text, LANGUAGE)
    subtree = [W.subtree_crossover(schema, points) for points in ("uniform", "90/10")]
    found = [W.copying(schema), *subtree, W.one_point_crossover(schema)]
    assert found == pytest.approx([float(Fraction(value)) for value in expected], abs=1e-14)


def fits(tree, pattern):
    if not isinstance(pattern, tuple):
        return not isinstance(tree, tuple) and pattern in ("=", tree)
    is_alike = isinstance(tree, tuple) and len(tree) == len(pattern) and pattern[0] in ("=", tree[0])
    return is_alike and all(map(fits, tree[1:], pattern[1:]))


def blurred(tree, rng):
    if not isinstance(tree, tuple):
        return rng.choice(["=", tree])
    return (rng.choice(["=", tree[0]]), *(blurred(argument, rng) for argument in tree[1:]))


def written(pattern):
    return (
        f"({' '.join(map(written, pattern))})" if isinstance(pattern, tuple) else {0: "x", 1: "y"}.get(pattern, pattern)
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("crossover", ["uniform", "90/10", "one_point"])
def test_schema_chances_equal_enumeration_with_mixed_arities(crossover, seed):
    rng, chances = random.Random(seed), [0.5, 0.3, 0.2]
    trees = [oracles.random_tree(rng, {"neg": 1, "add": 2, "mul": 2, "if": 3}, [0, 1], 2) for _ in chances]
    children = []
    for (parent, first), (donor, second) in itertools.product(zip(trees, chances, strict=True), repeat=2):
        born = (
            oracles.one_point_children(parent, donor)
            if crossover == "one_point"
            else oracles.subtree_children(parent, donor, Fraction(9, 10) if crossover == "90/10" else None)
        )
        children += [(child, first * second * chance) for child, chance in born.items()]
    parents = Parents([tree_of(oracles.words_of(tree)) for tree in trees], chances)
    for child, _ in rng.choices(children, k=10):
        pattern = blurred(child, rng)
        schema = schema_of(written(pattern), LANGUAGE)
        found = (
            parents.one_point_crossover(schema)
            if crossover == "one_point"
            else parents.subtree_crossover(schema, crossover)
        )
        assert found == pytest.approx(sum(chance for tree, chance in children if fits(tree, pattern)))


def test_a_schema_may_name_a_constant():
    assert [matches(tree, schema_of("(= (= = =) 3)", LANGUAGE)) for tree in W.trees] == [False, False, False, True]


@pytest.mark.parametrize(
    "text", ["", "(+ x)", "(+ x y", "(+ x y))", "x y", "()", "(=)", "(plus x y)", "z", "x+y", "((+ x y))"]
)
def test_a_malformed_schema_is_refused(text):
    with pytest.raises(InputError):
        schema_of(text, LANGUAGE)


def law_of_one_arity(arity, mean):
    counts = np.zeros(4)
    counts[arity] = (mean - 1) / arity
    counts[0] = mean - counts[arity]
    return LagrangeLaw.fitted(counts)


@pytest.mark.parametrize(
    ("arity", "mean", "expected"),
    [
        (1, 15, [0.875, 0.015625, 0.027344, 0.035889]),
        (2, 15, [0.358402, 0.181698, 0.125344, 0.096076]),
        (3, 13, [0.207345, 0.299595, 0.156120, 0.106777]),
    ],
)
def test_lagrange_distribution(arity, mean, expected):
    law = law_of_one_arity(arity, mean)
    assert [law.chances[arity], *(law.of_size(arity * n + 1) for n in range(3))] == pytest.approx(expected, abs=1e-6)
    p, n = law.chances[arity], 12
    closed = (1 - arity * p) * math.comb(arity * n + 1, n) * (1 - p) ** ((arity - 1) * n + 1) * p**n
    assert law.of_size(arity * n + 1) == pytest.approx(closed)


def test_lagrange_distribution_of_mixed_arities():
    law = LagrangeLaw.fitted([4, 1, 1, 1])
    assert law.chances == pytest.approx([0.697840, 0.125, 0.097390, 0.079770], abs=1e-6)
    assert [law.of_size(size) for size in range(1, 5)] == pytest.approx(
        [0.307686, 0.076921, 0.077156, 0.081580], abs=1e-6
    )
    assert sum(size * law.of_size(size) for size in range(1, 300)) == pytest.approx(7)
    assert sum(map(law.of_root, range(4))) == pytest.approx(1)


@pytest.mark.parametrize("counts", [[1, 0, 0, 0], [1.001, 0, 0.001, 0], [20_001, 0, 0, 10_000], [2, 5000, 1, 0]])
def test_the_fit_keeps_extreme_means(counts):
    law = LagrangeLaw.fitted(counts)
    arities = np.arange(4)
    slack = 1 - law.chances @ arities
    variance = law.chances @ arities**2 - (1 - slack) ** 2
    assert 1 / slack + variance / slack**2 == pytest.approx(sum(counts), rel=1e-6)  # a size-biased branching process
    assert 0 <= law.of_size(3) < 1


def test_the_chance_of_one_program():
    law, shapes = law_of_one_arity(2, 15), [[0], [0, 0, 2], [0, 0, 2, 0, 2]]
    found = [law.of_shape(shape) / 2 ** len(shape) for shape in shapes]
    assert found == pytest.approx([0.090849, 0.015668, 0.001501], abs=1e-6)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        (lambda: FITNESS, 39 / 11),
        (lambda: probabilities.tournament_probabilities(-FITNESS, 2), 29 / 8),
        (lambda: probabilities.tournament_probabilities(-FITNESS, 3), 123 / 32),
        (lambda: by_key.truncation_weights(-FITNESS, 1), 4),
        (lambda: by_key.truncation_weights(-FITNESS, 3), 11 / 3),
    ],
)
def test_expected_size(weights, expected):
    assert probabilities.moments(weights(), SIZES)[0] == pytest.approx(expected)


@pytest.mark.parametrize(("target", "coefficient"), [(3, 0.75), (3.2, -0.75), (2.8, 1.557692)])
def test_covariant_penalty(target, coefficient):
    found = proportionate_penalty(FITNESS + 10, SIZES, target).coefficient
    assert found == pytest.approx(coefficient, abs=1e-6)
    assert np.average(SIZES, weights=FITNESS + 10 - found * SIZES) == pytest.approx(target)


def test_the_martingale_adds_relative_residuals_and_their_variances():
    terms = pd.DataFrame(
        {"births": 100, "predicted": [10, 20], "measured": [11, 19], "squares": [900, 6400], "scale": [10, 20]}
    )
    value, low, high = bias("", terms).measured
    assert value == pytest.approx((0.1 - 0.05) / 2)
    assert (high - low) / 2 == pytest.approx(1.959964 * math.sqrt(0.03**2 + 0.04**2) / 2)


def test_price_split_of_two_islands():
    """Sizes [1,3,3,5] and [3,7] draw [3,5,5] and [7,7,3], which bear [1,5,9] and [7,9,3]; a 7 then replaces the 1."""
    bred = {"population_nodes": [12, 10], "selected": [29 / 8, 6], "parent_nodes": [13, 17], "living": [5, 19 / 3]}
    still = {"population_nodes": [21, 19], "selected": [7, 19 / 3], "parent_nodes": [21, 19], "living": [7, 19 / 3]}
    same = {"run_id": "a", "island": [0, 1], "population": 3, "births": 3, "elites": 0, "elite_nodes": 0}
    terms = pd.concat(
        [
            pd.DataFrame({**same, **bred, "generation": 1, "crossover_change": 2, "mutation_change": 0}),
            pd.DataFrame({**same, **still, "generation": 2, "crossover_change": 0, "mutation_change": 0}),
        ],
        ignore_index=True,
    )
    moved = {"run_id": "a", "generation": 1, "destination": 0, "size": 7, "displaced_size": [1, None]}
    split = price_split(terms, pd.DataFrame({**moved, "accepted": [True, False]})).sum()
    assert split.tolist() == pytest.approx([1 / 3 + 13 / 16, 3 / 16, 2 / 3, 0, 0, 1])
    assert split.sum() == pytest.approx(3)
