"""Sees a plan through: starts the lanes, and publishes what they report."""

import functools
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from islands.clusters.settings import Inline, Local, Ray
from islands.execution.backlog import Backlog, Entry
from islands.execution.checkpoints import Checkpoints
from islands.execution.clerk import Clerk, Outcome
from islands.execution.environment import environment
from islands.execution.history import complete_runs
from islands.execution.lanes import Event, InlineWorker, Lane, Staff
from islands.execution.late_files import refuse_edited
from islands.execution.signals import noting_signals
from islands.garbage import collecting_seldom
from islands.progress import Display
from islands.sweep import Sweep
from sgp.record.claims import open_claims
from sgp.record.writer import Writer

_STOP_SECONDS = 8.0  # how long a stop waits for generations in hand


def pending_runs(sweep: Sweep, out: Path, share: tuple[int, int] = (0, 1)) -> tuple[list[Entry], int]:
    """The runs of share i of n that the record lacks, and how many it has."""
    tasks = sweep.tasks()
    refuse_edited(out, tasks.values())
    # Each share gets every set-up in turn, even when their number divides the number of shares.
    width = len(tasks)
    runs = [run for at, run in enumerate(sweep.plan.runs()) if _share_of(at, width, share[1]) == share[0]]
    complete = complete_runs(out, sweep.recording.probes, [run_id for run_id, _, _ in runs])
    entries = [Entry(run_id, seed, tasks[setup.setup_id]) for run_id, setup, seed in runs if run_id not in complete]
    return entries, len(runs) - len(entries)


def _share_of(position: int, setups: int, shares: int) -> int:
    return (position + position // (setups * shares)) % shares


def execute(
    sweep: Sweep, out: Path, cluster: Inline | Local | Ray, display: Display, share: tuple[int, int] = (0, 1)
) -> Outcome:
    writer = Writer(out)
    with collecting_seldom(), noting_signals() as signals, open_claims(out) as claims:
        entries, already_done = pending_runs(sweep, out, share)
        outcome = Outcome(already_done, remaining=len(entries))
        if entries:
            checkpoints, stop = Checkpoints(out, display.say), threading.Event()
            with _staff(cluster, entries, stop) as (hires, entries):
                backlog = Backlog(out, entries, claims, checkpoints)
                events: queue.Queue[Event] = queue.Queue(4 * len(hires))
                lanes = [Lane(hire, backlog, len(hires), events, stop) for hire in hires]
                clerk = Clerk(sweep, writer, backlog, checkpoints, display, outcome)
                with display.showing(len(entries)):
                    _supervise(lanes, events, clerk, stop, signals)
        outcome.signal = signals[0] if signals else None
    return outcome


def _supervise(
    lanes: list[Lane], events: "queue.Queue[Event]", clerk: Clerk, stop: threading.Event, signals: list[int]
) -> None:
    give_up_at = None
    for lane in lanes:
        lane.start()
    try:
        while any(lane.is_alive() for lane in lanes) or not events.empty():
            if not stop.is_set() and (signals or not clerk.outcome.remaining):
                stop.set()
                give_up_at = time.monotonic() + _STOP_SECONDS
            if give_up_at and (time.monotonic() > give_up_at or signals.count(signal.SIGINT) > 1):
                break
            with suppress(queue.Empty):
                clerk.take(events.get(timeout=0.005 if give_up_at else 0.1))
            clerk.publish_if_due()
        clerk.publish()
    finally:
        stop.set()
        for lane in lanes:
            lane.is_abandoned = True


@contextmanager
def _staff(
    cluster: Inline | Local | Ray, entries: list[Entry], stop: threading.Event
) -> Iterator[tuple[list[Callable[[], Staff]], list[Entry]]]:
    """How to hire each lane's worker, and the entries with their data placed where those workers can fetch it."""
    facts = environment()
    tasks = {entry.task.setup_id: entry.task for entry in entries}
    most_islands = max(task.settings.islands.count for task in tasks.values())
    wanted = len(entries) * most_islands
    if isinstance(cluster, Inline) or (isinstance(cluster, Local) and wanted == 1):
        yield [functools.partial(InlineWorker, facts)], entries
        return
    from islands.clusters.session import ray_session  # Ray is slow to import

    with ray_session(cluster, wanted) as cores:
        from islands.execution.actors import LaneActors, stored

        fetchers: dict[int, Callable[[], Any]] = {}
        for setup_id, task in tasks.items():
            if (source := task.fetch_source()) is not None:
                fetch = fetchers[id(source)] = fetchers.get(id(source)) or stored(source)
                tasks[setup_id] = replace(task, fetch_source=fetch)
        lanes = min(cores, len(entries))
        sizes = [min(most_islands, (cores + lane) // lanes) for lane in range(lanes)]
        hires: list[Callable[[], Staff]] = [
            functools.partial(LaneActors, size, facts, lambda: not stop.is_set()) for size in sizes
        ]
        yield hires, [entry._replace(task=tasks[entry.task.setup_id]) for entry in entries]
