"""Semantic initialisation, and convex hulls."""

import numpy as np
import pytest
from guiding import Bench, table, truth_table
from scipy.optimize import linprog

from sgp.semantic.guided.hull import holds
from sgp.semantic.guided.seeding import ConvexHull

X = np.linspace(-1, 1, 5)


def first_population(problem, method, population, **settings):
    bench = Bench(problem, initialisation=method, population=population, **settings)
    trees = bench.trees.first_genomes(population)
    assert len(trees) == population
    return bench, trees, bench.rows(bench.sample.vectors(trees))


def is_in_hull(points, point):
    equations = np.vstack([points.T, np.ones(len(points))])
    return linprog(np.zeros(len(points)), A_eq=equations, b_eq=[*point, 1]).status == 0


@pytest.mark.parametrize(("method", "distinct"), [("driven", 14), ("behavioural", 16)])
def test_two_inputs_saturate(method, distinct):
    bench, _, outputs = first_population(truth_table(2), method, 20, semantic_tries=1000)
    assert len(np.unique(outputs[:distinct], axis=0)) == distinct
    assert bench.guide.given_up == 20 - distinct
    assert bench.guide.rejected >= 999 * (20 - distinct)


@pytest.mark.parametrize("method", ["driven", "behavioural", "competent"])
@pytest.mark.parametrize("problem", [truth_table(5), table(X, x=X, y=X * X + 1)], ids=["boolean", "real"])
def test_members_differ_and_keep_the_limits(problem, method):
    bench, trees, outputs = first_population(problem, method, 60, max_size=15, max_depth=4)
    assert len(np.unique(outputs.round(9), axis=0)) == 60 and not bench.guide.given_up
    assert trees.sizes.max() <= 15 and trees.depths().max() <= 4
    if method != "behavioural":
        assert np.ptp(outputs, axis=1).min() > 0
        assert set(bench.texts(trees)) >= set(problem.input_names)


def test_each_competent_member_lies_outside_the_hull_of_those_before():
    for method, is_so in (("competent", True), ("driven", False)):
        outputs = first_population(table(X[:3], x=[0.3, 0.5, 0.9], y=[1, -1, 0.2]), method, 40)[2]
        assert is_so == (not any(is_in_hull(outputs[:count], outputs[count]) for count in range(2, 40)))


def test_the_triangle():
    corners = np.array([[0.0, 0], [2, 0], [0, 2]])
    assert holds(corners, np.array([1.0, 1])) and not holds(corners, np.array([2.0, 2]))
    assert not holds(corners, np.array([1.0, 1.001]))


@pytest.mark.parametrize(("count", "rows"), [(1, 2), (12, 2), (30, 5), (4, 9), (90, 20)])
def test_hulls_agree_with_a_linear_program(count, rows):
    random, verdicts = np.random.default_rng(0), set()
    for trial in range(30):
        points = random.normal(size=(count, rows))
        point = random.dirichlet(np.full(count, 0.3)) @ points + random.normal(size=rows) * (0, 0.1, 0.6)[trial % 3]
        verdicts.add(expected := is_in_hull(points, point))
        assert holds(points, point) == holds(points * 1e200, point * 1e200) == expected
    assert verdicts == {True, False}


def test_bits_are_outside_where_they_break_a_unanimous_row():
    hull = ConvexHull(9, 3, is_real=False)
    hull.add(np.array([0, 0, 1]))
    hull.add(np.array([0, 1, 0]))
    assert not hull.would_grow_by(np.array([0, 1, 1])) and hull.would_grow_by(np.array([1, 1, 1]))
    hull.add(np.array([1, 1, 1]))
    assert hull.would_grow_by(np.array([0, 0, 0]))


@pytest.mark.parametrize("huge", [1e3, 1e9, 1e15, 1e200])
def test_huge_outputs_of_opposite_signs_do_not_widen_a_hull(huge):
    points = np.array([[huge, 1, 0], [-huge, 1, 0], [0, 2, 1], [0, 2, -1]])
    assert not holds(points, np.array([0, 0.5, 0])) and not holds(points, np.array([0, 1.1, 0.5]))
    assert holds(points, np.array([0, 2, 0.5]))
    assert huge > 1e9 or holds(points, np.array([0, 1.5, 0.1]))
