"""A table as numbers, and its split into training and test rows."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sgp.errors import InputError
from sgp.tables.encoding import Encoding, Label, impute, input_name, numeric_encoding, trained, with_imputed_values
from sgp.tables.row_hashes import first_copies, row_keys
from sgp.tables.settings import TableSettings
from sgp.tables.source import listed
from sgp.tables.splits import Splitter
from sgp.tables.warnings import table_warnings

if TYPE_CHECKING:
    from sgp.programs.constraints import Constraints
    from sgp.programs.template import Template

_LARGEST_COUNT = 10**9


@dataclass
class Dataset:
    """The training and test rows of one run. Inputs are float64 in C order, with shape [inputs, rows]."""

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
    train_scales: np.ndarray | None = None
    """What each row's target has been divided by, to make it dimensionless."""
    template: "Template | None" = None
    constraints: "Constraints | None" = None
    """These two are here so that they hold on every sample and weighting of the rows."""

    @property
    def observations(self) -> int:
        """The number of observations that the training rows stand for, with merged copies and whole weights."""
        rows, weights = len(self.train_target) + self.merged_rows, self.train_weights
        if weights is None or (weights != np.floor(weights)).any() or weights.max() > _LARGEST_COUNT:
            return rows
        counts = weights.astype(np.int64)
        return max(rows, int(counts.sum() // np.gcd.reduce(counts)))

    def on_rows(self, rows: np.ndarray | slice) -> "Dataset":
        """Returns a data set of those training rows, and no test rows."""
        return replace(
            self,
            train_inputs=np.ascontiguousarray(self.train_inputs[:, rows]),
            train_target=self.train_target[rows],
            train_weights=None if self.train_weights is None else self.train_weights[rows],
            train_scales=None if self.train_scales is None else self.train_scales[rows],
            test_inputs=self.test_inputs[:, :0],
            test_target=self.test_target[:0],
            test_weights=None,
            merged_rows=0,
        )

    def heaviest_first(self) -> "Dataset":
        """Puts the heaviest row first. Linear scaling takes its sums about the first row, so that row must count."""
        if self.train_weights is None or not (heaviest := int(self.train_weights.argmax())):
            return self
        order = np.arange(len(self.train_weights))
        order[[0, heaviest]] = heaviest, 0
        by_row = ("train_inputs", "train_target", "train_weights", "train_scales")
        parts = {name: cells.take(order, axis=-1) for name in by_row if (cells := getattr(self, name)) is not None}
        return replace(self, **parts)

    def canonical(self) -> "Dataset":
        """Returns the data with copies of a training row merged into its weight, in an order set by the rows' content.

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
    """A whole table as numbers, with all that decides how `split` divides it for each run."""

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
    """Each row's weight, which is above 0."""
    test_weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    folds: int | None = None
    keeps_copies_together: bool = True
    keeps_every_input: bool = False
    """Whether a category stays an input even if no training row has it."""
    further_names: list[str] = field(default_factory=list)
    """With several targets: the names of all but the first, which is in `values`."""
    further_targets: np.ndarray | None = None
    """Their values: [targets, rows]."""
    test_further_targets: np.ndarray | None = None
    file_columns: list[str] = field(default_factory=list)
    """The names of all the file's columns, used or not."""
    digest: str = field(init=False)
    """A hash of all that decides a split, apart from the run's seed and fold."""

    def __post_init__(self) -> None:
        rows = self.values.shape[1]
        if rows - self.held_out < 2:
            raise InputError(
                f"a table of {rows} rows leaves {rows - self.held_out} for training, and 2 are needed; add rows"
                + (", or lower problem.test_fraction" if self.held_out and not self.folds else "")
            )
        self.notes = [
            *self.notes,
            *table_warnings(self.values, self.test_values, self.encoding, self.target_name, self.labels),
        ]
        for name, target in zip(
            self.further_names, () if self.further_targets is None else self.further_targets, strict=True
        ):
            self.notes += table_warnings(np.vstack([self.values[:-1], target]), None, self.encoding, name, None)
        self._splitter = None
        if self.held_out:
            self._splitter = Splitter(
                self.values,
                self.encoding,
                self.held_out,
                self.folds,
                self.groups,
                self.times,
                self.keeps_copies_together,
            )
            self.notes += self._splitter.notes
        parts = [part for part in (self.values, self.test_values) if part is not None]
        seed = self.split_seed if self.held_out else None
        facts = [self.encoding, self.target_name, self.held_out, seed, self.imputing, [part.shape for part in parts]]
        arrays = {"weights": self.weights, "test_weights": self.test_weights}
        arrays["units" if self.groups is None else "groups"] = self._splitter.units if self._splitter else None
        arrays |= {json.dumps(self.further_names): self.further_targets, "test_targets": self.test_further_targets}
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
    def column_names(self) -> list[str]:
        used = [*(entry["column"] for entry in self.encoding), self.target_name, *self.further_names]
        return list(dict.fromkeys([*self.file_columns, *used]))

    @property
    def held_out(self) -> int:
        """How many rows a split aims to take for testing."""
        if self.test_values is not None or not (self.test_fraction or self.folds):
            return 0
        return max(1, round((1 / self.folds if self.folds else self.test_fraction) * self.values.shape[1]))

    def split(self, seed: int, fold: int | None = None) -> Dataset:
        """Returns one run's training and test rows, both shuffled. `fold` counts from 1.

        Where no rows are held out, the table's order stays.
        """
        if self._splitter:
            rows = self._sides(self._splitter, seed, fold)
            train, test = (self.values.take(side, axis=1) for side in rows)
            weights = [None if self.weights is None else self.weights[side] for side in rows]
        else:
            train, weights = self.values.copy(), [self.weights, self.test_weights]
            test = (self.values[:, :0] if self.test_values is None else self.test_values).copy()
        encoding, labels, notes = self.encoding, self.labels, list(self.notes)
        if self.imputing:
            encoding = with_imputed_values(encoding, train)
            impute(train[:-1], encoding)
            impute(test[:-1], encoding)
        encoding, absent = (encoding, []) if self.keeps_every_input else trained(encoding, train)
        if absent:
            train, test = np.delete(train, absent, axis=0), np.delete(test, absent, axis=0)
            untrained = listed([input_name(self.encoding[index]) for index in absent])
            notes.append(f"No training row has {untrained}, so the model has no input for that.")
        if labels:
            present, places = np.unique(train[-1]).astype(np.int64), np.full(len(labels), -1)
            labels, places[present] = [labels[place] for place in present], np.arange(len(present))
            train[-1], test[-1] = places[train[-1].astype(np.int64)], places[test[-1].astype(np.int64)]
        names = list(map(input_name, encoding)), self.target_name, encoding, notes
        return Dataset(train[:-1], train[-1], test[:-1], test[-1], *names, weights[0], weights[1], labels)

    def split_by_target(self, seed: int, fold: int | None = None) -> list[Dataset]:
        """Returns `split` for each target. All have the same rows."""
        first = self.split(seed, fold)
        if (further := self.further_targets) is None:
            return [first]
        if self._splitter:
            train, test = (further.take(side, axis=1) for side in self._sides(self._splitter, seed, fold))
        else:
            train, test = further, further[:, :0] if self.test_further_targets is None else self.test_further_targets
        return [first] + [
            replace(first, target_name=name, train_target=train[place].copy(), test_target=test[place].copy())
            for place, name in enumerate(self.further_names)
        ]

    def training_part(self, seed: int, fold: int | None, validation_fraction: float) -> "Table":
        """Returns a table of the training rows of `split` alone, of which each seed holds out that share in turn."""
        rows = np.sort(self._sides(self._splitter, seed, fold)[0]) if self._splitter else slice(None)
        by_row: dict[str, Any] = {
            name: cells[..., rows]
            for name in ("values", "weights", "groups", "times", "further_targets")
            if (cells := getattr(self, name)) is not None
        }
        unsplit: dict[str, Any] = dict.fromkeys(
            ["test_values", "test_weights", "test_further_targets", "folds", "split_seed"]
        )
        return replace(self, **by_row, **unsplit, test_fraction=validation_fraction, notes=[])

    def _sides(self, splitter: Splitter, seed: int, fold: int | None) -> tuple[np.ndarray, np.ndarray]:
        if self.folds and fold is None:  # one shuffle, so that seeds from any first one test each row once
            seed, fold = 0, seed % self.folds + 1
        classes = self.values[-1].astype(np.int64) if self.labels else None
        return splitter.sides(seed if self.split_seed is None else self.split_seed, fold, classes)


def read_table(settings: TableSettings) -> Table:
    """Reads the file that the settings name. Whatever is unclear in it raises `InputError`, with the remedy."""
    from sgp.tables.training import parse_training  # Arrow is slow to import

    return Table(
        **parse_training(settings),
        test_fraction=settings.test_fraction,
        split_seed=settings.split_seed,
        imputing=settings.missing == "impute",
        folds=settings.folds,
        keeps_copies_together=settings.duplicates == "together",
    )


def table_from_arrays(
    inputs: np.ndarray,
    target: np.ndarray,
    input_names: Sequence[str],
    target_name: str,
    test_fraction: float,
    split_seed: int | None,
    **others: Any,
) -> Table:
    """Returns a table of `inputs[rows, columns]` and `target[rows]`. `others` are further fields of `Table`."""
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
