"""A sheet of a workbook to rows."""

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from sgp.core.spelling import is_number
from sgp.errors import unknown
from sgp.tables.merged_cells import fill_merged, ranges_in_ods
from sgp.tables.rows import ROW_TYPE, RawRows
from sgp.tables.settings import DECIMAL_NAMES
from sgp.tables.source import TableSource, listed

BLOCK_ROWS = 10_000
MAX_SHEET_CELLS = 100_000_000  # from A1 to the last one filled; Calamine allocates no more than this either


def read_sheet(source: TableSource) -> RawRows:
    """Reads the sheet that the settings name, or else the only one that holds numbers."""
    try:
        with source.file.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            values = _chosen_sheet(source, book)
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise source.refusal(
                f"a sheet spans more than {MAX_SHEET_CELLS:,} cells; delete any that lie far from the table"
            ) from None
        raise source.refusal(f"this is not a readable workbook ({error})") from None
    mark = DECIMAL_NAMES[source.settings.decimal or "point"]

    def block(start: int) -> tuple[pa.Array, np.ndarray]:
        rows = [[_as_text(value, mark) for value in row] for row in values[start : start + BLOCK_ROWS]]
        return pa.array(rows, ROW_TYPE), start + 1 + np.arange(len(rows))

    starts = range(source.settings.skip_top or 0, len(values), BLOCK_ROWS)
    return RawRows.gather(source, map(block, starts), delimiter=None)


def _as_text(value: object, mark: str) -> str:
    return repr(value).removesuffix(".0").replace(".", mark) if isinstance(value, float) else str(value)


def _chosen_sheet(source: TableSource, book: CalamineWorkbook) -> list[list]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    wanted = source.settings.sheet
    if wanted is None:
        return _only_sheet_with_numbers(source, [_load(book, name) for name in visible])
    if wanted not in names:
        by_position = {str(position): name for position, name in enumerate(visible, 1)}
        if wanted not in by_position:
            raise source.refusal(f"{source.typed(source.sheet_setting, wanted)}: {unknown('sheet', wanted, names)}")
        wanted = by_position[wanted]
    return _values(source, _load(book, wanted))


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _values(source: TableSource, sheet: CalamineSheet) -> list[list]:
    if not sheet.height or not sheet.end:
        return []
    source.check_size(sheet.end[0] + 1, sheet.end[1] + 1, MAX_SHEET_CELLS)
    values = sheet.to_python(skip_empty_area=False)
    try:
        fill_merged(values, sheet.merged_cell_ranges)
    except MergedCellsNotSupported:
        fill_merged(values, ranges_in_ods(source.file, sheet.name))
    return values


def _only_sheet_with_numbers(source: TableSource, sheets: list[CalamineSheet]) -> list[list]:
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) < 2:
        return _values(source, filled[0]) if filled else []
    tables = [sheet for sheet in filled if any(is_number(str(cell)) for row in sheet.to_python() for cell in row)]
    if len(tables) != 1:
        raise source.refusal(
            f"there are several sheets ({listed([sheet.name for sheet in filled])}); "
            f"choose one with {source.typed(source.sheet_setting, 'NAME')}"
        )
    source.notes.append(f"Took sheet {tables[0].name!r}, the only one that holds numbers.")
    return _values(source, tables[0])
