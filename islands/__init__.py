"""Many populations: topologies, migration, executors, sweeps, MLflow, the estimators and the command line."""

import importlib
from typing import Any

import sgp  # noqa: F401  # it refuses Windows

_HOMES = {
    "RunsFailed": "islands.api",
    "SymbolicClassifier": "islands.estimators.symbolic",
    "SymbolicRegressor": "islands.estimators.symbolic",
    "run": "islands.api",
}
__all__ = ["RunsFailed", "SymbolicClassifier", "SymbolicRegressor", "run"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(importlib.import_module(_HOMES[name]), name)
