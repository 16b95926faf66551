"""Backpropagation: what a hole must compute."""

import math

import numpy as np
import pytest
from guiding import Bench, table, truth_table
from oracles import BOOLEAN, REAL, evaluate, replaced, subtrees, trees_of, words_of

from sgp.programs.inverses import ANY
from sgp.programs.primitives import primitives_of
from sgp.semantic.guided.desired import backpropagated, contexts
from sgp.semantic.guided.holes import Holes
from sgp.trees.growth import ramped

PI = math.pi


def desired(bench, holes, goals=None, most=4):
    goals = bench.sample.targets(len(holes.trees)) if goals is None else goals
    return bench.rows(backpropagated(bench.sample, holes, holes.paths(), goals, most).values)


def sets_of(values):
    return [sorted(row[row == row].tolist()) for row in values.T]


def path_of(holes, index):
    """To the hole, as the oracles spell it: in postfix order a node follows all that lie below it."""
    (tree,) = trees_of(holes.trees.take([index]))
    order = sorted(subtrees(tree), key=lambda path: (*path, 9))
    return tree, order[holes.subtrees.ends[index] - holes.trees.starts[index] - 1]


def random_holes(bench, count, depth):
    trees = ramped(bench.variation.symbols, count, "ramped", (1, depth), 60, bench.variation.rng)
    return Holes.drawn(trees, -1.0, bench.variation.rng)


def test_the_example_of_the_tutorial():
    bench = Bench(table([2, 0, 0], x=[-1, 0, 1]), ["x + x*x"])
    assert sets_of(desired(bench, bench.hole("sin(x)*x - x", 1))[0]) == [[-1], [ANY], [1]]
    assert "x*x - x" in [text.replace(" * ", "*") for text in bench.texts(bench.mutants("rdo", ["sin(x)*x - x"] * 40))]


@pytest.mark.parametrize(
    ("context", "position", "c", "goal", "expected"),
    [
        ("h + c", 0, [3], [5], [[2]]),
        ("h - c", 0, [3], [5], [[8]]),
        ("c - h", 1, [3], [5], [[-2]]),
        ("c * h", 1, [2, 0, 0], [5, 0, 1], [[2.5], [ANY], []]),
        ("pdiv(h, c)", 0, [2, 0, 0], [5, 1, 2], [[10], [ANY], []]),
        ("pdiv(c, h)", 1, [6, 6, 6, 0, 0, 0], [0, 2, 1, 1, 0, 2], [[], [3], [0, 6], [0], [ANY], []]),
        ("sin(h)", 0, [0, 0, 0], [0.5, 1, 1.5], [[PI / 6, 5 * PI / 6], [PI / 2], []]),
        ("cos(h)", 0, [0, 0], [0, -2], [[-PI / 2, PI / 2], []]),
        ("cos(sin(h))", 0, [0], [0], [[]]),
        ("exp(h)", 0, [0, 0], [math.e, 0], [[1], []]),
        ("plog(h)", 0, [0, 0], [1, 0], [[-math.e, math.e], [-1, 0, 1]]),
        ("exp(h) * c", 0, [0, 0], [0, 1], [[ANY], []]),  # these two pass down unchanged
        ("plog(h * c)", 0, [0, 0], [0, 1], [[ANY], []]),  # and in a union the first wins
        ("plog(plog(h))", 0, [0], [0], [[-1, -1 / math.e, 0, 1 / math.e]]),  # the four nearest to 0, of seven
    ],
)
def test_the_table_of_inverses(context, position, c, goal, expected):
    bench = Bench(table(goal, h=c, c=c))
    found = sets_of(desired(bench, bench.hole(context, position))[0])
    if len(expected[0]) == 4:
        found, expected = [sorted(np.abs(found[0]))], [sorted(np.abs(expected[0]))]
    assert found == [pytest.approx(row, rel=1e-15) for row in expected]


def test_one_value_a_row_is_the_one_nearest_to_0():
    bench = Bench(table([0.5, -0.5], h=[0, 0]))
    assert desired(bench, bench.hole("sin(h)", 0), most=1)[0, 0] == pytest.approx([PI / 6, -PI / 6])


@pytest.mark.parametrize(("functions", "depth"), [*(([name], 1) for name in primitives_of("real")), (list(REAL), 3)])
def test_any_desired_value_in_the_hole_gives_the_goal(functions, depth):
    """The goal is what some other subtree gives, so that every row is possible. Whole numbers meet the protections."""
    random = np.random.default_rng(0)
    x, y, z = np.hstack([random.integers(-2, 3, (3, 60)), random.uniform(-2, 2, (3, 40))])
    bench = Bench(table(x, x=x, y=y), functions=functions)
    holes = random_holes(bench, 30 if depth == 1 else 200, depth)
    paths, found = [path_of(holes, index) for index in range(len(holes.trees))], 0
    with np.errstate(all="ignore"):
        goals = np.array([evaluate(replaced(tree, path, 2), np.array([x, y, z])) for tree, path in paths])
        for (tree, path), goal, values in zip(
            paths, goals, desired(bench, holes, goals[:, bench.sample.lanes].copy()), strict=True
        ):
            for value in values:
                outputs = evaluate(replaced(tree, path, 2), np.array([x, y, np.where(value == ANY, 0.37, value)]))
                is_met = np.isclose(outputs, goal, 1e-6, 1e-7)[value == value]
                # Rounding can take a value over the edge of a function further up, such as sqrt or a protection.
                assert is_met.all() if depth == 1 else is_met.sum() >= 0.9 * len(is_met) or (value == ANY).any()
            found += np.count_nonzero(values[0] == values[0])
    assert found >= (1 if depth == 1 else 0.9) * np.isfinite(goals).sum()


def test_contexts_of_two_inputs():
    bench = Bench(truth_table(2))

    def spelled(text, position):
        with_false, matters = (bench.rows(bits)[0] for bits in contexts(bench.sample, bench.hole(text, position)))
        return "".join("01+-"[2 * care + bit] for bit, care in zip(with_false, matters, strict=True))

    assert spelled("and(x1, x2)", 1) == "00++"
    assert spelled("or(x1, and(x1, x2))", 2) == "0011"
    assert [spelled(f"{gate}(x1, x2)", 1) for gate in ("or", "nand", "nor")] == ["++11", "11--", "--00"]
    below_not = [spelled(f"not({gate}(x1, x2))", 1) for gate in ("and", "or", "nand", "nor")]
    assert below_not == ["11--", "--00", "00++", "++11"]


def test_boolean_desires_are_exactly_the_bits_that_give_the_goal():
    bench = Bench(truth_table(7), functions=list(BOOLEAN))
    holes, cases = random_holes(bench, 100, 4), bench.problem.train.cases.astype(bool)
    for index, (wanted, matters) in enumerate(desired(bench, holes).astype(bool)):
        tree, path = path_of(holes, index)
        assert holes.subtrees[index].tolist() == list(words_of(subtrees(tree)[path], "boolean"))
        right, wrong = (
            evaluate(replaced(tree, path, 7), np.vstack([cases, bit]), BOOLEAN) for bit in (wanted, ~wanted)
        )
        assert (right == bench.problem.target)[matters].all()
        assert np.array_equal(right != wrong, matters)
