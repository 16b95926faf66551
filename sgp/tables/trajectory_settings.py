"""What a user may say about a table of trajectories."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from sgp.tables.settings import FileSettings


class TrajectorySettings(FileSettings):
    """A table of states over time. A column is given by name, or by position from 1 where no column has that name."""

    path: str
    """The file: delimited text, a workbook (.xlsx, .xls, .ods) or Parquet (.parquet); or a folder of Parquet files."""
    time: str
    """The column of times, which may be uneven and in any order. Dates are read as days."""
    group: str | None = None
    """The column that names each row's trajectory, if there are several."""
    states: list[str] | None = None
    """The columns whose rates are wanted. By default all that no other setting names."""
    inputs: list[str] = Field(default=[])
    """Columns that rates may depend on, but that get no equation: a control, a parameter, or the time itself."""
    exclude: list[str] = Field(default=[])
    """Columns to leave out."""
    missing: Literal["refuse", "drop"] = "refuse"
    """Refuse a missing cell, or drop its row."""
    test_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.25
    """The share held out: the last trajectories or, if that is less than one, the end of each. Not with test_path."""
    test_path: str | None = None
    """A separate file of test trajectories, with the same columns."""

    @field_validator("states", "inputs", "exclude", mode="before")
    @classmethod
    def _one_column_is_a_list(cls, given: object) -> object:
        return [given] if isinstance(given, str | int | float) else given

    def unused(self) -> set[str]:
        return set() if self.test_path is None else {"test_fraction"}
