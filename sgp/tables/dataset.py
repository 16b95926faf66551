"""A table as numbers, and its split into training and test rows."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.tables import splits
from sgp.tables.copies import first_copies, first_of_each, row_keys
from sgp.tables.encoding import Encoding, Label, impute, input_name, numeric_encoding
from sgp.tables.settings import TableSettings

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
    merged_rows: int = 0
    """How many of the table's training rows are here only in the weight of a copy."""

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
            merged_rows=0,
        )

    def canonical(self) -> "Dataset":
        """With the copies of a training row merged into its weight, and the rows in an order set by their content.

        So a model depends neither on the order of the rows, nor on whether a row is repeated or weighted.
        """
        values = np.vstack([self.train_inputs, self.train_target]) + 0.0
        keys = row_keys(values)
        copies = first_copies(values, keys)
        rows = np.flatnonzero(copies == np.arange(len(copies)))
        rows = rows[np.argsort(keys[rows], kind="stable")]
        values, weights = values.take(rows, axis=1), np.bincount(copies, self.train_weights)[rows].astype(np.float64)
        return replace(
            self,
            train_inputs=values[:-1],
            train_target=values[-1],
            train_weights=None if (weights == 1).all() else weights,
            merged_rows=len(copies) - len(rows),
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
    labels: list[Label] | None = None
    """For classes: the target holds places in this list."""
    weights: np.ndarray | None = None
    """By row, and above 0."""
    test_weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    folds: int | None = None
    keeps_copies_together: bool = True
    digest: str = field(init=False)
    """Names all that decides a split, apart from the run's seed and fold."""

    def __post_init__(self) -> None:
        rows = self.values.shape[1]
        if rows - self.held_out < 2:
            raise InputError(
                f"a table of {rows} rows leaves {rows - self.held_out} for training, and 2 are needed; add rows"
                + (", or lower problem.test_fraction" if self.held_out and not self.folds else "")
            )
        self.notes = [*self.notes, *self._warnings()]
        self._units = self._inseparable_rows()
        parts = [part for part in (self.values, self.test_values) if part is not None]
        seed = self.split_seed if self.held_out else None
        facts = [self.encoding, self.target_name, self.held_out, seed, self.imputing, [part.shape for part in parts]]
        arrays = {"weights": self.weights, "test_weights": self.test_weights, "units": self._units}
        given = {name: array for name, array in arrays.items() if array is not None}
        if self.labels or self.folds or given:
            facts += [self.labels, self.folds, list(given), self.times is None]
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
        for part in [*parts, *given.values(), *([self.times] if self.held_out and self.times is not None else [])]:
            digest.update(np.ascontiguousarray(part, "<f8").data)
        self.digest = digest.hexdigest()

    @property
    def input_names(self) -> list[str]:
        return [input_name(entry) for entry in self.encoding]

    @property
    def held_out(self) -> int:
        """How many rows a split aims to take for testing."""
        if self.test_values is not None or not (self.test_fraction or self.folds):
            return 0
        return max(1, round((1 / self.folds if self.folds else self.test_fraction) * self.values.shape[1]))

    def split(self, seed: int, fold: int | None = None) -> Dataset:
        """Both parts come shuffled. Where no rows are held out, the table's order stays. `fold` counts from 1."""
        if self.held_out:
            rows = self._sides(seed, fold)
            train, test = (self.values.take(side, axis=1) for side in rows)
            weights = [None if self.weights is None else self.weights[side] for side in rows]
        else:
            train, weights = self.values.copy(), [self.weights, self.test_weights]
            test = (self.values[:, :0] if self.test_values is None else self.test_values).copy()
        encoding, labels = self.encoding, self.labels
        if self.imputing:
            encoding = _with_imputed_values(encoding, train)
            impute(train[:-1], encoding)
            impute(test[:-1], encoding)
        if labels:
            present, places = np.unique(train[-1]).astype(np.int64), np.full(len(labels), -1)
            labels, places[present] = [labels[place] for place in present], np.arange(len(present))
            train[-1], test[-1] = places[train[-1].astype(np.int64)], places[test[-1].astype(np.int64)]
        names = self.input_names, self.target_name, encoding, list(self.notes)
        return Dataset(train[:-1], train[-1], test[:-1], test[-1], *names, weights[0], weights[1], labels)

    def _sides(self, seed: int, fold: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The training rows and the test rows."""
        turn = 0
        if self.folds:
            seed, turn = divmod(seed, self.folds) if fold is None else (seed, fold - 1)
        order = splits.shuffled(self.values.shape[1], seed if self.split_seed is None else self.split_seed)
        units = np.arange(len(order)) if self._units is None else self._units
        classes = self.values[-1].astype(np.int64) if self.labels else None
        # Rows are for training below 0, and for testing at 0.
        if self.times is not None and self.folds:
            sides = splits.periods(self.times, self.folds + 1) - (turn + 1)
        elif self.times is not None:
            sides = splits.latest_share(self.times, self.held_out) - 1
        elif self.folds:
            sides = (splits.random_folds(order, units, classes, self.folds) == turn) - 1
        else:
            sides = splits.random_share(order, units, classes, self.held_out) - 1
        return order[sides[order] < 0], order[sides[order] == 0]

    def _inseparable_rows(self) -> np.ndarray | None:
        """For each row, the first that must be on its side of a split. None if that is always the row itself."""
        if not self.held_out:
            return None
        needed = (self.folds or 2) + (self.times is not None and self.folds is not None)
        if (keys := self.times if self.groups is None else self.groups) is not None:
            units, setting = first_of_each(keys), "time" if self.groups is None else "group"
            what, remedy = f"values of problem.{setting}", f"check problem.{setting}"
        elif self.keeps_copies_together:
            units = first_copies(self.values, row_keys(self.values))
            what, remedy = "rows", "add rows, or set problem.duplicates=anywhere"
        else:
            units, what, remedy = np.arange(self.values.shape[1]), "rows", "add rows"
        if (count := np.count_nonzero(units == np.arange(len(units)))) < needed:
            fewer = ", or lower problem.folds" if needed > 2 else ""
            raise InputError(f"this split needs {needed} different {what}, and the table has {count}; {remedy}{fewer}")
        if keys is None and count < len(units):
            self.notes.append(
                f"{len(units) - count:,} of {len(units):,} rows repeat an earlier one. Copies stay on one side of the "
                "split, unless problem.duplicates=anywhere."
            )
        return None if keys is None and count == len(units) else units

    def _warnings(self) -> list[str]:
        step = max(1, self.values.shape[1] // 20_000)
        target = self.values[-1, ::step]
        if self.values[-1].min() == self.values[-1].max():
            return [f"The target {self.target_name!r} is the same in every row."]
        warnings = []
        if self.test_values is not None and np.array_equal(self.values, self.test_values, equal_nan=True):
            warnings.append("The test rows are the training rows, so the test error shows nothing new.")
        if self.labels and len(self.labels) > 2:  # the numbers of classes are no quantity
            return warnings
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

    return parse_training(settings)


def table_from_arrays(
    inputs: np.ndarray,
    target: np.ndarray,
    input_names: Sequence[str],
    target_name: str,
    test_fraction: float,
    split_seed: int | None,
    **others: Any,
) -> Table:
    """`inputs` has shape [rows, columns]. `others` are further fields of the table."""
    inputs, target = np.asarray(inputs, np.float64), np.asarray(target, np.float64)
    if target.ndim != 1 or inputs.shape != (len(target), len(input_names)):
        raise InputError(
            f"inputs of shape {inputs.shape} do not fit a target of shape {target.shape} and {len(input_names)} names"
        )
    values = np.ascontiguousarray(np.vstack([inputs.T, target]))
    for column, row in np.argwhere(~np.isfinite(values))[:1]:
        name = [*input_names, target_name][column]
        raise InputError(f"column {name!r}, row {row + 1}: {values[column, row]} is not a finite number")
    encoding = others.pop("encoding", None) or numeric_encoding(input_names)
    return Table(values, encoding, target_name, test_fraction, split_seed, **others)
