"""The store inside a record's folder: SQLite in mlflow.db, and artifacts under _artifacts."""

import tempfile
from contextlib import suppress
from pathlib import Path

import mlflow
import mlflow.db
import platformdirs
import sqlalchemy
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from islands.tracking import schema
from sgp.errors import InputError
from sgp.record.files import replacing

ARTIFACTS = "_artifacts"


def database_uri(path: Path) -> str:
    """Returns the URI of a SQLite file, with any special characters in its path escaped."""
    return sqlalchemy.URL.create("sqlite", database=str(path)).render_as_string()


def database(out: Path) -> Path:
    """Returns OUT/mlflow.db, or OUT/_mlflow/mlflow.db if the former belongs to another MLflow version or program."""
    usual, fallback = out / "mlflow.db", out / "_mlflow" / "mlflow.db"
    path = fallback if fallback.exists() else usual
    try:
        found = schema.version_in(database_uri(path))
    except sqlalchemy.exc.OperationalError:  # locked or read-only, but sound
        raise
    except sqlalchemy.exc.DatabaseError:
        raise InputError(f"{path} is damaged; delete it or move it away, and sgp's runs are logged afresh") from None
    return path if found in (schema.EMPTY, schema.current_version()) else fallback


def artifact_root(out: Path) -> str:
    """Returns the URI of the folder for the embedded store's artifacts."""
    return (out / ARTIFACTS).as_uri()


def create_if_absent(path: Path, out: Path) -> None:
    """Creates the database at `path` for the record in `out`. The caller must hold the store's lock."""
    if not path.exists():
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)  # SQLite would play it into the new file
        with replacing(path) as file:
            file.write(_empty_store())
        SqlAlchemyStore(database_uri(path), artifact_root(out))  # adds MLflow's experiment `Default`, in this folder


def _empty_store() -> bytes:
    """Returns a database with MLflow's tables and no experiment, cached since MLflow takes seconds to make it."""
    cached = platformdirs.user_cache_path("sgp") / f"mlflow-{mlflow.__version__}-tables.db"
    with suppress(OSError):
        return cached.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mlflow.db")
        mlflow.db.commands(["upgrade", database_uri(path)], standalone_mode=False)
        content = path.read_bytes()
    with suppress(OSError), replacing(cached) as file:  # a cluster's home folder may be read-only
        file.write(content)
    return content
