"""Reads a file's columns as trajectories."""

import numpy as np
import pyarrow as pa

from sgp.tables import dates
from sgp.tables.cells import CellReader
from sgp.tables.columns import excluding, find_all, is_row_index, typed_name
from sgp.tables.grid import CellGrid, Column, read_grid
from sgp.tables.roles import read_groups
from sgp.tables.source import TableSource, counted, listed
from sgp.tables.times import read_dates
from sgp.tables.trajectories import FEWEST_ROWS, Trajectories, TrajectoryTable
from sgp.tables.trajectory_settings import TrajectorySettings

MOST_ROWS, MOST_VARIABLES = 200_000, 20
_LARGEST = 1e100


def read_trajectories(settings: TrajectorySettings) -> TrajectoryTable:
    """Reads the file that the settings name. Whatever is unclear in it raises `InputError`, with the remedy."""
    grid = read_grid(TableSource(settings.path, settings))
    time, states, inputs = _columns(grid, settings)
    whole, names = _read(grid, settings), [column.name for column in states]
    for column, values in zip(states, whole.states, strict=True):
        if all(np.ptp(values[span]) == 0 for span in whole.spans):
            raise grid.source.refusal(
                f"column {column.name!r} never changes along a trajectory; make it one of problem.inputs=[...], or "
                f"leave it out with {excluding(column)}"
            )
    if settings.test_path is None:
        train, test = whole.split(settings.test_fraction)
        if len(test.times):
            held_out = "the end of each" if len(train.spans) == len(whole.spans) else f"the last {len(test.spans):,}"
            grid.source.notes.append(f"Trajectories: {len(whole.spans):,}. The test rows are {held_out}.")
    else:
        test_grid = read_grid(TableSource(settings.test_path, settings))
        named = {"time": time.name, "states": names, "inputs": [column.name for column in inputs], "exclude": []}
        if settings.group is not None and not test_grid.matching(settings.group) and not settings.group.isdecimal():
            named["group"] = None  # type: ignore[assignment]
        train, test = whole, _read(test_grid, settings.model_copy(update=named))
        grid.source.notes.extend(f"Test rows: {note}" for note in test_grid.source.notes)
    return TrajectoryTable(train, test, time.name, names, [column.name for column in inputs], grid.source.notes)


def _columns(grid: CellGrid, settings: TrajectorySettings) -> tuple[Column, list[Column], list[Column]]:
    """Returns the time, the states and the inputs."""
    source, time = grid.source, find_all(grid, "time", [settings.time])[0]
    group = find_all(grid, "group", [] if settings.group is None else [settings.group])
    excluded = find_all(grid, "exclude", settings.exclude)
    inputs = [column for column in find_all(grid, "inputs", settings.inputs) if column not in excluded]
    if time in group:
        raise source.refusal(f"column {time.name!r} cannot be both problem.time and problem.group")
    others = {"time": [time], "group": group, "inputs": inputs, "exclude": excluded}
    if settings.states is None:
        taken = {column for columns in others.values() for column in columns}
        states = [column for column in grid.columns if column not in taken and not is_row_index(grid, column)]
    else:
        states = find_all(grid, "states", settings.states)
    for setting, columns in others.items():
        for column in (column for column in states if column in columns):
            raise source.refusal(f"column {column.name!r} is in both problem.states and problem.{setting}")
    if not states:
        setting = "delimiter" if len(grid.columns) == 1 else "states"
        raise source.refusal(f"no column is left to be a state; check problem.{setting}")
    if len(states) + len(inputs) > MOST_VARIABLES:
        raise source.refusal(
            f"{len(states) + len(inputs):,} states and inputs pass the limit of {MOST_VARIABLES}; choose fewer with "
            "problem.states=[...]"
        )
    for column in (time, *states, *inputs):
        if sum(other.name == column.name for other in grid.columns) > 1:
            raise source.refusal(f"several columns are called {column.name!r}; rename all but one")
    return time, states, inputs


