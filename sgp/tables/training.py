"""A file's columns as a target and inputs."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow.compute as pc

from sgp.tables import spelling, targets
from sgp.tables.cells import CellReader, matches
from sgp.tables.columns import all_differ, choose_columns, excluding, find_all
from sgp.tables.dataset import Table
from sgp.tables.encoding import MAX_DECLARED_CATEGORIES, Encoding, Input, Label, in_order, is_free_text
from sgp.tables.grid import Column, Grid, read_grid
from sgp.tables.matching import one_hot, read_like_training
from sgp.tables.roles import read_groups, read_times, read_weights
from sgp.tables.settings import TableSettings
from sgp.tables.source import MAX_COLUMNS, Source, counted, is_workbook, listed

MAX_VALUES = 1_000_000_000
ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row|no\.?|nr\.?|#)|.*[a-z]I[Dd]")
MISSING_REMEDY = "fill it in, or set problem.missing=drop or problem.missing=impute"
_ROLE_READERS = {"weight": read_weights, "group": read_groups, "time": read_times}


def parse_training(settings: TableSettings) -> Table:
    source = Source(settings.path, settings)
    grid = read_grid(source)
    reader = CellReader(grid)
    target, inputs, roles = choose_columns(grid, settings)
    declared = find_all(grid, "categorical", settings.categorical)

    categories = {column: _categories(reader, column, column in declared) for column in inputs}
    entries = [entry for column in inputs for entry in _entries(grid, column, target, categories[column])]
    if len(entries) > MAX_COLUMNS or len(entries) * len(grid.row_numbers) > MAX_VALUES:
        raise source.refusal(
            f"{len(entries):,} inputs in {len(grid.row_numbers):,} rows pass the limit of {MAX_COLUMNS:,} inputs or "
            f"{MAX_VALUES:,} values; choose fewer with problem.inputs=[...] or problem.exclude=[...]"
        )
    # The inputs, the target, and then the other roles, of which the weight is first
    values, filled = np.empty((len(entries) + 1 + len(roles), len(grid.row_numbers))), 0
    for column in inputs:
        if names := categories[column]:
            block = one_hot(reader, column, names)
        else:
            block = _numeric_input(reader, column, chosen=settings.inputs is not None)[np.newaxis]
        _check_missing(grid, column, np.isnan(block[0]), settings)
        values[filled : filled + len(block)] = block
        filled += len(block)
    labels, values[filled] = _read_target(reader, target, settings, target in declared)
    _check_missing(grid, target, np.isnan(values[filled]), settings, "target")
    for place, (role, column) in enumerate(roles.items(), filled + 1):
        values[place] = _ROLE_READERS[role](reader, column)
        _check_missing(grid, column, np.isnan(values[place]), settings, role)
    values = _without_dropped_rows(source, values, settings, filled, list(roles))
    if labels:
        source.notes.append(targets.describe(target.name, labels, values[filled]))

    test, by_role = None, dict(zip(roles, values[filled + 1 :], strict=True))
    if settings.has_test_table:
        test = _read_test(grid, settings, entries, target, labels, roles.get("weight"))
    return Table(
        values[: filled + 1],
        entries,
        target.name,
        settings.test_fraction,
        settings.split_seed,
        test_values=None if test is None else test[: filled + 1],
        imputing=settings.missing == "impute",
        notes=source.notes,
        labels=labels,
        weights=by_role.get("weight"),
        test_weights=test[-1] if test is not None and "weight" in roles else None,
        groups=by_role.get("group"),
        times=by_role.get("time"),
        folds=settings.folds,
        keeps_copies_together=settings.duplicates == "together",
    )


def _read_target(
    reader: CellReader, target: Column, settings: TableSettings, declared: bool
) -> tuple[list[Label] | None, np.ndarray]:
    source, is_open = reader.source, settings.task == "auto"
    if declared and settings.task == "regression":
        raise source.refusal(
            f"with problem.task=regression, the target {target.name!r} cannot be in problem.categorical"
        )
    if declared or settings.task == "classification":
        return targets.read_classes(reader, target, declared)
    if is_open and targets.looks_like_classes(reader, target):
        if not reader.is_numeric(target):
            _refuse_quantities(reader.grid, target, "or set problem.task=classification")
        return targets.read_classes(reader, target, declared)
    remedy = "correct it, choose a numeric column with problem.target=..., or set problem.task=classification"
    values = reader.numbers(target, remedy)
    known = values[~np.isnan(values)]
    if is_open and len(known) > 10 and (known == np.floor(known)).all() and 1 < len(np.unique(known)) <= 5:
        source.notes.append(
            f"The target {target.name!r} is taken as a quantity. If its few values are classes, set "
            "problem.task=classification."
        )
    return None, values


def _other_uses(column: Column) -> str:
    return f"leave the column out with {excluding(column)}, or list it in problem.categorical"


def _numeric_input(reader: CellReader, column: Column, chosen: bool) -> np.ndarray:
    values = reader.numbers(column, f"correct it, {_other_uses(column)}")
    if not chosen and ID_NAME.fullmatch(column.name) and (values == np.floor(values)).all() and all_differ(column):
        raise reader.grid.refusal(
            column,
            0,
            f"looks like an ID, as no two rows agree; leave the column out with {excluding(column)}, or list it in "
            "problem.inputs",
        )
    return values


def _categories(reader: CellReader, column: Column, declared: bool) -> list[str] | None:
    """The sorted categories, or None for a numeric column."""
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


def _refuse_quantities(grid: Grid, column: Column, otherwise: str) -> None:
    """Text that would lose its order as categories."""
    for pattern, kind in ((spelling.DATE_OR_TIME, "a date or time"), (spelling.DECORATED_NUMBER, "not a plain number")):
        found = matches(column.cells, pattern)
        if 2 * found.sum() > len(found) - pc.sum(pc.equal(column.cells, "")).as_py():
            raise grid.refusal(column, found.argmax(), f"is {kind}; make it a number, {otherwise}")


def _refuse_other_text(
    reader: CellReader, column: Column, categories: list[str], labels: list[str], codes: np.ndarray
) -> None:
    grid, rows = reader.grid, len(codes)
    _refuse_quantities(grid, column, _other_uses(column))
    if is_free_text(categories, rows):
        raise grid.refusal(
            column,
            (codes == labels.index(categories[0])).argmax(),
            f"looks like free text or an ID ({len(categories):,} different values in {rows:,} rows); "
            + _other_uses(column),
        )
    reader.refuse_twins(column, categories, labels, codes)


def _entries(grid: Grid, column: Column, target: Column, categories: list[str] | None) -> Encoding:
    entry: Input = {"column": column.name}
    if not grid.has_header:
        entry["place"] = [column.position, target.position, grid.columns[-1].position]
    return [{**entry, "category": category} for category in categories] if categories else [entry]


def _check_missing(
    grid: Grid, column: Column, missing: np.ndarray, settings: TableSettings, role: str | None = None
) -> None:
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


def _without_dropped_rows(
    source: Source, values: np.ndarray, settings: TableSettings, inputs: int, roles: list[str]
) -> np.ndarray:
    """Only inputs are ever imputed."""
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


def _read_test(
    grid: Grid,
    settings: TableSettings,
    entries: Encoding,
    target: Column,
    labels: list[Label] | None,
    weight: Column | None,
) -> np.ndarray:
    """The inputs, the target and any weight."""
    path = settings.path if settings.test_path is None else settings.test_path
    sheet = settings.test_sheet or (settings.sheet if is_workbook(path) else None)
    source = Source(path, settings.model_copy(update={"sheet": sheet}), sheet_setting="test_sheet")
    readers: dict[str, Callable[[CellReader, Column], np.ndarray]] = {weight.name: read_weights} if weight else {}
    if labels:
        readers[target.name] = partial(targets.match_classes, labels=labels)
    wanted = entries + [_entries(grid, column, target, None)[0] for column in (target, weight) if column]
    allowed = settings.missing != "refuse"
    values = read_like_training(source, wanted, range(len(wanted)), lambda _: allowed, MISSING_REMEDY, readers)
    values = _without_dropped_rows(source, values, settings, len(entries), ["weight"] if weight else [])
    if incomplete := np.isnan(values).any(axis=0).sum():
        source.notes.append(f"Imputed cells in {counted(incomplete, 'row')} from the training rows.")
    grid.source.notes.extend(f"Test rows: {note}" for note in source.notes)
    return values
