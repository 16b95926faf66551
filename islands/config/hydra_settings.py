"""Refuses Hydra's own settings. sgp uses Hydra only to compose files, so a launcher or a sweeper would be ignored."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sgp.errors import InputError

_OUR_WAY = {
    "launcher": "choose where runs execute with cluster=slurm, cluster=ray or cluster=local",
    "sweeper": "list a grid's values under `sweep:` or with -m, and its seeds with repeats=N (all of the grid is run)",
    "mode": "sweep with -m, or under `sweep:`",
    **dict.fromkeys(["run", "sweep", "output", "output_subdir"], "name the record's folder with out=FOLDER"),
    "searchpath": "add a config folder with --config-dir",
    "job": "runs stay in the working folder and your environment; for SLURM, export variables in cluster.setup",
    "callbacks": "measure runs with probes=[...]",
}
# These say what sgp does anyway.
_HARMLESS = [
    ("hydra.mode", "MULTIRUN"),
    ("hydra.job.chdir", False),
    ("hydra/launcher", "basic"),
    ("hydra/sweeper", "basic"),
]
_GRID = "hydra.sweeper.params"
_HYDRA_KEY = re.compile(r"(?:^|[\s@])/?(?:_global_\.)?(hydra(?:$|[./@](\w*).*))")


def refuse_hydra_keys(keys: Iterable[str], place: str = "") -> None:
    """Raises InputError if any of the keys is Hydra's, with sgp's way of doing the same."""
    found = {_OUR_WAY.get(match[2], "remove it"): match[1] for key in keys if (match := _HYDRA_KEY.search(key))}
    if found:
        raise InputError(place + ". ".join(f"sgp does not use {key}: {our_way}" for our_way, key in found.items()))


def refuse_hydra_settings(content: Any, package: str | None, place: str) -> None:
    """Does the same for a config file's defaults list and settings. `package` is from its `# @package` header."""
    if not isinstance(content, dict):
        return
    entries = content.get("defaults")
    pairs = [
        (str(group).removeprefix("override ").strip(" /"), option)
        for entry in (entries if isinstance(entries, list) else [])
        for group, option in (entry.items() if isinstance(entry, dict) else [(entry, None)])
    ]
    pairs += _leaves({key: content[key] for key in content if key != "defaults"}, f"{package or '_global_'}.")
    refuse_hydra_keys([key for key, value in pairs if (key, value) not in _HARMLESS], place)


def _leaves(content: dict, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in content.items():
        key = f"{prefix}{name}".removeprefix("_global_.")
        if key == _GRID:
            continue
        if isinstance(value, dict):
            yield from _leaves(value, f"{key}.")
        else:
            yield key, value
