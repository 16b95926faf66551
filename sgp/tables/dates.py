"""Dates in files and data frames, and the inputs that count the time since an origin.

An instant is a number of microseconds since 1970 in UTC, or NaN for a missing cell. A date with no zone counts as UTC.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgp.core import spelling
from sgp.errors import InputError
from sgp.tables.cells import SAMPLE_ROWS, among, matches
from sgp.tables.encoding import SECONDS_IN, Input

Refusal = Callable[[int, str], InputError]
"""Words the error for a row and a complaint about its cell."""

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_YEAR, _MONTH, _DAY, _TIME = "[12][0-9]{3}", "0?[1-9]|1[0-2]", "[0-9]{1,2}", "(?:[ T,].*)?"
_WEEK_END = f"/{_YEAR}-[0-9]{{2}}-[0-9]{{2}}"  # pandas writes a week as its first and its last day
_YEAR_FIRST = (
    f"{_YEAR}[-/.](?:{_MONTH})[-/.]{_DAY}(?:{_WEEK_END}|{_TIME})"
    f"|{_YEAR}-(?:0[1-9]|1[0-2]|Q[1-4])|{_YEAR}Q[1-4]|[0-9]{{8}}T.*"
)
_YEAR_LAST = f"{_DAY}[-/.]{_DAY}[-/.]{_YEAR}{_TIME}"
_NAMED_MONTH = (
    f"(?:[A-Za-z]{{3,9}},? )?(?:{_DAY}[-. ]+{spelling.MONTH}|{spelling.MONTH}(?:[-. ]+{_DAY})?)[-., ]+{_YEAR}{_TIME}"
)
_TO_YEAR_FIRST = {
    "day_first": (f"^({_DAY})[-/.]({_MONTH})[-/.]({_YEAR})", r"\3-\2-\1"),
    "month_first": (f"^({_MONTH})[-/.]({_DAY})[-/.]({_YEAR})", r"\3-\1-\2"),
}
# 202412, 20241231, and so on down to the second
_DIGITS = "(?:1[89]|2[01])[0-9]{2}(?:0[1-9]|1[0-2])(?:[0-3][0-9](?:[0-2][0-9](?:[0-5][0-9]){0,2})?)?"
_FEWEST_IN_DIGITS = 5  # different values; fewer may be numbers that read as dates by chance
# A date that lost its format in a spreadsheet is the number of days since 30 December 1899.
_SERIAL, _SERIAL_OF_1970, _LIKELY_SERIALS = "[1-9][0-9]{4}(?:[.][0-9]+)?", 25_569, (20_000, 60_000)
_DATE_NAME = re.compile(r"(?i:(.*[ _.-])?dat(e|um)(time)?([ _.-].*)?)")
_FEWEST_DAYS = 2  # a shorter span of clock times is counted in seconds


def are_dates(cells: pa.ChunkedArray) -> bool:
    """Whether most of the first cells of a column of text are dates."""
    given = cells[:SAMPLE_ROWS]
    if among(given, spelling.NO_NUMBER).all():
        given = cells
    given = given.filter(~among(given, spelling.NO_NUMBER))
    return bool(len(given) and matches(given, f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED_MONTH}").mean() > 0.5)


def are_dates_in_digits(name: str, numbers: np.ndarray) -> bool:
    """Whether all the numbers read as dates of one length, such as 20241231."""
    first = numbers[:SAMPLE_ROWS]
    if (first < 180_001).any() or (first % 1 > 0).any():
        return False
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if not len(distinct) or distinct[-1] > 2 * distinct[0]:
        return False
    # Without a name to go by, 200001 to 200012 may as well be serial numbers.
    may_be_chance = len(distinct) < _FEWEST_IN_DIGITS or (distinct[-1] < 10**6 and distinct[-1] - distinct[0] < 12)
    if may_be_chance and not _DATE_NAME.fullmatch(name):
        return False
    return not any(np.isnan(instants_of_numbers(part)).any() for part in (distinct[:SAMPLE_ROWS], distinct))


def are_serial_dates(name: str, numbers: np.ndarray) -> bool:
    """Whether a column named as a date holds a spreadsheet's days, from 1954 to 2064."""
    if not _DATE_NAME.fullmatch(name):
        return False
    return bool(_LIKELY_SERIALS[0] <= np.fmin.reduce(numbers) and np.fmax.reduce(numbers) <= _LIKELY_SERIALS[1])


