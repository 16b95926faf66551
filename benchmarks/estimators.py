"""How accurate the classifier is, and what the estimators, weights and further cores cost."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.support.clocks import cpu_per_call, stopwatch
from benchmarks.support.options import Options
from benchmarks.support.tables import show
from islands.estimators.symbolic import SymbolicClassifier, SymbolicRegressor

_TABLES: dict[str, Callable[[], Any]] = {
    "iris": lambda: datasets.load_iris(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "5% positive": lambda: datasets.make_classification(2000, 10, n_informative=4, weights=[0.95], random_state=0),
    "digits": lambda: datasets.load_digits(return_X_y=True),
}


def main(options: Options) -> None:
    SymbolicClassifier(generations=1).fit(*_TABLES["iris"]())  # compiles
    show("Mean test accuracy / balanced accuracy", [_accuracy(name, options) for name in _TABLES])
    show("Costs", _costs(options))


def _accuracy(name: str, options: Options) -> dict[str, object]:
    splits = StratifiedShuffleSplit(options.pick(10, 1), test_size=0.25, random_state=0)
    models = {
        "sgp": SymbolicClassifier(generations=options.pick(None, 1)),
        "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "Random forest": RandomForestClassifier(random_state=0),
    }
    row: dict[str, object] = {"Table": name}
    for title, model in models.items():
        with stopwatch() as spent:
            scores = cross_validate(model, *_TABLES[name](), cv=splits, scoring=["accuracy", "balanced_accuracy"])
        row[title] = float(scores["test_accuracy"].mean()), float(scores["test_balanced_accuracy"].mean())
        if title == "sgp":
            row["CPU s a fit"] = spent.cpu / splits.n_splits
    return row


def _costs(options: Options) -> list[dict[str, object]]:
    inputs, target = datasets.make_friedman1(options.pick(2000, 100), random_state=0)
    weights = np.linspace(1, 2, len(target))
    tiny, plain = SymbolicRegressor(population=10, generations=0), SymbolicRegressor(generations=options.pick(20, 1))
    fits = {
        "10 programs on 20 rows": lambda: tiny.fit(inputs[:20], target[:20]),
        f"{plain.generations} generations on {len(target):,} rows": lambda: plain.fit(inputs, target),
        "the same with weights": lambda: plain.fit(inputs, target, weights),
    }
    rows: list[dict[str, object]] = []
    for name, fit in fits.items():
        fit()
        rows.append({"Fit": name, "CPU s of this process": cpu_per_call(fit, options.pick(1, 0.1)), "Wall s": ""})
    for jobs in (1, 2):
        with stopwatch() as spent:
            SymbolicRegressor(islands=2, generations=options.pick(20, 1), n_jobs=jobs).fit(inputs, target)
        rows.append({"Fit": f"2 islands, n_jobs={jobs}", "CPU s of this process": spent.cpu, "Wall s": spent.wall})
    return rows
