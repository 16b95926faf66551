"""The driver's time for an epoch of 16 to 1,024 islands, and what that would mean on 1,000 cores."""

import math
from collections import defaultdict
from statistics import median
from typing import Any
from unittest.mock import patch

import ray

from benchmarks.support import friedman, ours
from benchmarks.support.clocks import stopwatch
from benchmarks.support.options import Options
from benchmarks.support.tables import show
from islands.clusters.session import ray_session
from islands.clusters.settings import Local
from islands.config.grid import request
from islands.execution import coordinator
from islands.execution.actors import by_team, team_size
from islands.execution.host import Host
from islands.execution.jobs import Job
from islands.execution.worker import RowBuffer
from islands.gc_tuning import infrequent_gc

ACTORS, INTERVAL, CORES = 2, 10, 1000
_LINEAR = 1.25  # the most that the time for an island may exceed its least


class Rack:
    """An actor that stands in for many."""

    def __init__(self) -> None:
        self._hosts: dict[int, Host] = defaultdict(Host)

    def relay(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        return [getattr(self._hosts[host], method)(*given) for host, given in arguments.items()]


class SimulatedHosts:
    """Each team of hosts costs the driver a Ray call, as it would if every host had an actor of its own."""

    def __init__(self, racks: list[Any], count: int, team: int) -> None:
        self._racks, self._count, self._team = racks, count, team

    def __len__(self) -> int:
        return self._count

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        def send(leader: int, team: dict[int, tuple]) -> Any:
            return self._racks[leader // self._team % ACTORS].relay.remote(method, team)

        return by_team(arguments, self._team, send)


def main(options: Options) -> None:
    counts, epochs = options.pick(([16, 64, 256, 1024], 7), ([16, 64], 3))
    # Two cores are slow to serve 1,024 islands, and the coordinator would cut such long epochs into several spans.
    with (
        infrequent_gc(),
        ray_session(Local(workers=ACTORS), ACTORS),
        patch.object(coordinator, "SPAN_SECONDS", 1e6),
    ):
        racks = [ray.remote(num_cpus=1)(Rack).remote() for _ in range(ACTORS)]
        packed = [epoch_seconds(count, SimulatedHosts(racks, ACTORS, 1), epochs) for count in counts]
        spread = [epoch_seconds(count, SimulatedHosts(racks, count, team_size(count)), epochs) for count in counts]
        direct = [epoch_seconds(count, SimulatedHosts(racks, count, 1), epochs) for count in counts]

    rows = []
    layouts = {f"{ACTORS} hosts": packed, "A host for each island": spread, "The same without teams": direct}
    for label, series in layouts.items():
        each = [seconds / count for seconds, count in zip(series, counts, strict=True)]
        figures = {f"{count:,} islands": 1000 * seconds for count, seconds in zip(counts, series, strict=True)}
        verdict = {"Target": "linear", "Met": each[-1] <= _LINEAR * min(each)}
        rows.append({"Layout": label, **figures, "Last, µs an island": 1e6 * each[-1], **verdict})
    show(f"The driver's CPU time for an epoch of {INTERVAL} generations on a ring, in ms.", rows)

    # A team's first host then calls the others, at the cost of a direct call each.
    serial = (spread[-1] * CORES + direct[-1] * team_size(CORES)) / counts[-1]
    title = f"A projection, not a measurement: {CORES:,} islands of 1,000 programs on {CORES:,} cores."
    show(title, [projection(rows, serial) for rows in options.pick([100, 1000, 10_000, 100_000], [100])])


def epoch_seconds(count: int, hosts: SimulatedHosts, epochs: int) -> float:
    """Sending, receiving, routing migrants and turning rows into Arrow tables. The islands themselves are tiny."""
    values = {
        "problem": "quartic",
        "engine.population": 20,
        "engine.max_size": 50,
        "islands.count": count,
        "islands.interval": INTERVAL,
        "budget.generations": INTERVAL * (epochs + 2),
        "budget.stop_on_success": False,
    }
    (task,) = request({key: [value] for key, value in values.items()}, []).sweep.tasks().values()
    rows, times = RowBuffer(), []
    run = coordinator.Coordinator(Job("benchmark", 0, task), hosts, "{}", rows.add)
    for epoch in range(1, epochs + 2):
        with stopwatch(collects=False) as elapsed:
            while run.generation < epoch * INTERVAL:
                run.advance()
            rows.drain()
        times.append(elapsed.cpu)
    return median(times[1:])  # the first epoch has no arrivals


def projection(rows: int, serial: float) -> dict[str, object]:
    settings = ours.settings_of(friedman.config(rows, friedman.ARITHMETIC, INTERVAL))
    engine = ours.bare_engine(settings, ours.problem_of(settings, 0), 0)
    for _ in range(2):
        engine.next_generation()
    with stopwatch() as epoch:
        for _ in range(INTERVAL):
            engine.next_generation()
    efficiency = epoch.cpu / (epoch.cpu + serial)
    return {
        "Rows": rows,
        "An island's epoch, ms": 1000 * epoch.cpu,
        "The driver's, ms": 1000 * serial,
        "Efficiency": f"{efficiency:.0%}",
        "Generations an epoch for 90%": math.ceil(9 * serial / epoch.cpu * INTERVAL),
    }
