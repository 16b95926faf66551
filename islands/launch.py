"""Runs a checked request where it asks to be run, with MLflow following."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from islands.clusters.settings import Slurm
from islands.compiling import explaining_the_wait
from islands.config.grid import Request
from islands.execution.clerk import Outcome
from islands.execution.driver import execute, pending_runs
from islands.execution.late_files import refuse_edited
from islands.progress import Display
from islands.tracking.choices import Choices
from islands.tracking.settings import Mlflow
from sgp.errors import InputError
from sgp.record.segments import damaged_segments, set_aside
from sgp.record.writer import Writer


def launch(request: Request, display: Display) -> Outcome:
    """With cluster=slurm it returns once the jobs are submitted, and the runs count as remaining."""
    with explaining_the_wait(display.say, lambda: display.has_news):
        return _launch(request, display)


def _launch(request: Request, display: Display) -> Outcome:
    sweep, out = request.sweep, Path(request.launch.out).expanduser()
    if out.exists() and not out.is_dir():
        raise InputError(f"out={out} is a file; name a folder")
    for path in damaged_segments(out):
        display.say(f"{path} is damaged, and is set aside. Runs of this command that had rows in it are remade.")
        set_aside(path)
    refuse_edited(out, sweep.tasks_with_plugins())  # before the plan is saved, which would leave runs missing
    display.say_some(sweep.check(request.cluster))
    Writer(out)
    sweep.plan.save(out)
    if isinstance(request.cluster, Slurm):
        from islands.clusters.slurm import submit

        pending, done = pending_runs(sweep, out)
        if isinstance(request.tracking, Mlflow):
            tracking = request.tracking.resolved()
            Choices(tracking.experiment, tracking.children).note(out, sweep.plan.plan_id)
        if pending:
            submit(request.cluster, out, sweep.plan, len(pending), display.say)
        return Outcome(already_done=done, remaining=len(pending))
    with _tracked(request, out, display) as cancel:
        outcome = execute(sweep, out, request.cluster, display)
        if outcome.signal:
            cancel()
        return outcome


def _tracked(request: Request, out: Path, display: Display) -> AbstractContextManager:
    if not isinstance(request.tracking, Mlflow):
        return nullcontext(lambda: None)
    from islands.tracking.follow import follow

    return follow(out, request.sweep.plan.plan_id, request.tracking, display.say)
