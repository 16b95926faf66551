"""Simplification, intervals, repair and derivatives, each against NumPy on random trees."""

import random

import numpy as np
import pytest
from oracles import arguments, forest_of, random_tree, trees_of

from sgp.fitting.derivatives import differentiated, partials_of
from sgp.fitting.intervals import bounds, new_stack
from sgp.fitting.repair import fast_waves_of, poles_of, repaired
from sgp.fitting.rules import rules_for
from sgp.fitting.simplification import simplified
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.parser import parse
from sgp.programs.primitives import primitives_of
from sgp.programs.value_types import REAL
from sgp.programs.words import is_constant

EVERY = list(primitives_of(REAL))
ALGEBRA = ["add", "sub", "mul", "div", "square", "sqrt", "neg", "sin", "exp"]
NAMES, BOX = ["x", "y", "z"], np.array([[0.5, 2.0], [-1.5, 1.0], [3.0, 7.0]])
POINTS = np.random.default_rng(0).uniform(*BOX.T, (300, 3)).T
POINTS[:, :9] = np.array([*np.ndindex(2, 2, 2), (0.5, 0.6, 0.5)]).T * np.ptp(BOX, axis=1)[:, None] + BOX[:, :1]


def outputs(trees):
    return Batch(lower(trees), POINTS).outputs()


def random_trees(functions, count, height, leaves=(0, 1, 2, 0.5, -1.25, 2.0)):
    draws, arities = random.Random(1), {name: primitives_of(REAL)[name].arity for name in functions}
    return forest_of([random_tree(draws, arities, list(leaves), height) for _ in range(count)])


def rewritten(rewrite, text, functions=EVERY, nesting=()):
    rules = rules_for(REAL, functions, nesting, BOX)
    return formula(rewrite(Forest.of([parse(text, REAL, NAMES)]), rules)[0], NAMES)


@pytest.mark.parametrize(
    ("text", "shorter"),
    [
        ("x + 2 + y + 3 - x", "y + 5.0"),
        ("2 * (x * 3) / 4", "1.5 * x"),
        ("x * y * x / y", "square(x)"),
        ("y * x + x * y + z", "z + 2.0 * (x * y)"),
        ("sin(0 * x) + exp(0) * z", "z"),
        ("(2 * x + 4 * y) * z * 3", "6.0 * (z * (x + 2.0 * y))"),
        ("1 / x + 2 / x", "3.0 / x"),
        ("square(sqrt(z)) - 0 - 2", "z - 2.0"),
        ("z + log(exp(x / y + 1)) - 1", "z + x / y"),
        ("2 * exp(log(x * z)) / x", "2.0 * z"),
        ("pow(x, 1.25) * z * pow(x, -2) / x", "z / pow(x, 1.75)"),
        ("pow(y, 3) * y / pow(y, 2) + pow(z, 0)", "square(y) + 1.0"),
        ("pow(square(y), 0.5) * pow(x, 2)", "square(x) * sqrt(square(y))"),
        ("log(0 - 1) * x", "x * log(-1.0)"),
    ],
)
def test_small_cases_of_simplification(text, shorter):
    assert rewritten(simplified, text) == shorter


def test_simplification_brings_in_no_function_that_is_not_allowed():
    assert rewritten(simplified, "x * x + x * x * 1", ["add", "mul"]) == "2.0 * (x * x)"
    assert rewritten(simplified, "x + x + x", ["add"]) == "x + x + x"


@pytest.mark.parametrize("functions", [ALGEBRA, ALGEBRA[:4], [*ALGEBRA[:6], "pow"], EVERY])
def test_simplification_keeps_the_function_and_never_grows(functions):
    rules = rules_for(REAL, functions, (), BOX)
    trees = repaired(random_trees(functions, 1500, 5), rules, is_bounded=True)
    shorter = simplified(trees, rules)
    assert (shorter.sizes <= trees.sizes).all() and shorter.nodes < 0.9 * trees.nodes
    smooth = functions is not EVERY  # a jump can fall on either side of a rounding
    is_same = np.isclose(outputs(shorter), outputs(trees), rtol=1e-7, atol=1e-7).all(axis=1)
    assert is_same.all() if smooth else is_same.mean() > 0.995


