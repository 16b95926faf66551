"""Tells the registry where each kind of part is defined. A new file in a folder named here needs no further entry."""

from sgp.core.registry import SOURCES, PartSources


def register_sources() -> None:
    """Called once, when `sgp` is imported."""
    SOURCES.update(
        {
            "engine": PartSources(("sgp.engines.recipes.*",), "sgp.plugins.search:engine_settings"),
            "engine.selection": PartSources(("sgp.selection.methods.*",), "sgp.plugins.selection:selector_class"),
            "problem": PartSources(("sgp.problems.built_in.*",), "sgp.plugins.problem:problem_settings"),
            "problem.error": PartSources((), "sgp.plugins.regression:users_error"),
            "function": PartSources(("sgp.programs.functions.*",), "sgp.plugins.primitives:users_primitive"),
            "kind of model": PartSources(("sgp.programs.models.*",)),
        }
    )
