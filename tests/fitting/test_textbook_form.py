"""The algebra of finished formulas: exact small cases, and random trees against the evaluator."""

import random

import numpy as np
import pytest
from oracles import forest_of, random_tree

from sgp.fitting.algebra.identities import Simplifier
from sgp.fitting.repair import repaired
from sgp.fitting.rules import rules_for
from sgp.programs.exports.text import readable_formula
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.parser import parse
from sgp.programs.primitives import primitive
from sgp.programs.value_types import REAL

FUNCTIONS = ["add", "sub", "mul", "div", "square", "sqrt", "log", "exp", "sin", "cos", "pow"]
# u changes sign, n is negative, and w reaches 0.
NAMES, BOX = list("xyzunw"), np.array([[1.0, 3], [1, 3], [4, 9], [-2, 2], [-5, -1], [0, 2]])


def simplifier(functions=FUNCTIONS, is_tight=False):
    return Simplifier({primitive(REAL, name).word for name in functions}, rules_for(REAL, functions, (), BOX), is_tight)


def rewritten(text, functions=FUNCTIONS):
    return readable_formula(np.array(simplifier(functions)(parse(text, REAL, NAMES, functions).tolist())), NAMES)


@pytest.mark.parametrize(
    ("text", "textbook"),
    [
        ("exp(log(x / y)) / (z * y)", "x / (z * y**2)"),
        ("sqrt(square(y)) + sqrt(square(n)) + sqrt(square(u))", "y - n + sqrt(u**2)"),
        ("3.4 * exp(0.75 * log(x))", "3.4 * x**(3/4)"),
        ("x * square(x) * -1 + y", "y - x**3"),
        ("log(x * y) - log(y)", "log(x)"),
        ("log(square(x)) + log(square(n))", "2 * log(x) + log(n**2)"),
        ("x * y * log(z) - x * y * log(x)", "x * y * log(z / x)"),
        ("-1 * x * log(z / y)", "x * log(y / z)"),
        ("0.023 * x / (1.0005 / y + 0.023 / 810 * y + 0.023)", "x * y / (y + y**2 / 810 + 43.5)"),
        ("300 * sqrt(1.21 / 271 * z + 1.21)", "330 * sqrt(1 + z / 271)"),
        ("0.52 / 3.3 * x / (y + 1 / 3.3 / sqrt(z))", "0.52 * x * sqrt(z) / (1 + 3.3 * y * sqrt(z))"),
        ("cos(0.5 * (x + 1 - 12 * pi))", "cos(x / 2 + 0.5)"),
        ("z * exp(u * log(x))", "z * pow(x, u)"),
        ("log(x * exp(y))", "y + log(x)"),
        ("exp(x) * exp(-1 * y) / exp(z)", "exp(x - y - z)"),
        ("exp(u) / (1 + exp(u))", "1 / (1 + exp(-u))"),
        ("cos(x + -4.71238898038469)", "-sin(x)"),
        ("sin(-2 * x + pi)", "sin(2 * x)"),
        ("-1 * sin(x - y)", "sin(y - x)"),
        ("square(sin(u)) + square(cos(u)) + x", "1 + x"),
        ("2 * sin(u) * cos(u)", "sin(2 * u)"),
        ("cos(x) * cos(y) + sin(x) * sin(y)", "cos(x - y)"),
        ("sin(x) * cos(y) - cos(x) * sin(y)", "sin(x - y)"),
        ("z - z * square(cos(u))", "z * sin(u)**2"),
        ("0.5 - 0.5 * cos(2 * u)", "sin(u)**2"),
        ("x / (y / (z / x))", "z / y"),
        ("1 / (1 / x + 1 / y)", "x * y / (x + y)"),
        ("z - z * y / (y + x)", "x * z / (x + y)"),
        ("x * (y + z / (x * n))", "x * y + z / n"),
        ("3 * x / (3 + 3 * y * z)", "x / (1 + y * z)"),
        ("x * y * z / sqrt(z * z - y * y)", "x * y / sqrt(1 - (y / z)**2)"),
        ("0.5 * x * square(y) + 0.5 * x * square(u)", "x * (y**2 + u**2) / 2"),
        ("x * x - 2 * x * y + y * y", "(x - y)**2"),
        ("x * (1 + x * (1 + x * (1 + x)))", "x + x**2 + x**3 + x**4"),
        ("0.07957747154594767 * x * y / (z * square(n))", "x * y / (4 * pi * z * n**2)"),
        ("0.3989422804014327 * exp(-0.5 * square(u))", "exp(-u**2 / 2) / sqrt(2 * pi)"),
        ("1.4142135623730951 * sqrt(x) * sqrt(y)", "sqrt(2 * x * y)"),
        (
            "2.5 * x * pow(y, -2) * pow(1 + 0.3 * z * pow(x, 1.5), -0.5)",
            "2.5 * x / (y**2 * sqrt(1 + 0.3 * x**(3/2) * z))",
        ),
    ],
)
def test_small_cases(text, textbook):
    assert rewritten(text) == textbook


@pytest.mark.parametrize(
    ("text", "functions", "written"),
    [
        ("exp(0.75 * log(x))", ["mul", "exp", "log"], "exp(0.75 * log(x))"),
        ("exp(1.5 * log(x))", ["mul", "exp", "log", "sqrt"], "x * sqrt(x)"),
        ("x * y * x * x", ["add", "mul"], "y * (x * x * x)"),
        ("sqrt(square(u)) + abs(n)", ["add", "sub", "mul", "sqrt", "square", "abs"], "abs(u) - n"),
    ],
)
def test_it_writes_only_the_runs_functions(text, functions, written):
    assert rewritten(text, functions) == written


@pytest.mark.parametrize("is_tight", [False, True])
def test_a_formula_keeps_its_values_over_the_whole_box(is_tight):
    draws, rules = random.Random(is_tight), rules_for(REAL, FUNCTIONS, (), BOX)
    arities = {name: primitive(REAL, name).arity for name in FUNCTIONS}
    leaves = [*range(6), 0, 3, 0.5, -1.0, 2.0, 3.0, -1.25, np.pi / 2]
    trees = repaired(forest_of([random_tree(draws, arities, leaves, 4) for _ in range(600)]), rules, is_bounded=True)
    simplify = simplifier(is_tight=is_tight)
    results = Forest.of([simplify(trees[tree].tolist()) for tree in range(len(trees))])
    shares = np.random.default_rng(0).choice([0, 0.21, 0.5, 0.83, 1], (6, 200))  # with corners, and 0 for u and w
    old, new = (Batch(lower(each), BOX[:, :1] + shares * np.diff(BOX)).outputs() for each in (trees, results))
    is_same = np.isclose(new, old, rtol=1e-7, atol=1e-7).all(axis=1)
    assert [readable_formula(trees[tree], NAMES) for tree in np.flatnonzero(~is_same)] == []
    assert results.nodes < 0.9 * trees.nodes
