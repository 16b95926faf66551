"""A table as numbers, and its split into training and test rows."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from sgp.errors import InputError
from sgp.tables.encoding import Encoding, Label, impute, input_name, numeric_encoding
from sgp.tables.settings import TableSettings

SPLIT_STREAM = 0x7AB1E  # keeps the split independent of other uses of the run's seed
NEAR_COPY_CORRELATION = 0.97
MIN_ROWS_TO_CORRELATE = 20


@dataclass
class Dataset:
    """Inputs are float64 in C order, with shape [inputs, rows]."""

    train_inputs: np.ndarray
    train_target: np.ndarray
    test_inputs: np.ndarray
    test_target: np.ndarray
    input_names: list[str]
    target_name: str
    encoding: Encoding
    notes: list[str]
    train_weights: np.ndarray | None = None
    test_weights: np.ndarray | None = None
    labels: list[Label] | None = None
    """For classes: the target holds places in this list, or -1 in a test row of a class that training lacks."""

    def on_rows(self, rows: np.ndarray | slice) -> "Dataset":
        """Those training rows, and no test rows."""
        return replace(
            self,
            train_inputs=np.ascontiguousarray(self.train_inputs[:, rows]),
            train_target=self.train_target[rows],
            train_weights=None if self.train_weights is None else self.train_weights[rows],
            test_inputs=self.test_inputs[:, :0],
            test_target=self.test_target[:0],
            test_weights=None,
        )


@dataclass
class Table:
    values: np.ndarray
    """[inputs and then the target, rows]. NaN is a cell to impute."""
    encoding: Encoding
    target_name: str
    test_fraction: float = 0.0
    split_seed: int | None = None
    test_values: np.ndarray | None = None
    """Test rows from a table of their own."""
    imputing: bool = False
    notes: list[str] = field(default_factory=list)
    digest: str = field(init=False)
    """Names all that decides a split, apart from the run's seed."""

    def __post_init__(self) -> None:
        rows = self.values.shape[1]
        if rows - self.held_out < 2:
            raise InputError(
                f"a table of {rows} rows leaves {rows - self.held_out} for training, and 2 are needed; add rows"
                + (", or lower problem.test_fraction" if self.held_out else "")
            )
        parts = [part for part in (self.values, self.test_values) if part is not None]
        seed = self.split_seed if self.held_out else None
        facts = [self.encoding, self.target_name, self.held_out, seed, self.imputing, [part.shape for part in parts]]
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
        for part in parts:
            digest.update(np.ascontiguousarray(part, "<f8").data)
        self.digest = digest.hexdigest()
        self.notes = [*self.notes, *self._warnings()]

    @property
    def input_names(self) -> list[str]:
        return [input_name(entry) for entry in self.encoding]

    @property
    def held_out(self) -> int:
        """How many rows a split takes for testing."""
        if self.test_values is not None or not self.test_fraction:
            return 0
        return max(1, round(self.test_fraction * self.values.shape[1]))

    def split(self, seed: int) -> Dataset:
        """Both parts come shuffled. Where no rows are held out, the table's order stays."""
        if self.held_out:
            entropy = [seed if self.split_seed is None else self.split_seed, SPLIT_STREAM]
            # NumPy keeps a bit generator's raw stream stable across versions, but not Generator.permutation.
            order = np.argsort(np.random.PCG64(entropy).random_raw(self.values.shape[1]), kind="stable")
            test, train = (self.values.take(rows, axis=1) for rows in np.split(order, [self.held_out]))
        else:
            train = self.values.copy()
            test = (self.values[:, :0] if self.test_values is None else self.test_values).copy()
        encoding = self.encoding
        if self.imputing:
            encoding = _with_imputed_values(encoding, train)
            impute(train[:-1], encoding)
            impute(test[:-1], encoding)
        return Dataset(
            train[:-1], train[-1], test[:-1], test[-1], self.input_names, self.target_name, encoding, list(self.notes)
        )

    def _warnings(self) -> list[str]:
        step = max(1, self.values.shape[1] // 20_000)
        target = self.values[-1, ::step]
        if self.values[-1].min() == self.values[-1].max():
            return [f"The target {self.target_name!r} is the same in every row."]
        warnings = []
        if self.test_values is not None and np.array_equal(self.values, self.test_values, equal_nan=True):
            warnings.append("The test rows are the training rows, so the test error shows nothing new.")
        for name, values in zip(self.input_names, self.values[:-1, ::step], strict=True):
            known = ~np.isnan(values)
            if known.sum() < MIN_ROWS_TO_CORRELATE:
                continue
            with np.errstate(all="ignore"):
                correlation = np.corrcoef(values[known], target[known])[0, 1]
            if abs(correlation) >= NEAR_COPY_CORRELATION:
                warnings.append(
                    f"Input {name!r} is nearly a copy of the target {self.target_name!r} (correlation "
                    f"{correlation:.3f}). If it is another outcome, leave it out with problem.exclude."
                )
        return warnings


def _with_imputed_values(encoding: Encoding, train: np.ndarray) -> Encoding:
    """The median of a numeric column; of a categorical one, the first of its commonest categories."""
    result: Encoding = []
    for name, group in groupby(encoding, key=lambda entry: entry["column"]):
        entries = list(group)
        block = train[len(result) : len(result) + len(entries)]
        known = block[:, ~np.isnan(block[0])]
        if not known.size:
            raise InputError(f"column {name!r} has no values in the training rows; leave it out with problem.exclude")
        if "category" in entries[0]:
            fills = np.arange(len(entries)) == known.sum(axis=1).argmax()
        else:
            fills = np.median(known, axis=1) + 0.0  # which of 0.0 and -0.0 is found depends on the CPU
        result.extend({**entry, "imputed": float(fill)} for entry, fill in zip(entries, fills, strict=True))
    return result


def read_table(settings: TableSettings) -> Table:
    from sgp.tables.training import parse_training

    parsed = parse_training(settings)
    return Table(
        parsed.values,
        parsed.encoding,
        parsed.target_name,
        test_fraction=settings.test_fraction,
        split_seed=settings.split_seed,
        test_values=parsed.test_values,
        imputing=settings.missing == "impute",
        notes=parsed.notes,
    )


def table_from_arrays(
    inputs: np.ndarray,
    target: np.ndarray,
    input_names: Sequence[str],
    target_name: str,
    test_fraction: float,
    split_seed: int | None,
) -> Table:
    """`inputs` has shape [rows, columns]."""
    inputs, target = np.asarray(inputs, np.float64), np.asarray(target, np.float64)
    if target.ndim != 1 or inputs.shape != (len(target), len(input_names)):
        raise InputError(
            f"inputs of shape {inputs.shape} do not fit a target of shape {target.shape} and {len(input_names)} names"
        )
    values = np.ascontiguousarray(np.vstack([inputs.T, target]))
    for column, row in np.argwhere(~np.isfinite(values))[:1]:
        name = [*input_names, target_name][column]
        raise InputError(f"column {name!r}, row {row + 1}: {values[column, row]} is not a finite number")
    return Table(values, numeric_encoding(input_names), target_name, test_fraction, split_seed)
