"""First runs: the command with an empty cache of kernels, and then again with the cache that it left."""

from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.costs.ways import HERE
from benchmarks.support import ours
from benchmarks.support.commands import SGP, seconds_of
from benchmarks.support.tables import show
from sgp.engines.suitability import suits

_MOST_SECONDS = 60


def show_first_runs(engines: list[str]) -> None:
    """Times each engine's first run, or by default the demo on two Ray workers and plain tree GP."""
    commands = [] if engines else [["experiment=demo", "cluster.workers=2"]]
    for engine in engines or ["tree"]:
        commands.append([f"engine={engine}", f"problem={'quartic' if suits(engine, 'quartic') else 'parity'}", *HERE])
    show("First runs / later runs.", [_first_run(["run", *overrides]) for overrides in commands])


def _first_run(arguments: list[str]) -> dict[str, object]:
    with ours.scratch() as cache:
        wall, cpu = zip(_seconds(arguments, cache), _seconds(arguments, cache), strict=True)
        kernels = list(cache.rglob("*.nbc"))
    return {
        "Command": f"`sgp {' '.join(arguments)}`",
        "Wall clock, s": wall,
        "CPU of all processes, s": cpu,
        "Kernels": len(kernels),
        "From": ", ".join(sorted({kernel.parent.name.partition("_")[0] for kernel in kernels})),
        "Within a minute": wall[0] <= _MOST_SECONDS,
    }


def _seconds(arguments: list[str], cache: Path) -> tuple[float, float]:
    spent: dict[int, float] = {}

    def note(driver: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in [driver, *driver.children(recursive=True)]:
                spent[process.pid] = sum(process.cpu_times()[:2])

    with ours.scratch() as folder:
        return seconds_of([SGP, *arguments], folder, {"NUMBA_CACHE_DIR": str(cache)}, note), sum(spent.values())
