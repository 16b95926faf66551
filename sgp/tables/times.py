"""A file's columns of dates and times: as inputs, and as the order that a split follows."""

import re
from functools import partial

import numpy as np
import pyarrow as pa

from sgp.tables import dates
from sgp.tables.cells import CellReader
from sgp.tables.columns import latest_rows_note, typed_name
from sgp.tables.encoding import Input
from sgp.tables.grid import CellGrid, Column
from sgp.tables.id_columns import ID_NAME, is_monotonic, is_numbering
from sgp.tables.settings import RANDOM_SPLIT

# Whole words, since a runtime or a lifetime is a quantity, and so is T.
_TIME_NAME = re.compile(
    r"t|(?i:when|.*_at|(.*[^a-z])?((date|unix|start|end)?time(stamp)?|date|stamp|epoch|unix|utc|created|ts)([^a-z].*)?)"
    r"|.*[a-z](Time|Date|At)([^a-z].*|stamp)?"
)
_YEAR_NAME = re.compile(r"(?i:(calendar|fiscal|decimal)?[ _.-]?(year|yr|date|time)|jahr|ann[eé]e|a[nñ]o|anno)")
_YEAR = 365.25 * 86_400
_UNIX_YEARS, _RECENT_YEARS, _LONGEST_LOG = (1975, 2070), (2000, 2040), 10
_CALENDAR_YEARS, _FEWEST_YEARS = (1600, 2050), 5  # fewer are the levels of a factor, as in a field trial
_SAME_ORDER = 0.9  # a correlation


def read_dates(reader: CellReader, column: Column, written: str | None = None) -> tuple[str | None, np.ndarray]:
    """The order of day and month, if the column has one, and the instants. `written` is as in the training table."""
    grid, source = reader.grid, reader.source
    if not column.is_text and column.cells.type != pa.float64():
        raise grid.refusal(column, 0, "is not a date; correct it")
    refusal = partial(grid.refusal, column)
    found = dates.readings(dates.as_text(column.cells), source.settings.date_order, refusal)
    remedy = f"set {source.typed('date_order', 'day_first')} or {source.typed('date_order', 'month_first')}"
    return dates.one_reading(found, written, refusal, remedy)


def read_date_input(reader: CellReader, column: Column, entry: Input) -> np.ndarray:
    """Returns the values of a date input that training defined."""
    return dates.elapsed(read_dates(reader, column, entry.get("written"))[1], entry)


def read_times(reader: CellReader, column: Column) -> np.ndarray:
    """Returns numbers that are in the order of the column's times, for problem.time."""
    if pa.types.is_duration(column.cells.type):
        return column.cells.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy()
    if reader.is_numeric(column):
        return reader.numbers(column, "correct it, or choose another problem.time")
    found = dates.readings(column.cells, reader.source.settings.date_order, partial(reader.grid.refusal, column))
    first, *others = found.values()
    if all(np.array_equal(np.argsort(first, kind="stable"), np.argsort(other, kind="stable")) for other in others):
        return first
    return read_dates(reader, column)[1]


def is_timestamp(name: str, numbers: np.ndarray) -> bool:
    """Whether numbers are Unix times, in seconds down to nanoseconds, or the calendar years of a series.

    Size alone would take a population, a frequency or a serial number for a time, so the name or spacing must agree.
    """
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if _CALENDAR_YEARS[0] <= low < high <= _CALENDAR_YEARS[1] and _YEAR_NAME.fullmatch(name):
        known = numbers[~np.isnan(numbers)]  # years that recur in no order, as those of cars do, are no series
        years = len(np.unique(known))
        return years >= _FEWEST_YEARS and (years == len(known) or is_monotonic(known))
    for ticks in (1, 1e3, 1e6, 1e9):
        first, last = 1970 + low / ticks / _YEAR, 1970 + high / ticks / _YEAR
        if _UNIX_YEARS[0] <= first <= last <= _UNIX_YEARS[1] and low < high:
            if _TIME_NAME.fullmatch(name):
                return True
            known = numbers[~np.isnan(numbers)]
            steps = np.diff(known)
            if ID_NAME.fullmatch(name) or (is_numbering(known) and (steps % 10).any()):
                return False
            is_log = _RECENT_YEARS[0] <= first and last <= min(_RECENT_YEARS[1], first + _LONGEST_LOG)
            # Round quantities are whole too, but the ticks of a clock are not all multiples of a million seconds.
            is_clocked = is_monotonic(known) or (ticks < 1e6 and not (known % 1).any())
            is_round = not (known % (1e6 * ticks)).any()
            is_hourly = not (steps % (3600 * ticks)).any()
            return bool(not is_round and (is_hourly or (is_log and is_clocked)))
    return False


def time_to_split_by(grid: CellGrid, candidates: dict[Column, np.ndarray]) -> np.ndarray | None:
    """Returns the times of the input whose latest rows are to be the test rows, if any input holds times.

    A random split would let the model look up each test row's neighbours in time. A row with no time trains.
    """
    varying = {column: times for column, times in candidates.items() if np.fmax.reduce(times) > np.fmin.reduce(times)}
    if not varying:
        return None
    (column, times), *others = varying.items()
    for other, other_times in others:
        known = ~np.isnan(times + other_times)
        with np.errstate(all="ignore"):
            agree = known.sum() > 1 and np.corrcoef(times[known], other_times[known])[0, 1] >= _SAME_ORDER
        if not agree:
            raise grid.source.refusal(
                f"columns {column.name!r} and {other.name!r} both hold times, in different orders; set "
                f"problem.time={typed_name(column)} or problem.time={typed_name(other)} to test on the latest rows, "
                f"or problem.time={RANDOM_SPLIT} for a random split"
            )
    grid.source.notes.append(latest_rows_note(column))
    return np.where(np.isnan(times), -np.inf, times)
