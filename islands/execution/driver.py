"""Executes a sweep: starts the workers, and publishes what they report."""

import math
import queue
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from islands.all_cores import can_start_alone
from islands.clusters.session import RayOnDemand, is_connected, ray_session, usable_cores
from islands.clusters.settings import Inline, Local, Ray
from islands.execution.backlog import Backlog, PendingRun
from islands.execution.checkpoints import CheckpointStore
from islands.execution.dispatcher import CorePool, Dispatcher, OneCore
from islands.execution.environment import environment
from islands.execution.late_hosts import LateHosts
from islands.execution.plugin_files import refuse_edited, with_users_files
from islands.execution.record_writer import RecordWriter, SweepOutcome
from islands.execution.resume import complete_runs
from islands.execution.scorers import SpareCores
from islands.execution.signals import deferring_signals
from islands.execution.worker import InProcessHosts
from islands.execution.worker_feeder import Ended, InlineWorker
from islands.gc_tuning import infrequent_gc
from islands.progress import Display
from islands.sweep import Sweep
from sgp.plugins.code import user_request
from sgp.record.claims import open_claims
from sgp.record.plans import read_plan
from sgp.record.writer import SegmentWriter

_STOP_SECONDS = 8.0  # how long a stop waits for the generations in progress
_JOIN_SECONDS = 3.0  # how long an error waits for them
_DISPATCH_SECONDS = 0.1


def pending_runs(sweep: Sweep, out: Path, share: tuple[int, int] = (0, 1)) -> tuple[list[PendingRun], int]:
    """Returns the runs that the record in `out` lacks, and the number that it has.

    `share=(i, n)` considers only the i-th of n equal shares of the plan, as a task of a job array does.
    """
    tasks = sweep.tasks()
    refuse_edited(out, tasks.values())
    # Each share gets every set-up in turn, even when their number divides the number of shares.
    index, shares = share
    runs = [run for at, run in enumerate(sweep.plan.runs()) if (at + at // (len(tasks) * shares)) % shares == index]
    complete = complete_runs(out, sweep.recording.probes, [run_id for run_id, _, _ in runs])
    pending = [
        PendingRun(run_id, seed, tasks[setup.setup_id]) for run_id, setup, seed in runs if run_id not in complete
    ]
    return pending, len(runs) - len(pending)


def execute(
    sweep: Sweep, out: Path, cluster: Inline | Local | Ray, display: Display, share: tuple[int, int] = (0, 1)
) -> SweepOutcome:
    """Executes the `pending_runs` on the cluster, until all have ended or a signal stops the command."""
    writer = SegmentWriter(out)
    with infrequent_gc(), deferring_signals() as signals, open_claims(out) as claims:
        runs, already_done = pending_runs(sweep, out, share)
        outcome = SweepOutcome(already_done, remaining=len(runs))
        if runs:
            checkpoints = CheckpointStore(out, display.say)
            with _core_pool(cluster, runs, display.say) as (pool, runs):
                backlog = Backlog(out, runs, claims, checkpoints)
                record_writer = RecordWriter(sweep, writer, backlog, checkpoints, display, outcome)
                with display.showing(len(runs)):
                    _supervise(Dispatcher(pool, backlog, display.say), record_writer, signals)
        outcome.signal = signals[0] if signals else None
    return outcome


def execute_saved_plan(
    out: Path, plan_id: str, cluster: Inline | Local | Ray, share: tuple[int, int] = (0, 1)
) -> SweepOutcome:
    """Executes a plan that is already in the record, as a SLURM job does. Paths are taken from the working folder."""
    with user_request():  # the user asked for the plan's plug-ins by submitting the job
        sweep = Sweep.of_plan(read_plan(out, plan_id))
    return execute(sweep, out, cluster, Display(), share)


def _supervise(dispatcher: Dispatcher, record_writer: RecordWriter, signals: list[int]) -> None:
    """Keeps the cores at work and handles the feeders' events. Once stopped, it waits briefly for the last reports."""
    give_up_at, dispatch_at = math.inf, 0.0
    try:
        while time.monotonic() < give_up_at and signals.count(signal.SIGINT) < 2:
            if not dispatcher.stop.is_set() and (signals or not record_writer.outcome.remaining):
                dispatcher.stop.set()
                give_up_at = time.monotonic() + _STOP_SECONDS
            if dispatcher.stop.is_set():
                if not dispatcher.feeders:
                    break
            elif time.monotonic() >= dispatch_at or not dispatcher.feeders:
                try:
                    dispatcher.dispatch()
                except Exception as error:
                    record_writer.handle(error)
                dispatch_at = time.monotonic() + _DISPATCH_SECONDS
            with suppress(queue.Empty):
                event = dispatcher.events.get(timeout=_DISPATCH_SECONDS if dispatcher.feeders else 0.02)
                if isinstance(event, Ended):
                    dispatcher.retire(event)
                else:
                    record_writer.handle(event)
            record_writer.publish_if_due()
        record_writer.publish()
    finally:
        dispatcher.stop.set()
        for feeder in dispatcher.feeders:
            feeder.is_abandoned = True
        # A process that exits while a thread is inside Arrow aborts. After a stop, they have had their time.
        join_by = 0.0 if signals else time.monotonic() + _JOIN_SECONDS
        for feeder in dispatcher.feeders:
            feeder.join(max(0.0, join_by - time.monotonic()))


@contextmanager
def _core_pool(
    cluster: Inline | Local | Ray, runs: list[PendingRun], say: Callable[[str], None]
) -> Iterator[tuple[CorePool, list[PendingRun]]]:
    """Yields the cluster's cores, and the runs with their data placed where the workers can fetch it."""
    software = environment()
    tasks = {run.task.setup_id: run.task for run in runs}
    wanted = len(runs) * max(task.settings.islands.count for task in tasks.values())
    if isinstance(cluster, Inline):
        yield OneCore(InlineWorker(software)), runs
        return
    listed = cluster.listed_files() if isinstance(cluster, Ray) else []
    is_private = isinstance(cluster, Local) and not is_connected()
    if isinstance(cluster, Local) and wanted == 1:
        with RayOnDemand() as ray:
            spare = SpareCores(usable_cores(cluster), not is_private, ray.connect, _new_scorer)
            yield OneCore(InlineWorker(software, InProcessHosts(spare))), runs
        return
    settings = runs[0].task.settings
    if is_private and len(runs) == 1 and can_start_alone(settings) and (cores := usable_cores(cluster)) > 1:
        with closing(LateHosts(min(cores, wanted))) as hosts:
            yield OneCore(InlineWorker(software, hosts)), runs
        return
    private_cores = usable_cores(cluster) if is_private else None
    with ray_session(cluster, wanted):
        # These need Ray, which is slow to import and which inline runs never load.
        from islands.execution.actor_pool import ActorPool
        from islands.execution.actors import put_in_object_store

        fetchers: dict[int, Callable[[], Any]] = {}
        for setup_id, task in tasks.items():
            if (source := task.fetch_source()) is not None:
                fetch = fetchers[id(source)] = fetchers.get(id(source)) or put_in_object_store(source)
                tasks[setup_id] = replace(task, fetch_source=fetch)
        if not is_private:
            tasks = with_users_files(tasks, listed, put_in_object_store)
        with closing(ActorPool(cluster, private_cores, software, say)) as pool:
            yield pool, [run._replace(task=tasks[run.task.setup_id]) for run in runs]


def _new_scorer(**options: Any) -> Any:
    from islands.execution.actor_class import driver_version, new_scorer  # only a costly problem needs Ray

    return new_scorer(driver_version(), **options)
