"""Any supported file as named columns of cells."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgp.core.spelling import folded, tidy
from sgp.errors import InputError
from sgp.tables.layout import find_layout
from sgp.tables.rows import RawRows
from sgp.tables.source import PARQUET_SUFFIXES, TableSource, counted, is_workbook, shown
from sgp.tables.text import read_text


@dataclass(eq=False)
class Column:
    """One column of a file, before its cells are interpreted."""

    name: str
    position: int
    """Counted from 1, at the table's first column."""
    named: bool
    cells: pa.ChunkedArray
    """Text without nulls; from Parquet, also float64 or a type that has no text form."""
    is_boolean: bool = False
    """Whether the file declares the column Boolean."""
    is_categorical: bool = False
    """Whether the file declares the column categorical."""

    @property
    def is_text(self) -> bool:
        return self.cells.type == pa.string()


@dataclass
class CellGrid:
    """A file's columns, without title, header or totals. `row_numbers` says where the user finds each row."""

    source: TableSource
    columns: list[Column]
    row_numbers: np.ndarray
    has_header: bool
    delimiter: str | None = None

    def matching(self, name: str) -> list[Column]:
        """The columns of this name or, failing that, of this name in other letter case or spacing."""
        name = tidy(name)
        exact = [column for column in self.columns if column.name == name]
        return exact or [column for column in self.columns if folded(column.name) == folded(name)]

    def refusal(self, column: Column, row: int | np.integer, complaint: str) -> InputError:
        """Returns the error for one cell, which names its column, row and content before the complaint."""
        cell = column.cells[int(row)].as_py()
        content = "an empty cell" if cell in (None, "") else shown(str(cell))
        return self.source.refusal(f"column {column.name!r}, row {self.row_numbers[row]}: {content} {complaint}")


def read_grid(source: TableSource) -> CellGrid:
    """Reads delimited text, a workbook or Parquet, as the file's suffix says."""
    if source.settings.sheet is not None and not is_workbook(source.path):
        raise source.refusal(f"only workbooks have sheets; remove {source.typed(source.sheet_setting, '...')}")
    try:
        if source.path.lower().endswith(PARQUET_SUFFIXES) or source.file.is_dir():
            return _read_parquet(source)
        if is_workbook(source.path):
            from sgp.tables.workbook import read_sheet

            rows = read_sheet(source)
        else:
            rows = read_text(source)
    except OSError as error:
        raise source.refusal(f"cannot read this file ({error.strerror or error})") from None

    layout = find_layout(source, rows)
    numbers = rows.numbers[layout.start : layout.stop]
    cells = rows.take_columns(layout.start, layout.stop, layout.width)
    names = layout.header or [""] * layout.width
    kept = [index for index, name in enumerate(names) if name or pc.max(pc.binary_length(cells[index])).as_py()]
    columns = [_column(names[index], index - kept[0] + 1, cells[index], layout.header is not None) for index in kept]
    grid = CellGrid(source, columns, numbers, layout.header is not None, rows.delimiter)
    if source.predicting:
        _account_for_blank_rows(grid, rows, rows.numbers[layout.start - grid.has_header])
    elif not grid.has_header:
        source.notes.append(f"There is no header: the columns are called x1 to x{columns[-1].position}.")
    return grid


def _account_for_blank_rows(grid: CellGrid, rows: RawRows, first_number: int) -> None:
    """Notes or refuses blank rows, which get no prediction, since predictions are matched to rows by order."""
    blanks = rows.blank_numbers[(rows.blank_numbers > first_number) & (rows.blank_numbers < grid.row_numbers[-1])]
    if len(blanks) and len(grid.columns) == 1:
        raise grid.source.refusal(
            f"column {grid.columns[0].name!r}, row {blanks[0]} is empty; fill it in, or remove it"
        )
    if len(blanks):
        grid.source.notes.append(f"No prediction for {counted(len(blanks), 'blank row')}, from row {blanks[0]}.")


def _column(name: str, position: int, cells: pa.ChunkedArray, has_header: bool, *declared: bool) -> Column:
    return Column(tidy(name) or f"{'column' if has_header else 'x'}{position}", position, bool(name), cells, *declared)


def _read_parquet(source: TableSource) -> CellGrid:
    from sgp.tables.parquet import read_parquet

    columns = [
        _column(column.name, position, column.cells, True, column.is_boolean, column.is_categorical)
        for position, column in enumerate(read_parquet(source), 1)
    ]
    return CellGrid(source, columns, np.arange(1, len(columns[0].cells) + 1), has_header=True)
