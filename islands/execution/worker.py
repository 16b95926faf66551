"""Executes jobs one after another, and reports about twice a second. A worker never touches the record's files."""

import time
import traceback
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from islands.execution.coordinator import Coordinator
from islands.execution.host import Host
from islands.execution.island_pool import Hosts
from islands.execution.jobs import Checkpoint, Job, WorkerLost
from islands.execution.peers import Peer
from islands.execution.scorers import NO_SPARE_CORES, SpareCores
from sgp.errors import InputError
from sgp.plugins.failures import PluginError
from sgp.record.schema import ENDINGS, schema_of
from sgp.record.score_direction import ScoreDirection

SLICE_SECONDS = 0.5  # how long a worker works between two reports
MIN_UNSAVED_SECONDS = 3.0  # on a stop, a run with less unsaved work than this goes back to its last checkpoint


class Progress(NamedTuple):
    """How far an unfinished run has come, for the display."""

    run_id: str
    generation: int
    evaluations: int
    seconds: float
    best_errors: list[float]  # by island
    reading: ScoreDirection


@dataclass
class WorkerReport:
    """What a worker has done since its last report. Runs are named by run_id."""

    tables: dict[str, pa.Table] = field(default_factory=dict)
    finished: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # causes by run_id: a line, and any traceback of a plug-in
    unstarted: list[str] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    running: Progress | None = None


class InProcessHosts:
    """The `Hosts` of a run that stays in this process: a single host."""

    def __init__(self, cores: SpareCores = NO_SPARE_CORES) -> None:
        self._host = Host(cores)

    def __len__(self) -> int:
        return 1

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        return [getattr(self._host, method)(*arguments[0])]

    def peers(self) -> list[Peer]:
        return []


def failure_row(job: Job, cause: str, details: str = "") -> tuple:
    """Returns a row of the `failures` table, without its run_id."""
    return job.task.setup_id, job.seed, time.time(), cause, details


class RowBuffer:
    """Collects rows, which lack their run_id, as tuples or as Arrow tables."""

    def __init__(self) -> None:
        self._run_ids: dict[str, list[str]] = defaultdict(list)
        self._rows: dict[str, list[tuple]] = defaultdict(list)
        self._tables: dict[str, list[pa.Table]] = defaultdict(list)

    def add(self, table: str, run_id: str, rows: list[tuple] | pa.Table) -> None:
        if isinstance(rows, pa.Table):
            self._tables[table].append(pa.table([pa.repeat(run_id, len(rows)), *rows.columns], schema=schema_of(table)))
        elif rows:
            self._run_ids[table] += [run_id] * len(rows)
            self._rows[table] += rows

    def drain(self) -> dict[str, pa.Table]:
        """Returns the rows by table, with run_id as the first column, and empties the buffer."""
        for name, rows in self._rows.items():
            columns = [self._run_ids.pop(name), *zip(*rows, strict=True)]
            self._tables[name].append(pa.table(columns, schema=schema_of(name)))
        tables = {name: pa.concat_tables(parts) for name, parts in self._tables.items()}
        self._rows.clear()
        self._tables.clear()
        return tables


class Worker:
    """Executes runs in time slices, with their islands on `hosts`. `environment` is the JSON for each run's row."""

    def __init__(self, environment: str, hosts: Hosts | None = None) -> None:
        self._environment, self._hosts = environment, hosts or InProcessHosts()
        self._run: Coordinator | None = None
        self._rows = RowBuffer()

    def work(self, jobs: list[Job]) -> WorkerReport:
        """Works for one time slice: first on the run in progress, and then on these jobs.

        A run that raises an exception is reported as failed, and the worker goes on to the next.
        """
        report, waiting, until = WorkerReport(), deque(jobs), time.monotonic() + SLICE_SECONDS
        while (self._run or waiting) and time.monotonic() < until:
            job = self._run.job if self._run else waiting.popleft()
            try:
                self._advance(job, report)
            except WorkerLost:
                raise
            except Exception as error:
                self._drop_run()
                cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                is_plugins, cause = isinstance(error, PluginError), cause.strip().splitlines()[0]
                report.failed[job.run_id] = str(error) if is_plugins else cause
                details = str(error) if is_plugins else traceback.format_exc()
                self._rows.add("failures", job.run_id, [failure_row(job, cause, details)])
        if run := self._run:
            evaluations, errors = sum(s.evaluations for s in run.statuses), [s.best_error for s in run.statuses]
            reading = ScoreDirection.of(run.job.task.config)
            generation = max(0, *(s.generation for s in run.statuses))  # the slowest island may not even have begun
            report.running = Progress(run.job.run_id, generation, evaluations, run.seconds, errors, reading)
        report.unstarted, report.tables = [job.run_id for job in waiting], self._rows.drain()
        return report

    def stop(self) -> WorkerReport:
        """Drops the run in progress. The report has a checkpoint of it, if it has enough unsaved work."""
        run, report = self._run, WorkerReport()
        if run and run.can_be_saved and run.seconds - run.saved_seconds >= MIN_UNSAVED_SECONDS:
            report.checkpoints.append(run.checkpoint())
        self._drop_run()
        return report

    def _drop_run(self) -> None:
        run, self._run = self._run, None
        if run:
            run.abandon()

    def _advance(self, job: Job, report: WorkerReport) -> None:
        run = self._run = self._run or Coordinator(job, self._hosts, self._environment, self._rows.add)
        run.advance()
        interval = job.task.recording.checkpoint_seconds
        # A checkpoint at the last whole generation lets a larger budget resume from there.
        is_last = run.generation == run.last_whole_generation and run.seconds >= interval
        if run.can_be_saved and (is_last or run.seconds - run.saved_seconds >= interval):
            earlier = [checkpoint for checkpoint in report.checkpoints if checkpoint.run_id != job.run_id]
            report.checkpoints = [*earlier, run.checkpoint()]
        if run.is_finished:
            self._rows.add(ENDINGS, job.run_id, [run.ending()])
            report.finished.append(job.run_id)
            self._run = None
