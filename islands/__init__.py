"""Many populations: topologies, migration, executors, sweeps, MLflow, the estimators and the command line."""

import importlib
import sys
from pathlib import Path
from typing import Any

# Our own sgp, which also refuses Windows, even if a file of the user's with that name comes first on the path.
sys.path.insert(0, str(Path(__file__).parents[1]))
try:
    importlib.import_module("sgp")
finally:
    del sys.path[0]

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
