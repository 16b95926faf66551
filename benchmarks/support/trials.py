"""The runs of the accuracy benchmark: which there are, their data, and the file of those that have finished."""

import hashlib
import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.support import feynman
from benchmarks.support.options import Options
from sgp.errors import InputError, unknown
from sgp.tables.dataset import Dataset

TABLES: dict[str, dict[str, Any]] = {
    "airfoil": {"path": "airfoil_self_noise.dat"},
    "concrete": {"path": "Concrete.csv"},
    "energy": {"path": "ENB2012_data.csv", "target": "y1", "exclude": ["y2"]},
    "yacht": {"path": "yacht_hydrodynamics.data"},
    "wine": {"path": "winequality-red.csv"},
}
NOISES = {"clean": 0.0, "noisy": feynman.NOISE}
SIDES = ["sgp", "operon"]
UNSTANDARDISED = "operon-raw"  # run only when asked for


class AccuracyTrial(NamedTuple):
    side: str
    suite: str
    case: str
    budget: int
    seed: int


class Fit(NamedTuple):
    predictions: np.ndarray  # for the test rows
    formula: str  # in sgp's notation, over the table's own columns
    size: int  # the nodes of a plain formula
    own_size: int  # as that side counts them
    seconds: float
    cpu_seconds: float


def planned(options: Options) -> list[AccuracyTrial]:
    """Those that `--only` and `--tuning` leave, a seed at a time, so that an unfinished benchmark shows every case."""
    laws = [name for name in feynman.LAWS if not (options.tuning and name in feynman.HELD_OUT)]
    suites = [("tables", list(TABLES), 20)] * bool(options.data) + [(suite, laws, 5) for suite in NOISES]
    trials = [
        AccuracyTrial(side, suite, case, budget, seed)
        for suite, cases, seeds in suites
        for seed, case in product(range(options.pick(seeds, 1)), options.pick(cases, cases[:1]))
        for budget, side in product(options.pick([2, 8], [1]), [*SIDES, UNSTANDARDISED])
    ]
    wanted = {"side": SIDES, **dict(_selections(options.only))}
    for key, values in wanted.items():
        if key not in AccuracyTrial._fields:
            raise unknown("key of --only", key, AccuracyTrial._fields)
        for value in set(values) - (known := {str(getattr(trial, key)) for trial in trials}):
            raise unknown(key, value, known)
    return [trial for trial in trials if all(str(getattr(trial, key)) in values for key, values in wanted.items())]


def _selections(only: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    for key, _, text in (selection.partition("=") for selection in only):
        first, dash, last = text.partition("-")
        is_range = dash and first.isdecimal() and last.isdecimal()
        yield key, list(map(str, range(int(first), int(last) + 1))) if is_range else text.split(",")


def table_of(trial: AccuracyTrial, data: Path | None, scratch: Path) -> dict[str, Any]:
    """The settings of `problem=csv` that name the table. A formula's sample is written into `scratch`."""
    if trial.suite == "tables":
        assert data
        return {**TABLES[trial.case], "path": str(data / TABLES[trial.case]["path"])}
    law, path = feynman.LAWS[trial.case], scratch / "sample.csv"
    header = ",".join([*law.names, "target"])
    np.savetxt(path, law.sample(trial.seed, NOISES[trial.suite]), "%.17g", ",", header=header, comments="")
    return {"path": str(path)}


def digest_of(split: Dataset) -> str:
    """Names the rows on each side, in whatever order they come."""
    digest = hashlib.sha256()
    for inputs, target in ((split.train_inputs, split.train_target), (split.test_inputs, split.test_target)):
        columns = np.vstack([inputs, target])
        digest.update(columns[:, np.lexsort(columns)].tobytes())
    return digest.hexdigest()[:16]


class FinishedTrials:
    """A line of JSON for each finished run, in a file for each side."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._splits = folder, dict[tuple[str, str, int], str]()
        self.rows: dict[AccuracyTrial, dict[str, Any]] = {}
        for path in (folder / f"{side}.jsonl" for side in [*SIDES, UNSTANDARDISED]):
            for row in map(json.loads, path.read_text("utf-8").splitlines() if path.exists() else []):
                trial = AccuracyTrial(*(row[key] for key in AccuracyTrial._fields))
                self.check_split(trial, row["split"])
                self.rows[trial] = row

    def check_split(self, trial: AccuracyTrial, digest: str) -> None:
        if self._splits.setdefault((trial.suite, trial.case, trial.seed), digest) != digest:
            raise InputError(
                f"{self._folder} has runs on another split of {trial.case} for seed {trial.seed}; "
                "remove them, or give another --results"
            )

    def add(self, trial: AccuracyTrial, **figures: Any) -> None:
        self.rows[trial] = {**trial._asdict(), **figures}
        with (self._folder / f"{trial.side}.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(self.rows[trial]) + "\n")
