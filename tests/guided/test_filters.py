"""The operators that choose among candidates, and what they charge for it."""

import numpy as np
import pytest
from guiding import Bench, table, truth_table

from sgp.problems.built_in.boolean import Parity
from sgp.programs.graph import lower
from sgp.semantic.covers import diagrams_of, new_manager
from sgp.semantic.guided import filters
from sgp.trees.growth import ramped

X = np.linspace(-1, 1, 9)


def family(bench, count=60):
    trees = ramped(bench.variation.symbols, 2 * count, "ramped", (2, 4), 60, bench.variation.rng)
    return trees.take(slice(count)), trees.take(slice(count, None))


def costs(criterion, bench, parents, children, **options):
    """The children are also the grafts, and replace the whole of the first parent."""
    parents, children = [bench.forest([text]) for text in parents], bench.forest(children)
    owners = np.zeros(len(children), np.int64)
    return criterion(parents, bench.variation, **options)(owners, children, parents[0].take(owners), children).tolist()


def test_absorption_is_no_new_function():
    found = costs(filters.is_new_function, Bench(truth_table(2)), ["x1"], ["and(x1, or(x1, x2))", "and(x1, x2)"])
    assert found == [np.inf, 0]


def test_on_sampled_rows_diagrams_decide():
    bench = Bench(Parity(name="parity", bits=40, rows=20).build(None, 0))
    rare = "d1"
    for number in range(2, 30):
        rare = f"and({rare}, d{number})"
    children = ["and(d0, or(d0, d39))", f"or(d0, {rare})"]
    assert not bench.sample.distances(*(bench.sample.vectors(bench.forest(x)) for x in (children, ["d0"] * 2))).any()
    assert costs(filters.is_new_function, bench, ["d0"], children) == [np.inf, 0]


def test_the_diagram_of_parity_has_2n_less_1_decisions():
    forest = Bench(truth_table(5)).forest(["xor(x1, xor(x2, xor(x3, xor(x4, x5))))"])
    assert diagrams_of(lower(forest), new_manager(5))[0].node_count() == 2 * 5 - 1 + 2


def test_with_scaling_a_multiple_is_no_new_function():
    for scaling, cost in ((True, np.inf), (False, 0)):
        assert costs(filters.is_new_function, Bench(table(X**3, scaling=scaling, x=X)), ["x"], ["2*x + 1"]) == [cost]


def test_the_limits_on_the_distance_between_subtrees():
    bench, grafts = Bench(table(X, x=X)), ["x*1", "x + 0.2", "x + 1"]
    assert costs(filters.subtree_distance, bench, ["x"], grafts) == pytest.approx([np.inf, 0.2, 1])
    assert costs(filters.similar_subtree, bench, ["x"], grafts) == pytest.approx([np.inf, 0.2, np.inf])


@pytest.mark.parametrize(("name", "expected"), [("sac", {"near", "far"}), ("ssc", {"near"}), ("mssc", {"near"})])
def test_subtree_filters_choose_by_those_limits(name, expected):
    bench = Bench(table(X, x=X, same=X, near=X + 0.2, far=X + 1), semantic_tries=200)
    donors = ["exp(9*same + 99) / (0*near) / (0*far)"] * 40  # its other subtrees are far off, or not finite
    assert set(bench.texts(bench.children(name, ["x"] * 40, donors))) & {"same", "near", "far"} == expected


def test_klx_takes_the_clone_and_klx_plus_the_other():
    bench = Bench(table([0, 0], a=[0, 0], b=[2, 0], c=[1, 0.5]))
    assert np.argmin(costs(filters.distance_to_parents, bench, ["a", "b"], ["a", "c"])) == 0
    assert np.argmin(costs(filters.distance_to_parents, bench, ["a", "b"], ["a", "c"], combined=np.maximum)) == 1
    bench = Bench(bench.problem, semantic_tries=99)
    assert set(bench.texts(bench.children("klx_plus", ["a"] * 9, ["max(b, min(a, c))"] * 9))) == {"c"}
    assert "c" not in bench.texts(bench.children("klx", ["a"] * 9, ["max(b, min(a, c))"] * 9))


@pytest.mark.parametrize("problem", [truth_table(6), table(X, x=X, y=X * X + 1)], ids=["boolean", "real"])
def test_driven_children_differ_from_their_parents_and_keep_the_limits(problem):
    bench = Bench(problem, max_depth=4, semantic_tries=200)
    parents, donors = family(bench)
    crossed, mutants = bench.children("sdc", parents, donors), bench.mutants("sdm", parents)
    for children, others in ((crossed, parents), (crossed, donors), (mutants, parents)):
        assert bench.sample.distances(*map(bench.sample.vectors, (children, others))).min() > 0
    assert bench.guide.rejected > 0 == bench.guide.given_up


@pytest.mark.parametrize(("name", "tries"), [("sdc", 20), ("sac", 12), ("ssc", 12), ("mssc", 12)])
def test_a_loop_gives_up_at_its_cap_and_counts_every_try(name, tries):
    bench = Bench(table(X, x=X))
    assert bench.texts(bench.children(name, ["x"] * 5, ["x"] * 5)) == ["x"] * 5
    assert (bench.guide.rejected, bench.guide.given_up) == (5 * tries, 5)


def test_the_candidate_that_is_kept_is_not_charged():
    bench = Bench(table(X, x=X, y=X + 1))
    bench.children("sac", ["x"] * 5, ["y"] * 5)
    assert bench.guide.rejected == 0
    bench.children("klx", ["x"] * 5, ["y"] * 5)
    assert bench.guide.rejected == 5 * 9


def test_mutations_follow_the_rules_of_their_crossovers():
    bench, distances = Bench(table(X, x=X), semantic_tries=100, mutation_depth=3), {}
    for name in ("sam", "ssm", "mssm"):
        mutants = bench.sample.vectors(bench.mutants(name, ["x"] * 30))
        distances[name] = bench.sample.distances(mutants, bench.sample.targets(30))
    assert min(map(min, distances.values())) > 1e-4
    assert distances["ssm"].max() < 0.4 < distances["sam"].max()
    assert distances["mssm"].mean() < distances["ssm"].mean()
