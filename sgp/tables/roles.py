"""Columns that are neither inputs nor the target: weights and groups. NaN is a missing cell."""

import numpy as np

from sgp.core import spelling
from sgp.tables.cells import CellReader
from sgp.tables.grid import Column


def read_weights(reader: CellReader, column: Column) -> np.ndarray:
    """Returns the column's numbers, and refuses negative ones."""
    weights = reader.numbers(column, "correct it, or choose another problem.weight")
    if (weights < 0).any():
        raise reader.grid.refusal(column, (weights < 0).argmax(), "is negative, and so cannot be a problem.weight")
    return weights


def read_groups(reader: CellReader, column: Column) -> np.ndarray:
    """Returns each row's group as a number. Names that differ only in letter case are one group, to risk no leak."""
    names, codes = reader.labels(column)
    number_of: dict[str, int] = {}
    numbers = [number_of.setdefault(spelling.folded(name), len(number_of)) if name else np.nan for name in names]
    return np.array(numbers, np.float64)[codes]
