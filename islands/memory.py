"""Refuses runs whose first generations would not fit in this machine's memory, before any of it is taken."""

import functools
import resource
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import psutil

from islands.clusters.cores import cgroup_values
from islands.setup import SetupSettings
from sgp.errors import InputError
from sgp.search.search import Search

_ISLAND_BYTES = 30_000  # the objects of an island, however small its population
_MIGRANT_BYTES = 300  # its row of the record


@functools.cache
def granted_memory() -> float:
    """Returns the least of the machine's memory, its control groups' limits and this process's `ulimit`, in bytes."""
    files = ["memory.limit_in_bytes"], ["memory.max"]
    groups = cgroup_values(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"), *files)
    limits = [psutil.virtual_memory().total, *(int(limit) for (limit,) in groups if limit.isdigit())]
    for kind, taken in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(limit - getattr(psutil.Process().memory_info(), taken, 0))
    return min(limits)


def check_memory(
    settings: SetupSettings, searches: list[Search], islands: Iterable[int], runs: int = 1, workers: int = 1
) -> None:
    """Refuses those islands of so many runs, on so many worker processes, if they would not fit on this machine.

    `searches` has one for each of `settings.engines`. They must be throwaways, since they may draw sample individuals.
    """
    counts = Counter(island % len(searches) for island in islands)
    runs, workers = min(runs, workers), min(runs * counts.total(), workers)
    migrants = settings.islands.migrants_from(max(engine.individuals for engine in settings.engines))
    arrivals = settings.islands.has_migration * settings.islands.most_sources * migrants

    def needed(is_sampled: bool) -> float:
        footprints = {kind: settings.engines[kind].footprint_of(searches[kind], is_sampled) for kind in counts}
        held = sum(counts[kind] * footprint.held for kind, footprint in footprints.items())
        held += counts.total() * (_ISLAND_BYTES + arrivals * _MIGRANT_BYTES)
        return runs * held + workers * max((footprint.working for footprint in footprints.values()), default=0)

    if needed(is_sampled=False) > granted_memory():  # the bound costs nothing, and clears all but very large runs
        keys = ["cluster.workers"] * (workers > 1) + ["islands.count"] * (counts.total() > 1) + _size_keys(settings)
        require_memory(needed(is_sampled=True), keys or ["engine.population"])


def require_memory(needed: float, keys_to_lower: list[str]) -> None:
    """Refuses a need for more bytes than there are, and names the settings that would lessen it."""
    if needed > granted_memory():
        raise InputError(
            f"these settings need about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{granted_memory() / 1e9:,.1f} GB here; lower {' or '.join(keys_to_lower)}"
        )


def _size_keys(settings: SetupSettings) -> list[str]:
    """Returns the settings of size that have an effect here, and are not at their defaults."""
    keys = (
        f"engine.{key}"
        for engine in settings.engines
        for key in ("population", "offspring", "children", *engine.size_settings)
        if key in engine.identity()
    )
    return list(dict.fromkeys(keys))
