"""One run on a table in memory, with no record and no Ray."""

from collections import defaultdict
from contextlib import AbstractContextManager, closing
from typing import Any

from islands.all_cores import can_start_alone
from islands.estimators.process_hosts import process_hosts
from islands.estimators.warm_start import FinishedRun
from islands.execution.coordinator import Coordinator
from islands.execution.island_pool import Hosts
from islands.execution.jobs import Job
from islands.execution.late_hosts import LateHosts
from islands.execution.worker import RowBuffer
from islands.settings import Recording
from islands.setup import SetupSettings
from islands.sweep import Sweep
from sgp.tables.dataset import Table

RowsByTable = dict[str, list[dict[str, Any]]]


def run_in_memory(
    settings: SetupSettings, table: Table, seed: int, cores: int, earlier: FinishedRun | None = None
) -> tuple[RowsByTable, FinishedRun]:
    """Executes one run on up to `cores` processes, going on from any `earlier` run.

    Returns the rows that it would put in a record, and what a later run needs to go on from this one.
    """
    settings, checkpoint, inherited = earlier.start_of(settings, table, seed) if earlier else (settings, None, [])
    sweep = Sweep([(settings, [seed])], [], Recording.model_validate({}), {settings.problem.loading_key(): table})
    ((run_id, setup, _),) = sweep.plan.runs()
    job, rows = Job(run_id, seed, sweep.tasks()[setup.setup_id], checkpoint, inherited=inherited), RowBuffer()
    with _hosts(settings, min(cores, settings.islands.count)) as hosts:
        run = Coordinator(job, hosts, "{}", rows.add)
        while not run.is_finished:
            run.advance()
        finished = FinishedRun(settings, table, run)
    tables = {name: own.drop_columns("run_id").to_pylist() for name, own in rows.drain().items()}
    return defaultdict(list, tables), finished


def _hosts(settings: SetupSettings, count: int) -> AbstractContextManager[Hosts]:
    return closing(LateHosts(count)) if count > 1 and can_start_alone(settings) else process_hosts(count)
