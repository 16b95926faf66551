"""The groups of settings, and what kind of value each key takes."""

import functools
import types
import typing
from typing import Any, Literal

from islands.clusters.settings import CLUSTERS
from islands.config.checking import chosen, key_in
from islands.settings import Archipelago, Budget, Launch
from islands.tracking.settings import TRACKING
from sgp.core.settings import Settings
from sgp.problems.registry import PROBLEMS
from sgp.search.recipe import ENGINES

CHOICES: dict[str, Any] = {"problem": PROBLEMS, "engine": ENGINES, "cluster": CLUSTERS, "tracking": TRACKING}
FIXED: dict[str, type[Settings]] = {"islands": Archipelago, "budget": Budget, "": Launch}
GROUPS = ["problem", "engine", "islands", "budget", "cluster", "tracking"]
SWEEPABLE = GROUPS[:4]
PLUGGABLE = GROUPS[:2]  # a user's class may be the choice, and bring settings of its own

Shape = Literal["text", "texts", "list", "other"]


def kinds_of(group: str) -> list[type[Settings]]:
    return list(CHOICES[group].values()) if group in CHOICES else [FIXED[group]]


def kind_of(group: str, flat: dict[str, Any]) -> Any:
    """The class of a group's settings, given a set-up's values by their dotted keys."""
    return chosen(group, CHOICES[group], flat.get(f"{group}.name")) if group in CHOICES else FIXED[group]


@functools.cache
def shapes() -> dict[str, Shape]:
    return {
        key_in(group, name): shape_of(field.annotation)
        for group in [*GROUPS, ""]
        for kind in kinds_of(group)
        for name, field in kind.model_fields.items()
    }


def shape_of(annotation: Any) -> Shape:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType, typing.Annotated):
        return shape_of(arguments[0])
    if origin in (list, tuple):
        return "texts" if arguments[0] is str else "list"
    return "text" if annotation is str else "other"
