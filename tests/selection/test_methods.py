"""Each method on examples small enough to work out by hand."""

import numpy as np
import pytest
from oracles import assert_distributed, subtrees, trees_of
from scipy.spatial.distance import cdist
from selecting import ARCHIVING, KINDS, engine_on, evolved, pool_of, programs, shipped, table

from sgp.programs.distinct_subtrees import DistinctSubtrees
from sgp.programs.forest import Forest
from sgp.randomness import stream
from sgp.selection.cases import TrainingCases
from sgp.selection.methods.behavioural import SubtreeArchive, appraisals
from sgp.selection.methods.doc import pass_rates
from sgp.selection.methods.dof import loadings
from sgp.selection.methods.fitness_sharing import shared_fitness
from sgp.selection.methods.semantic_mates import different_mates
from sgp.selection.methods.sfimx import completed, factorised
from sgp.selection.neighbours import novelty
from sgp.selection.protection import protected
from sgp.trees.archive import archive_mutation
from sgp.trees.edits import GRAFT_END, GRAFT_START
from sgp.trees.introns import without_introns


def passes(*rows):
    return np.array([[digit == "1" for digit in row] for row in rows])


def test_fitness_sharing():
    assert shared_fitness(passes("110", "100", "101"), np.ones(3)) == pytest.approx([4 / 3, 1 / 3, 4 / 3])


def test_novelty_of_four_points():
    assert novelty(np.array([[0.0], [1], [3], [7]]), np.ones(1), False, 2).tolist() == [2, 1.5, 2.5, 5]


@pytest.mark.parametrize("is_discrete", [False, True])
def test_novelty_equals_a_search_of_all_pairs(is_discrete):
    random = np.random.default_rng(0)
    outputs, weights = random.integers(0, 4, (70, 11))[random.integers(0, 70, 150)] * 1.0, random.uniform(1, 2, 11)
    distances = cdist(outputs, outputs, "hamming" if is_discrete else "euclidean", w=weights)
    expected = np.sort(distances, axis=1)[:, 1:6].mean(axis=1) * (weights.sum() if is_discrete else 1)
    assert novelty(outputs, weights, is_discrete, 5) == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-150, 1, 1e90])
def test_novelty_loses_no_neighbour_among_the_pairs_that_it_skips(scale):
    random = np.random.default_rng(1)
    outputs = scale * random.lognormal(size=(900, 2))[random.integers(0, 900, 1000)] @ random.normal(size=(2, 13))
    expected = np.sort(cdist(outputs, outputs), axis=1)[:, 1:4].mean(axis=1)
    assert novelty(outputs, np.ones(13), False, 3) == pytest.approx(expected, rel=1e-9, abs=0)


def test_what_is_in_the_archive_is_no_longer_novel():
    task = table(scaling=False)
    selector = engine_on(task, selection="novelty", neighbours=1, archive_rate=1, archive_size=2).selector
    selector.begin(1)
    selector.mating(pool_of(task[0], "a", "b", "c"))
    assert (selector.keys(pool_of(task[0], "a", "b", "c")) < 0).tolist() == [True, False, False]


def test_a_clone_never_beats_another_as_a_mate():
    outputs, keys, parents = np.array([[0.0], [1e-12], [1], [2]]), np.arange(4.0), np.zeros(20_000, np.int64)
    mates = different_mates(parents, keys, outputs, 1e-9, 2, stream(0))
    assert_distributed(mates.tolist(), {0: 2 / 16, 1: 2 / 16, 2: 7 / 16, 3: 5 / 16})


def test_dss_prefers_difficult_cases_and_neglects_none():
    selector = engine_on(table(rows=80), selection="dss").selector
    uses = np.zeros(80)
    for _ in range(100):
        selector.difficulty[:4] = 1e5
        uses[selector.draw_samples()[0]] += 1
    assert uses[:4].min() > 3 * uses[4:].max() and uses.min() >= 2


def test_the_difficulty_of_a_case_is_the_number_that_failed_it():
    problem, _ = task = KINDS["Boolean"]()
    engine = evolved(engine_on(task, selection="dss"), 1)
    rows = engine.selector.cases.rows
    wrong = problem.by_row(problem.vectors(engine.population.programs)) != problem.target
    assert (evolved(engine, 1).selector.difficulty[rows] == wrong.sum(axis=0)[rows]).all()


def test_doc_finds_two_skills():
    rates = pass_rates(passes("1100", "0011", "1111"), np.ones(4), 2, 0)
    assert sorted(rates.tolist()) == [[0, 1, 1], [1, 0, 1]]


def test_doc_chooses_the_number_of_skills_and_never_reverses_dominance():
    random = np.random.default_rng(0)
    passed = (random.random((40, 3)) < 0.5).repeat(30, axis=1) ^ (random.random((40, 90)) < 0.03)
    passed = np.vstack([passed, passed & (random.random(passed.shape) < 0.98)])
    rates = pass_rates(passed, np.ones(90), 6, 0)
    assert len(rates) == 3 and (rates[:, :40] >= rates[:, 40:]).all()