@pytest.mark.parametrize("functions", [EVERY, ["add", "mul", "pow"]])
def test_bounds_hold_every_output_and_are_often_reached(functions):
    leaves = (0, 1, 2, 0.5, -1.25, 2.0) + (3.0, -1.0) * (functions is not EVERY)
    rules, trees = rules_for(REAL, functions, (), BOX), random_trees(functions, 3000, 3, leaves)
    stack = new_stack(trees.sizes.max())
    low, high, poles = np.array(
        [bounds(trees.words, *span, rules, stack) for span in zip(trees.starts, trees.ends, strict=True)]
    ).T
    is_safe, values = poles == 0, outputs(trees)
    low, high, values = low[is_safe], high[is_safe], values[is_safe]
    slack = 1e-12 * (1 + np.abs(values).max(axis=1))
    assert (low - slack <= values.min(axis=1)).all() and (values.max(axis=1) <= high + slack).all()
    assert 0.5 < is_safe.mean() < 0.95 and np.isclose(values.max(axis=1), high, rtol=0.01).mean() > 0.7


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("z / x + log(z - x)", "z / x + log(z - x)"),
        ("z / (x - 1.2345)", "z"),
        ("pdiv(z, y) + plog(y)", "z + y"),
        ("sqrt(y) * sqrt(square(y))", "y * sqrt(square(y))"),
        ("x / sin(z)", "x"),
        ("x / sin(x)", "x / sin(x)"),
        ("pow(y, -1) + exp(200 * z)", "y + 200.0 * z"),
        ("sin(100 * z)", "100.0 * z"),
    ],
)
def test_a_pole_in_the_box_is_taken_out(text, safe):
    assert rewritten(lambda trees, rules: repaired(trees, rules, True), text) == safe


@pytest.mark.parametrize(
    ("text", "kept", "poles"),
    [
        ("z / x", "z / x", 0),
        ("z / y + x / (x - 1)", "z / y + x / (x - 1.0)", 2),
        ("square(z / y)", "square(z / y)", 1),
        ("exp(1 / y) + log(y)", "1.0 / y + y", 1),
        ("z / 0", "z", 0),
        ("pow(y, 3) + pow(y - 2, -1)", "pow(y, 3.0) + pow(y - 2.0, -1.0)", 0),
        ("pow(y, -2) + pow(z / y, 3)", "pow(y, -2.0) + pow(z / y, 3.0)", 2),
        ("pow(y, 1.5) + pow(x - 0.5, -0.5)", "y + pow(x - 0.5, -0.5)", 1),
    ],
)
def test_only_arithmetic_may_act_on_a_pole(text, kept, poles):
    assert rewritten(lambda trees, rules: repaired(trees, rules, True, keeps_poles=True), text) == kept
    assert poles_of(Forest.of([parse(text, REAL, NAMES)]), rules_for(REAL, EVERY, (), BOX)).tolist() == [poles]


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [("sin(300 * z)", True), ("sin((z + 1) / 0.004)", True), ("sin(320 * z)", False), ("sin(100 * z * x)", False)],
)
def test_a_wave_of_one_input_may_take_two_gaps_for_a_turn(text, is_allowed):
    rules, trees = rules_for(REAL, EVERY, (), BOX, spacings=0.01), Forest.of([parse(text, REAL, NAMES)])
    assert (repaired(trees, rules, True).nodes == trees.nodes) == is_allowed == fast_waves_of(trees, rules)[0]


def most_on_a_path(tree, names):
    below = max((most_on_a_path(argument, names) for argument in arguments(tree)), default=0)
    return below + (bool(arguments(tree)) and tree[0] in names)


def test_repair_holds_nesting_and_leaves_admissible_trees_alone():
    nesting, trees = [(["sin", "exp"], 1), (["sqrt"], 2)], random_trees(ALGEBRA, 1000, 6)
    after = trees_of(repaired(trees, rules_for(REAL, ALGEBRA, nesting, BOX), is_bounded=False))
    admissible = [
        [all(most_on_a_path(tree, names) <= most for names, most in nesting) for tree in forest]
        for forest in (trees_of(trees), after)
    ]
    assert all(admissible[1]) and 0.1 < np.mean(admissible[0]) < 0.9
    assert [old == new for old, new in zip(trees_of(trees), after, strict=True)] == admissible[0]


@pytest.mark.parametrize("name", EVERY)
def test_derivatives_agree_with_differences(name):
    # The first constant occurs twice, and is one node of the graph, but each of its places has its own derivative.
    inner = ["0.7 * y + 1.1" if name in ("log", "sqrt", "pow") else "0.7 * y", "0.3 * x", "z / 1.5"]
    tree = parse(f"0.7 * x * {name}({', '.join(inner[: primitives_of(REAL)[name].arity])})", REAL, NAMES)
    is_free = is_constant(tree)
    graph = differentiated(Forest.of([tree]), is_free, partials_of([name]))
    value, *derivatives = Batch(graph, POINTS[:, 9:]).outputs()
    assert (value == outputs(Forest.of([tree]))[0, 9:]).all()
    for position, derivative in zip(np.flatnonzero(is_free)[::-1], derivatives, strict=True):
        step = 1e-6 * (np.arange(len(tree)) == position)
        moved = [np.where(step, (tree.view(np.float64) + sign * step).view(np.int64), tree) for sign in (1, -1)]
        above, below = outputs(Forest.of(moved))[:, 9:]
        assert derivative == pytest.approx((above - below) / 2e-6, rel=1e-5, abs=1e-6)
