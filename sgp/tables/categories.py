"""Which columns of a file hold categories, and the text that must not pass for them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgp.core import spelling
from sgp.tables.cells import CellReader, matches
from sgp.tables.columns import excluding
from sgp.tables.encoding import MAX_CATEGORIES, MAX_CLASSES, MAX_DECLARED_CATEGORIES, in_order, is_free_text
from sgp.tables.grid import CellGrid, Column
from sgp.tables.source import counted, listed


def other_uses(column: Column) -> str:
    """Returns the remedies for a column that cannot be read as it stands."""
    return f"leave the column out with {excluding(column)}, or list it in problem.categorical"


def categories_of(reader: CellReader, column: Column, declared: bool) -> list[str] | None:
    """Returns the sorted categories, or None for a numeric column. `declared` means that it must be categorical."""
    if not declared and reader.is_numeric(column):
        return None
    grid = reader.grid
    labels, codes = reader.labels(column)
    # In a declared column NA may be North America.
    missing = {""} if declared else spelling.NO_CATEGORY
    categories = [label for label in labels if label.lower() not in missing]
    if declared:
        if len(categories) > MAX_DECLARED_CATEGORIES:
            raise grid.source.refusal(
                f"column {column.name!r} has {len(categories):,} categories, and the limit is "
                f"{MAX_DECLARED_CATEGORIES:,}; leave it out with {excluding(column)}"
            )
    else:
        _refuse_other_text(reader, column, categories, labels, codes)
    if not categories:
        return None
    categories = in_order(categories)
    grid.source.notes.append(
        f"Column {column.name!r} is one-hot encoded as {counted(len(categories), 'input')}: {listed(categories)}."
    )
    return categories


def refuse_quantities(grid: CellGrid, column: Column, otherwise: str, as_date: str = "") -> None:
    """Refuses dates, times and decorated numbers such as 12%, which would lose their order as categories."""
    given = len(column.cells) - pc.sum(pc.equal(column.cells, "")).as_py()
    found = matches(column.cells, spelling.DATE_OR_TIME)
    if 2 * found.sum() > given:
        raise grid.refusal(column, found.argmax(), f"is a date or time; {as_date}make it a number, {otherwise}")
    found = matches(column.cells, spelling.DECORATED_NUMBER)
    if 2 * found.sum() > given and not _are_labels(pc.unique(column.cells.filter(found))):
        raise grid.refusal(column, found.argmax(), f"is not a plain number; make it a number, {otherwise}")


def _are_labels(texts: pa.Array) -> bool:
    """Whether different texts with numbers in them are bands, or codes such as 1A and 1B, and so no quantities."""
    if len(texts) > MAX_CLASSES:
        return False
    if 3 * matches(pa.chunked_array([texts]), spelling.BAND).sum() >= len(texts):
        return True
    numbers = {re.sub("[^-−(0-9.,]", "", text) for text in texts.to_pylist()}
    return 3 * len(numbers) <= 2 * len(texts)


def _refuse_other_text(
    reader: CellReader, column: Column, categories: list[str], labels: list[str], codes: np.ndarray
) -> None:
    grid, rows = reader.grid, len(codes)
    refuse_quantities(grid, column, other_uses(column), as_date="write it in full as in 2024-12-31 23:59, ")
    if is_free_text(categories, rows):
        raise grid.refusal(
            column,
            (codes == labels.index(categories[0])).argmax(),
            f"looks like free text or an ID ({len(categories):,} different values in {rows:,} rows; "
            f"the limit is {MAX_CATEGORIES}, or half of the rows); " + other_uses(column),
        )
    reader.refuse_variant_spellings(column, categories, labels, codes)
