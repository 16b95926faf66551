"""Takes one run through its generations, a leg at a time, and says what belongs in the record."""

import itertools
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter

import numpy as np

import sgp
from islands.execution.champion import Champion
from islands.execution.crew import Crew, Hosts
from islands.execution.environment import with_promise
from islands.execution.host import Leg, LegReport
from islands.execution.jobs import ALL_PUBLISHED, Checkpoint, Job
from islands.execution.late_files import answer_checks, file_rows, key_of
from islands.island import Rows, Status
from islands.migration import Delegation
from sgp.record.schema import PER_GENERATION, TABLES, is_per_generation

_LEG_SECONDS = 0.5
_LEG_GROWTH = 30  # a leg has at most this many times the generations of the one before
_GENERATION_OF = {table: itemgetter(TABLES[table].names.index("generation") - 1) for table in PER_GENERATION}
_USERS_GENERATION = itemgetter(1)  # after the island
_IN_ORDER = itemgetter(*TABLES["runs"].names[1:])


class Coordinator:
    def __init__(self, job: Job, hosts: Hosts, environment: str, emit: Callable[[str, str, list[tuple]], None]) -> None:
        """`emit` takes a table's name, the run_id and rows."""
        self.job, self._crew, self._environment, self._emit = job, Crew(job, hosts), environment, emit
        self._settings = settings = job.task.settings
        self._answer_checks = answer_checks(job.task)
        self._budget, count, checkpoint = settings.budget, settings.islands.count, job.checkpoint
        self.generation = checkpoint.generation if checkpoint else -1
        self.seconds = self.saved_seconds = checkpoint.seconds if checkpoint else 0.0
        self._solved_at = checkpoint.solved_at if checkpoint else None
        self._island_seconds = [0.0] * count
        self._leg_generations = 1
        self._held: Rows = defaultdict(list)
        self._is_level = True  # every island has made the same whole generations
        self.is_finished = False
        # What an earlier attempt published is made again whatever the clock says, so that it stays true.
        last_of = {table: int(generations.max(initial=-2)) for table, generations in job.generations.items()}
        self._untimed_until = max(last_of.get("generations", -1), last_of.get("migrations", -2) + 1)
        self._row_counts = Counter(checkpoint.row_counts if checkpoint else None)  # whoever published them

        self.last_whole_generation = ALL_PUBLISHED if self._budget.generations is None else self._budget.generations
        self._quotas: Sequence[float] = [math.inf] * count
        if self._budget.evaluations:
            last, self._quotas = settings.evaluation_quotas()
            self.last_whole_generation = min(self.last_whole_generation, last)

        self.statuses = self._crew.start(
            job.stops or self._quotas, checkpoint.islands if checkpoint else [None] * count
        )
        self._travelling: dict[int, Delegation] = {}
        if self._has_migration_after(self.generation):
            for emigrants in self._crew.call_all("emigrants", self.generation):
                self._travelling.update(emigrants)
        job.checkpoint = None

    @property
    def can_be_saved(self) -> bool:
        return self._is_level and not self._is_stopping_on_success

    def advance(self) -> None:
        """One more leg. Where legs end changes no result."""
        if not self._has_ended():
            self._run_leg()
        self.is_finished = self._has_ended()
        closing = self._closing_rows() if self.is_finished else {}
        # Rows leave only when all islands are level, or with the rows that say where each one stopped.
        if self._is_level or self.is_finished:
            if self.job.task.plugins:
                self._emit_files()
            for table, rows in self._held.items():
                generation_of = _GENERATION_OF.get(table, _USERS_GENERATION)
                rows.sort(key=generation_of)
                self._row_counts[table] += len(rows)
                if rows and table in self.job.generations:
                    is_published = np.isin(list(map(generation_of, rows)), self.job.generations[table])
                    rows = list(itertools.compress(rows, ~is_published))
                self._emit(table, self.job.run_id, rows)
            self._held.clear()
        for table, rows in closing.items():
            self._row_counts[table] += len(rows)
            if table == "probes":
                rows = [row for row in rows if f"probe {row[0]}" not in self.job.published]
            if table not in self.job.published:
                self._emit(table, self.job.run_id, rows)

    def ending(self) -> tuple:
        """The row of `_endings`, once the run is finished."""
        stops = [status.evaluations for status in self.statuses]
        counts = {table: rows for table, rows in self._row_counts.items() if rows and table != "runs"}
        if self.job.task.plugins:  # how many files it lists depends on what else the process has run
            counts["files"] = min(1, self._row_counts["files"])
        return sum(stops), stops, list(counts), list(counts.values())

    def checkpoint(self) -> Checkpoint:
        self._refuse_changed_data()
        self.saved_seconds = self.seconds
        job, evaluations = self.job, [status.evaluations for status in self.statuses]
        states = self._crew.by_island(self._crew.call_all("states"))
        return Checkpoint(
            job.run_id,
            sgp.RESULTS_VERSION,
            self._settings.origin,
            self.generation,
            self.seconds,
            self._solved_at,
            evaluations,
            list(job.task.recording.probes),
            states,
            {table: rows for table, rows in self._row_counts.items() if is_per_generation(table)},
        )

    def _refuse_changed_data(self) -> None:
        for check in self._answer_checks:
            check()

    def _emit_files(self) -> None:
        rows = file_rows(self.job.task).union(*self._crew.call_all("files"))  # a topology runs here, not on a host
        fresh = {key: row for row in rows if (key := key_of(row)) not in self.job.published}
        self._row_counts["files"] = len(rows)
        self.job.published |= dict.fromkeys(fresh, ALL_PUBLISHED)
        self._emit("files", self.job.run_id, [fresh[key] for key in sorted(fresh)])

    def _run_leg(self) -> None:
        began, first, last = time.monotonic(), self.generation + 1, self._end_of_leg()
        if self.can_be_saved:
            self._crew.rebalance(self._island_seconds)
        arrivals = self._crew.arrivals(self._travelling)
        seconds, ends_epoch = self._seconds_left() - (time.monotonic() - began), self._has_migration_after(last)
        legs = {host: (Leg(last, seconds, own, ends_epoch),) for host, own in enumerate(arrivals)}
        reports: list[LegReport] = self._crew.hosts.call("advance", legs)

        before, self.statuses = self.statuses, self._crew.by_island([report.statuses for report in reports])
        self._travelling = {}
        for island, spent in enumerate(self._crew.by_island([report.seconds for report in reports])):
            self._island_seconds[island] += spent
        for report in reports:
            self._travelling.update(report.emigrants)
            for table, rows in report.rows.items():
                self._held[table] += rows
        if self._solved_at is None and any(status.solved_at for status in self.statuses):
            self._solved_at = _first_success(before, self.statuses, self._held["generations"])
        self.generation = last
        self._is_level = all(status.generation == last and status.is_whole for status in self.statuses)
        self.seconds += time.monotonic() - began
        # Without the cost of meeting, which shorter legs would only multiply.
        busiest = max(sum(report.seconds) for report in reports)
        affordable = int((last - first + 1) * _LEG_SECONDS / max(busiest, 1e-6))
        self._leg_generations = max(1, min(affordable, _LEG_GROWTH * self._leg_generations))

    def _end_of_leg(self) -> int:
        ends = [self.generation + self._leg_generations, self.last_whole_generation, self._untimed_until]
        if self._budget.generations is not None:
            ends.append(self._budget.generations)
        if (islands := self._settings.islands).count > 1:
            ends.append((max(self.generation, 0) // islands.interval + 1) * islands.interval)
        return min(end for end in ends if end > self.generation)

    def _seconds_left(self) -> float:
        if self._budget.seconds is None or self.job.stops or self.generation < self._untimed_until:
            return math.inf
        return self._budget.seconds - self.seconds

    def _ends_epoch(self, generation: int) -> bool:
        return generation > 0 and generation % self._settings.islands.interval == 0

    def _has_migration_after(self, generation: int) -> bool:
        return self._settings.islands.has_migration and self._ends_epoch(generation)

    @property
    def _is_stopping_on_success(self) -> bool:
        return bool(self._solved_at) and self._budget.stop_on_success

    def _has_ended(self) -> bool:
        if self._is_stopping_on_success and self._ends_epoch(self.generation):
            return True
        may_halt = len(self.statuses) == 1 or self._ends_epoch(self.generation)
        if may_halt and all(status.has_halted for status in self.statuses):
            return True
        has_spent = self._has_spent(self.job.stops or self._quotas)
        return has_spent or self.generation == self._budget.generations or self._seconds_left() <= 0

    def _has_spent(self, limits: Sequence[float]) -> bool:
        stops_when_solved = self._budget.stop_on_success
        return all(
            status.evaluations >= limit or (status.solved_at and stops_when_solved)
            for status, limit in zip(self.statuses, limits, strict=True)
        )

    def _stop_reason(self) -> str:
        """From where the islands stand and not from the clock, so that a replay gives the same."""
        if self._is_stopping_on_success:
            return "solved"
        if all(status.is_stuck for status in self.statuses):
            return "stuck"
        if all(status[:2] == (self._budget.generations, True) for status in self.statuses):
            return "generations"
        return "evaluations" if self._has_spent(self._quotas) else "seconds"

    def _closing_rows(self) -> Rows:
        self._refuse_changed_data()
        job, statuses, probes = self.job, self.statuses, self.job.task.recording.probes
        begun = [
            (not status.solved_at, status.best_error, status.best_generation, index)
            for index, status in enumerate(statuses)
            if status.evaluations
        ]
        kept = dict(pair for own in self._crew.call_all("fronts") for pair in own)
        champion: Champion = self._crew.call_host_of(min(begun)[-1], "champion", [kept[at] for at in sorted(kept)])
        run = champion.columns | {
            "setup_id": job.task.setup_id,
            "seed": job.seed,
            "config": job.task.config,
            "solved": self._solved_at is not None,
            "solved_at": self._solved_at,
            "evaluations": sum(status.evaluations for status in statuses),
            "seconds": self.seconds,
            "stop_reason": self._stop_reason(),
            "generations": max(status.generation for status in statuses),
            "nodes": sum(status.nodes for status in statuses),
            "results_version": sgp.RESULTS_VERSION,
            "data_id": job.task.data,
            "origin": self._settings.origin,
            "environment": with_promise(self._environment, self._settings.repeats_anywhere()),
        }
        islands = [
            (index, status.generation, status.evaluations, status.nodes, status.best_error, seconds)
            for index, (status, seconds) in enumerate(zip(statuses, self._island_seconds, strict=True))
        ]
        programs = self._crew.call_all("programs") if "programs" in probes else []
        return {
            "islands": islands,
            "programs": [row for rows in programs for row in rows],
            "probes": [(probe,) for probe in probes],
            **champion.tables,
            "runs": [_IN_ORDER(run)],
        }


def _first_success(before: list[Status], after: list[Status], generations: list[tuple]) -> int:
    """Counts evaluations as if one process made them all: a generation at a time, and within it island by island."""
    first = min((status.solved_generation, island) for island, status in enumerate(after) if status.solved_at)
    made = [status.evaluations for status in before]
    for island, generation, evaluations, *_ in generations:
        if (generation, island) < first:
            made[island] = max(made[island], evaluations)
    made[first[1]] = after[first[1]].solved_at
    return sum(made)
