"""Libraries, and their search against brute force."""

import numpy as np
import pytest
from guiding import Bench, table, truth_table
from oracles import assert_distributed, forest_of, subtrees, trees_of

from sgp.programs.inverses import ANY
from sgp.semantic.guided.desired import backpropagated
from sgp.semantic.guided.holes import Holes
from sgp.trees.growth import ramped

ROOMY = np.array([[1000, 1000]])


def with_population(problem, **settings):
    first = Bench(problem, **settings)
    members = ramped(first.variation.symbols, 120, "ramped", (1, 5), 60, first.variation.rng)
    return Bench(problem, members, **settings), members


def real_problem(weighted):
    random = np.random.default_rng(0)
    x, y = np.hstack([random.uniform(-2, 2, (2, 18)), np.zeros((2, 1))])
    return table(np.sin(x * y), random.uniform(0.1, 5, 19) if weighted else None, x=x, y=y)


def brute_force(bench, desire, power):
    """Every tree's distance, or NaN if the desire says nothing."""
    outputs, desire = bench.rows(bench.sample.vectors(bench.guide.library.trees)), bench.rows(desire)
    if bench.problem.domain == "boolean":
        return ((outputs != desire[0]) & desire[1]).mean(axis=1) if desire[1].any() else np.nan
    counts, weights = np.abs(desire[0]) < ANY, bench.problem.weights
    gaps = np.nanmin(np.abs(outputs[:, None, counts] - desire[:, counts]), axis=1) ** power
    return (gaps * (1 if weights is None else weights[counts])).sum(axis=1) / 19 if counts.any() else np.nan


@pytest.mark.parametrize(
    ("problem", "distance"),
    [(real_problem(False), "absolute"), (real_problem(True), "squared"), (truth_table(8), "absolute")],
    ids=["absolute", "squared and weighted", "boolean"],
)
@pytest.mark.parametrize("among", [1, 3])
def test_the_search_equals_brute_force(problem, distance, among):
    functions = {"functions": ["add", "mul", "pdiv", "sin", "plog"]} if problem.domain == "real" else {}
    bench, members = with_population(problem, library_distance=distance, max_size=40, max_depth=5, **functions)
    sample, library, rng = bench.sample, bench.guide.library, bench.variation.rng
    holes = Holes.drawn(members.take(members.sizes <= 40), -1.0, rng)
    desires = backpropagated(sample, holes, holes.paths(), sample.targets(len(holes.trees)), 4).values
    rooms, sizes = holes.rooms(holes.paths(), bench.variation.limits), library.trees.sizes
    found = library.nearest(desires, sample.vectors(holes.subtrees), rooms, rng, among)
    places, answered = {tree: place for place, tree in enumerate(trees_of(library.trees))}, []
    for index, (desire, (size, depth)) in enumerate(zip(desires, rooms, strict=True)):
        distances = brute_force(bench, desire, 2 if distance == "squared" else 1)
        distances = np.where((sizes <= size) & (library.trees.depths() <= depth), distances, np.inf)
        if not np.isnan(distances).any():
            place = places[trees_of(found.trees.take([len(answered)]))[0]]
            assert found.distances[len(answered)] == pytest.approx(distances[place], rel=1e-12)
            assert distances[place] <= np.sort(distances)[among - 1] * (1 + 1e-12) and distances[place] < np.inf
            if among == 1 and problem.domain == "boolean":
                assert sizes[place] == sizes[distances == distances[place]].min()
            answered.append(index)
    assert found.desires.tolist() == answered and len(answered) > 50 and len(library.trees) > 200


def test_ties_go_to_the_smaller_tree_and_then_to_any_alike():
    bench = Bench(truth_table(3), ["and(x1, or(x2, x3))"])
    wanted = bench.sample.vectors(bench.forest(["and(x1, and(x2, x3))"] * 600))  # true on one row, as all five are
    found = bench.guide.library.nearest(
        np.stack([wanted, wanted], 1), wanted, ROOMY.repeat(600, 0), bench.variation.rng
    )
    assert_distributed(bench.texts(found.trees), dict.fromkeys(["x1", "x2", "x3"], 1 / 3))


def test_a_population_gives_its_smallest_tree_for_each_function():
    bench, members = with_population(truth_table(3))
    library, least = bench.guide.library.trees, {}
    every = [part for tree in trees_of(members) for part in subtrees(tree).values()]
    every = forest_of(every, "boolean")
    for vector, size in zip(bench.sample.vectors(every), every.sizes, strict=True):
        least[vector.tobytes()] = min(size, least.get(vector.tobytes(), size))
    assert sorted(zip(map(bytes, bench.sample.vectors(library)), library.sizes, strict=True)) == sorted(least.items())


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_rounding_makes_no_new_function_at_any_scale(scale):
    x = np.array([0.1, 0.7, 1.3]) * scale
    bench = Bench(table(x, x=x), ["(x*0.1)*30", "x*3", "x*3.0000001", "(x - x)/(x - x)"])
    texts = [text.replace(" ", "") for text in bench.texts(bench.guide.library.trees)]
    assert sorted(text for text in texts if "x" in text) == ["x", "x*0.1", "x*3.0", "x*3.0000001", "x-x"]


@pytest.mark.parametrize(("bits", "counts"), [(3, [3, 18, 90]), (6, [6, 72, 2524])])
def test_static_libraries_have_the_known_sizes(bits, counts):
    libraries = [Bench(truth_table(bits), library="static", library_depth=depth).guide.library for depth in range(3)]
    assert [len(library.trees) for library in libraries] == counts
    assert libraries[2].trees.depths().max() == 2


@pytest.mark.parametrize("library", ["static", "population"])
def test_a_library_keeps_its_size(library):
    bench, _ = with_population(real_problem(False), library=library, library_depth=4, library_size=200)
    assert 100 < len(bench.guide.library.trees) <= 200
    assert bench.guide.library.trees.depths().max() >= 4


@pytest.mark.parametrize(("distance", "constant", "summed"), [("absolute", 2, 6), ("squared", 10 / 3, 186 / 9)])
def test_the_best_constant(distance, constant, summed):
    bench = Bench(table([0] * 4, x=[50, 60, 70, 80]), ["x + 2"], library_constants=True, library_distance=distance)
    desire = np.array([[[1, 2, ANY, 7], [np.nan, 9, np.nan, np.nan]]])[:, :, bench.sample.lanes].copy()
    found = bench.guide.library.nearest(desire, bench.sample.targets(1), ROOMY, bench.variation.rng)
    assert trees_of(found.trees) == [pytest.approx(constant)]
    assert 4 * found.distances[0] == pytest.approx(summed)
    assert len(bench.guide.library.trees) == 2


def test_a_constant_must_be_strictly_nearer():
    bench = Bench(table([0, 2], x=[1, 3]), ["x"], library_constants=True)
    assert bench.texts(bench.mutants("rdo", ["x"])) == ["x"]
