"""Problems whose inputs and target take a few values each, and whose error is the number of wrong rows."""

from typing import NamedTuple

import numpy as np

from sgp.problems.supervised import Supervised
from sgp.programs import bits, reductions
from sgp.programs.forest import Forest
from sgp.programs.interpreter import padded
from sgp.programs.model import Model


class Rows(NamedTuple):
    """Values and classes are counted from 0."""

    cases: np.ndarray  # uint8[inputs, rows]
    labels: np.ndarray  # uint8[rows]

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.cases.take(rows, axis=1), self.labels[rows])


def all_cases(inputs: int, values: int = 2) -> np.ndarray:
    """Of shape (inputs, values^inputs). Case c spells c, with the first input as its most significant digit."""
    return np.indices((values,) * inputs, np.uint8).reshape(inputs, values**inputs)


class Labelled(Supervised):
    error_name = "wrong cases"
    values = classes = 2
    first = 0  # what programs call the first value and the first class

    def __init__(self, input_names: list[str], target_name: str, train: Rows, test: Rows | None = None) -> None:
        self.input_names, self.target_name, self.train, self._test = input_names, target_name, train, test
        self.train_rows, self.test_rows = len(train.labels), len(test.labels) if test else 0
        self.target = train.labels + np.uint8(self.first)

    def train_error(self, model: Model) -> float:
        return self._wrong(model, self.train)

    def test_error(self, model: Model) -> float | None:
        return self._wrong(model, self._test) if self._test and self.test_rows else None

    def _wrong(self, model: Model, rows: Rows) -> float:
        return float(np.count_nonzero(model.predict(rows.cases.T + np.uint8(self.first)) - self.first != rows.labels))


class BooleanRows(Labelled):
    domain = "boolean"

    def __init__(self, input_names: list[str], target_name: str, train: Rows, test: Rows | None = None) -> None:
        super().__init__(input_names, target_name, train, test)
        self.inputs, self._target = bits.packed(train.cases), bits.packed(train.labels)
        self._is_row = bits.packed(np.ones(self.train_rows)).view(np.uint64)
        self.cost = self.inputs.shape[1]

    def on_rows(self, rows: np.ndarray) -> "BooleanRows":
        """The same problem on some of its training rows, with no test rows."""
        return BooleanRows(self.input_names, self.target_name, self.train.take(rows))

    def errors(self, programs: Forest) -> np.ndarray:
        differences = self.vectors(programs).view(np.uint64) ^ self._target.view(np.uint64)
        return np.bitwise_count(differences & self._is_row).sum(axis=1, dtype=np.float64)

    def by_row(self, vectors: np.ndarray) -> np.ndarray:
        return bits.unpacked(vectors, self.train_rows)


class DiscreteRows(Labelled):
    """The discrete evaluator keeps a small whole number in each float64."""

    domain, first = "discrete", 1

    def __init__(self, input_names: list[str], target_name: str, train: Rows, values: int, classes: int) -> None:
        super().__init__(input_names, target_name, train)
        self.values, self.classes, self.cost = values, classes, self.train_rows
        self.inputs, self._target = train.cases + float(self.first), padded(self.target.astype(np.float64))
        self.encoding = [{"column": name, "values": values} for name in input_names]

    def on_rows(self, rows: np.ndarray) -> "DiscreteRows":
        return DiscreteRows(self.input_names, self.target_name, self.train.take(rows), self.values, self.classes)

    def errors(self, programs: Forest) -> np.ndarray:
        return self._batch(programs).totals(reductions.misses, self._target)
