"""Compares the record with MLflow, and logs the difference."""

import itertools
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from islands.tracking import content
from islands.tracking.experiment import ExperimentWriter, LoggedRun
from islands.tracking.record_index import RecordIndex, RunGroup
from islands.tracking.store import TrackingStore
from sgp.record.plans import digest, run_name

Update = Callable[[], None]


@dataclass(frozen=True)
class ActiveRuns:
    """The runs that somebody is working on, unless they have finished, or failed since the work began."""

    run_ids: Collection[str] = ()
    since: float = 0.0


class Mirror:
    """Keeps a store's runs equal to the record. `groups` has the run groups to show, by experiment name."""

    def __init__(self, store: TrackingStore, groups: dict[str, list[RunGroup]]) -> None:
        self._store, self._groups = store, groups
        self._record = RecordIndex(store.out)
        self._experiments: dict[str, ExperimentWriter] = {}

    def run_ids(self) -> set[str]:
        """Returns the run_id of every planned run in the groups."""
        groups = itertools.chain(*self._groups.values())
        return {run_name(group.setup_id, seed) for group in groups for seed in group.seeds}

    def load(self) -> None:
        """Reads what MLflow holds. Call it first, and again whenever another process may have written to the store."""
        for name, groups in self._groups.items():
            self._experiments[name] = ExperimentWriter(self._store, name, {group.setup_id for group in groups})

    def updates(self, active: ActiveRuns) -> list[Update]:
        """Returns a function for each MLflow run that is behind the record, which brings it up to date."""
        pairs = [(self._experiments[name], group) for name, groups in self._groups.items() for group in groups]
        has_children = any(group.children or any(found.runs[group.setup_id]) for found, group in pairs)
        self._record.refresh(with_curves=has_children)
        return [update for experiment, group in pairs for update in self._updates_of(experiment, group, active)]

    def delete_duplicates(self) -> None:
        for experiment in self._experiments.values():
            experiment.delete_duplicates()

    def close(self) -> None:
        """Marks every RUNNING run as KILLED. The next sync corrects any that had in fact finished."""
        for experiment in self._experiments.values():
            for runs in experiment.runs.values():
                for run in runs.values():
                    if run.status == "RUNNING":
                        experiment.set_status(run, "KILLED")

    def _updates_of(self, experiment: ExperimentWriter, group: RunGroup, active: ActiveRuns) -> Iterator[Update]:
        """Yields a group's updates. A run is behind if its version, a digest of what it should show, has changed."""
        logged, results = experiment.runs[group.setup_id], self._record.results[group.setup_id]
        statuses = {seed: self._status(group, seed, active) for seed in group.seeds.difference(results)}
        has_parent = None in logged or not group.is_single_run
        if has_parent and None in logged and logged[None].is_deleted:
            return
        failed = sum(status == "FAILED" for status in statuses.values())
        has_begun = bool(results or failed or logged)
        for seed in sorted(group.seeds if any(logged) else group.children):
            run_id, status = run_name(group.setup_id, seed), statuses.get(seed, "FINISHED")
            rows = self._record.generation_rows[run_id]
            if run_id in logged or (seed in group.children and (rows or status in ("FINISHED", "FAILED"))):
                has_begun = True
                parent = has_parent and (logged[None].first_id if None in logged else "to come")
                version = digest(status, self._record.extent(run_id), parent)
                if run_id not in logged or not logged[run_id].shows(status, version):
                    yield partial(self._write_run, experiment, group, seed, status, has_parent)
        if has_parent and has_begun:
            status = next(
                (worst for worst in ("RUNNING", "KILLED", "FAILED") if worst in statuses.values()), "FINISHED"
            )
            extents = sorted(self._record.extent(result.run_id) for result in results.values())
            version = digest(status, extents, sum(results), failed, len(statuses), len(group.children))
            if None not in logged or not logged[None].shows(status, version):
                yield partial(self._write_setup, experiment, group, status, failed, version)

    def _status(self, group: RunGroup, seed: int, active: ActiveRuns) -> str:
        """Returns the MLflow status of a run that has not finished."""
        failure = self._record.failures[group.setup_id].get(seed)
        if run_name(group.setup_id, seed) in active.run_ids and not (failure and failure["time"] >= active.since):
            return "RUNNING"
        return "FAILED" if failure else "KILLED"

    def _write_run(
        self, experiment: ExperimentWriter, group: RunGroup, seed: int, status: str, has_parent: bool
    ) -> None:
        run_id = run_name(group.setup_id, seed)
        shown = content.run_content(self._record, group, seed, status)
        parent = self._parent(experiment, group) if has_parent else None
        if parent:
            shown.tags[MLFLOW_PARENT_RUN_ID] = parent.id
        name = f"seed={seed} {group.label}" if parent else f"{group.label} seed={seed}"  # the UI shows how it starts
        run = experiment.runs[group.setup_id].get(run_id) or experiment.create(
            group.setup_id, run_id, name, self._start(group, [seed])
        )
        version = digest(status, self._record.extent(run_id), parent.first_id if parent else False)
        experiment.write(run, shown, status, version)

    def _write_setup(
        self, experiment: ExperimentWriter, group: RunGroup, status: str, failed: int, version: str
    ) -> None:
        shown = content.setup_content(self._record, group, status, failed)
        experiment.write(self._parent(experiment, group), shown, status, version)

    def _parent(self, experiment: ExperimentWriter, group: RunGroup) -> LoggedRun:
        return experiment.runs[group.setup_id].get(None) or experiment.create(
            group.setup_id, None, group.label, self._start(group, group.seeds)
        )

    def _start(self, group: RunGroup, seeds: Collection[int]) -> float:
        """Returns the start time for the run of these seeds.

        The record keeps no time of day, so a finished run is dated by its file. A parent takes the date of its newest
        child, since the UI loads the newest runs first.
        """
        results = self._record.results[group.setup_id]
        starts = (
            self._record.runs.written_at(results[seed].run_id) - results[seed].seconds
            if seed in results
            else time.time()
            for seed in seeds
        )
        return max(starts)
