import numpy as np
import pytest
from evolving import individuals
from oracles import forest_of, trees_of

from sgp.problems.built_in.formula import Formula
from sgp.search.evaluator import Evaluator, OutOfBudget


def scorer(**options):
    """A constant's error is its distance from 0."""
    return Evaluator(
        Formula(name="formula", formula="0 * x", rows=1, error="mae", scaling=False).build(None, 0), **options
    )


def constants(count, changes=()):
    values = np.arange(count) + 10.0
    for index, value in dict(changes).items():
        values[index] = value
    return individuals(forest_of(values.tolist()))


@pytest.mark.parametrize("count", [1, 1023, 1024, 1025, 3001])
def test_errors_come_back_in_order_from_any_number_of_batches(count):
    assert scorer()(constants(count)).tolist() == list(range(10, 10 + count))


def test_the_champion_and_the_success_are_the_first_of_their_kind():
    score = scorer()
    score(constants(3000, {1500: -2, 1501: 2, 2900: 2}))
    assert (trees_of([score.champion]), score.totals.best_at, score.totals.solved_at) == ([-2], 1501, 0)
    score(constants(3000, {2100: 0, 2101: 0}))
    score(constants(10, {0: 0}))
    assert (score.totals.best_error, score.totals.best_at, score.totals.solved_at) == (0, 5101, 5101)


def test_there_is_a_champion_even_if_nothing_is_finite():
    score = scorer()
    score(individuals(forest_of([("div", 0.0, 0.0), ("div", 0, 0.0)])))
    assert (trees_of([score.champion]), score.totals.best_error) == ([("div", 0.0, 0.0)], np.inf)


@pytest.mark.parametrize("budget", [1, 1000, 1001, 2999])
def test_an_evaluation_budget_is_kept_exactly(budget):
    score = scorer()
    score.max_evaluations = budget
    with pytest.raises(OutOfBudget):
        score(constants(3000, {budget - 1: 5, budget: 0}))
    assert (score.totals.evaluations, score.totals.best_error, score.totals.solved_at) == (budget, 5, 0)


def test_a_budget_may_end_with_a_generation():
    score = scorer()
    score.max_evaluations = 10
    assert len(score(constants(10))) == 10
    with pytest.raises(OutOfBudget):
        score(constants(10))
    assert score.totals.evaluations == 10


@pytest.mark.parametrize("owes_a_champion", [False, True])
def test_past_its_deadline_only_a_scorer_that_owes_a_champion_evaluates(owes_a_champion):
    score = scorer(owes_a_champion=owes_a_champion)
    score.deadline = -np.inf
    with pytest.raises(OutOfBudget):
        score(constants(3000))
    assert (score.totals.evaluations > 0) == (len(score.champion) > 0) == owes_a_champion
