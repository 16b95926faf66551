"""A column's cells as numbers or as category labels."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgp.core import spelling
from sgp.tables.grid import CellGrid, Column
from sgp.tables.settings import DECIMAL_NAMES
from sgp.tables.source import shown

SAMPLE_ROWS = 200
MARK_NAMES = {mark: name for name, mark in DECIMAL_NAMES.items()}


def matches(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Returns whether the pattern matches the whole of each cell."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False).to_numpy()


def among(cells: pa.ChunkedArray, words: frozenset[str]) -> np.ndarray:
    """Returns whether each cell, in lower case, is one of the words."""
    return pc.is_in(pc.ascii_lower(cells), pa.array(list(words))).to_numpy()


class CellReader:
    """Reads the columns of one grid, all with one decimal mark."""

    def __init__(self, grid: CellGrid) -> None:
        self.grid = grid
        self.source = grid.source
        self._declared_mark = DECIMAL_NAMES.get(grid.source.settings.decimal or "")

    def is_numeric(self, column: Column) -> bool:
        """Whether the column holds numbers. One is enough, so that a stray word never turns numbers into categories."""
        if not column.is_text:
            return True
        for cells in (column.cells[:SAMPLE_ROWS], column.cells):
            if matches(cells, spelling.NUMBER).any():
                return True
        return bool(among(column.cells, spelling.NO_NUMBER | spelling.TRUTH.keys()).all())

    def numbers(self, column: Column, remedy: str = "correct it") -> np.ndarray:
        """Returns the column as floats, with NaN for a missing or infinite cell. `remedy` is for a refusal."""
        if column.is_text:
            values = self._parse(column, remedy)
        elif column.cells.type == pa.float64():
            values = column.cells.to_numpy()
        else:
            raise self.grid.refusal(column, 0, f"is not a number; {remedy}")
        return np.where(np.isfinite(values), values, np.nan)

    def labels(self, column: Column, as_numbers: bool = True) -> tuple[list[str], np.ndarray]:
        """Returns the distinct cells, and each row's index among them. Numbers get one spelling: 2.0 is 2."""
        cells = column.cells
        if not column.is_text or (as_numbers and self._only_numbers(column)):
            distinct, codes = np.unique(self.numbers(column) + 0.0, return_inverse=True)
            return ["" if np.isnan(value) else spelling.plain(value) for value in distinct.tolist()], codes
        distinct = pc.unique(cells)
        index_of: dict[str, int] = {}
        merged = [index_of.setdefault(spelling.tidy(label), len(index_of)) for label in distinct.to_pylist()]
        return list(index_of), np.array(merged)[pc.index_in(cells, distinct).to_numpy()]

    def refuse_variant_spellings(
        self, column: Column, categories: list[str], labels: list[str], codes: np.ndarray
    ) -> None:
        """Refuses two `categories` that may be spellings of one. `labels` and `codes` locate them for the message."""
        spellings: dict[str, str] = {}
        for category in categories:
            twin = spellings.setdefault(spelling.canonical(category), category)
            if twin != category:
                row, other = ((codes == labels.index(text)).argmax() for text in (category, twin))
                raise self.grid.refusal(
                    column,
                    row,
                    f"may be another spelling of {shown(twin)} in row {self.grid.row_numbers[other]}; spell them "
                    "alike, or list the column in problem.categorical to keep both",
                )

    def _only_numbers(self, column: Column) -> bool:
        distinct = pa.chunked_array([pc.unique(column.cells)])
        numeric = matches(distinct, spelling.NUMBER) & ~matches(distinct, "[0-9]{16,}")  # too long for a float
        return bool(numeric.any() and (numeric | among(distinct, spelling.NO_CATEGORY)).all())

    @cached_property
    def _evident_mark(self) -> str | None:
        """The decimal mark of most of the cells that can be read in only one way."""
        texts = [column.cells for column in self.grid.columns if column.is_text]
        for rows in (SAMPLE_ROWS, None):
            points = commas = 0
            for cells in texts:
                point, comma = (matches(cells[:rows], spelling.number(mark)) for mark in ".,")
                points += (point & ~comma).sum()
                commas += (comma & ~point).sum()
            if points or commas:
                return "." if points >= commas else ","
        return None

    def _parse(self, column: Column, remedy: str) -> np.ndarray:
        cells = column.cells
        has_point, has_comma = (pc.any(pc.match_substring(cells, mark)).as_py() for mark in ".,")
        mark = self._declared_mark
        if not mark and (has_point or has_comma):
            mark = self._evident_mark
            self._refuse_ambiguous(column, mark, has_point, has_comma)
        mark = mark or "."
        if not (has_comma if mark == "." else has_point):
            with suppress(pa.ArrowInvalid):  # the fast way, for a column of plain numbers
                return (pc.replace_substring(cells, ",", ".") if has_comma else cells).cast(pa.float64()).to_numpy()

        missing = among(cells, spelling.NO_NUMBER)
        wrong = ~missing & ~matches(cells, spelling.number(mark))
        if not wrong.any():
            return _plain(pc.if_else(missing, "nan", cells), mark).cast(pa.float64()).to_numpy()
        if (missing | among(cells, frozenset(spelling.TRUTH))).all():
            true = among(cells, frozenset(word for word, value in spelling.TRUTH.items() if value))
            if self.source.expected_names is None:
                self.source.notes.append(f"Column {column.name!r} is read as 1 for true or yes and 0 for false or no.")
            return np.where(missing, np.nan, true)
        row = int(wrong.argmax())
        if spelling.is_number(cells[row].as_py()):
            other = self.source.typed("decimal", MARK_NAMES[spelling.OTHER_MARK[mark]])
            raise self.grid.refusal(
                column,
                row,
                f"is not a number with a decimal {MARK_NAMES[mark]}; use one mark throughout, or set {other}",
            )
        raise self.grid.refusal(column, row, f"is not a number; {remedy}")

    def _refuse_ambiguous(self, column: Column, mark: str | None, has_point: bool, has_comma: bool) -> None:
        """Refuses a cell such as 1,234, unless other cells show whether its comma is decimal or groups thousands."""
        # Semicolons come from places where 1.234 is often a thousand and more.
        point_in_doubt = mark == "," or (mark is None and self.grid.delimiter == ";")
        doubtful = "." * (has_point and point_in_doubt) + "," * (has_comma and mark != ",")
        if not doubtful:
            return
        ambiguous = matches(column.cells, spelling.ambiguous(doubtful))
        marked = matches(column.cells, f".*[{doubtful}].*")
        if ambiguous.any() and not (
            mark and (marked & ~ambiguous & matches(column.cells, spelling.number(mark))).any()
        ):
            point, comma = (self.source.typed("decimal", name) for name in DECIMAL_NAMES)
            raise self.grid.refusal(
                column, ambiguous.argmax(), f"could be a decimal or have thousands; set {point} or {comma}"
            )


def _plain(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Well-formed numbers, spelt as Arrow reads them."""
    cells = pc.replace_substring_regex(cells, f"[{spelling.OTHER_MARK[mark]}{spelling.BLANK_GROUPING}]", "")
    for old, new in ((",", "."), ("−", "-"), ("d", "e"), ("D", "e")):
        cells = pc.replace_substring(cells, old, new)
    return cells
