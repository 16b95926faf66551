"""What the record already has of some runs, and so where each must take up its work."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import sgp
from islands.execution.checkpoints import Checkpoints
from islands.execution.jobs import ALL_PUBLISHED, NO_GENERATIONS, Checkpoint, Job
from islands.execution.late_files import key_of
from islands.topology import sources
from sgp.errors import InputError
from sgp.record.losses import lost_rows
from sgp.record.reader import read, scan
from sgp.record.schema import AT_THE_END, is_per_generation, is_recorded
from sgp.record.segments import read_endings, tables_in

_MOST_PICKED_OUT = 10_000  # looking for more runs than this in each segment is slower than reading them all


def complete_runs(out: Path, probes: Collection[str], among: Collection[str]) -> set[str]:
    """Those of the runs that have finished, have all of these probes, and have lost no row."""
    among = set(among)
    scope = among if len(among) <= _MOST_PICKED_OUT else None
    complete = among.intersection(read(out, "runs", ["run_id"], scope, skip_damaged=True)["run_id"].to_pylist())
    for probe in probes:
        taken = read(out, "probes", run_ids=scope, skip_damaged=True).filter(pc.field("probe") == probe)
        complete &= set(taken["run_id"].to_pylist())
    return complete - lost_rows(out, scope, lambda table: is_recorded(table, probes)).keys() if complete else set()


def recorded_stops(out: Path, run_ids: Collection[str]) -> dict[str, list[int]]:
    """Each island's evaluations, for those runs of which the record says where they ended."""
    totals = dict(zip(*read(out, "runs", ["run_id", "evaluations"], run_ids).to_pydict().values(), strict=True))
    stops: dict[str, list[int]] = {}
    for row in read(out, "islands", ["run_id", "island", "evaluations"], run_ids).sort_by("island").to_pylist():
        stops.setdefault(row["run_id"], []).append(row["evaluations"])
    for ending in read_endings(out, run_ids).to_pylist():
        if totals.get(ending["run_id"]) in (None, ending["evaluations"]):
            stops[ending["run_id"]] = ending["stops"]
    return stops


