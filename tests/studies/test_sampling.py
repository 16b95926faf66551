"""The samplers of the bloat study, against enumeration of tiny spaces."""

import itertools
from collections import Counter

import numpy as np
import pytest
from oracles import assert_distributed, depth, evaluate, size, trees_of

from analysis.studies.bloat.sampling import MetropolisChains, random_trees
from sgp.problems.built_in.formula import Formula
from sgp.randomness import stream
from sgp.trees.alphabet import alphabet


def every_tree(functions, leaves, height):
    below = every_tree(functions, leaves, height - 1) if height else []
    calls = [(name, *given) for name, arity in functions.items() for given in itertools.product(below, repeat=arity)]
    return [*leaves, *calls]


def normalised(weights):
    return {tree: weight / sum(weights.values()) for tree, weight in weights.items()}


def test_random_trees_are_as_likely_as_their_size_says():
    trees = every_tree({"neg": 1, "add": 2}, [0], 2)
    drawn = random_trees(alphabet("real", ["neg", "add"], 1), 40_000, 2, stream(0))
    assert_distributed(trees_of(drawn), normalised({tree: 3.0 ** -size(tree) for tree in trees}))


@pytest.mark.parametrize(("functions", "power"), [({"neg": 1, "add": 2}, 2.5), ({"sub": 2, "div": 2}, 0.5)])
def test_the_chains_settle_on_their_exact_law(functions, power):
    """The second space has programs that are not finite, which the chains must leave and never enter."""
    problem = Formula(name="formula", formula="3*x", error="mae", scaling=False).build(None, 0)
    weights = {}
    for tree in every_tree(functions, [0], 2):
        error = np.nan_to_num(np.abs(evaluate(tree, problem.inputs) - problem.target).mean(), nan=np.inf, posinf=np.inf)
        weights[tree] = 3.0 ** -size(tree) * (1 + error) ** -power
    symbols, rng = alphabet("real", list(functions), 1), stream(0)
    chains = MetropolisChains(symbols, random_trees(symbols, 40_000, 2, rng), 2, problem.errors, rng)
    chains.advance(120, power)
    trees = trees_of(chains.trees)
    assert_distributed(trees, normalised(weights))
    assert Counter(chains.trees.depths().tolist()) == Counter(map(depth, trees))
    assert chains.errors.tolist() == problem.errors(chains.trees).tolist()
