"""The settings of each entry of islands.engines."""

from typing import Any

from islands.config.checking import checked
from sgp.errors import InputError
from sgp.search.recipe import ENGINES, Recipe

Given = dict[str, Any]


def as_changes(entry: Any) -> Any:
    """Returns an entry as a dictionary of settings, even if it is only an engine's name."""
    return {"name": entry} if isinstance(entry, str) else entry


def changes_in(entries: Any) -> list[Given]:
    """Returns the entries as dictionaries. They have not been checked yet, so malformed ones are skipped."""
    changes = map(as_changes, entries if isinstance(entries, list | tuple) else [])
    return [each for each in changes if isinstance(each, dict)]


def recipes_in(entries: Any) -> list[type[Recipe]]:
    """Returns the engines that the entries name."""
    return [ENGINES.find(each["name"]) for each in changes_in(entries) if "name" in each]


def known_to(kind: type[Recipe], given: Given) -> Given:
    """Returns those of the given settings that an engine has."""
    return {key: value for key, value in given.items() if key in kind.model_fields}


def engines_of_entries(
    entries: list[Any], main: Recipe, given: Given, suggested: Given, stored: dict[str, Given]
) -> list[Recipe]:
    """Returns the checked settings of each entry, or only the main engine's if there are none.

    An entry changes the main engine's settings, unless it names another engine. That one starts from what the problem
    has `suggested`, makes as many evaluations a generation as the main engine, and takes those of the `given` engine
    settings that it has. `stored` has the outcome from a stored config, by the entry's number.
    """
    engines = []
    for number, changes in enumerate(map(as_changes, entries)):
        kind = ENGINES.find(name := changes.get("name", main.name))
        if name == main.name:
            engines.append(checked("islands.engines", kind, {**main.model_dump(), **changes}))
            continue
        inherited = known_to(kind, {**suggested, **kind.paced(main.evaluations_in(1)), **given})
        try:
            engines.append(checked("engine", kind, stored.get(str(number)) or {**inherited, **changes}))
        except InputError as error:
            raise InputError(f"{error} (for {name} in islands.engines)") from None
    return engines or [main]