def test_dof_gives_each_skill_a_factor_and_clones_equal_objectives():
    first, clone, second, both, neither = loadings(passes("1100", "1100", "0011", "1111", "0000"), np.ones(4), 2, 0).T
    assert (first == clone).all() and np.prod(first - second) < 0 and (both > neither).all()


def test_sfimx_completes_a_matrix_of_rank_one():
    assert completed(np.array([[1.0, 2], [2, 0]]), 1, stream(0)) == pytest.approx(np.array([[1, 2], [2, 4]]), 1e-6)


def test_the_error_of_the_factors_on_known_entries_never_rises():
    outcomes = np.random.default_rng(0).integers(0, 3, (12, 21)).astype(float)
    errors = [((factorised(outcomes, 3, stream(0), steps) - outcomes)[outcomes > 0] ** 2).sum() for steps in range(40)]
    assert (np.diff(errors) < 0).all()


def test_who_is_protected():
    best_first = passes("1100", "1100", "1000", "0011", "0110", "0001")
    assert protected(best_first, False).tolist() == [0, 3]
    assert protected(best_first, True).tolist() == [0, 3, 4]


@pytest.mark.parametrize("replacement", ["generational", "steady_state", "plus"])
@pytest.mark.parametrize("protect", ["best_per_case", "non_dominated", None])
def test_the_set_of_passed_cases_never_shrinks(replacement, protect):
    problem, _ = task = shipped("parity", bits=5)
    engine, passed = engine_on(task, protect=protect, replacement=replacement, tournament_size=9, mutation_rate=0), []
    for _ in range(25):
        outputs = problem.by_row(problem.vectors(evolved(engine, 1).population.programs))
        passed.append((outputs == problem.target).any(axis=0))
    assert (np.diff(np.array(passed, int), axis=0) >= 0).all() == bool(protect)


def test_a_subtree_that_is_the_opposite_of_the_target_makes_a_perfect_model():
    problem, _ = shipped("parity", bits=2)
    a, b = problem.input_names
    tree = programs(problem, f"and({a}, and(or({a}, {b}), nand({a}, {b})))")
    ((error, complexity, parts),) = appraisals(TrainingCases(problem), tree)
    assert (error, complexity) == (0, 1 - 1 / 3)
    assert (problem.by_row(problem.vectors(DistinctSubtrees(tree).trees.take(parts))) != problem.target).all()


def test_the_archive_keeps_the_smallest_tree_of_each_meaning_and_is_cut_by_weight():
    (problem, _), rng, kept = table(), stream(0), []
    trees = programs(problem, "a * 1", "b + c", "a")
    for _ in range(400):
        archive = SubtreeArchive(1)
        archive.add(trees, np.array([0.75, 0.25, 0.5]), problem, rng)
        kept.append((trees_of(archive.trees)[0], archive.weights[0]))
    assert_distributed(kept, {(trees_of(trees)[2], 0.75): 0.75, (trees_of(trees)[1], 0.25): 0.25})


def test_archive_mutation_grafts_useful_subtrees_by_weight():
    engine = evolved(engine_on(KINDS["Boolean"](), archive_size=5, **ARCHIVING), 1)
    founders = {part for tree in trees_of(engine.population.programs) for part in subtrees(tree).values()}
    archive = evolved(engine, 1).selector.archive
    entries = trees_of(archive.trees)
    assert len(entries) == 5 and set(entries) <= founders
    spans, words, _ = archive_mutation(
        engine.population.programs.take(np.zeros(3000, int)), engine.representation.variation
    )
    grafts = trees_of(Forest(words, spans[:, GRAFT_START], spans[:, GRAFT_END]))
    assert_distributed(grafts, dict(zip(entries, archive.weights / archive.weights.sum(), strict=True)))


def test_introns_are_deleted():
    problem, _ = table()
    pruned = without_introns(programs(problem, "(a + (b - b)) * c", "(a * b) * (c / c) + a * 1", "a + b"), problem)
    assert trees_of(pruned) == trees_of(programs(problem, "a * c", "a * b + a", "a + b"))


@pytest.mark.parametrize("task", [table(), shipped("parity", bits=3), shipped("parity", bits=8, rows=70)])
def test_deletion_keeps_outputs_and_leaves_no_intron(task, monkeypatch):
    monkeypatch.setattr("sgp.trees.introns._TILE_VALUES", 1)
    problem, trees = task[0], evolved(engine_on(task, population=40, selection="uniform"), 4).population.programs
    pruned = without_introns(trees, problem)
    np.testing.assert_array_equal(*(problem.by_row(problem.vectors(each)) for each in (trees, pruned)))
    assert pruned.nodes < trees.nodes
    for place in range(len(pruned)):
        parts = DistinctSubtrees(pruned.take(slice(place, place + 1)))
        outputs = [row.tobytes() for row in problem.by_row(parts.outputs(problem.inputs))]
        for end, part in enumerate(parts.part_at):
            below = parts.part_at[end + 1 - parts.trees.sizes[part] : end]
            assert outputs[part] not in {outputs[other] for other in below}