def instants_of_numbers(numbers: np.ndarray) -> np.ndarray:
    """Returns the instants of dates that are numbers, such as 20241231 or a spreadsheet's days; NaN for others."""
    distinct, codes = np.unique(numbers, return_inverse=True)
    return _instants(as_text(pa.chunked_array([distinct])), None)[codes]


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Returns the cells as text, so that a number such as 20241231 is read by its digits."""
    if cells.type != pa.float64():
        return cells
    distinct = pc.unique(cells)
    texts = pa.array(["" if number is None else spelling.plain(number) for number in distinct.to_pylist()], pa.string())
    return texts.take(pc.index_in(cells, distinct))


def readings(cells: pa.ChunkedArray, order: str | None, refusal: Refusal) -> dict[str | None, np.ndarray]:
    """The instants of a column of text, for each order of day and month that suits every cell.

    The one key is None if no cell has its year last. A given `order` is the only one tried.
    """
    distinct = pa.chunked_array([pc.unique(cells)])
    codes = pc.index_in(cells, distinct.combine_chunks()).to_numpy()
    is_given = ~among(distinct, spelling.NO_NUMBER)
    orders: list[Any] = [None] if not matches(distinct, _YEAR_LAST).any() else [order] if order else [*_TO_YEAR_FIRST]
    tried = {order: _instants(distinct, order) for order in orders}
    unread = {order: np.isnan(instants) & is_given for order, instants in tried.items()}
    if (fewest := min(unread.values(), key=np.count_nonzero)).any():
        raise refusal(int(fewest[codes].argmax()), "is not a date such as 2024-12-31 or 2024-12-31 23:59; correct it")
    return {order: instants[codes] for order, instants in tried.items() if not unread[order].any()}


def one_reading(
    found: dict[str | None, np.ndarray], trained_order: str | None, refusal: Refusal, remedy: str
) -> tuple[str | None, np.ndarray]:
    """Chooses among the results of `readings`, and returns the order of day and month with its instants.

    Where the cells leave the order open, that of the training table decides.
    """
    if trained_order in found:
        return trained_order, found[trained_order]
    (order, instants), *others = found.items()
    for _, other in others:
        if (differs := np.abs(instants - other) > 0).any():
            raise refusal(int(differs.argmax()), f"could have the day or the month first; {remedy}")
    return None if others else order, instants


def as_date_input(entry: Input, instants: np.ndarray, written: str | None) -> Input:
    """Returns the entry for an input of days since the first of these instants, or of seconds for a short span."""
    known = instants[~np.isnan(instants)]
    day = 1e6 * SECONDS_IN["days"]
    first = (_EPOCH + int(known.min()) * _MICROSECOND).replace(microsecond=0)
    if np.ptp(known) < _FEWEST_DAYS * day and (known % day).any():
        entry = {**entry, "unit": "seconds", "origin": first.isoformat(" ")}
    else:
        entry = {**entry, "unit": "days", "origin": first.date().isoformat()}
    return {**entry, "written": written} if written else entry


def elapsed(instants: np.ndarray, entry: Input) -> np.ndarray:
    """Returns the values of a date input: the time since its origin, in its unit."""
    origin = (datetime.fromisoformat(entry["origin"]) - _EPOCH) // _MICROSECOND
    return (instants - origin) / (1e6 * SECONDS_IN[entry["unit"]])


def _instants(texts: pa.ChunkedArray, order: str | None) -> np.ndarray:
    """Parses dates, with NaN for other text. pandas gets the year first or the month by name, and so never guesses."""
    if order:
        texts = pc.replace_substring_regex(texts, *_TO_YEAR_FIRST[order])
    texts = pc.replace_substring_regex(texts, f"{_WEEK_END}$", "")
    if pc.any(pc.match_substring(texts, "Q")).as_py():
        for quarter, month in enumerate(("01", "04", "07", "10"), 1):
            texts = pc.replace_substring_regex(texts, f"-?Q{quarter}$", f"-{month}")
    cells = texts.to_numpy(zero_copy_only=False)
    is_digits, is_dated = matches(texts, _DIGITS), matches(texts, f"{_YEAR_FIRST}|{_NAMED_MONTH}")
    cells[is_digits] = [digits + "01000000"[len(digits) - 6 :] for digits in cells[is_digits]]
    instants, is_serial = np.full(len(cells), np.nan), matches(texts, _SERIAL)
    instants[is_serial] = 1e3 * np.round((cells[is_serial].astype(np.float64) - _SERIAL_OF_1970) * 86_400_000)
    for form, suits in (("%Y%m%d%H%M%S", is_digits), ("ISO8601", is_dated), ("mixed", is_dated)):
        if (rows := suits & np.isnan(instants)).any():
            import pandas as pd

            stamps = pd.to_datetime(cells[rows], format=form, errors="coerce", utc=True)
            ticks = stamps.tz_localize(None).to_numpy("datetime64[us]").astype(np.int64)
            instants[rows] = np.where(stamps.isna(), np.nan, ticks)
    return instants
