"""The settings of each entry of islands.engines."""

from typing import Any

from islands.config.checking import checked, chosen
from sgp.errors import InputError
from sgp.search.recipe import ENGINES, Recipe

Given = dict[str, Any]


def as_changes(entry: Any) -> Any:
    return {"name": entry} if isinstance(entry, str) else entry


def changes_in(entries: Any) -> list[Given]:
    """Whether or not they are sound."""
    changes = map(as_changes, entries if isinstance(entries, list | tuple) else [])
    return [each for each in changes if isinstance(each, dict)]


def kinds_in(entries: Any) -> list[type[Recipe]]:
    """The engines that the entries name."""
    return [chosen("engine", ENGINES, each["name"]) for each in changes_in(entries) if "name" in each]


def known_to(kind: type[Recipe], given: Given) -> Given:
    return {key: value for key, value in given.items() if key in kind.model_fields}


def dealt(entries: list[Any], main: Recipe, given: Given, suggested: Given, stored: dict[str, Given]) -> list[Recipe]:
    """An entry changes the main engine's settings, unless it names another engine.

    That one starts from what the problem suggests, makes as many evaluations a generation as the main engine, and takes
    those of the `given` engine settings that it has. A stored config holds the outcome, by the entry's number.
    """
    engines = []
    for number, changes in enumerate(map(as_changes, entries)):
        kind = chosen("engine", ENGINES, name := changes.get("name", main.name))
        if name == main.name:
            engines.append(checked("islands.engines", kind, {**main.model_dump(), **changes}))
            continue
        inherited = known_to(kind, {**suggested, **kind.paced(main.evaluations_in(1)), **given})
        try:
            engines.append(checked("engine", kind, stored.get(str(number)) or {**inherited, **changes}))
        except InputError as error:
            raise InputError(f"{error} (for {name} in islands.engines)") from None
    return engines or [main]
