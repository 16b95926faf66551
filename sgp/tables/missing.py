"""What becomes of a file's missing cells, which are NaN."""

import numpy as np

from sgp.tables.columns import excluding
from sgp.tables.grid import CellGrid, Column
from sgp.tables.settings import TableSettings
from sgp.tables.source import TableSource, counted

MISSING_REMEDY = "fill it in, or set problem.missing=drop or problem.missing=impute"


def check_missing(
    grid: CellGrid, column: Column, missing: np.ndarray, settings: TableSettings, role: str | None = None
) -> None:
    """Refuses or notes a column's missing cells, as problem.missing says. An input has no `role`."""
    if missing.all():
        remedy = f"choose another with problem.{role}=..." if role else f"leave it out with {excluding(column)}"
        raise grid.source.refusal(f"column {column.name!r} has no values; {remedy}")
    if missing.any() and settings.missing == "refuse":
        complaint = f"is a missing value ({missing.sum():,} in this column); {MISSING_REMEDY}"
        raise grid.refusal(column, missing.argmax(), complaint)
    if missing.any() and settings.missing == "impute" and not role:
        grid.source.notes.append(
            f"Imputed {counted(missing.sum(), 'missing cell')} of column {column.name!r} from the training rows."
        )


def without_dropped_rows(
    source: TableSource, values: np.ndarray, settings: TableSettings, inputs: int, roles: list[str]
) -> np.ndarray:
    """Drops the rows with a weight of 0, or with a missing cell that is not to be imputed. Only inputs can be."""
    dropping = settings.missing == "drop"
    what = "a missing cell" if dropping else "no " + " or ".join(["target", *roles])
    dropped = np.isnan(values[0 if dropping else inputs :]).any(axis=0)
    if dropped.all():
        raise source.refusal(f"every row has {what}; check problem.missing and problem.exclude")
    if dropped.any():
        source.notes.append(f"Dropped {counted(dropped.sum(), 'row')} of {len(dropped):,} with {what}.")
    if "weight" in roles and (weightless := ~dropped & (values[inputs + 1] == 0)).any():
        if (dropped := dropped | weightless).all():
            raise source.refusal("every row has a weight of 0; check problem.weight")
        source.notes.append(f"Dropped {counted(weightless.sum(), 'row')} with a weight of 0.")
    return values.compress(~dropped, axis=1) if dropped.any() else values