def _read(grid: CellGrid, settings: TrajectorySettings) -> Trajectories:
    """Returns the trajectories in the order in which they first appear, each by rising time."""
    source, reader, (time, states, inputs) = grid.source, CellReader(grid), _columns(grid, settings)
    if len(grid.row_numbers) > MOST_ROWS:
        raise source.refusal(f"{len(grid.row_numbers):,} rows pass the limit of {MOST_ROWS:,} for problem=ode")
    cells = {time: _times(reader, time, time in inputs)}
    for column in (column for column in (*states, *inputs) if column is not time):
        remedy = f"correct it, or leave the column out with {excluding(column)}"
        names_them = f", or if it names the trajectories set problem.group={typed_name(column)}"
        cells[column] = reader.numbers(column, remedy + names_them * (settings.group is None))
    groups = np.zeros(len(grid.row_numbers))
    if settings.group is not None:
        group = find_all(grid, "group", [settings.group])[0]
        groups = cells[group] if group in cells else cells.setdefault(group, read_groups(reader, group))
    rows = _complete_rows(grid, settings, cells)
    if settings.group is None:
        _refuse_unnamed_trajectories(grid, {column: cells[column][rows] for column in (time, *states, *inputs)}, time)

    _, firsts, numbers = np.unique(groups[rows], return_index=True, return_inverse=True)
    order = np.lexsort((cells[time][rows], firsts[numbers]))
    rows, is_new = rows[order], np.diff(numbers[order], prepend=-1) != 0
    for place in np.flatnonzero(~is_new[1:] & (np.diff(cells[time][rows]) == 0))[:1]:
        remedy = "set problem.group=... to the column that names each trajectory, or " * (settings.group is None)
        complaint = f"is also the time of row {grid.row_numbers[rows[place]]}; {remedy}keep one row for each time"
        raise grid.refusal(time, rows[place + 1], complaint)
    edges = np.append(np.flatnonzero(is_new), len(rows))
    if (lengths := np.diff(edges)).min() < FEWEST_ROWS:
        raise source.refusal(
            f"the trajectory of row {grid.row_numbers[rows[edges[lengths.argmin()]]]} has "
            f"{counted(lengths.min(), 'row')}, and rates need {FEWEST_ROWS}"
            + "; check problem.group"
            * (settings.group is not None)
        )
    values = np.array([cells[column][rows] for column in (*states, *inputs)])
    return Trajectories(cells[time][rows], values[: len(states)], values[len(states) :], edges)


def _times(reader: CellReader, column: Column, is_input: bool) -> np.ndarray:
    """Returns numbers as they are, dates as days, and durations as seconds."""
    notes = reader.source.notes
    if pa.types.is_duration(column.cells.type):
        instants, unit = column.cells.to_numpy() / np.timedelta64(1, "us"), "seconds"
    elif column.is_text and dates.are_dates(column.cells):
        instants, unit = read_dates(reader, column)[1], "days"
    else:
        numbers = reader.numbers(column, "correct it, or choose another problem.time")
        if not dates.are_dates_in_digits(column.name, numbers):
            return numbers
        instants, unit = dates.instants_of_numbers(numbers), "days"
    if is_input:
        raise reader.source.refusal(f"to be one of problem.inputs, the time {column.name!r} must hold plain numbers")
    notes.append(f"Column {column.name!r} is read as {unit} since its earliest, so rates are per {unit[:-1]}.")
    return (instants - np.nanmin(instants)) / (1e6 * dates.SECONDS_IN[unit])


def _complete_rows(grid: CellGrid, settings: TrajectorySettings, cells: dict[Column, np.ndarray]) -> np.ndarray:
    for column, values in cells.items():
        if (is_missing := np.isnan(values)).all():
            raise grid.source.refusal(f"column {column.name!r} has no values; leave it out with {excluding(column)}")
        if is_missing.any() and settings.missing == "refuse":
            complaint = f"is a missing value ({is_missing.sum():,} in this column); fill it in, or set "
            raise grid.refusal(column, is_missing.argmax(), complaint + "problem.missing=drop")
        if (is_huge := np.abs(values) > _LARGEST).any():
            raise grid.refusal(column, is_huge.argmax(), f"exceeds {_LARGEST:g}; use a larger unit")
    is_dropped = np.isnan(list(cells.values())).any(axis=0)
    if is_dropped.all():
        raise grid.source.refusal(f"every row lacks one of {listed([column.name for column in cells])}")
    if is_dropped.any():
        grid.source.notes.append(f"Dropped {counted(is_dropped.sum(), 'row')} with a missing cell.")
    return np.flatnonzero(~is_dropped)


def _refuse_unnamed_trajectories(grid: CellGrid, cells: dict[Column, np.ndarray], time: Column) -> None:
    """Refuses a file whose time starts again whenever a column changes. Sorting it would shuffle trajectories."""
    restarts = np.diff(cells[time]) < 0
    if not restarts.any() or restarts.sum() > len(restarts) / FEWEST_ROWS:
        return
    for column, values in cells.items():
        if ((np.diff(values) != 0) == restarts).all():
            raise grid.source.refusal(
                f"the time starts again whenever column {column.name!r} changes; set problem.group={typed_name(column)}"
            )
