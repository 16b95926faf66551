"""Lexicase selection against the exact chances from every order of the cases."""

import itertools
from collections import Counter

import numpy as np
import pytest
from oracles import assert_distributed
from scipy.stats import median_abs_deviation

from sgp.problems.built_in.boolean import RandomTable
from sgp.randomness import stream
from sgp.selection import sum_tree
from sgp.selection.cases import TrainingCases
from sgp.selection.lexicase import select
from sgp.selection.matrices import WORST
from sgp.selection.medians import epsilons, within_epsilon
from sgp.selection.misses import misses_by_case
from sgp.trees import growth
from sgp.trees.alphabet import alphabet

FORMS = [None, "static", "semi_dynamic", "dynamic"]
EXAMPLE = np.array([(0, 5), (6, 6), (4, 2), (6, 2), (2, 4)], float)


def chances(errors, form):
    found, orders = Counter(), list(itertools.permutations(range(errors.shape[1])))
    for order in orders:
        left = np.arange(len(errors))
        for case in order:
            everyone, own = errors[:, case], errors[left, case]
            epsilon = median_abs_deviation(own if form == "dynamic" else everyone) if form else 0
            is_kept = own <= (everyone if form == "static" else own).min() + epsilon
            left = left[is_kept] if is_kept.any() else left
        found.update(dict.fromkeys(left.tolist(), 1 / len(left) / len(orders)))
    return dict(found)


def drawn(errors, form, weights=None):
    weights = np.ones(errors.shape[1]) if weights is None else weights
    return select(errors, weights, form, 20_000, stream(0)).tolist()


@pytest.mark.parametrize(
    ("form", "expected"),
    list(zip(FORMS, [{0: 1 / 2, 2: 1 / 2}, {4: 1}, {0: 1 / 4, 2: 1 / 4, 4: 1 / 2}, {2: 1 / 4, 4: 3 / 4}], strict=True)),
)
def test_five_programs_on_two_cases(form, expected):
    assert chances(EXAMPLE, form) == pytest.approx(expected)
    draws = drawn(EXAMPLE, form)
    assert set(draws) == set(expected)
    assert np.bincount(draws)[list(expected)] / len(draws) == pytest.approx(list(expected.values()), abs=0.015)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(3))
def test_with_ties_clones_and_unfit_programs(form, seed):
    random = np.random.default_rng(seed)
    errors = random.integers(0, 6, (9, 4)).astype(float)
    errors[0] = WORST
    errors = errors[random.integers(0, 9, 20)]
    assert_distributed(drawn(errors, form), chances(errors, form))


@pytest.mark.parametrize("form", FORMS[:3])
def test_a_weight_acts_as_copies_of_its_case(form):
    errors, copies = np.random.default_rng(1).integers(0, 9, (12, 3)).astype(float), np.array([3, 1, 2])
    assert_distributed(drawn(errors, form, copies / 2), chances(errors.repeat(copies, axis=1), form))


def test_a_case_of_tiny_weight_still_breaks_a_tie():
    assert set(drawn(np.array([[0.0, 1], [0, 0]]), None, np.array([2, 1e-300]))) == {1}


@pytest.mark.parametrize("count", [1, 2, 3, 10, 101, 500])
def test_epsilon_is_the_median_absolute_deviation(count):
    random = np.random.default_rng(count)
    errors = np.vstack([random.exponential(size=(9, count)), random.integers(0, 3, (9, count)), np.arange(count)])
    counts = random.integers(1, 4, count)
    assert (epsilons(errors, counts) == median_abs_deviation(errors.repeat(counts, axis=1), axis=1)).all()


def test_unknown_errors_neither_pass_nor_count():
    errors = np.array([[np.nan, 1, 2, 4, np.nan], [np.nan] * 5]).T.copy()
    assert within_epsilon(errors).T.tolist() == [[False, True, True, False, False], [False] * 5]


def test_the_urn_draws_by_weight_without_replacement():
    weights, rng = np.array([1.0, 0, 2, 3, 4]), stream(0)
    pairs = itertools.permutations([0, 2, 3, 4], 2)
    expected = {(a, b): weights[a] / 10 * weights[b] / (10 - weights[a]) for a, b in pairs}
    assert_distributed([tuple(sum_tree.sample(weights, 2, rng).tolist()) for _ in range(5000)], expected)


def test_programs_within_epsilon_of_each_other_tie_however_often_they_meet():
    errors = np.array([[0, 0, 9], [1, 0, 9], [0, 1, 9], [5, 0, 7], [9, 9, 0], [9, 8, 1], [20, 20, 20]], float)
    assert_distributed(drawn(errors, "semi_dynamic"), chances(errors, "semi_dynamic"))


@pytest.mark.parametrize(("bits", "rows"), [(3, None), (7, None), (9, 70)])
def test_boolean_errors_from_bits_are_those_from_outputs(bits, rows):
    problem = RandomTable(name="random_boolean", bits=bits, rows=rows).build(None, 0)
    programs = growth.ramped(alphabet("boolean", ["nand", "or"], bits, [], None), 90, "ramped", (1, 3), 99, stream(0))
    is_unfit, cases = np.arange(90) % 7 == 3, TrainingCases(problem)
    expected = np.where(is_unfit[:, None], WORST, cases.errors(cases.outputs(programs)))
    kinds, errors = misses_by_case(problem, programs, is_unfit)
    assert errors.T[kinds.of_row].tolist() == expected.tolist()
    assert len(kinds.firsts) == len(np.unique(expected, axis=0)) < 90
