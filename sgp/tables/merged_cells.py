"""Merged cells of a sheet. A file holds their value once, and the spreadsheet shows it for all of them."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

Range = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell, each as a row and a column from 0."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def fill_merged(values: list[list], ranges: Iterable[Range]) -> None:
    """Gives merged cells their value, in place, where they lie in rows of data.

    A row that holds nothing else, as under a tall heading, stays blank. A title or heading that spans columns stays
    one cell, and is known by a row without numbers.
    """
    for (top, left), (bottom, right) in ranges:
        if top >= len(values) or left >= len(values[top]):
            continue
        shown = values[top][left]
        for row in values[top : bottom + 1]:
            others = row[:left] + row[right + 1 :]
            if any(isinstance(cell, int | float) for cell in others):
                row[left : right + 1] = [shown] * len(row[left : right + 1])
            elif any(cell != "" for cell in others):
                row[left] = shown


def ranges_in_ods(path: Path, sheet: str) -> Iterator[Range]:
    """Yields the merged ranges of a sheet of an OpenDocument file, which Calamine does not report."""
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        is_wanted, row = False, 0
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                is_wanted, row = element.get(f"{_TABLE}name") == sheet, 0
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                column = 0
                for cell in element if is_wanted else ():
                    height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                    if height * width > 1:
                        yield (row, column), (row + height - 1, column + width - 1)
                    column += _count(cell, "columns-repeated")
                row += _count(element, "rows-repeated")
                element.clear()


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
