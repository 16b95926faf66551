"""Reads the record as Arrow tables, a segment at a time."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sgp.errors import InputError
from sgp.record.files import open_parquet
from sgp.record.schema import TABLES, USERS_TABLES, schema_of, versioned


def require_record(out: Path) -> Path:
    if not (out / "runs").is_dir():
        raise InputError(f"{out} holds no record; give the folder that `sgp run out=...` wrote")
    return out


def segments(out: Path, table: str) -> list[Path]:
    """A segment only ever gains rows at its end."""
    return sorted((out / table).glob("[!._]*.parquet"))


def schema_in(out: Path, table: str) -> pa.Schema:
    """That of a user's probe comes from its files, so reading it takes none of their code."""
    if table in TABLES or table in USERS_TABLES:
        return schema_of(table)
    for path in segments(out, table):
        with open_parquet(path) as file:
            return file.schema_arrow
    return versioned(run_id=pa.string(), island=pa.int64(), generation=pa.int64())


def scan(
    out: Path, table: str, columns: list[str] | None = None, run_ids: Collection[str] | None = None
) -> Iterator[pa.Table]:
    wanted = None if run_ids is None else pa.array(list(run_ids), pa.string())
    for path in segments(out, table):
        with open_parquet(path) as file:
            if wanted is None:
                yield file.read(columns)
            elif pc.any(keep := pc.is_in(file.read(["run_id"])["run_id"], wanted)).as_py():
                yield file.read(columns).filter(keep)


def read(out: Path, table: str, columns: list[str] | None = None, run_ids: Collection[str] | None = None) -> pa.Table:
    empty = schema_in(out, table).empty_table()
    return pa.concat_tables([empty.select(columns or empty.column_names), *scan(out, table, columns, run_ids)])
