import errno
import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sgp.errors import InputError
from sgp.record import writer
from sgp.record.files import replacing
from sgp.record.reader import read, require_record
from sgp.record.schema import FORMAT_VERSION, TABLES, VERSION_KEY
from sgp.record.segments import segments
from sgp.record.writer import SegmentWriter


def run_tables(run_id, generations=3):
    rows = {
        "runs": [{"run_id": run_id}],
        "generations": [{"run_id": run_id, "generation": generation} for generation in range(generations)],
    }
    return {name: pa.Table.from_pylist(rows[name], TABLES[name]) for name in rows}


def publish(recorder, *run_ids):
    for run_id in run_ids:
        recorder.add(run_tables(run_id))
        recorder.publish()


@pytest.mark.parametrize("table", ["runs", "generations", "migrations", "failures"])
def test_a_new_record_opens_in_pandas_with_its_columns(tmp_path, table):
    SegmentWriter(tmp_path)
    frame = pd.read_parquet(require_record(tmp_path) / table)
    assert (len(frame), list(frame)) == (0, TABLES[table].names)


def test_rows_appear_when_published_and_many_runs_share_a_file(tmp_path):
    first, second = SegmentWriter(tmp_path), SegmentWriter(tmp_path)
    publish(first, "a", "b")
    publish(second, "c")
    first.add(run_tables("d"))
    assert sorted(pd.read_parquet(tmp_path / "runs")["run_id"]) == ["a", "b", "c"]
    first.publish()
    first.publish()
    assert sorted(pd.read_parquet(tmp_path / "generations")["run_id"]) == sorted("abcd" * 3)
    assert len(list((tmp_path / "runs").iterdir())) == 3


def test_a_full_segment_is_sealed_and_no_row_is_lost_or_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SEGMENT_BYTES", 300)
    recorder = SegmentWriter(tmp_path)
    publish(recorder, *"abcdef")
    sealed = {path: path.stat().st_ino for path in segments(tmp_path, "generations")[:-1]}
    publish(recorder, *"ghijkl")
    assert len(sealed) > 1
    assert all(path.stat().st_ino == inode for path, inode in sealed.items())
    assert read(tmp_path, "generations")["run_id"].to_pylist() == sorted("abcdefghijkl" * 3)


def test_the_runs_row_waits_for_the_other_tables_and_a_failed_write_can_be_retried(tmp_path):
    recorder = SegmentWriter(tmp_path)
    (obstacle := tmp_path / "models").touch()
    recorder.add({**run_tables("a"), "models": pa.Table.from_pylist([{"run_id": "a"}], TABLES["models"])})
    with pytest.raises(FileExistsError):
        recorder.publish()
    assert len(read(tmp_path, "runs")) == 0
    obstacle.unlink()
    recorder.publish()
    assert [len(read(tmp_path, table)) for table in ("generations", "models", "runs")] == [3, 1, 1]


def test_reading_chosen_columns_and_runs(tmp_path):
    publish(SegmentWriter(tmp_path), "a", "b")
    publish(SegmentWriter(tmp_path), "c")
    assert read(tmp_path, "generations", ["generation"], {"b"}).to_pydict() == {"generation": [0, 1, 2]}
    assert read(tmp_path, "generations", ["generation", "run_id"], []).shape == (0, 2)
    assert read(tmp_path, "models").schema == TABLES["models"]


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_the_draft_of_a_killed_writer_is_ignored(tmp_path):
    publish(SegmentWriter(tmp_path), "a")
    (tmp_path / "runs" / ".segment.parquet.1234").write_bytes(b"PAR1 torn")
    assert len(pd.read_parquet(tmp_path / "runs")) == len(read(tmp_path, "runs")) == 1


