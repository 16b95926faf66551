"""The schema version of an MLflow database. MLflow's client migrates an older one in place just by opening it."""

import functools
from pathlib import Path

import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from mlflow.store import db_migrations

from sgp.errors import InputError

EMPTY, NOT_MLFLOWS = "empty", "not MLflow's"


@functools.cache
def current_version() -> str | None:
    """Returns the schema version of the installed MLflow."""
    return ScriptDirectory(db_migrations.__path__[0]).get_current_head()


def version_in(uri: str) -> str:
    """Returns a database's schema version, EMPTY or NOT_MLFLOWS, without writing to it or creating it."""
    url = sqlalchemy.make_url(uri)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        return EMPTY
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        if not sqlalchemy.inspect(connection).get_table_names():
            return EMPTY
        return MigrationContext.configure(connection).get_current_revision() or NOT_MLFLOWS


def refuse_other_version(uri: str) -> None:
    """Raises `InputError` if MLflow's client would migrate the database, or could not read it."""
    if version_in(uri) not in (EMPTY, NOT_MLFLOWS, current_version()):
        raise InputError(
            "the database is of another version of MLflow, and was left as it is; "
            "if it is older, back it up and run `mlflow db upgrade` on it"
        )
