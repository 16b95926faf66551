import json

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression, Ridge

from sgp.errors import InputError
from sgp.problems.classification import SEARCH_RIDGE, Classification
from sgp.problems.regression import Scoring
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.logistic import logistic
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.terms import MOST_TERMS, terms_of
from sgp.tables.dataset import table_from_arrays

NAMES = ["a", "b", "c"]
INPUTS, CLASSES = load_wine().data[:, [0, 6, 9]], load_wine().target
WEIGHTS = np.random.default_rng(0).exponential(size=len(CLASSES))


def tree(text):
    return parse(text, "real", NAMES)


def problem_of(labels=("x", "y", "z"), weights=None):
    target = CLASSES % len(labels)
    table = table_from_arrays(INPUTS, target, NAMES, "kind", 0.25, None, labels=list(labels), weights=weights)
    return Classification(table.split(0), Scoring())


def standardised(features, weights):
    centred = features - np.average(features, axis=0, weights=weights)
    return centred / np.sqrt(np.average(centred**2, axis=0, weights=weights))


@pytest.mark.parametrize(("labels", "weights"), [("xyz", None), ("xyz", WEIGHTS), ("xy", None)])
def test_the_error_is_that_of_ridge_regression_on_the_terms(labels, weights):
    problem = problem_of(labels, weights)
    (a, b, c), indicators = problem.inputs, np.eye(len(labels))[problem.target.astype(int)]
    cases = {"a*b - (c + 2) + a - c": [a * b, c, a], "b*(a + c)": [b * (a + c)], "a + b + (a - a)*c": [a, b]}
    errors = problem.errors(Forest.of([tree(text) for text in [*cases, "3", "a + 1e200*b*1e200"]]))
    for error, terms in zip(errors, cases.values(), strict=False):
        features = standardised(np.array(terms).T, problem.weights)
        ridge = Ridge(alpha=SEARCH_RIDGE).fit(features, indicators, problem.weights)
        squares = np.average(((ridge.predict(features) - indicators) ** 2).sum(axis=1), weights=problem.weights)
        penalty = ridge.alpha * (ridge.coef_**2).sum() / len(a)
        assert error == pytest.approx(np.sqrt((squares + penalty) / 2), rel=1e-9)
    shares = np.average(indicators, axis=0, weights=problem.weights)
    assert errors[3:] == pytest.approx([np.sqrt((1 - shares @ shares) / 2), np.inf])


def test_a_long_sum_keeps_some_terms_joined_and_itself():
    graph = lower(Forest.of([tree(" + ".join(f"{factor}*a" for factor in range(1, 100)))]))
    terms, members, _ = terms_of(graph)
    assert len(members) == MOST_TERMS + 1 and graph.roots[0] in terms.roots


def test_logistic_regression_agrees_with_scikit_learn():
    weights = WEIGHTS / WEIGHTS.mean()
    features = standardised(INPUTS, weights)
    ours = logistic(features.T, CLASSES, weights, 3, ridge=0.5)
    theirs = LogisticRegression(C=2, tol=1e-10, max_iter=1000).fit(features, CLASSES, weights)
    assert ours == pytest.approx(np.c_[theirs.coef_, theirs.intercept_], abs=2e-3)


def test_a_sample_of_a_large_table_keeps_the_shares_of_the_classes():
    target = np.repeat([0, 1, 2], [45_000, 300, 4_700])
    table = table_from_arrays(np.arange(len(target))[:, None], target, ["a"], "y", 0, None, labels=list("xyz"))
    problem = Classification(table.split(0), Scoring())
    chances = problem.model(tree("1")).predict_proba(np.zeros((1, 1)))[0]
    assert chances == pytest.approx(np.bincount(problem.target.astype(int)) / problem.train_rows, abs=1e-4)


