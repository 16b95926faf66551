"""The laws to be recovered, and their rows: SRBench's Feynman and Strogatz formulas, and laws from textbooks."""

import json
from pathlib import Path
from typing import Literal, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from benchmarks.support import exactness

TEXTBOOK_LAWS = Path(__file__).parents[1] / "textbook_laws.jsonl"
ROWS = 1000
TARGET = "target"
_TRAINING_SHARE = 0.75
_BASE_UNITS = ("m", "s", "kg", "K", "V")


class Sample(NamedTuple):
    """Rows of a law."""

    inputs: dict[str, np.ndarray]
    target: np.ndarray

    def matrix(self) -> np.ndarray:
        """The inputs, with shape (rows, inputs)."""
        return np.column_stack(list(self.inputs.values()))


class Law(BaseModel):
    """A line of a suite's file. A law has either ranges to draw its inputs from, or a table."""

    model_config = ConfigDict(extra="forbid")

    suite: str
    name: str
    formula: str
    role: Literal["tuning", "judging"] = "judging"
    ranges: dict[str, tuple[float, float]] = {}
    table: Path | None = None
    output: str = TARGET
    units: dict[str, tuple[float, ...]] = {}  # powers of the base units, for the inputs and the output
    field: str = ""
    source: str = ""

    def split(self, seed: int, noise: float) -> tuple[Sample, Sample]:
        """Training and test rows. The training target gets Gaussian noise, as a share of its root mean square."""
        rng = np.random.default_rng([seed, crc32(self.name.encode())])
        inputs, target = self._sample(rng)
        train, test = (
            Sample({name: values[rows] for name, values in inputs.items()}, target[rows])
            for rows in np.split(rng.permutation(len(target)), [round(_TRAINING_SHARE * len(target))])
        )
        spread = noise * np.sqrt(np.mean(train.target**2))
        return train._replace(target=train.target + rng.normal(0, spread, len(train.target))), test

    def verdict(self, formula: str, test: Sample, r2: float) -> exactness.Verdict:
        """Whether a formula with that R² on the test rows is this law."""
        rounding = exactness.to_significant_digits if self.suite == "textbook" else exactness.to_decimals
        return exactness.judge(formula, self.formula, test.inputs, rounding) if r2 > 0.5 else "wrong"

    def unit_names(self) -> dict[str, str]:
        """The value of `problem.units`."""
        columns = {name: self.units[name] for name in self.ranges} | {TARGET: self.units[self.output]}
        return {
            name: "*".join(f"{unit}^{power:g}" for unit, power in zip(_BASE_UNITS, powers, strict=True) if power)
            or "dimensionless"
            for name, powers in columns.items()
        }

    def _sample(self, rng: np.random.Generator) -> Sample:
        if self.table:
            table = pd.read_csv(self.table, float_precision="round_trip")
            columns = {name: table[name].to_numpy() for name in table}
            target = columns.pop(self.output)
            return Sample(columns, target)
        inputs = {name: rng.uniform(low, high, ROWS) for name, (low, high) in self.ranges.items()}
        target = exactness.values_of(self.formula, inputs)
        if not np.isfinite(target).all():
            raise ValueError(f"{self.name} is not finite over its ranges")
        return Sample(inputs, target)


def read_laws(suites: Path | None, textbook: Path = TEXTBOOK_LAWS) -> dict[str, Law]:
    """By name, the laws of `formulas.jsonl` in the folder `suites`, and those of the file `textbook`."""
    laws = []
    for entry in _entries(suites / "formulas.jsonl") if suites else []:
        table = {"table": suites / entry["table"]} if suites and "table" in entry else {}
        laws.append(Law(suite=entry["name"].partition("_")[0], **entry | table))
    laws += [Law(suite="textbook", **entry) for entry in (_entries(textbook) if textbook.exists() else [])]
    return {law.name: law for law in laws}


def _entries(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
