"""What the record says so far of each set-up and run."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from islands.tracking.curves import thin
from islands.tracking.growing_table import GrowingTable
from islands.tracking.layout import RunLayout
from sgp.errors import InputError
from sgp.record.default_model import SavedModel, saved_model
from sgp.record.plans import Plan, Setup, read_plans
from sgp.record.reader import read


class RunResult(NamedTuple):
    """The columns of `runs` that a set-up's summary needs."""

    run_id: str
    best_error: float
    test_error: float | None
    best_size: int
    evaluations: int
    seconds: float
    solved: bool


class RecordIndex:
    """An index of a record that may still be growing. `refresh` brings it up to date."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self.runs = GrowingTable(out, "runs")
        self.models = GrowingTable(out, "models")
        self.generations = GrowingTable(out, "generations", thin)
        self._failures = GrowingTable(out, "failures")
        self._undefined = GrowingTable(out, "undefined")
        self.results: dict[str, dict[int, RunResult]] = defaultdict(dict)  # by set-up and seed
        self.failures: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)  # the last of each seed
        self.generation_rows: Counter[str] = Counter()
        self._with_model: set[str] = set()

    def refresh(self, with_curves: bool) -> None:
        """Reads the new rows. `runs` comes first: it is published last, so a finished run has all its other rows."""
        for rows in self.runs.new_rows(["setup_id", "seed", *RunResult._fields[1:]]):
            for run_id, setup_id, seed, *numbers in zip(*rows.to_pydict().values(), strict=True):
                self.results[setup_id][seed] = RunResult(run_id, *numbers)
        for rows in self._failures.new_rows(["setup_id", "seed", "time", "cause", "traceback"]):
            for failure in rows.to_pylist():
                earlier = self.failures[failure["setup_id"]].setdefault(failure["seed"], failure)
                if failure["time"] > earlier["time"]:
                    earlier.update(failure)
        for rows in self.models.new_rows([]):
            self._with_model.update(rows["run_id"].to_pylist())
        list(self._undefined.new_rows([]))  # only to index them
        for rows in self.generations.new_rows([]) if with_curves else []:
            counts = pc.value_counts(rows["run_id"]).to_pylist()
            self.generation_rows.update({count["values"]: count["counts"] for count in counts})

    def extent(self, run_id: str) -> tuple[int, bool]:
        """Returns a run's number of rows in `generations`, and whether it has a model. Remade rows change it."""
        return self.generation_rows[run_id], run_id in self._with_model

    def default_model(self, best: RunResult, among: list[str]) -> SavedModel | None:
        """Returns what `sgp predict` would take from these runs, if the best one's model may be undefined on a row."""
        if best.test_error == math.inf or len(self._undefined.of(best.run_id)):
            with suppress(InputError):  # `models` has lost rows
                return saved_model(self._out, None, among)
        return None


@dataclass
class RunGroup:
    """The seeds of one set-up in one experiment, over all the commands that ran it."""

    setup_id: str
    config: str
    label: str
    seeds: set[int] = field(default_factory=set)
    children: set[int] = field(default_factory=set)  # the seeds that get an MLflow run of their own
    is_swept: bool = False  # whether a command ran it beside other set-ups

    @property
    def is_single_run(self) -> bool:
        """Whether the group is shown as one MLflow run, without a parent."""
        return not self.is_swept and len(self.seeds) == len(self.children) == 1


def run_groups(out: Path, layout: RunLayout, followed: Plan | None = None) -> dict[str, list[RunGroup]]:
    """Returns the record's run groups, by experiment name.

    Given a `followed` plan, it returns only that plan's set-ups, and `layout` applies to that plan alone.
    """
    plans = read_plans(out)
    if followed is None:
        plans += _unplanned(out, plans)
    found: dict[tuple[str, str], RunGroup] = {}
    wanted = []
    for plan in plans:
        applies = followed is None or plan.plan_id == followed.plan_id
        experiment, children = (layout if applies else RunLayout()).resolve(out, plan.plan_id, plan.size)
        for setup in plan.setups:
            key = (experiment, setup.setup_id)
            if key not in found:
                found[key] = RunGroup(setup.setup_id, setup.config, plan.label(setup))
            found[key].seeds.update(setup.seeds)
            found[key].children.update(setup.seeds if children else [])
            found[key].is_swept |= len(plan.setups) > 1
            if applies:
                wanted.append(key)
    by_experiment = defaultdict(list)
    for key in dict.fromkeys(wanted):
        by_experiment[key[0]].append(found[key])
    return by_experiment


def _unplanned(out: Path, plans: list[Plan]) -> list[Plan]:
    """Returns a plan for any finished runs that have none, as when only the tables were copied."""
    planned = {(setup.setup_id, seed) for plan in plans for setup in plan.setups for seed in setup.seeds}
    unplanned: dict[str, dict[int, str]] = defaultdict(dict)
    for run_id, setup_id, seed in zip(
        *read(out, "runs", ["run_id", "setup_id", "seed"]).to_pydict().values(), strict=True
    ):
        if (setup_id, seed) not in planned:
            unplanned[setup_id][seed] = run_id
    if not unplanned:
        return []
    examples = read(out, "runs", ["setup_id", "config"], [run_ids[min(run_ids)] for run_ids in unplanned.values()])
    setups = [
        Setup(row["setup_id"], "", row["config"], sorted(unplanned[row["setup_id"]])) for row in examples.to_pylist()
    ]
    return [Plan(setups, [])]
