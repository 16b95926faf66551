"""One population: programs and their evaluation, problems, operators, engines and the record."""

from pathlib import Path
from typing import TYPE_CHECKING

from sgp.catalogue import register_sources
from sgp.core.platforms import require_file_locks

if TYPE_CHECKING:
    from sgp.record.frames import Record

require_file_locks()
register_sources()

# Raise this whenever the same settings and seed give other numbers. It is part of every run's name.
RESULTS_VERSION = 4


def load(out: str | Path) -> "Record":
    """The record in the folder `out`, as data frames."""
    from sgp.record.frames import Record  # pandas is slow to import, and workers never need it

    return Record(Path(out))
