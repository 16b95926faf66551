"""What users' plug-ins are written with. See docs/extending.md."""

import importlib
from typing import Any

_HOMES = {
    "Engine": "engine",
    "Language": "trees",
    "Node": "nodes",
    "PluginError": "blame",
    "Population": "population",
    "Problem": "problem",
    "Program": "program",
    "Rng": "residents",
    "Tree": "trees",
    "error": "marks",
    "kernel": "marks",
    "primitive": "marks",
    "probe": "marks",
    "trust": "code",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """A run without plug-ins imports none of this."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(importlib.import_module(f"sgp.plugins.{_HOMES[name]}"), name)
