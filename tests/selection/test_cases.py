"""What selection sees of a problem agrees with the problem's own errors."""

import numpy as np
import pytest
from selecting import KINDS, engine_on, evolved, pool_of, programs, table
from sklearn.linear_model import Ridge

from sgp.selection.cases import TrainingCases
from sgp.selection.matrices import WORST


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "three classes"])
def test_the_errors_of_cases_add_up_to_the_programs(kind):
    task = KINDS[kind]()
    engine, cases = evolved(engine_on(task, population=1100), 1), TrainingCases(task[0])
    totals, is_fit = cases.totals(cases.outputs(engine.population.programs)), engine.population.errors < np.inf
    expected = np.sqrt(totals / len(cases.target)) if "RMSE" in task[0].error_name else totals
    assert expected[is_fit] == pytest.approx(engine.population.errors[is_fit])
    assert (totals[~is_fit] >= WORST / 10).all()


def test_many_classes_are_predicted_by_ridge_regression_on_the_terms():
    problem, _ = KINDS["three classes"]()
    (a, b, c), weights = problem.inputs, problem.weights
    terms = np.stack([a * b, c, c * c], axis=1)
    terms = terms - np.average(terms, axis=0, weights=weights)
    terms /= np.sqrt(np.average(terms**2, axis=0, weights=weights))
    expected = (
        Ridge(problem.ridge).fit(terms, np.eye(3)[problem.target.astype(int)], weights).predict(terms).argmax(axis=1)
    )
    labels, undefined = TrainingCases(problem).outputs(programs(problem, "a * b + c - c * c", "a / (b - b)"))
    assert labels.tolist() == expected.tolist() and np.isnan(undefined).all()


def test_what_passes():
    def passed(task, outputs):
        cases = TrainingCases(task[0])
        return cases.passed(cases.marks(outputs(cases.target))).T.tolist()

    misses = np.array([[0.1], [0.3], [0.4], [2], [np.inf]])
    assert passed(table(2), lambda target: target + misses) == [[True, True, True, False, False]] * 2
    assert passed(table(2, tolerance=0.2), lambda target: target + misses) == [[True, False, False, False, False]] * 2
    labels = passed(table(2, classes=2, scaling=False), lambda target: target + misses * (2 * target - 1))
    assert labels == [[True, True, True, True, False]] * 2


@pytest.mark.parametrize("method", ["lexicase", "epsilon_lexicase", "fitness_sharing", "novelty", "doc", "dof"])
def test_a_program_that_was_denied_an_error_ranks_last(method):
    task = table()
    selector, pool = engine_on(task, selection=method, tournament_size=30).selector, pool_of(task[0], "a*b", "c", "a")
    pool.errors[0] = np.inf
    assert 0 not in selector.mating(pool).draw(100, selector.rng)
