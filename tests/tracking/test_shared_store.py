"""A store that also holds the user's own work, and one whose folder moves."""

import getpass
import itertools
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from tracking_records import Sweep
from tracking_stores import MlflowClient, View, dying, sync_here

from islands.tracking import embedded
from islands.tracking.relocation import relocate
from islands.tracking.store import TrackingStore
from sgp.errors import InputError


def users_store(out):
    """The client of an OUT/mlflow.db without any experiment of sgp's."""
    embedded.create_if_absent(out / "mlflow.db", out.parent / "users")
    return View(out).client


def add_experiment(client, name, location):
    experiment = client.create_experiment(name, location.as_uri())
    client.log_text(client.create_run(experiment).info.run_id, "mine", "notes.txt")
    return experiment


def described(client, experiment):
    runs = client.search_runs([experiment], run_view_type=3)
    return vars(client.get_experiment(experiment)), [run.to_dictionary() for run in runs]


@pytest.mark.parametrize(
    ("theirs", "is_deleted", "ours"), [("mine", False, "sgp"), ("sgp", False, "sgp-2"), ("sgp", True, "sgp-2")]
)
def test_a_users_experiment_is_never_changed(out, tmp_path, theirs, is_deleted, ours):
    Sweep(tmp_path / "first").complete()
    client = users_store(tmp_path / "first")
    experiment = add_experiment(client, theirs, tmp_path / "their" / "_artifacts")
    if is_deleted:
        client.delete_experiment(experiment)
    before = [described(client, experiment), described(client, "0")]
    sync_here(tmp_path / "first")
    shutil.copytree(tmp_path / "first", out)
    assert sync_here(out) == 0
    view = View(out, ours)
    assert [described(view.client, experiment), described(view.client, "0")] == before
    assert [view.text(run, "formula.txt", tmp_path) for run in view.runs()] == ["x * x + x\n"]


def test_their_experiment_gets_runs_only_if_its_store_is_named_too(out, tmp_path):
    Sweep(out).complete()
    add_experiment(users_store(out), "mine", tmp_path / "theirs")
    sync_here(out, experiment="mine")
    assert [len(View(out, name).runs()) for name in ("mine", "mine-2")] == [1, 1]
    sync_here(out, embedded.database_uri(out / "mlflow.db"), experiment="mine")
    assert len(View(out, "mine").runs()) == 2


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE alembic_version SET version_num = '867495a8f9d4'; DROP TABLE trace_tags",  # as in MLflow 2.12
        "UPDATE alembic_version SET version_num = 'a later one'",
        "DROP TABLE alembic_version",
    ],
)
def test_a_database_of_another_schema_keeps_every_byte(out, tmp_path, change):
    Sweep(out).complete()
    users_store(tmp_path / "template")
    path = shutil.copy(tmp_path / "template" / "mlflow.db", out / "mlflow.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(change)
    before = path.read_bytes()
    assert (sync_here(out), sync_here(out)) == (1, 0)
    assert View(out / "_mlflow").statuses() == ["FINISHED"]
    if "UPDATE" in change:
        with pytest.raises(InputError, match="mlflow db upgrade"):
            sync_here(out, embedded.database_uri(path))
    assert path.read_bytes() == before


def test_runs_name_their_user(out, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_USERNAME", raising=False)
    Sweep(out, seeds=range(2)).complete()
    sync_here(out)
    assert {(run.info.user_id, run.data.tags["mlflow.user"]) for run in View(out).runs()} == {(getpass.getuser(),) * 2}


def edited_record(folder):
    """Three seeds, of which the user has deleted one and annotated another. The experiment is as 0.1.0 made them."""
    Sweep(folder, seeds=range(3), islands=1).complete()
    sync_here(folder)
    view = View(folder)
    _, kept, deleted, _ = (run.info for run in view.runs())
    view.client.delete_experiment_tag(kept.experiment_id, "mlflow.sgp.madeBy")
    view.client.delete_run(deleted.run_id)
    view.client.update_run(kept.run_id, name="renamed")
    view.client.set_tag(kept.run_id, "verdict", "good")
    view.client.log_text(kept.run_id, "mine", "notes.txt")
    return view


def assert_follows(folder, original):
    view = View(folder)
    assert view.everything() == original.everything()
    renamed, parent = view.named("renamed"), view.runs()[0]
    assert (renamed.data.tags["verdict"], renamed.data.tags["mlflow.parentRunId"]) == ("good", parent.info.run_id)
    assert all(run.info.artifact_uri.startswith(folder.as_uri()) for run in view.runs())


def test_a_copied_folder_keeps_the_users_edits_and_leaves_the_original_alone(out, tmp_path):
    original = edited_record(tmp_path / "original")
    before = original.everything()
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    assert sync_here(tmp_path / "copy") == 0
    (tmp_path / "copy").rename(out)
    assert sync_here(out) == 0
    assert_follows(out, original)
    assert original.everything() == before


@pytest.mark.long
def test_collecting_garbage_in_a_copy_leaves_the_originals_artifacts(out, tmp_path, monkeypatch):
    Sweep(tmp_path / "original").complete()
    sync_here(tmp_path / "original")
    before = View(tmp_path / "original").everything()
    shutil.copytree(tmp_path / "original", out)
    sync_here(out)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := embedded.database_uri(out / "mlflow.db"))
    command = [sys.executable, "-m", "mlflow", "gc", "--backend-store-uri", uri]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert View(tmp_path / "original").everything() == View(out).everything() == before
    shutil.rmtree(tmp_path / "original")
    sync_here(out)
    assert sorted(found.name for found in View(out).client.search_experiments()) == ["Default", "sgp"]


@pytest.mark.long
def test_a_move_that_is_cut_short_after_any_write_is_completed(tmp_path, monkeypatch):
    original = edited_record(tmp_path / "original")
    writes = ["set_experiment_tag", "rename_experiment", "create_experiment", "create_run", "log_batch"]

    for cut in range(3 + 3 * 4 + 1):
        copy, writes_left = shutil.copytree(tmp_path / "original", tmp_path / str(cut)), itertools.count(cut, -1)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            for name in [*writes, "set_terminated", "delete_run"]:
                patch.setattr(MlflowClient, name, dying(getattr(MlflowClient, name), writes_left))
            relocate(TrackingStore(copy, None).client, copy, print, lambda: False)
        assert sync_here(copy) == 0
        assert_follows(copy, original)
