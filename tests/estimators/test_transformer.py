import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from islands import SymbolicTransformer
from sgp.fitting.features import chosen_features
from sgp.programs.model import Model
from sgp.programs.parser import parse

BRIEF = {"population": 20, "generations": 1, "settings": {"engine.laws": False}}


def rows(seed):
    inputs = pd.DataFrame(np.random.default_rng(seed).uniform(0.2, 3, (200, 3)), columns=["a", "b", "c"])
    return inputs, inputs.a / inputs.b + 5 * np.log(inputs.c) * inputs.a


@pytest.fixture(scope="module")
def fitted():
    return SymbolicTransformer(4, max_correlation=0.8, generations=3).fit(*rows(0))


@estimator_checks.parametrize_with_checks([SymbolicTransformer(**BRIEF)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_scikit_learns_checks_of_names(check):
    check("SymbolicTransformer", SymbolicTransformer(**BRIEF))


def test_the_terms_of_the_target_are_chosen_and_their_multiples_are_not():
    inputs = np.random.default_rng(0).uniform(-1, 1, (3, 300))
    a, b, c = inputs
    model = Model("real", parse("7 * (a * b) + 2 * square(c) + 1", "real", list("abc")), list("abc"), "y")
    other = Model("real", parse("3 * (a * b) + exp(c)", "real", list("abc")), list("abc"), "y")
    chosen = chosen_features([other], inputs, np.array([a * b, np.exp(c)]), np.ones(300), 9, 0.5)
    assert np.linalg.matrix_rank([each.predict(inputs.T) for each in chosen]) == len(chosen)
    first, second = chosen_features([model], inputs, np.array([3 * a * b - c * c]), np.ones(300), 2, 0.5)
    assert np.array_equal(first.predict(inputs.T), a * b) and np.array_equal(second.predict(inputs.T), c * c)


def test_features_are_unlike_and_let_a_linear_model_fit(fitted):
    (train, target), (test, truth) = rows(0), rows(1)
    features = fitted.transform(train)
    assert np.abs(np.corrcoef(features.T) - np.eye(4)).max() <= 0.8
    assert LinearRegression().fit(features, target).score(fitted.transform(test), truth) > 0.99
    assert LinearRegression().fit(train, target).score(test, truth) < 0.9
    for formula, values in zip(fitted.formulas_, features.T, strict=True):
        function = sympy.lambdify(sympy.symbols("a b c"), sympy.sympify(formula, {"square": lambda x: x**2}))
        np.testing.assert_allclose(function(train.a, train.b, train.c), values, rtol=1e-9, atol=1e-12)


def test_features_are_finite_where_their_formulas_are_not(fitted):
    strange = pd.DataFrame([[1, 0, -1], [0, 0, 0], [1e300, 1e-300, 1e300]], columns=["a", "b", "c"])
    assert not np.isfinite(fitted.features_.predict(strange)).all()
    assert np.isfinite(pickle.loads(pickle.dumps(fitted)).transform(strange)).all()


def test_a_pipeline_classifies_text_labels_and_keeps_names():
    iris = load_iris(as_frame=True)
    labels = iris.target_names[iris.target]
    pipeline = make_pipeline(SymbolicTransformer(3, **BRIEF), StandardScaler(), LogisticRegression())
    assert pipeline.set_output(transform="pandas").fit(iris.data, labels).score(iris.data, labels) > 0.9
    assert pipeline[-1].feature_names_in_.tolist() == [f"symbolictransformer{place}" for place in range(3)]


@pytest.mark.parametrize("given", [{"n_components": 0}, {"max_correlation": 2}, {"task": "ranking"}])
def test_bad_parameters_are_refused_by_name(given):
    with pytest.raises(ValueError, match=next(iter(given))):
        SymbolicTransformer(**given).fit(*rows(0))
