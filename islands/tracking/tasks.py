"""What the tracking process can be asked to do. Each task returns a problem to report, or None."""

import time
from contextlib import suppress
from pathlib import Path

from islands.tracking import plot
from islands.tracking.experiment import ExperimentWriter
from islands.tracking.layout import DEFAULT_EXPERIMENT
from islands.tracking.mirror import ActiveRuns, Mirror
from islands.tracking.parent import ParentProcess
from islands.tracking.process import TrackingRequest
from islands.tracking.record_index import run_groups
from islands.tracking.store import TrackingStore
from sgp.record.claims import running
from sgp.record.plans import digest, read_plan

_SHORTEST_PAUSE, _LONGEST_PAUSE, _REST_PER_SECOND_OF_WORK = 1.0, 10.0, 8
_SECONDS_AFTER_CANCEL = 1.5
_SECONDS_BETWEEN_REPORTS = 10.0
_MIN_REPORTED_BACKLOG = 30


def follow(request: TrackingRequest, store: TrackingStore, parent: ParentProcess) -> str | None:
    """Logs a plan's runs as they reach the record until the search ends, and then catches up."""
    plan = read_plan(store.out, request.subject)
    mirror = Mirror(store, run_groups(store.out, request.layout, plan))
    ours = {run_id for run_id, _, _ in plan.runs()}
    others = mirror.run_ids() - ours  # seeds that other commands planned for the same set-ups
    plot.warm_up()
    parent.may_have_open_runs = True
    while not parent.ended.is_set():
        pause = _LONGEST_PAUSE
        # Any problem that lasts is reported by the final attempt, in `_catch_up`.
        with suppress(Exception), store.locked(parent.ended.is_set) as is_unchanged:
            if not is_unchanged:
                mirror.load()
            start = time.process_time()
            for update in mirror.updates(ActiveRuns(ours | running(store.out, others), request.started)):
                if parent.ended.is_set():
                    break
                update()
            pause = min(_SHORTEST_PAUSE + _REST_PER_SECOND_OF_WORK * (time.process_time() - start), _LONGEST_PAUSE)
        parent.ended.wait(pause)
    return _catch_up(mirror, store, parent, others, "; Ctrl-C leaves the rest to `sgp sync`")


def sync(request: TrackingRequest, store: TrackingStore, parent: ParentProcess) -> str | None:
    """Logs whatever MLflow lacks of the whole record."""
    mirror = Mirror(store, run_groups(store.out, request.layout))
    parent.may_have_open_runs = True
    problem = _catch_up(mirror, store, parent, mirror.run_ids())
    if not problem:
        parent.say(f"MLflow is up to date: {store.name}")
    return problem


def report(request: TrackingRequest, store: TrackingStore, parent: ParentProcess) -> None:
    """Uploads a report to one run for each experiment and collection of set-ups. A later report replaces its files."""
    found = run_groups(store.out, request.layout) or {request.experiment or DEFAULT_EXPERIMENT: []}
    key = "report-" + digest(sorted({group.setup_id for groups in found.values() for group in groups}))
    parent.may_have_open_runs = True
    with store.locked(parent.cancelled.is_set):
        for name in found:
            experiment = ExperimentWriter(store, name, {key})
            run = experiment.runs[key].get(None)
            if run is None or run.is_deleted:
                run = experiment.create(key, None, "report", time.time())
            experiment.set_status(run, "FINISHED")
            experiment.upload(run, Path(request.subject))
            experiment.delete_duplicates()


def _catch_up(
    mirror: Mirror, store: TrackingStore, parent: ParentProcess, maybe_running: set[str], advice: str = ""
) -> str | None:
    """Logs all that is missing or, once cancelled, as much as a moment allows."""
    try:
        with store.locked(parent.cancelled.is_set) as is_unchanged:
            if not is_unchanged:
                mirror.load()
            updates = mirror.updates(ActiveRuns(running(store.out, maybe_running), time.time()))
            report_at = time.monotonic()
            deadline = report_at + _SECONDS_AFTER_CANCEL
            for done, update in enumerate(updates):
                now, left = time.monotonic(), len(updates) - done
                if not parent.cancelled.is_set():
                    deadline = now + _SECONDS_AFTER_CANCEL
                    if now >= report_at and left >= _MIN_REPORTED_BACKLOG:
                        parent.say(f"MLflow: {left:,} runs to log{advice}")
                        report_at = now + _SECONDS_BETWEEN_REPORTS
                elif now > deadline:
                    mirror.close()
                    return "interrupted"
                update()
            mirror.delete_duplicates()
    except Exception:
        with suppress(Exception):
            mirror.close()
        raise
    return None
