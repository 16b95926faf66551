"""Run with --durations=0, these give the figures of docs/mlflow.md: each call is one sync, and little else."""

import sqlite3
from contextlib import closing

import pytest
from exporting import model_of
from tracking_records import Sweep

from islands.tracking.settings import Mlflow
from islands.tracking.sync import sync

pytestmark = pytest.mark.long


@pytest.fixture
def record(out, setups, seeds, islands):
    model = model_of("1.5 + 0.3 * (a * b + sin(pdiv(a, b - 2)) * exp(a))").to_json()
    return Sweep(out, range(10, 10 + setups), range(seeds), islands, model=model).complete(generations=101).out


@pytest.mark.parametrize(("setups", "seeds", "islands", "logged"), [(1, 100, 4, 101), (20, 1000, 1, 20)])
def test_a_large_sweep_is_synced(record, logged):
    sync(record, Mlflow(), print)
    with closing(sqlite3.connect(record / "mlflow.db")) as store:
        assert store.execute("SELECT status, count(*) FROM runs GROUP BY status").fetchall() == [("FINISHED", logged)]
