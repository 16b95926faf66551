from collections import Counter

import numpy as np
import pytest
from evolving import COPYING, Run
from oracles import size

from sgp.trees.equalisation import Bins, fitness_quotas


def histogram(trees, width):
    return Counter((size(tree) - 1) // width for tree in trees)


def by_bin(rows, column):
    return +Counter(dict(zip(rows["bin"], rows[column], strict=True)))


@pytest.mark.parametrize(
    ("width", "elites", "quotas"),
    [(5, 0, {0: 21, 1: 21, 2: 20}), (4, 2, dict.fromkeys(range(4), 15)), (1, 6, dict.fromkeys(range(0, 15, 2), 7))],
)
def test_static_quotas_are_the_histogram_and_only_those_admitted_are_evaluated(width, elites, quotas):
    run = Run(equalisation="static", max_size=15, bin_width=width, population=62, elites=elites)
    run.advance()
    for generation in range(2, 7):
        trees, rows = run.advance(), run.rows("equalisation")
        assert histogram(trees[elites:], width) == by_bin(rows, "quota") == by_bin(rows, "admitted") == quotas
        assert not rows[["exceptions", "fallbacks"]].any(axis=None)
        assert len(run.scored) == 62 * generation
        assert run.engine.population.errors.tolist() == run.problem.errors(run.engine.population.stored).tolist()


def test_bins_that_nothing_can_fill_are_logged_as_fallbacks():
    stuck = {**COPYING, "initial_programs": ["x"], "elites": 0}
    run = Run(**stuck, equalisation="static", max_size=15, bin_width=5, equalisation_rounds=3)
    assert run.advance(2) == [0] * 30
    assert run.rows("equalisation").to_numpy().tolist() == [
        [0, 10, 30, 0, 20, 3 * 30 - 10],
        [1, 10, 0, 0, 0, 0],
        [2, 10, 0, 0, 0, 0],
    ]


def test_dynamic_quotas_follow_each_bins_mean_fitness():
    sizes, errors = np.array([1, 5, 6, 16, 21]), np.array([0, 1, 3, 0, np.inf])  # means 3/4, 1/4, none, 1, 0
    assert fitness_quotas(sizes, errors, 5, 80) == [30, 10, 1, 40, 1]
    assert fitness_quotas(sizes, np.full(5, np.inf), 5, 80) == [16] * 5


def test_a_full_bin_admits_only_its_best_and_a_new_bin_only_the_best_of_the_run():
    bins = Bins([1, 1], width=5, places=5, best_of_run=2.0)
    candidates = [(1, 5), (2, 5), (3, 4), (16, 2), (16, 1), (11, 9), (21, 1.5), (17, 1), (6, 9), (7, 0)]
    sizes, errors = np.array(candidates).T
    assert bins.admit(sizes.astype(int), errors) == [0, 2, 4, 5, 8]
    # bin, quota, admitted, exceptions, fallbacks, rejected
    assert bins.rows() == [
        (0, 1, 2, 1, 0, 1),
        (1, 1, 1, 0, 0, 0),
        (2, 1, 1, 0, 0, 0),
        (3, 1, 1, 0, 0, 2),
        (4, 0, 0, 0, 0, 1),
    ]


@pytest.mark.parametrize("rounds", [1, 50])
def test_each_dynamic_excess_is_logged_and_every_candidate_is_counted(rounds):
    run, exceptions = Run(equalisation="dynamic", bin_width=5, population=60, equalisation_rounds=rounds), 0
    run.advance()
    for _ in range(10):
        before = len(run.scored)
        trees, rows = run.advance(), run.rows("equalisation")
        assert len(trees) == 60
        assert histogram(trees[1:], 5) == by_bin(rows, "admitted")
        assert (rows.admitted - rows.exceptions - rows.fallbacks <= rows.quota).all()
        assert (rows.admitted - rows.exceptions - rows.fallbacks == rows.quota)[rows.exceptions > 0].all()
        assert len(run.scored) - before >= rows.admitted.sum() + rows.rejected.sum()
        assert run.engine.population.errors.tolist() == run.problem.errors(run.engine.population.stored).tolist()
        exceptions += rows.exceptions.sum()
    assert exceptions
    assert run.scorer.totals.evaluations == len(run.scored)
