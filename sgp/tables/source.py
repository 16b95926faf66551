"""A file to read, and how messages about it are worded."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from sgp.errors import InputError
from sgp.tables.settings import FileSettings

MAX_COLUMNS = 10_000
MAX_VALUES = 1_000_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")


def is_workbook(path: str) -> bool:
    """Whether the path has the suffix of a spreadsheet."""
    return path.lower().endswith(WORKBOOK_SUFFIXES)


@dataclass
class TableSource:
    """A file that is being read, with its settings and the notes for the user that reading it has made."""

    path: str
    settings: FileSettings
    predicting: bool = False
    """Whether settings are typed as options of `sgp predict`."""
    sheet_setting: str = "sheet"
    expected_names: set[str] | None = None
    """The training table's column names, if this table follows one. Empty if that had no header."""
    notes: list[str] = field(default_factory=list)

    @property
    def file(self) -> Path:
        return Path(os.path.expanduser(self.path))  # noqa: PTH111 (Path.expanduser fails on a file called ~data.csv)

    def typed(self, setting: str, value: object) -> str:
        """A setting as the user would type it."""
        return f"--{setting.replace('_', '-')}={value}" if self.predicting else f"problem.{setting}={value}"

    def refusal(self, message: str) -> InputError:
        """Returns the error with this message, on one line and after the file's name."""
        return InputError(" ".join(f"{self.path}: {message}".splitlines()))

    def check_size(self, rows: int, columns: int, most_cells: int = MAX_VALUES) -> None:
        """Refuses a table that is too large to hold."""
        if columns > MAX_COLUMNS:
            raise self.refusal(f"there are {columns:,} columns; the limit is {MAX_COLUMNS:,}")
        if rows * columns > most_cells:
            raise self.refusal(
                f"{rows:,} rows of {counted(columns, 'column')} pass the limit of {most_cells:,} cells; "
                "save a part of the table"
            )


def shown(text: str) -> str:
    """A cell or row, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    """Returns the count with its noun, such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: list[str]) -> str:
    """Returns the first few items, quoted, for a message."""
    return ", ".join(map(shown, items[:8])) + (", ..." if len(items) > 8 else "")
