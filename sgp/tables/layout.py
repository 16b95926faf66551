"""Where the table lies among a file's rows: title, header, data and totals."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

import numpy as np

from sgp.core.spelling import folded, is_number, is_value, is_word
from sgp.errors import InputError
from sgp.tables.rows import RawRows
from sgp.tables.source import TableSource, counted, shown

SAMPLE_ROWS = 100
SUMMARY_LABEL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)

Numeric = dict[int, bool]
"""The columns of values, by index, and whether each holds numbers rather than truth values such as yes and no."""


@dataclass
class TableLayout:
    """The table's header, if it has one, and the rows `start:stop` and `width` columns that hold its data."""

    header: list[str] | None
    start: int
    stop: int
    width: int


def find_layout(source: TableSource, rows: RawRows) -> TableLayout:
    """Finds the table among the rows, and refuses what could be read in more than one way."""
    stop = len(rows) - (source.settings.skip_bottom or 0)
    if stop <= 0:
        raise source.refusal("there are no rows of data")
    sample = rows.cells(0, min(stop, SAMPLE_ROWS))
    body = sample[len(sample) // 2 :]
    length = mode(map(len, reversed(body)))
    body = [row for row in body if len(row) == length]
    numeric = {
        index: any(map(is_number, cells))
        for index, cells in enumerate(zip(*body, strict=True))
        if _mostly_values(cells)
    }
    sample = [_without_comment_mark(row, length) for row in sample]

    top = 0 if source.settings.skip_top is not None else _title_rows(rows, sample, body, numeric)
    has_header = source.settings.header
    if has_header == "auto":
        has_header = _is_header(source, rows.numbers[top], sample[top], sample[top + 1 :], numeric)
    if top:
        _accept_title(source, rows, sample[:top], length, has_header and _only_words(sample[top], numeric))
    start = top + has_header
    if start >= stop:
        raise source.refusal("there is a header but no rows of data")
    if has_header and start < len(sample) and len(numeric) > 1:
        _refuse_second_header(source, rows, sample[start], start, numeric)
    width = _common_width(source, rows, sample[top], top, start, stop)
    if source.settings.skip_bottom is None and not source.predicting:
        _refuse_totals(source, rows)
    if skipped := source.settings.skip_top:
        source.notes.append(f"Skipped the first {counted(skipped, 'row')}.")
    if skipped := source.settings.skip_bottom:
        source.notes.append(f"Skipped the last {counted(skipped, 'row')}.")
    return TableLayout(sample[top][:width] if has_header else None, start, stop, width)


def _mostly_values(cells: tuple[str, ...]) -> bool:
    return sum(map(is_value, cells)) > sum(map(is_word, cells))


def _without_comment_mark(row: list[str], length: int) -> list[str]:
    """Removes the # with which NumPy begins a header."""
    if row[0] == "#" and len(row) == length + 1:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]] if not row[0].startswith("# of") else row


def _only_words(row: list[str], numeric: Numeric) -> bool:
    """Whether the row has names above the values. No and True are names too, unless they can be the column's data."""
    cells = {index: row[index] for index in numeric if index < len(row)}
    if any(map(is_number, cells.values())):
        return False
    if any(numeric[index] and (is_word(cell) or is_value(cell)) for index, cell in cells.items()):
        return True
    return any(map(is_word, cells.values())) and not any(map(is_value, cells.values()))


def _reach(row: list[str]) -> int:
    """Returns the row's length without its empty cells at the end."""
    return max((position for position, cell in enumerate(row, 1) if cell), default=0)


def _title_rows(rows: RawRows, sample: list[list[str]], body: list[list[str]], numeric: Numeric) -> int:
    """How many rows come before the first that has the table's shape."""
    used = [index for index, column in enumerate(zip(*body, strict=True)) if any(column)]

    def fits(row: list[str]) -> bool:
        if len(row) <= used[-1] or _reach(row) > len(body[0]):
            return False
        filled = [cell for cell in row if cell]
        if len(filled) >= len(used):
            return True
        if is_value(filled[0]) or (not row[used[0]] and len(filled) == len(used) - 1):
            return True  # data with missing cells, or a header over an unnamed index
        return 2 * len(filled) > len(used)

    fitting = [index for index, row in enumerate(sample) if fits(row)] or [0]
    # A title may have the table's shape by chance. It is then a comment, or stands apart from the header.
    for above, below in pairwise(fitting):
        if not _only_words(sample[above], numeric) and not is_word(sample[above][0]):
            break
        apart = rows.numbers[below] - rows.numbers[above] > 1 or rows.cells(above, above + 1)[0][0].startswith("#")
        if apart and _only_words(sample[below], numeric) and sample[below] != sample[fitting[0]]:
            return below
        if not numeric or any(is_value(sample[below][index]) for index in numeric):
            break
    return fitting[0]


def _accept_title(source: TableSource, rows: RawRows, title: list[list[str]], length: int, above_names: bool) -> None:
    """Notes that a title was skipped, or refuses one that may be a damaged header or row of data."""
    table_row = rows.numbers[len(title)]
    # Blanks cut any title into several cells, so there a blank line below it, or a comment mark, is taken as proof.
    cut_by_blanks = (rows.delimiter or "").startswith(" ")
    set_apart = table_row - rows.numbers[len(title) - 1] > 1 or title[-1][0] == "#"
    several_allowed = above_names or (cut_by_blanks and set_apart)
    for number, row in zip(rows.numbers, title, strict=False):
        filled = [cell for cell in row if cell]
        if filled and (is_number(filled[0]) or (len(filled) > 1 and not several_allowed)):
            raise source.refusal(
                f"row {number} ({_joined(rows, row)}) has {counted(len(filled), 'cell')} where the table has {length}; "
                f"correct it (quote names that hold the delimiter), or set {source.typed('skip_top', table_row - 1)} "
                f"if the table starts at row {table_row}"
            )
    source.notes.append(f"Skipped the title above row {table_row}: {_joined(rows, title[0])}.")


