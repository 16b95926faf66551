"""RDO, AGX, LGX and local tree improvement."""

import numpy as np
import pytest
from guiding import Bench, table, truth_table

from sgp.semantic.guided.desired import backpropagated
from sgp.semantic.guided.holes import Holes
from sgp.trees.growth import ramped

X = np.linspace(-1, 1, 9)


def boolean_bench(**settings):
    first = Bench(truth_table(5))
    members = ramped(first.variation.symbols, 100, "ramped", (1, 4), 60, first.variation.rng)
    return Bench(first.problem, members, **settings), members


def spelled(bench, trees):
    return {text.replace(" ", "") for text in bench.texts(trees)}


def test_a_boolean_childs_error_is_its_impossible_rows_and_its_distance():
    bench, members = boolean_bench()
    sample, holes = bench.sample, Holes.drawn(members, -1.0, bench.variation.rng)
    desires = backpropagated(sample, holes, holes.paths(), sample.targets(100), 1).values
    rooms = holes.rooms(holes.paths(), bench.variation.limits)
    found = bench.guide.library.nearest(desires, sample.vectors(holes.subtrees), rooms, bench.variation.rng)
    wrong, matters = np.moveaxis(bench.rows(desires[found.desires]).astype(bool), 1, 0)
    errors = bench.problem.errors(holes.take(found.desires).filled(found.trees))
    assert errors.tolist() == ((wrong & ~matters).sum(axis=1) + 32 * found.distances).tolist()


@pytest.mark.parametrize("name", ["rdo", "lti"])
def test_a_boolean_child_is_never_worse(name):
    bench, members = boolean_bench()
    changes = bench.problem.errors(bench.mutants(name, members)) - bench.problem.errors(members)
    assert changes.max() <= 0 and changes.mean() < -0.5


def test_local_improvement_takes_the_best_of_all_replacements():
    bench, members = boolean_bench(library="static", library_depth=1)
    members, library = members.take(slice(0, 12)), bench.guide.library.trees
    children = bench.mutants("lti", members)
    for index in range(12):
        roots = np.arange(members.starts[index], members.ends[index]).repeat(len(library))
        holes = Holes.at(members.take(np.full(len(roots), index)), roots)
        every = holes.filled(library.take(np.arange(len(roots)) % len(library)))
        least = min(bench.problem.errors(every).min(), bench.problem.errors(members)[index])
        assert bench.problem.errors(children)[index] >= least
        assert bench.problem.errors(children)[index] <= bench.problem.errors(every).min()
    assert bench.guide.rejected == members.nodes - 12


def test_agx_aims_at_the_midpoint_and_not_at_the_target():
    bench = Bench(table(X * X, x=X), ["x*x"])
    assert "x" in spelled(bench, bench.children("agx", ["x + x"] * 20, ["x - x"] * 20))
    assert "x*x" not in spelled(bench, bench.children("agx", ["x + x"] * 20, ["x - x"] * 20))


def test_a_boolean_midpoint_takes_a_random_half_of_the_difference():
    bench, members = boolean_bench()
    sample = bench.sample
    first, second = (sample.vectors(members.take(half)) for half in (slice(50), slice(50, None)))
    middle, other = (sample.midpoints(first, second, bench.variation.rng) for _ in range(2))
    ours, theirs = sample.distances(first, middle), sample.distances(middle, second)
    assert np.array_equal(ours + theirs, sample.distances(first, second))
    assert np.abs(ours - theirs).max() == 1 / 32 and sample.distances(middle, other).mean() > 0.1


def test_lgx_grafts_the_trees_nearest_to_the_midpoint_of_the_subtrees():
    parents, donors = ["sin(x + x)"] * 200, ["cos(x - x)"] * 200
    bench = Bench(table(X, x=X), ["x*x*x", "x + x", "x - x", "exp(x + 9)"], library_neighbours=1)
    nearest = spelled(bench, bench.children("lgx", parents, donors))
    assert "sin(x)" in nearest and "sin(x*x*x)" not in nearest
    bench = Bench(table(X, x=X), ["x*x*x", "x + x", "x - x", "exp(x + 9)"])
    assert {"sin(x)", "sin(x*x*x)"} <= spelled(bench, bench.children("lgx", parents, donors))


def test_with_scaling_the_goal_is_what_the_scaling_takes_to_the_target():
    library, parents = ["x*x + 0.01*x", "x*x", "1000*x*x + 7"], ["x*x + 0.01*x"] * 50
    for scaling, graft, other in ((True, "x*x", "1000.0*x*x+7.0"), (False, "1000.0*x*x+7.0", "x*x")):
        bench = Bench(table(1000 * X * X + 7, scaling=scaling, x=X), library)
        assert graft in (children := spelled(bench, bench.mutants("rdo", parents))) and other not in children


def test_weights_decide_between_rows():
    for weights, nearest in (([9.0, 1], "a"), ([1.0, 9], "b")):
        bench = Bench(table([0, 0], np.array(weights), a=[0, 1], b=[1, 0], c=[5, 5]), ["a", "b"])
        assert bench.texts(bench.mutants("rdo", ["c"])) == [nearest]


def test_an_impossible_row_can_keep_the_parent():
    for rule, expected in (("skip", {"sin(b)", "b"}), ("keep_parent", {"sin(a)", "b"})):
        bench = Bench(table([0.1, 2], a=[1, 1], b=[0.1, 1.5]), ["b"], impossible_rows=rule)
        assert spelled(bench, bench.mutants("rdo", ["sin(a)"] * 30)) == expected
