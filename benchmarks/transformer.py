"""How much ten features of SymbolicTransformer help a ridge regression, beside ten of gplearn's."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gplearn.genetic import SymbolicTransformer as GplearnTransformer
from sklearn import datasets
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.support.clocks import stopwatch
from benchmarks.support.options import Options
from benchmarks.support.tables import show
from islands.estimators.transformer import SymbolicTransformer

_TABLES: dict[str, Callable[[], Any]] = {
    "diabetes": lambda: datasets.load_diabetes(return_X_y=True, scaled=False),
    "Friedman 1": lambda: datasets.make_friedman1(1000, noise=1, random_state=0),
    "Friedman 2": lambda: datasets.make_friedman2(1000, noise=30, random_state=0),
    "Friedman 3": lambda: datasets.make_friedman3(1000, noise=0.1, random_state=0),
}
_GPLEARN_FUNCTIONS = "add", "sub", "mul", "div", "sqrt", "log", "sin", "cos"


def main(options: Options) -> None:
    SymbolicTransformer(generations=2).fit(*_TABLES["diabetes"]())  # compiles
    rows = [row for name in _TABLES for row in _compared(name, options)]
    show("Ridge regression on half of the rows, tested on the others", rows)


def _compared(name: str, options: Options) -> list[dict[str, object]]:
    train, test, target, truth = train_test_split(*_TABLES[name](), test_size=0.5, random_state=0)

    def score(fitted: np.ndarray, tested: np.ndarray) -> float:
        ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13)))
        return float(ridge.fit(fitted, target).score(tested, truth))

    small = options.pick({"generations": 8}, {"generations": 1, "population_size": 100})  # for about equal times
    transformers = {
        "sgp": SymbolicTransformer(generations=options.pick(30, 1)),
        "gplearn": GplearnTransformer(function_set=_GPLEARN_FUNCTIONS, random_state=0, **small),
    }
    rows = []
    for side, transformer in transformers.items():
        with stopwatch() as spent:
            features, tested = transformer.fit(train, target).transform(train), transformer.transform(test)
        rows.append(
            {
                "Table": name,
                "Features of": side,
                "R², inputs": score(train, test),
                "R², features": score(features, tested),
                "R², both": score(np.hstack([train, features]), np.hstack([test, tested])),
                "Largest correlation": float(np.abs(np.triu(np.corrcoef(features.T), 1)).max()),
                "CPU s": spent.cpu,
            }
        )
    return rows
