from random import Random

import numpy as np
import pytest
from grammar_tools import LECTURE, formulas, genomes, problem, representation, sentences
from oracles import REAL, arities, assert_distributed, evaluate, forest_of, random_tree, subtrees, trees_of

from sgp.engines.grammars.codons import codons_of
from sgp.engines.grammars.definedness import Definedness
from sgp.randomness import stream

UNITS = """
<s> ::= <e>          #@ require $1.metres == 2
<e> ::= (<e> + <e>)  #@ require $1.metres == $2.metres
      | (<e> * <e>)  #@ metres = $1.metres + $2.metres
      | x            #@ metres = 1
      | y
"""
NO_NESTED_SINES = """
<e> ::= (<e> + <e>) | x
      | sin(<e>)  #@ require not inside; $1.inside = 1
"""


def test_an_undefined_part_invalidates_the_whole():
    on = problem(formula="x", sampling="grid", rows=3, scaling=False)
    rules, every = "<e> ::= 1/(x-x) | 1/(1/x) | 1/(2+x) | exp(-exp(999*x)) | pdiv(1, x-x)", genomes(*zip(range(5)))
    assert (representation("age", on, rules=rules).express(every).sizes > 0).tolist() == [
        False,
        False,
        True,
        False,
        True,
    ]
    errors = on[1].errors(representation("ge", on, rules=rules).express(every).programs)
    assert np.isfinite(errors).tolist() == [False, True, True, True, True]


def test_definedness_against_every_subtree():
    inputs = np.array([[0.0, 1, 0.5], [2.0, -1, 700], [1.5, 3, 1e200]])
    trees = [random_tree(Random(seed), arities(REAL), [0, 1, 2, 2.0], 3) for seed in range(1500)]
    expected = [all(np.isfinite(evaluate(part, inputs)).all() for part in subtrees(tree).values()) for tree in trees]
    hidden = [
        np.isfinite(evaluate(tree, inputs)).all() and not fine for tree, fine in zip(trees, expected, strict=True)
    ]
    assert Definedness(inputs)(forest_of(trees)).tolist() == expected and sum(hidden) > 20


def metres(tree):
    if not isinstance(tree, tuple):
        return int(tree == 0)
    left, right = map(metres, tree[1:])
    return left + right if tree[0] == "mul" else left if left == right else np.nan


def has_nested_sines(tree):
    return any(str(part).count("sin") > 1 for part in subtrees(tree).values() if str(part).startswith("('sin'"))


@pytest.mark.parametrize(
    ("rules", "is_sound"),
    [(UNITS, lambda tree: metres(tree) == 2), (NO_NESTED_SINES, lambda tree: not has_nested_sines(tree))],
    ids=["synthesised", "inherited"],
)
def test_conditions_against_recursion(rules, is_sound):
    age = representation("age", rules=rules)
    derivations = age.language.grown(np.full(800, 4), np.ones(800, int), stream(0))
    expected = list(map(is_sound, trees_of(age.language.translator.programs(derivations))))
    assert age.language.is_valid(derivations).tolist() == expected and 40 < sum(expected) < 760
    first = age.express(age.first_genomes(50)).programs
    assert np.mean(first.sizes > 0) > 0.9 and all(map(is_sound, trees_of(first.take(first.sizes > 0))))


def test_attributes_thread_from_left_to_right():
    rules = "<s> ::= <e> #@ require 2 <= $1.n <= 3\n<e> ::= (<e>+<e>) #@ $2.n = $1.n; n = $2.n\n | x #@ n = n + 1"
    language = representation("age", rules=rules).language
    derivations = language.grown(np.full(200, 5), np.ones(200, int), stream(0))
    expected = [2 <= text.count("x") <= 3 for text in sentences(language.translator, derivations)]
    assert language.is_valid(derivations).tolist() == expected and any(expected)


@pytest.mark.parametrize(
    "value",
    [
        "7 - 2 - 1",
        "7 / 2 * 3",
        "-7 % 3",
        "min(3, 1, 2) + max(4, 5)",
        "(1 < 2) + (2 < 2) + 2 * (2 <= 2) + 4 * (3 <= 2)",
        "(3 > 2) + (2 > 2) + 2 * (2 >= 2) + 4 * (1 >= 2)",
        "(1 != 2) + 2 * (1 and 0) + 4 * (0 or 1) + 8 * (not 0)",
    ],
)
def test_arithmetic_on_attributes(value):
    rules = f"<e> ::= x #@ v = {value}; require v == {eval(value)}\n | y #@ v = {value}; require v == {eval(value) + 1}"
    assert formulas(representation("age", rules=rules).express(genomes([0], [1])).programs) == ["x", None]


def children_of(age, parent, donor, count=1500):
    pair = age.express(genomes(parent, donor)).genomes
    children = age.crossover[1](pair.take(np.zeros(count, int)), pair.take(np.ones(count, int)))
    return sentences(age.language.translator, age.mapper(codons_of(children))[0])


@pytest.mark.parametrize("engine", ["ge", "age"])
def test_block_crossover_moves_whole_subtrees_below_the_root(engine):
    age = representation(engine, rules=LECTURE, crossover="block", wraps=1)
    chances = {"(x*x)": 0, "((1+1)*x)": 1, "(1*x)": 2 + 3, "(x*(1+1))": 1, "(x*1)": 2 + 3, "(x+x)": 3}
    children = children_of(age, [4, 7, 2, 9, 3], [0, 1, 1, 0, 1, 1, 7])  # (x*x), which wraps, and (1+1)
    assert_distributed(children, {child: chance / 15 for child, chance in chances.items()})


def test_block_crossover_matches_inherited_attributes():
    rules = "<s> ::= <e>+<e> #@ $2.side = 1\n<e> ::= x | y | z | 1"
    assert set(children_of(representation("age", rules=rules, crossover="block"), [0, 1], [2, 3], 99)) == {"z+y", "x+1"}


def test_block_crossover_tries_again_and_then_copies():
    rules = "<s> ::= <e>/<e>\n<e> ::= x | 0 | y"
    once, often = (representation("age", rules=rules, crossover="block", attempts=tries) for tries in (0, 3))
    assert set(children_of(once, [0, 2], [1, 1], 99)) == {"0/y", "x/0"}
    assert_distributed(children_of(often, [0, 2], [1, 1]), {"0/y": 7 / 8, "x/y": 1 / 8})