class History:
    def __init__(self, out: Path, checkpoints: Checkpoints) -> None:
        self._out, self._checkpoints = out, checkpoints
        self._published: dict[str, dict[str, int]] = defaultdict(dict)
        self._generations: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        self._stops: dict[str, list[int]] = {}

    def look_up(self, run_ids: Collection[str]) -> None:
        for table in filter(is_per_generation, tables_in(self._out)):
            for rows in scan(self._out, table, ["run_id", "generation"], run_ids):
                by_run = rows.group_by("run_id", use_threads=False).aggregate([("generation", "distinct")])
                for run_id, generations in zip(*by_run.to_pydict().values(), strict=True):
                    self._note(run_id, table, generations)
        for table in AT_THE_END:
            for run_id in read(self._out, table, ["run_id"], run_ids)["run_id"].unique().to_pylist():
                self._published[run_id][table] = ALL_PUBLISHED
        for row in read(self._out, "probes", run_ids=run_ids).to_pylist():
            self._published[row["run_id"]][f"probe {row['probe']}"] = ALL_PUBLISHED
        for run_id, *file in zip(*read(self._out, "files", run_ids=run_ids).to_pydict().values(), strict=True):
            self._published[run_id][key_of(file)] = ALL_PUBLISHED
        self._stops |= recorded_stops(self._out, run_ids)

    def prepare(self, job: Job) -> dict[str, pa.Table]:
        """Tells the job where to start and stop. Returns the rows that it inherits from another run's checkpoint."""
        settings, inherited, has_lost_rows = job.task.settings, {}, False
        job.published, job.stops = dict(self._published.get(job.run_id, {})), self._stops.get(job.run_id)
        if settings.budget.seconds is not None and not job.stops and job.published.keys() & AT_THE_END:
            raise InputError("the record has lost where its time budget ended, so it cannot be remade; use a new out")
        for checkpoint in (saved for saved in self._checkpoints.latest_first(job) if _suits(saved, job)):
            counts = self._rows_before(checkpoint, job)
            if has_lost_rows := counts is None:
                continue  # going on from there would leave a hole
            job.checkpoint = checkpoint._replace(row_counts=counts)
            if checkpoint.run_id != job.run_id:
                inherited = {table: self._inherit(table, checkpoint, job) for table in counts or ()}
            break
        if job.checkpoint is None and settings.origin:
            if has_lost_rows:
                raise InputError(f"origin={settings.origin} has lost rows, which this run would lack; restore them")
            raise InputError(
                f"origin={settings.origin} left no checkpoint with these settings and this seed within this budget"
            )
        job.generations = dict(self._generations.get(job.run_id, {}))
        return inherited

    def _rows_before(self, checkpoint: Checkpoint, job: Job) -> dict[str, int] | None:
        """By table, how many rows of the job's the checkpoint covers. None if the record has lost any of them."""
        probes, counts = job.task.recording.probes, {}
        for table in tables_in(self._out):
            if is_per_generation(table) and is_recorded(table, probes):
                rows = read(self._out, table, ["generation"], [checkpoint.run_id])
                counts[table] = len(rows.filter(_is_before(checkpoint, table)))
        made = checkpoint.row_counts or _rows_implied(checkpoint, job)
        is_whole = all(counts.get(table, 0) >= rows for table, rows in made.items() if is_recorded(table, probes))
        return {table: rows for table, rows in counts.items() if rows} if is_whole else None

    def _inherit(self, table: str, checkpoint: Checkpoint, job: Job) -> pa.Table:
        rows = read(self._out, table, run_ids=[checkpoint.run_id]).filter(_is_before(checkpoint, table))
        own = self._generations[job.run_id].get(table, NO_GENERATIONS)
        rows = rows.filter(~np.isin(rows["generation"].to_numpy(), own))
        self._note(job.run_id, table, rows["generation"].to_numpy())
        return rows.set_column(0, "run_id", pa.repeat(job.run_id, len(rows))).cast(rows.schema)

    def _note(self, run_id: str, table: str, generations: list[int] | np.ndarray) -> None:
        known = self._generations[run_id]
        known[table] = np.union1d(known.get(table, NO_GENERATIONS), generations)


def _rows_implied(checkpoint: Checkpoint, job: Job) -> dict[str, int]:
    """By table, the rows that the settings imply, for a checkpoint of release 0.1.0, which has no counts."""
    settings, last = job.task.settings, checkpoint.generation
    islands, engines = settings.islands, [settings.engine_of(island) for island in range(settings.islands.count)]
    senders = [engines[source] for own in sources(islands, job.seed) for source in own]
    migrations = max(last - 1, 0) // islands.interval
    return {
        "generations": len(engines) * (last + 1),
        "breeding": sum(engine.name == "tree" for engine in engines) * last,
        "migrations": migrations * sum(islands.migrants_from(engine.individuals) for engine in senders),
    }


def _is_before(checkpoint: Checkpoint, table: str) -> pc.Expression:
    """Migrants move once the next generation begins."""
    return pc.field("generation") <= checkpoint.generation - (table == "migrations")


def _suits(checkpoint: Checkpoint, job: Job) -> bool:
    """Whether the job, run from the start, would pass through this checkpoint."""
    settings, budget = job.task.settings, job.task.settings.budget
    if settings.origin:
        is_ancestor = checkpoint.run_id in (settings.origin, job.run_id)
    else:
        is_ancestor = checkpoint.results_version == sgp.RESULTS_VERSION and checkpoint.origin is None
    limits = job.stops or (settings.evaluation_quotas()[1] if budget.evaluations else checkpoint.evaluations)
    return (
        is_ancestor
        and set(job.task.recording.probes) <= set(checkpoint.probes)
        and (budget.generations is None or checkpoint.generation <= budget.generations)
        and (budget.seconds is None or checkpoint.seconds <= budget.seconds or checkpoint.run_id == job.run_id)
        and all(made <= limit for made, limit in zip(checkpoint.evaluations, limits, strict=True))
        and not (checkpoint.solved_at and budget.stop_on_success)
    )
