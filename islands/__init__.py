"""Many populations: topologies, migration, executors, sweeps, MLflow, the estimators and the command line.

The public names are `run` and `tune`, which are those commands for Python; `RunsFailed`, which `run` may raise; and the
scikit-learn estimators `SymbolicRegressor`, `SymbolicClassifier` and `SymbolicTransformer`.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

# Import our own sgp first, even if a user's file of that name is earlier on the path. It also refuses Windows.
sys.path.insert(0, str(Path(__file__).parents[1]))
try:
    importlib.import_module("sgp")
finally:
    del sys.path[0]

_MODULE_OF = {
    "RunsFailed": "islands.api",
    "SymbolicClassifier": "islands.estimators.symbolic",
    "SymbolicRegressor": "islands.estimators.symbolic",
    "SymbolicTransformer": "islands.estimators.transformer",
    "run": "islands.api",
    "tune": "islands.tuning.tuner",
}
__all__ = ["RunsFailed", "SymbolicClassifier", "SymbolicRegressor", "SymbolicTransformer", "run", "tune"]


def __getattr__(name: str) -> Any:
    """Imports a public name on first use, so that the command line starts without pandas or scikit-learn."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)
