"""What the record says so far of each set-up and run."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from islands.tracking.choices import Choices
from islands.tracking.curves import thin
from islands.tracking.segments import Segments
from sgp.errors import InputError
from sgp.record.default_model import SavedModel, saved_model
from sgp.record.plans import Plan, Setup, read_plans
from sgp.record.reader import read


class Outcome(NamedTuple):
    run_id: str
    best_error: float
    test_error: float | None
    best_size: int
    evaluations: int
    seconds: float
    solved: bool


class Ledger:
    def __init__(self, out: Path) -> None:
        self._out = out
        self.runs = Segments(out, "runs")
        self.models = Segments(out, "models")
        self.generations = Segments(out, "generations", thin)
        self._failures = Segments(out, "failures")
        self._undefined = Segments(out, "undefined")
        self.outcomes: dict[str, dict[int, Outcome]] = defaultdict(dict)  # by set-up and seed
        self.failures: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)  # the last of each seed
        self.generation_rows: Counter[str] = Counter()
        self._with_model: set[str] = set()

    def refresh(self, with_curves: bool) -> None:
        """`runs` is read first, since it is published last."""
        for rows in self.runs.news(["setup_id", "seed", *Outcome._fields[1:]]):
            for run_id, setup_id, seed, *numbers in zip(*rows.to_pydict().values(), strict=True):
                self.outcomes[setup_id][seed] = Outcome(run_id, *numbers)
        for rows in self._failures.news(["setup_id", "seed", "time", "cause", "traceback"]):
            for failure in rows.to_pylist():
                earlier = self.failures[failure["setup_id"]].setdefault(failure["seed"], failure)
                if failure["time"] > earlier["time"]:
                    earlier.update(failure)
        for rows in self.models.news([]):
            self._with_model.update(rows["run_id"].to_pylist())
        for _ in self._undefined.news([]):
            pass
        for rows in self.generations.news([]) if with_curves else []:
            counts = pc.value_counts(rows["run_id"]).to_pylist()
            self.generation_rows.update({count["values"]: count["counts"] for count in counts})

    def extent(self, run_id: str) -> tuple[int, bool]:
        """How much the record holds of a run. This changes when lost rows are remade."""
        return self.generation_rows[run_id], run_id in self._with_model

    def default_model(self, best: Outcome, among: list[str]) -> SavedModel | None:
        """What `sgp predict` would take from these runs, if the best one's model may be undefined on a test row."""
        if best.test_error == math.inf or len(self._undefined.of(best.run_id)):
            with suppress(InputError):  # `models` has lost rows
                return saved_model(self._out, None, among)
        return None


@dataclass
class Family:
    """A set-up's place in one experiment, over all the commands that ran it."""

    setup_id: str
    config: str
    label: str
    seeds: set[int] = field(default_factory=set)
    children: set[int] = field(default_factory=set)
    is_swept: bool = False

    @property
    def is_lone_run(self) -> bool:
        return not self.is_swept and len(self.seeds) == len(self.children) == 1


def families(out: Path, choices: Choices, followed: Plan | None = None) -> dict[str, list[Family]]:
    """By experiment. Given a plan, only its set-ups, and only it is subject to `choices`."""
    plans = read_plans(out)
    if followed is None:
        plans += _unplanned(out, plans)
    found: dict[tuple[str, str], Family] = {}
    wanted = []
    for plan in plans:
        applies = followed is None or plan.plan_id == followed.plan_id
        experiment, children = (choices if applies else Choices()).settle(out, plan.plan_id, plan.size)
        for setup in plan.setups:
            key = (experiment, setup.setup_id)
            if key not in found:
                found[key] = Family(setup.setup_id, setup.config, plan.label(setup))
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
    """A plan for the finished runs that have none, as when only the tables were copied."""
    planned = {(setup.setup_id, seed) for plan in plans for setup in plan.setups for seed in setup.seeds}
    strays: dict[str, dict[int, str]] = defaultdict(dict)
    for run_id, setup_id, seed in zip(
        *read(out, "runs", ["run_id", "setup_id", "seed"]).to_pydict().values(), strict=True
    ):
        if (setup_id, seed) not in planned:
            strays[setup_id][seed] = run_id
    if not strays:
        return []
    examples = read(out, "runs", ["setup_id", "config"], [run_ids[min(run_ids)] for run_ids in strays.values()])
    setups = [
        Setup(row["setup_id"], "", row["config"], sorted(strays[row["setup_id"]])) for row in examples.to_pylist()
    ]
    return [Plan(setups, [])]
