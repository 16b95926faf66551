"""Hydra's `~key` and `~key=value`: they delete what a config file gives a setting, which then takes its default."""

from typing import Any

from islands.config.groups import GROUPS
from islands.config.overrides import check_key, may_be_a_plugins
from sgp.errors import InputError


class Deletions:
    """The deletions among a command's overrides."""

    def __init__(self, typed: dict[str, list[Any]]) -> None:
        self._expected = {key[1:]: values for key, values in typed.items() if key.startswith("~")}
        self._unapplied = list(self._expected)
        for key in self._expected:
            if (group := key.removesuffix(".name")) in (*GROUPS, "experiment"):
                raise InputError(f"~{key} is refused: only a setting can be deleted; choose with {group}=NAME")
            if not may_be_a_plugins(key):
                check_key(key)
            if key in typed:
                raise InputError(f"{key} is both given and deleted; leave out one of them")

    def apply(self, from_files: dict[str, Any], is_sweep: bool = False) -> None:
        """Deletes from the files' settings, or from their sweep, which has a list of values for each key."""
        for key, expected in self._expected.items():
            if key in from_files:
                found = from_files.pop(key)
                if expected and expected != (found if is_sweep else [found]):
                    raise InputError(f"~{key}={expected[0]} is refused: the config files give {key} as {found}")
                self._unapplied = [other for other in self._unapplied if other != key]

    def check_all_applied(self) -> None:
        """Refuses a deletion of a key that no config file gave."""
        if self._unapplied:
            key = self._unapplied[0]
            raise InputError(f"~{key} deletes nothing, as no config file gives it; to turn it off, write {key}=null")