def _joined(rows: RawRows, row: list[str]) -> str:
    return shown((rows.delimiter or " ").join(row[: _reach(row)]).strip())


def _is_header(source: TableSource, number: int, row: list[str], below: list[list[str]], numeric: Numeric) -> bool:
    expected_names = source.expected_names

    def undecided(reason: str) -> InputError:
        return source.refusal(
            f"row {number} could be a header or data ({reason}); "
            f"set {source.typed('header', 'true')} or {source.typed('header', 'false')}"
        )

    if expected_names:
        known = {folded(name) for name in expected_names}
        found = {folded(cell) for cell in row} & known
        if found == known or any(map(is_word, found)):
            return True
    if not numeric and expected_names is not None:
        return bool(expected_names)
    if _only_words(row, numeric):
        return True
    below = [other for other in below if len(other) >= len(row)]
    if not numeric:
        # Among words alone, a name is known by not being one of its column's values.
        filled = [(index, cell) for index, cell in enumerate(row) if is_word(cell)]
        recurring = [cell for index, cell in filled if any(other[index] == cell for other in below)]
        is_repeated_header = not any(other[index] == cell for other in below if other != row for index, cell in filled)
        if not recurring or 2 * len(recurring) < len(filled):
            return True
        if len(recurring) < len(filled) or is_repeated_header:
            raise undecided(f"{shown(recurring[0])} recurs in its column")
        return False
    for index, cell in enumerate(row):
        if not is_word(cell):
            continue
        if index in numeric:
            raise undecided(f"it has numbers, but {shown(cell)} in column {index + 1}")
        column = [other[index] for other in below]
        if expected_names is None and cell not in column and 4 * len(set(column)) <= len(column):
            raise undecided(f"it has numbers, but {shown(cell)} does not recur in column {index + 1}")
    if _like_labels(row, numeric) and 2 * sum(_like_labels(other, numeric) for other in below) < len(below):
        raise undecided("its numbers rise like labels")
    return False


def _refuse_second_header(source: TableSource, rows: RawRows, row: list[str], start: int, numeric: Numeric) -> None:
    if _only_words(row, numeric) and sum(is_word(row[index]) for index in numeric if index < len(row)) > 1:
        first, second = rows.numbers[start - 1 : start + 1]
        raise source.refusal(
            f"rows {first} and {second} ({_joined(rows, row)}) both look like headers; remove one, or set "
            f"{source.typed('skip_top', second - 1)} to take the names from row {second}"
        )


def _like_labels(row: list[str], numeric: Numeric) -> bool:
    """Whether the numbers rise as column numbers, years or wavelengths do, in a way unlikely to be chance."""
    cells = [row[index] for index in numeric if index < len(row) and row[index]]
    if len(cells) < 2 or not all(re.fullmatch("[0-9]+([.][0-9]+)?", cell) for cell in cells):
        return False
    steps = np.diff([float(cell) for cell in cells])
    whole = all(map(str.isdigit, cells))
    if len(cells) == 2:
        return whole and steps[0] == 1
    return bool((steps > 0).all() and (len(cells) >= 8 or (whole and (len(cells) >= 5 or np.ptp(steps) == 0))))


def _common_width(source: TableSource, rows: RawRows, first: list[str], top: int, start: int, stop: int) -> int:
    lengths, reaches = rows.lengths[start:stop], rows.reaches[start:stop]
    width = int(reaches[lengths <= len(first)].max(initial=_reach(first)))
    ragged = start + np.flatnonzero((lengths < width) | (reaches > width))
    if len(ragged):
        index = ragged[0]
        remedy = f"check {source.typed('delimiter', '...')}"
        if ragged[-1] == stop - 1 and len(ragged) == stop - index and index > start:
            remedy = f"set {source.typed('skip_bottom', len(rows) - index)} to end the table above it"
        raise source.refusal(
            f"row {rows.numbers[index]} ({_joined(rows, rows.cells(index, index + 1)[0])}) has "
            f"{counted(rows.lengths[index], 'cell')} where row {rows.numbers[top]} has {width}; correct it, or {remedy}"
        )
    return width


def _refuse_totals(source: TableSource, rows: RawRows) -> None:
    """Refuses a last row with a label such as Total, which would otherwise pass as one more category."""
    (last,) = rows.cells(len(rows) - 1, len(rows))
    index, label = next((index, cell) for index, cell in enumerate(last) if cell)
    if SUMMARY_LABEL.fullmatch(label) and not any(
        row[index : index + 1] == [label] for row in rows.cells(max(len(rows) - SAMPLE_ROWS, 0), len(rows) - 1)
    ):
        raise source.refusal(
            f"row {rows.numbers[-1]} starts with {shown(label)} and may sum up the others; "
            f"set {source.typed('skip_bottom', 1)} to leave it out, or {source.typed('skip_bottom', 0)} if it is data"
        )
