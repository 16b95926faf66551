from random import Random

import numpy as np
import pytest
from oracles import BOOLEAN, FALSE_ALARM, arities, evaluate, random_tree, words_of
from scipy.stats import binomtest
from semantic_runs import DISCRETE

from sgp.errors import InputError
from sgp.problems.registry import PROBLEMS
from sgp.programs.forest import Forest
from sgp.programs.parser import parse


def problem_of(name, seed=0, **settings):
    return PROBLEMS[name](name=name, **settings).build(None, seed)


def number(digits):
    return int("".join(map(str, digits)), 2)


@pytest.mark.parametrize(
    ("name", "bits", "target"),
    [
        ("parity", 256, lambda row: sum(row) % 2 == 0),
        ("odd_parity", 300, lambda row: sum(row) % 2),
        ("majority", 257, lambda row: sum(row) > 128),
        ("comparator", 256, lambda row: number(row[:128]) < number(row[128:])),
        ("comparator", 4, lambda row: number(row[:2]) < number(row[2:])),
        ("multiplexer", 264, lambda row: row[8 + number(row[:8])]),
        ("always_true", 256, lambda row: 1),
    ],
)
def test_sampled_rows_are_uniform_and_have_their_labels(name, bits, target):
    cases, labels = problem_of(name, bits=bits, rows=200).train
    assert labels.tolist() == [target(row) for row in cases.T.tolist()]
    assert binomtest(int(cases.sum()), cases.size).pvalue > FALSE_ALARM
    assert cases.any(axis=1).all() and not cases.all(axis=1).any()


@pytest.mark.parametrize("name", ["random_boolean", "conjunction", "dnf"])
def test_a_random_target_is_one_function_and_test_rows_are_unseen(name):
    problem, larger = (problem_of(name, bits=6, rows=rows) for rows in (100, 2000))
    train, test, function = (
        {(*row, label) for row, label in zip(part.cases.T, part.labels, strict=True)}
        for part in (problem.train, problem._test, larger.train)
    )
    assert test and not train & test
    assert train | test <= function and len(function) == 64
    assert problem_of(name, 1, bits=6).target.tolist() != problem_of(name, 0, bits=6).target.tolist()


def test_a_conjunction_of_three_holds_on_an_eighth_of_the_cases():
    assert problem_of("conjunction", bits=7).target.sum() == 16


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 20_000])
def test_errors_on_a_sample_count_its_rows_alone(rows):
    problem, random = problem_of("majority", bits=7, rows=rows), Random(0)
    trees = [random_tree(random, arities(BOOLEAN), range(7), 4) for _ in range(50)]
    expected = [(evaluate(tree, problem.train.cases > 0, BOOLEAN) != problem.target).sum() for tree in trees]
    assert problem.errors(Forest.of([words_of(tree, "boolean") for tree in trees])).tolist() == expected


def test_the_discrete_evaluator_agrees_with_numpy():
    problem, random = problem_of("classifier", variables=3, values=4, classes=3), Random(0)
    inputs = problem.train.cases + 1.0
    assert problem.target.tolist() == ((inputs[0] + inputs[1]) % 3 + 1).tolist()
    assert len(set(map(tuple, inputs.T))) == 64
    for _ in range(200):
        tree = random_tree(random, arities(DISCRETE), [0, 1, 2, 1.0, 2.0, 3.0], 4)
        words, outputs = np.array(words_of(tree, "discrete")), evaluate(tree, inputs, DISCRETE)
        model = problem.model(words)
        assert problem.errors(Forest.of([words]))[0] == (outputs != problem.target).sum()
        assert model.predict(inputs.T).tolist() == outputs.tolist()
        assert parse(model.formula, "discrete", model.input_names).tolist() == words.tolist()


def test_a_classifier_refuses_a_value_that_it_never_knew():
    model = problem_of("classifier").model(parse("x2", "discrete", ["x1", "x2", "x3"]))
    with pytest.raises(InputError, match="x2 must be a whole number from 1 to 3"):
        model.predict([[1, 4, 1]])


@pytest.mark.parametrize("degree", [3, 10])
def test_a_polynomial_has_its_degree_and_small_coefficients(degree):
    problem = problem_of("polynomial", degree=degree)
    np.testing.assert_allclose(problem.inputs[0], np.linspace(-1, 1, 20), atol=1e-15)
    coefficients = np.polynomial.polynomial.polyfit(problem.inputs[0], problem.target, 11)
    assert np.abs(coefficients).max() <= 1 and np.flatnonzero(np.abs(coefficients) > 1e-8).max() == degree


def test_a_large_truth_table_is_refused_with_the_way_out():
    with pytest.raises(ValueError, match=r"problem\.rows"):
        problem_of("parity", bits=23)
