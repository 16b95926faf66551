"""Columns that are neither inputs nor the target: weights, groups and times. NaN is a missing cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgp.tables import spelling
from sgp.tables.cells import CellReader, matches
from sgp.tables.grid import Column

_DAY_AND_MONTH = r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}\b.*"
_NAMED_MONTH = r".*[0-9][-. ]+[A-Za-z]{3,}[-., ]+[0-9]{4}\b.*|[A-Za-z]{3,}[-. ]+([0-9]{1,2}[-., ]+)?[0-9]{4}\b.*"


def read_weights(reader: CellReader, column: Column) -> np.ndarray:
    weights = reader.numbers(column, "correct it, or choose another problem.weight")
    if (weights < 0).any():
        raise reader.grid.refusal(column, (weights < 0).argmax(), "is negative, and so cannot be a problem.weight")
    return weights


def read_groups(reader: CellReader, column: Column) -> np.ndarray:
    """Names that differ only in letter case are one group, which errs on the side of no leak."""
    names, codes = reader.labels(column)
    number_of: dict[str, int] = {}
    numbers = [number_of.setdefault(spelling.folded(name), len(number_of)) if name else np.nan for name in names]
    return np.array(numbers, np.float64)[codes]


def read_times(reader: CellReader, column: Column) -> np.ndarray:
    """Numbers in the order of time."""
    if pa.types.is_duration(column.cells.type):
        return column.cells.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy()
    if reader.is_numeric(column):
        return reader.numbers(column, "correct it, or choose another problem.time")
    distinct = pa.chunked_array([pc.unique(column.cells)])
    codes = pc.index_in(column.cells, distinct.combine_chunks()).to_numpy()
    texts = [None if text.lower() in spelling.NO_NUMBER else text for text in distinct.to_pylist()]
    is_given = np.array([text is not None for text in texts])
    if matches(distinct, _DAY_AND_MONTH)[is_given].all():
        parts = [text and text.replace(".", "/", 2).replace("-", "/", 2) for text in texts]
        readings = [_ranks([part and _year_first(part, day) for part in parts], "mixed") for day in (0, 1)]
    else:
        readings = [_ranks(texts, "mixed" if matches(distinct, _NAMED_MONTH)[is_given].all() else "ISO8601")]
    readings.sort(key=lambda ranks: np.isnan(ranks).sum())
    remedy = "write problem.time's column as numbers, or as dates such as 2024-12-31 or 2024-12-31 23:59"
    if (unread := (np.isnan(readings[0]) & is_given)[codes]).any():
        raise reader.grid.refusal(column, unread.argmax(), f"is not a time; {remedy}")
    if not np.isnan(readings[-1][is_given]).any() and (differs := ((readings[0] != readings[-1]) & is_given)).any():
        raise reader.grid.refusal(column, differs[codes].argmax(), f"could have the day or the month first; {remedy}")
    return readings[0][codes]


def _year_first(text: str, day: int) -> str:
    parts = text.split("/", 2)
    return f"{parts[2][:4]}-{parts[1 - day]:0>2}-{parts[day]:0>2}{parts[2][4:]}" if int(parts[1 - day]) <= 12 else "?"


def _ranks(texts: list[str | None], form: str) -> np.ndarray:
    import pandas as pd

    return pd.to_datetime(pd.Series(texts, dtype=object), format=form, errors="coerce", utc=True).rank().to_numpy()
