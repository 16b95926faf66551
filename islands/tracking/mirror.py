"""Compares the record with MLflow, and logs the difference."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from islands.tracking import content
from islands.tracking.experiment import Experiment, Logged
from islands.tracking.ledger import Family, Ledger
from islands.tracking.store import Store
from sgp.record.plans import digest, run_name

Update = Callable[[], None]


@dataclass(frozen=True)
class Activity:
    """The runs that somebody is working on, unless they have finished, or failed since the work began."""

    run_ids: Collection[str] = ()
    since: float = 0.0


class Mirror:
    def __init__(self, store: Store, families: dict[str, list[Family]]) -> None:
        self._store, self._families = store, families
        self._ledger = Ledger(store.out)
        self._experiments: dict[str, Experiment] = {}

    def run_ids(self) -> set[str]:
        families = (family for group in self._families.values() for family in group)
        return {run_name(family.setup_id, seed) for family in families for seed in family.seeds}

    def load(self) -> None:
        """Ask MLflow what it holds."""
        for name, families in self._families.items():
            self._experiments[name] = Experiment(self._store, name, {family.setup_id for family in families})

    def updates(self, active: Activity) -> list[Update]:
        """One for each MLflow run that is behind the record."""
        pairs = [(self._experiments[name], family) for name, families in self._families.items() for family in families]
        has_children = any(family.children or any(found.runs[family.setup_id]) for found, family in pairs)
        self._ledger.refresh(with_curves=has_children)
        return [update for experiment, family in pairs for update in self._of_family(experiment, family, active)]

    def delete_duplicates(self) -> None:
        for experiment in self._experiments.values():
            experiment.delete_duplicates()

    def close(self) -> None:
        """Leave no run RUNNING. One that is only behind the record is put right by the next sync."""
        for experiment in self._experiments.values():
            for runs in experiment.runs.values():
                for run in runs.values():
                    if run.status == "RUNNING":
                        experiment.set_status(run, "KILLED")

    def _of_family(self, experiment: Experiment, family: Family, active: Activity) -> Iterator[Update]:
        logged, outcomes = experiment.runs[family.setup_id], self._ledger.outcomes[family.setup_id]
        statuses = {seed: self._status(family, seed, active) for seed in family.seeds.difference(outcomes)}
        has_parent = None in logged or not family.is_lone_run
        if has_parent and None in logged and logged[None].is_deleted:
            return
        failed = sum(status == "FAILED" for status in statuses.values())
        has_begun = bool(outcomes or failed or logged)
        for seed in sorted(family.seeds if any(logged) else family.children):
            run_id, status = run_name(family.setup_id, seed), statuses.get(seed, "FINISHED")
            rows = self._ledger.generation_rows[run_id]
            if run_id in logged or (seed in family.children and (rows or status in ("FINISHED", "FAILED"))):
                has_begun = True
                parent = has_parent and (logged[None].first_id if None in logged else "to come")
                version = digest(status, self._ledger.extent(run_id), parent)
                if run_id not in logged or not logged[run_id].shows(status, version):
                    yield partial(self._write_run, experiment, family, seed, status, has_parent)
        if has_parent and has_begun:
            status = next(
                (worst for worst in ("RUNNING", "KILLED", "FAILED") if worst in statuses.values()), "FINISHED"
            )
            extents = sorted(self._ledger.extent(outcome.run_id) for outcome in outcomes.values())
            version = digest(status, extents, sum(outcomes), failed, len(statuses), len(family.children))
            if None not in logged or not logged[None].shows(status, version):
                yield partial(self._write_setup, experiment, family, status, failed, version)

    def _status(self, family: Family, seed: int, active: Activity) -> str:
        """Of a run that has not finished."""
        failure = self._ledger.failures[family.setup_id].get(seed)
        if run_name(family.setup_id, seed) in active.run_ids and not (failure and failure["time"] >= active.since):
            return "RUNNING"
        return "FAILED" if failure else "KILLED"

    def _write_run(self, experiment: Experiment, family: Family, seed: int, status: str, has_parent: bool) -> None:
        run_id = run_name(family.setup_id, seed)
        shown = content.of_run(self._ledger, family, seed, status)
        parent = self._parent(experiment, family) if has_parent else None
        if parent:
            shown.tags[MLFLOW_PARENT_RUN_ID] = parent.id
        name = f"seed={seed} {family.label}" if parent else f"{family.label} seed={seed}"  # the UI shows how it starts
        run = experiment.runs[family.setup_id].get(run_id) or experiment.create(
            family.setup_id, run_id, name, self._start(family, [seed])
        )
        version = digest(status, self._ledger.extent(run_id), parent.first_id if parent else False)
        experiment.write(run, shown, status, version)

    def _write_setup(self, experiment: Experiment, family: Family, status: str, failed: int, version: str) -> None:
        shown = content.of_setup(self._ledger, family, status, failed)
        experiment.write(self._parent(experiment, family), shown, status, version)

    def _parent(self, experiment: Experiment, family: Family) -> Logged:
        return experiment.runs[family.setup_id].get(None) or experiment.create(
            family.setup_id, None, family.label, self._start(family, family.seeds)
        )

    def _start(self, family: Family, seeds: Collection[int]) -> float:
        """The record keeps no time of day, so a finished run is dated by its file.

        A parent takes the date of its newest child: the UI loads the newest runs first.
        """
        outcomes = self._ledger.outcomes[family.setup_id]
        starts = (
            self._ledger.runs.written_at(outcomes[seed].run_id) - outcomes[seed].seconds
            if seed in outcomes
            else time.time()
            for seed in seeds
        )
        return max(starts)
