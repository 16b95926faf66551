"""What the feeder can be asked to do."""

import time
from contextlib import suppress
from pathlib import Path

from islands.tracking import plot
from islands.tracking.choices import DEFAULT_EXPERIMENT, Choices
from islands.tracking.driver import Driver
from islands.tracking.experiment import Experiment
from islands.tracking.ledger import families
from islands.tracking.mirror import Activity, Mirror
from islands.tracking.process import Job
from islands.tracking.store import Store
from sgp.record.claims import running
from sgp.record.plans import digest, read_plan

_SHORTEST_PAUSE, _LONGEST_PAUSE, _REST_PER_SECOND_OF_WORK = 1.0, 10.0, 8
_SECONDS_AFTER_CANCEL = 1.5
_SECONDS_BETWEEN_REPORTS = 10.0
_BACKLOG_WORTH_SAYING = 30


def follow(job: Job, store: Store, driver: Driver) -> str | None:
    plan = read_plan(store.out, job.subject)
    mirror = Mirror(store, families(store.out, Choices(job.experiment, job.children), plan))
    ours = {run_id for run_id, _, _ in plan.runs()}
    others = mirror.run_ids() - ours  # seeds that other commands planned for the same set-ups
    plot.warm_up()
    driver.may_have_open_runs = True
    while not driver.ended.is_set():
        pause = _LONGEST_PAUSE
        with suppress(Exception), store.turn(driver.ended.is_set) as is_known:  # the last attempt reports any trouble
            if not is_known:
                mirror.load()
            start = time.process_time()
            for update in mirror.updates(Activity(ours | running(store.out, others), job.started)):
                if driver.ended.is_set():
                    break
                update()
            pause = min(_SHORTEST_PAUSE + _REST_PER_SECOND_OF_WORK * (time.process_time() - start), _LONGEST_PAUSE)
        driver.ended.wait(pause)
    return _catch_up(mirror, store, driver, others, "; Ctrl-C leaves the rest to `sgp sync`")


def sync(job: Job, store: Store, driver: Driver) -> str | None:
    mirror = Mirror(store, families(store.out, Choices(job.experiment, job.children)))
    driver.may_have_open_runs = True
    trouble = _catch_up(mirror, store, driver, mirror.run_ids())
    if not trouble:
        driver.say(f"MLflow is up to date: {store.name}")
    return trouble


def report(job: Job, store: Store, driver: Driver) -> None:
    """One run for each experiment and collection of set-ups; a later report replaces its files."""
    found = families(store.out, Choices(job.experiment, job.children)) or {job.experiment or DEFAULT_EXPERIMENT: []}
    key = "report-" + digest(sorted({family.setup_id for group in found.values() for family in group}))
    driver.may_have_open_runs = True
    with store.turn(driver.cancelled.is_set):
        for name in found:
            experiment = Experiment(store, name, {key})
            run = experiment.runs[key].get(None)
            if run is None or run.is_deleted:
                run = experiment.create(key, None, "report", time.time())
            experiment.set_status(run, "FINISHED")
            experiment.upload(run, Path(job.subject))
            experiment.delete_duplicates()


def _catch_up(mirror: Mirror, store: Store, driver: Driver, maybe_running: set[str], advice: str = "") -> str | None:
    """Log all that is missing or, once cancelled, what a moment allows. Returns the trouble, if any is left."""
    try:
        with store.turn(driver.cancelled.is_set) as is_known:
            if not is_known:
                mirror.load()
            updates = mirror.updates(Activity(running(store.out, maybe_running), time.time()))
            report_at = time.monotonic()
            deadline = report_at + _SECONDS_AFTER_CANCEL
            for done, update in enumerate(updates):
                now, left = time.monotonic(), len(updates) - done
                if not driver.cancelled.is_set():
                    deadline = now + _SECONDS_AFTER_CANCEL
                    if now >= report_at and left >= _BACKLOG_WORTH_SAYING:
                        driver.say(f"MLflow: {left:,} runs to log{advice}")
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
