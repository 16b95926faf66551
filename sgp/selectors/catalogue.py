"""The selection methods by name. A method's module is imported only by a run that uses it."""

import pkgutil
from typing import TYPE_CHECKING

from sgp.plugins.code import is_plugin

if TYPE_CHECKING:
    from sgp.engines.engine import Site
    from sgp.engines.loop_settings import LoopSettings
    from sgp.problems.problem import Problem
    from sgp.selectors.selector import Selector

BY_ERROR = ("tournament", "proportionate", "truncation", "uniform")  # these need no selector
METHODS = {"nsga2": "nsga2:Nsga2"}


def selector_for(settings: "LoopSettings", problem: "Problem", site: "Site") -> "Selector | None":
    if settings.selection in BY_ERROR:
        return None
    if is_plugin(settings.selection):
        from sgp.plugins.selection import UsersSelector

        return UsersSelector(settings, problem, site)
    return pkgutil.resolve_name(f"sgp.selectors.{METHODS[settings.selection]}")(settings, problem, site)