def test_a_sample_for_the_search_keeps_all_of_a_rare_class():
    target = np.repeat([0, 1, 2], [900, 4, 96])
    table = table_from_arrays(np.arange(1000)[:, None], target, ["a"], "y", 0, None, labels=list("xyz"))
    sample = Classification(table.split(0), Scoring()).on_sample(100)
    assert np.bincount(sample.target.astype(int)).tolist() == [48, 4, 48]
    assert np.bincount(sample.target.astype(int), sample.weights) == pytest.approx([90, 0.4, 9.6])


def test_merging_the_copies_of_rows_changes_neither_errors_nor_probabilities():
    inputs, target = np.repeat([0, 0, 1, 1], [450, 50, 50, 450]), np.repeat([0, 1, 0, 1], [450, 50, 50, 450])
    data = table_from_arrays(inputs[:, None], target, ["a"], "y", 0, None, labels=list("xy")).split(0)
    whole, merged = Classification(data, Scoring()), Classification(data.canonical(), Scoring())
    programs = Forest.of([tree("a")])
    assert merged.train_rows == 4 and merged.errors(programs) == pytest.approx(whole.errors(programs))
    assert merged.model(tree("a")).predict_proba([[0], [1]])[:, 1] == pytest.approx([0.1, 0.9], abs=0.005)


def test_a_sample_for_the_search_keeps_a_heavy_row():
    rows, weights = np.arange(1000), np.r_[np.ones(999), 999]
    table = table_from_arrays(rows[:, None], rows % 2, ["a"], "y", 0, None, labels=list("xy"), weights=weights)
    sample = Classification(table.split(0), Scoring()).on_sample(100)
    assert sample.inputs[0, -1] == 999 and sample.weights[-1] == pytest.approx(50)


@pytest.mark.parametrize("labels", [(False, True), ("007", "b", "c d"), (-1, 5, 9)])
def test_a_saved_model_predicts_labels_and_probabilities(labels):
    problem = problem_of(labels)
    made = problem.model(tree("a*c + b - sqrt(c)"))
    saved, model, data = json.loads(made.to_json()), Model.from_json(made.to_json()), problem.data
    assert (saved["format"], len(saved["roots"])) == (2, 1 if len(labels) == 2 else 3)
    assert repr(model.labels) == repr(list(labels)) and model.to_json() == made.to_json()
    scores = np.array([score.predict(INPUTS) for score in model.scores]).T
    odds = np.exp(scores if len(labels) > 2 else np.c_[np.zeros(len(INPUTS)), scores])
    assert model.predict_proba(INPUTS) == pytest.approx(odds / odds.sum(axis=1, keepdims=True))
    assert model.predict(INPUTS).tolist() == [labels[place] for place in odds.argmax(axis=1)]
    truth = np.array(labels)[data.test_target.astype(int)]
    assert problem.test_error(model) == pytest.approx(np.mean(model.predict(data.test_inputs.T) != truth))
    misses = model.predict_proba(data.train_inputs.T) - np.eye(len(labels))[data.train_target.astype(int)]
    assert problem.train_error(model) == pytest.approx(np.sqrt((misses**2).sum(axis=1).mean() / 2))


def test_the_formula_writes_a_shared_term_once():
    model = problem_of().model(tree("a*c + b"))
    names, columns = list(NAMES), INPUTS
    for name, text in (line.split(" = ") for line in model.formula.split("; ")):
        columns = np.c_[columns, Model("real", parse(text, "real", names), names, name).predict(columns)]
        names.append(name)
    assert names[3:] == ["t1", "score_x", "score_y", "score_z"] and model.formula.count("a * c") == 1
    assert np.array_equal(columns[:, 4:], model.decision_function(INPUTS))


def test_a_row_without_a_score_gets_no_label():
    model = problem_of().model(tree("a + b"))
    with pytest.raises(InputError, match="row 2"):
        model.predict([[1, 2, 3], [np.nan, 2, 3]])


@pytest.mark.parametrize("roots", [[0], [0, 1, 999], [0, 1, -1]])
def test_damaged_roots_are_refused(roots):
    saved = json.loads(problem_of().model(tree("a + b")).to_json())
    with pytest.raises(InputError, match="damaged"):
        Model.from_json(json.dumps({**saved, "roots": roots}))
