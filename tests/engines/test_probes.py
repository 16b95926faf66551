"""The probes against the trees themselves, and the cheap sums of `breeding` against the probes."""

import numpy as np
import pytest
from evolving import EVERY_MUTATION, Run
from oracles import arguments, depth, point_chances, replaced, size, subtrees

from sgp.record.schema import PROBES, TABLES

EVERYTHING = ["breeding", *PROBES]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"crossover": "one_point", "elites": 4, "selection": "proportionate"},
        {"crossover": "size_fair", "selection": "truncation", "parsimony": 0.1},
        {"max_size": 15, "attempts": 3},
        {"replacement": "plus", "offspring": 25},
        {"replacement": "steady_state", "offspring": 7},
        {"tarpeian": 0.5, "reject_crossovers": "worse"},
    ],
    ids=str,
)
def test_the_breeding_row_sums_the_births(settings):
    run = Run("multiplexer", tables=EVERYTHING, **settings, mutation=EVERY_MUTATION, population=60)
    trees = run.advance()
    for _ in range(4):
        before, trees = trees, run.advance()
        row, births, parents = run.rows("breeding").iloc[0], run.rows("births"), run.rows("parents")
        elites, born = births[births.operator == "elite"], births[births.operator != "elite"]
        change = born.proposed_size - born.parent_size
        expected = {
            "population": 60,
            "population_nodes": sum(map(size, before)),
            "elites": len(elites),
            "elite_nodes": elites["size"].sum(),
            "births": len(born),
            "parent_nodes": born.parent_size.sum(),
            "child_nodes": born["size"].sum(),
            "crossovers": born.donor.count(),
            "crossover_change": change.sum(),
            "crossover_kept": (born.crossed_size - born.parent_size).sum(),
            "crossover_squares": (change**2).sum(),
            "mutations": born.mutation.count(),
        }
        if "max_size" not in settings:
            expected["mutation_change"] = (born["size"] - born.crossed_size).sum()
        if settings.get("replacement") == "steady_state":
            assert parents.empty and row[["expected_size", "size_variance", "prediction_squares"]].isna().all()
        else:
            assert parents["size"].tolist() == list(map(size, before))
            assert parents.drawn.tolist() == np.bincount(born.parent, minlength=60).tolist()
            expected["expected_size"] = mean = parents.probability @ parents["size"]
            expected["size_variance"] = parents.probability @ (parents["size"] - mean) ** 2
            expected["prediction_squares"] = ((born.proposed_size - mean) ** 2).sum()
        assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_the_expected_change_by_mutation_is_summed_over_the_parents_mutated():
    run = Run(tables=EVERYTHING, crossover_rate=0, mutation=["hoist"], mutation_rate=0.5, initial_depth=(1, 3))
    parents, _ = run.advance(), run.advance()
    births, row = run.rows("births").dropna(subset="mutation"), run.rows("breeding").iloc[0]
    means = [
        float(sum(chance * size(subtrees(tree)[path]) for path, chance in point_chances(tree).items()))
        for tree in (parents[parent] for parent in births.parent)
    ]
    assert row.mutation_expected == pytest.approx((means - births.parent_size).sum())
    assert row.mutation_squares == pytest.approx(((births["size"] - means) ** 2).sum())


@pytest.mark.parametrize("crossover", ["subtree", "one_point", "size_fair"])
def test_each_child_can_be_rebuilt_from_its_row(crossover):
    run = Run("parity", tables=EVERYTHING, crossover=crossover, mutation_rate=0, initial_depth=(1, 3))
    parents, errors, children = run.advance(), run.engine.population.errors, run.advance()
    for birth, child, error in zip(
        run.rows("births").itertuples(), children, run.engine.population.errors, strict=True
    ):
        parent, possible = parents[birth.parent], [parents[birth.parent]]
        if birth.operator == crossover:
            cuts = [path for path, tree in subtrees(parent).items() if size(tree) == birth.removed]
            grafts = [tree for tree in subtrees(parents[int(birth.donor)]).values() if size(tree) == birth.inserted]
            possible = [replaced(parent, cut, graft) for cut in cuts for graft in grafts]
        assert child in possible
        assert (birth.parent_error, birth.size, birth.error) == (errors[birth.parent], size(child), error)


def test_traits_count_each_symbol():
    run = Run(tables=EVERYTHING, constants=[2.5], elites=2, introns=2)
    before, after = run.advance(), run.advance()[2:]

    def counts(trees, trait):
        kinds = {tuple: lambda node: node[0], float: lambda node: "constant", int: lambda node: "x"}
        return np.array([[kinds[type(node)](node) for node in subtrees(tree).values()].count(trait) for tree in trees])

    rows, chances = run.rows("traits").set_index("trait"), run.rows("parents").probability
    assert sorted(rows.index) == ["add", "constant", "intron", "mul", "pdiv", "sub", "x"]
    for trait, row in rows.iterrows():
        held, born = counts(before, trait), counts(after, trait)
        squares = ((born - chances @ held) ** 2).sum()
        assert row.tolist() == pytest.approx([held.mean(), chances @ held, 28, born.sum(), squares])


def test_programs_and_individuals_describe_the_population():
    run = Run(tables=EVERYTHING, functions=["neg", "add", "if"], initial_depth=(1, 3))
    trees = run.advance(3)
    shapes = [(index, size(tree), depth(tree), run.engine.population.errors[index]) for index, tree in enumerate(trees)]
    assert run.engine.rows["individuals"] == shapes
    for row, shape, tree in zip(run.settings.program_rows(run.engine), shapes, trees, strict=True):
        arities = [len(arguments(node)) for node in subtrees(tree).values()]
        assert len(row) == len(TABLES["programs"].names) - 2
        assert row[:-1] == (*shape, *map(arities.count, range(4)))