@pytest.mark.parametrize(
    ("metadata", "complaint"), [({}, "not part"), ({VERSION_KEY: str(FORMAT_VERSION + 1)}, "upgrade")]
)
def test_foreign_and_newer_files_are_refused(tmp_path, metadata, complaint):
    SegmentWriter(tmp_path)
    pq.write_table(run_tables("a")["runs"].replace_schema_metadata(metadata), tmp_path / "runs" / "other.parquet")
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, "runs")


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data.replace(b"marker", b"murker", 1)])
def test_a_damaged_segment_is_refused_by_name(tmp_path, damage):
    publish(SegmentWriter(tmp_path), "marker")
    path = segments(tmp_path, "runs")[-1]
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=path.name):
        read(tmp_path, "runs")


def test_a_column_that_a_file_lacks_is_null_and_one_that_we_do_not_know_is_left_out(tmp_path):
    publish(SegmentWriter(tmp_path), "a")
    publish(SegmentWriter(tmp_path), "b")
    older, newer = segments(tmp_path, "generations")[1:]
    pq.write_table(pq.read_table(older).drop_columns("mean_size"), older)
    pq.write_table(pq.read_table(newer).append_column("later", [[1, 2, 3]]), newer)
    assert read(tmp_path, "generations").schema == TABLES["generations"]
    assert read(tmp_path, "generations", ["mean_size"], ["a"]).to_pydict() == {"mean_size": [None] * 3}


@pytest.mark.parametrize("stale", [OSError(errno.ESTALE, "stale"), OSError(f"Detail: {os.strerror(errno.ESTALE)}")])
def test_a_file_that_goes_stale_is_opened_again(tmp_path, monkeypatch, stale):
    publish(SegmentWriter(tmp_path), "a")
    faults, read_file = [stale] * 2, pq.ParquetFile.read

    def read_on_nfs(*arguments):
        if faults:
            raise faults.pop()
        return read_file(*arguments)

    monkeypatch.setattr(pq.ParquetFile, "read", read_on_nfs)
    assert (len(read(tmp_path, "generations", skip_damaged=True)), faults) == (3, [])


def test_a_file_that_cannot_be_opened_is_not_taken_for_a_damaged_one(tmp_path):
    SegmentWriter(tmp_path)
    (tmp_path / "runs" / "elsewhere.parquet").symlink_to(tmp_path / "an unmounted disk")
    with pytest.raises(InputError, match=r"elsewhere\.parquet"):
        read(tmp_path, "runs", skip_damaged=True)


def test_a_folder_without_a_record_is_refused(tmp_path):
    with pytest.raises(InputError, match="no record"):
        require_record(tmp_path)


WRITING = """
import sys
from pathlib import Path
import pyarrow as pa
from sgp.record import writer
from sgp.record.schema import TABLES

writer.SEGMENT_BYTES = 20_000
recorder = writer.SegmentWriter(Path(sys.argv[1]))
for run in range(100):
    rows = {"runs": 1, "generations": 20}
    name = f"{sys.argv[2]}{run}"
    recorder.add({table: pa.Table.from_pylist([{"run_id": name}] * rows[table], TABLES[table]) for table in rows})
    recorder.publish()
"""


@pytest.mark.parametrize(
    "opened", [lambda out, table: pd.read_parquet(out / table), lambda out, table: read(out, table).to_pandas()]
)
def test_readers_see_whole_runs_while_two_processes_write(tmp_path, opened):
    SegmentWriter(tmp_path)
    with (
        subprocess.Popen([sys.executable, "-c", WRITING, tmp_path, "a"]) as first,
        subprocess.Popen([sys.executable, "-c", WRITING, tmp_path, "b"]) as second,
    ):
        is_writing = True
        while is_writing:
            is_writing = first.poll() is None or second.poll() is None
            finished = opened(tmp_path, "runs")["run_id"]
            counts = opened(tmp_path, "generations")["run_id"].value_counts()
            assert finished.is_unique
            assert (counts == 20).all()
            assert set(finished) <= set(counts.index)
    assert len(finished) == 200
