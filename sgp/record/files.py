"""Files that are whole or absent, whenever a reader looks and whatever kills the writer."""

import errno
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from sgp.errors import InputError
from sgp.record.schema import FORMAT_VERSION, VERSION_KEY

Read = TypeVar("Read")
_STALE_PAUSES = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0)  # seconds


class DamagedFile(InputError):
    """A file of the record is empty, cut short, or fails a checksum."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` once it is on disk.

    Until then it is a dot-file, which readers skip.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # after a power cut, a later rename must not be there without this one
    finally:
        os.close(folder)


def write_parquet(path: Path, table: pa.Table) -> None:
    """Writes the table whole or not at all, with checksums."""
    repetitive = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    with replacing(path) as file:
        pq.write_table(table, file, use_dictionary=repetitive, write_page_checksum=True)


def retried_if_stale(read: Callable[[], Read]) -> Read:
    """Calls `read` until it meets no stale handle, which NFS gives for a file that another node has replaced."""
    for pause in _STALE_PAUSES:
        try:
            return read()
        except OSError as error:
            if not _is_stale(error):
                raise
            time.sleep(pause)
    return read()


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    """Reads those of the columns that a file of the record has. A damaged file raises `DamagedFile`."""

    def read() -> pa.Table:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            schema = file.schema_arrow
            version = int((schema.metadata or {}).get(VERSION_KEY, 0))
            if version == 0:
                raise InputError(f"{path} is not part of an sgp record; move it out of the folder")
            if version > FORMAT_VERSION:
                raise InputError(f"{path} has record format {version}, newer than this sgp's {FORMAT_VERSION}; upgrade")
            return file.read(columns and [name for name in columns if name in schema.names])

    try:
        return retried_if_stale(read)
    except (pa.ArrowInvalid, OSError) as error:
        if getattr(error, "errno", None) or _is_stale(error):  # the system failed, and the file may be sound
            raise InputError(f"cannot read {path}: {error}") from error
        remedy = "delete it, and the command that made its runs will remake it"
        raise DamagedFile(f"cannot read {path}: {' '.join(str(error).split())}; {remedy}") from error


def _is_stale(error: Exception) -> bool:
    """Whether the error is a stale NFS handle. Arrow passes on some errors of the system by their text alone."""
    return getattr(error, "errno", None) == errno.ESTALE or os.strerror(errno.ESTALE) in str(error)
