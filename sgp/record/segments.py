"""The files of a table. Each has rows of one writer, and only ever gains rows at its end."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sgp.record.files import DamagedFile, read_parquet
from sgp.record.schema import ENDINGS, TABLES, USERS_TABLES, is_users_table, schema_of, versioned

NO_ROWS = "0-columns.parquet"  # lets pandas open a table before its first row


def tables_in(out: Path) -> list[str]:
    """Returns the names of the tables that the record in `out` has."""
    return sorted(path.name for path in out.glob("*") if path.name in TABLES or is_users_table(path.name))


def segments(out: Path, table: str) -> list[Path]:
    """Returns the files of a table, those of the oldest writer first."""
    return sorted((out / table).glob("[!._]*.parquet"))


def writer_of(segment: Path) -> str:
    """Returns the name of a segment's writer. Later writers sort later, and a renamed file is its own writer."""
    return re.sub(r"^([0-9a-f]+-[0-9a-f]{8})-\d+$", r"\1", segment.stem)


def schema_in(out: Path, table: str) -> pa.Schema:
    """Returns a table's schema. That of a user's probe comes from its files, so reading it runs none of their code."""
    if table in TABLES or table in USERS_TABLES or table == ENDINGS:
        return schema_of(table)
    for path in reversed(segments(out, table)):
        with suppress(DamagedFile):
            return read_parquet(path).schema
    return versioned(run_id=pa.string(), island=pa.int64(), generation=pa.int64())


def read_segment(path: Path, schema: pa.Schema, columns: list[str] | None = None) -> pa.Table:
    """Reads one file in this schema. A column that the file lacks is null."""
    fields = [schema.field(name) for name in columns or schema.names]
    rows = read_parquet(path, list(dict.fromkeys(["run_id", *(field.name for field in fields)])))
    held = set(rows.column_names)
    arrays = [rows[field.name] if field.name in held else pa.nulls(len(rows), field.type) for field in fields]
    return pa.table(arrays, schema=pa.schema(fields, schema.metadata))


def read_segments(
    paths: Iterable[Path], schema: pa.Schema, columns: list[str] | None, skip_damaged: bool
) -> Iterator[tuple[Path, pa.Table]]:
    """Yields each path with its rows. A damaged file raises `DamagedFile`, unless `skip_damaged`."""
    for path in paths:
        try:
            yield path, read_segment(path, schema, columns)
        except DamagedFile:
            if not skip_damaged:
                raise


def read_endings(out: Path, run_ids: Collection[str] | None = None) -> pa.Table:
    """Returns the runs' endings, oldest first, each with its `writer`.

    A damaged file holds no result, and is skipped.
    """
    schema = schema_of(ENDINGS)
    parts = [schema.empty_table().append_column("writer", pa.array([], pa.string()))]
    wanted = None if run_ids is None else pa.array(list(run_ids), pa.string())
    for path, rows in read_segments(segments(out, ENDINGS), schema, None, skip_damaged=True):
        rows = rows if wanted is None else rows.filter(pc.is_in(rows["run_id"], wanted))
        parts.append(rows.append_column("writer", pa.repeat(writer_of(path), len(rows))))
    return pa.concat_tables(parts)


def damaged_segments(out: Path) -> list[Path]:
    """Returns the segments that are empty or cut short. Only their footers are read."""
    damaged = []
    for path in (path for table in tables_in(out) for path in segments(out, table)):
        try:
            read_parquet(path, [])
        except DamagedFile:
            damaged.append(path)
    return damaged


def set_aside(segment: Path) -> None:
    """Renames a damaged segment so that sgp and pandas ignore it."""
    with suppress(FileNotFoundError):  # another command did so first
        segment.replace(segment.with_name(f".{segment.name}.damaged"))
