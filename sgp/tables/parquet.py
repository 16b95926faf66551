"""A Parquet file, or a folder of them as Spark, Hive, Dask and pandas write it, as columns of cells."""

import base64
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sgp.tables.source import PARQUET_SUFFIXES, TableSource, counted, listed

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# With one of these beside them, the files are not simply the table's rows.
_UNREAD_FOLDERS = {
    "_delta_log": "is a Delta Lake table, whose files include deleted rows; save it as plain Parquet",
    ".hoodie": "is a Hudi table, whose files include deleted rows; save it as plain Parquet",
    "_temporary": "holds _temporary, so the job that writes it has not finished; write it again",
}


@dataclass
class ParquetColumn:
    """A column's cells, with what the file declares about their type."""

    name: str
    cells: pa.ChunkedArray
    is_boolean: bool
    is_categorical: bool


def read_parquet(source: TableSource) -> list[ParquetColumn]:
    """Reads a file, or all the files of a folder as one table."""
    is_folder = source.file.is_dir()
    parts: list[pa.Table] = []
    rows, categorical = 0, set[str]()
    files = _files_in(source) if is_folder else [source.file]
    for path in files:
        name = str(path.relative_to(source.file))
        try:
            # An open file, because Arrow takes some paths for addresses.
            with path.open("rb") as file:
                parquet = pq.ParquetFile(file, page_checksum_verification=True)
                source.check_size(rows := rows + parquet.metadata.num_rows, len(parquet.schema_arrow))
                part = parquet.read()
                categorical |= _categorical_names(parquet)
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None) and not is_folder:
                raise
            raise source.refusal(f"{name if is_folder else 'this'} is not a readable Parquet file ({error})") from None
        if not parts:
            about_pandas = part.schema.pandas_metadata or {}
        part = _with_partitions(_with_periods_as_dates(part), Path(name).parent)
        if parts and (odd := set(part.column_names) ^ set(parts[0].column_names)):
            first = files[0].relative_to(source.file)
            raise source.refusal(f"only one of {first} and {name} has {listed(sorted(odd))}; give one table's files")
        parts.append(part)
    if not rows or not parts[0].num_columns:
        raise source.refusal("there are no rows of data")
    try:
        filled = [part for part in parts if part.num_rows]
        table = pa.concat_tables(map(_decoded, filled), promote_options="permissive") if filled[1:] else filled[0]
    except pa.ArrowException as error:
        raise source.refusal(f"the files give a column different types ({error})") from None
    if is_folder:
        source.notes.append(f"Read {counted(len(files), 'Parquet file')}, in the order of their names.")
    columns = [
        ParquetColumn(name, _numbers_or_text(cells), is_boolean, name in categorical and not is_boolean)
        for name, cells in zip(table.column_names, table.columns, strict=True)
        for is_boolean in [cells.type == pa.bool_()]
    ]
    return _as_in_the_frame(columns, about_pandas)


def _files_in(source: TableSource) -> list[Path]:
    """Returns the data files by name, with part-2 before part-10. A name that begins with _ or a dot is never data."""

    def stop(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(source.file, onerror=stop, followlinks=True):
        for marker in sorted(_UNREAD_FOLDERS.keys() & folders):
            raise source.refusal(f"this folder {_UNREAD_FOLDERS[marker]}")
        folders[:] = [name for name in folders if "=" in name or not name.startswith(("_", "."))]
        files += [Path(parent, name) for name in names if not name.startswith(("_", "."))]
    files.sort(key=lambda path: (re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(path)), path))
    # Hive gives its files no suffix.
    parts = [path for path in files if path.suffix.lower() in PARQUET_SUFFIXES]
    parts = parts or [path for path in files if not path.suffix]
    if not parts:
        raise source.refusal("cannot read this folder, which holds no Parquet files; name one file")
    if others := sorted(set(files) - set(parts)):
        source.notes.append(f"Skipped {listed([path.name for path in others])}: not named as Parquet.")
    return parts


def _categorical_names(parquet: pq.ParquetFile) -> set[str]:
    """Arrow reads a dictionary of numbers back as plain numbers, so the schema that was written has to be asked."""
    described = (parquet.schema_arrow.pandas_metadata or {}).get("columns", [])
    names = {column.get("field_name") for column in described if column.get("pandas_type") == "categorical"}
    if written := (parquet.metadata.metadata or {}).get(b"ARROW:schema"):
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written)))
        names |= {field.name for field in schema if pa.types.is_dictionary(field.type)}
    return names


def _with_periods_as_dates(part: pa.Table) -> pa.Table:
    """pandas stores a Period as its number since 1970. It is read as the time at which it starts."""
    for column in (part.schema.pandas_metadata or {}).get("columns", []):
        period = re.fullmatch(r"period\[(.+)\]", column.get("numpy_type") or "")
        if period and (place := part.schema.get_field_index(column["field_name"])) >= 0:
            import pandas as pd

            cells = part.column(place).combine_chunks()
            ordinals = getattr(cells, "storage", cells).fill_null(np.iinfo(np.int64).min).to_numpy()
            starts = pd.PeriodIndex.from_ordinals(ordinals, freq=period[1]).start_time
            part = part.set_column(place, column["field_name"], pa.array(starts))
    return part


def _with_partitions(part: pa.Table, folder: Path) -> pa.Table:
    """Adds a column for each folder such as site=north. They come first, so that none is taken for the target."""
    for name in reversed(folder.parts):
        key, is_partition, value = map(unquote, name.partition("="))
        if is_partition and key not in part.column_names:
            cell = pa.scalar("" if value == _NULL_PARTITION else value)
            part = part.add_column(0, key, pa.repeat(cell, part.num_rows))
    return part


def _decoded(part: pa.Table) -> pa.Table:
    """Expands dictionary columns, which one file may use and the next not."""
    cells = [
        cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells for cells in part.columns
    ]
    return pa.Table.from_arrays(cells, part.column_names)


def _as_in_the_frame(columns: list[ParquetColumn], about_pandas: dict) -> list[ParquetColumn]:
    """Orders the columns as in the data frame that was saved, if any. pandas stores an index last, like a target."""
    place_of = {column.get("field_name"): place for place, column in enumerate(about_pandas.get("columns", []))}
    if all(column.name in place_of for column in columns):
        columns = sorted(columns, key=lambda column: place_of[column.name])
    return sorted(columns, key=lambda column: column.name not in about_pandas.get("index_columns", []))


def _numbers_or_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_decimal(cells.type):
        return cells.cast(pa.string()).cast(pa.float64())  # the direct cast is not correctly rounded
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.cast(pa.float64(), safe=False)
    if pa.types.is_duration(cells.type):
        return cells
    try:
        return pc.utf8_trim_whitespace(cells.cast(pa.string())).fill_null("")
    except pa.ArrowException:
        return cells
