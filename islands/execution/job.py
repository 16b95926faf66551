"""A cluster job's part in a plan that is already in the record."""

from pathlib import Path

from islands.clusters.settings import Inline, Local, Ray
from islands.execution.clerk import Outcome
from islands.execution.driver import execute
from islands.progress import Display
from islands.sweep import Sweep
from sgp.plugins.code import asking
from sgp.record.plans import read_plan


def work(out: Path, plan_id: str, cluster: Inline | Local | Ray, share: tuple[int, int] = (0, 1)) -> Outcome:
    """Runs what is missing of share i of n. Paths in the settings are taken from the current folder."""
    with asking():  # by submitting the job
        sweep = Sweep.of_plan(read_plan(out, plan_id))
    return execute(sweep, out, cluster, Display(), share)
