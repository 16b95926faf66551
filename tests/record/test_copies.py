"""A run counts once, however often its rows were written."""

import shutil

import pandas as pd
import pyarrow as pa
import pytest
from running import SMALL, TIMINGS, run, sgp, table_of, tables_in

from islands.execution.coordinator import Coordinator
from sgp import load
from sgp.record import writer
from sgp.record.reader import read
from sgp.record.schema import ENDINGS, TABLES, schema_of
from sgp.record.writer import SegmentWriter

SWEEP = [*SMALL, "islands.count=2", "islands.interval=2", "budget.generations=5", "probes=[individuals,programs]"]


def merge(source, into):
    shutil.copytree(source, into, dirs_exist_ok=True)


def as_read(out, table):
    frame = read(out, table).to_pandas().drop(columns=TIMINGS, errors="ignore")
    return frame.sort_values(list(frame.columns), ignore_index=True)


def assert_reads_as(out, reference):
    for table in tables_in(reference):
        pd.testing.assert_frame_equal(as_read(out, table), table_of(reference, table), check_exact=True, obj=table)


@pytest.fixture
def merged(tmp_path, monkeypatch):
    """Five runs, extended to ten in one copy and to eight in another, whose files are cut much shorter."""
    first, second, reference = tmp_path / "first", tmp_path / "second", tmp_path / "reference"
    run(reference, *SWEEP, "repeats=10")
    run(first, *SWEEP, "repeats=5")
    merge(first, second)
    run(first, *SWEEP, "repeats=10")
    with monkeypatch.context() as patch:
        patch.setattr(writer, "SEGMENT_BYTES", 1)
        run(second, *SWEEP, "repeats=8", "checkpoint_seconds=0")
    merge(second, first)
    assert len(pd.read_parquet(first / "runs")) == 13
    return first, reference


def test_every_command_sees_a_merged_record_as_one_that_was_made_once(merged, tmp_path):
    out, reference = merged
    assert_reads_as(out, reference)
    assert sgp("status", out) == sgp("status", reference)
    assert sgp("status", out).out.startswith("10 done, 0 running, 0 failed, 0 missing")
    record = load(out)
    assert (len(record.runs), len(record.generations), len(record.models)) == (10, 120, 10)
    twice = record.runs.set_index("seed").run_id[6]
    (tmp_path / "new.csv").write_text("x\n0.5\n")
    for command, *options in (["predict", tmp_path / "new.csv"], ["export"]):
        reply = sgp(command, out, *options, "--run", twice)
        assert reply.status == 0 and reply == sgp(command, reference, *options, "--run", twice)
    assert sgp("replay", out, twice).status == 0
    assert sgp("report", out, "tracking=off").status == 0


def test_a_larger_budget_inherits_one_copy(merged):
    out, reference = merged
    for folder in merged:
        run(folder, *SWEEP, "repeats=10", "budget.generations=7")
    assert_reads_as(out, reference)


def test_a_file_that_was_copied_under_another_name_adds_nothing(tmp_path):
    run(tmp_path / "reference", *SWEEP, "repeats=2")
    merge(tmp_path / "reference", out := tmp_path / "out")
    for path in list(out.glob("*/1*.parquet")):
        shutil.copy(path, path.with_stem(f"{path.stem} (copy)"))
    assert_reads_as(out, tmp_path / "reference")


def test_unfinished_copies_are_taken_up_from_the_furthest(tmp_path):
    out, reference = tmp_path / "out", tmp_path / "reference"
    run(reference, *SWEEP)
    for last in (3, 1):
        copy = SegmentWriter(out)
        rows = {table: read(reference, table) for table in ("generations", "breeding", "individuals")}
        copy.add({table: own.filter(own["generation"].to_numpy() <= last) for table, own in rows.items()})
        copy.publish()
    assert len(read(out, "generations")) == 2 * 4
    run(out, *SWEEP)
    assert_reads_as(out, reference)


@pytest.mark.parametrize("seconds", [(0.01, 0.05), (0.05, 0.01)])
@pytest.mark.parametrize("is_finished", [True, False], ids=["both finished", "one unfinished"])
def test_copies_that_the_clock_stopped_in_different_places_are_not_mixed(tmp_path, monkeypatch, seconds, is_finished):
    timed = [*SMALL, "islands.count=2", "islands.interval=2", "budget.seconds=0.03", "probes=individuals"]
    older, newer = tmp_path / "older", tmp_path / "newer"
    seconds_left = Coordinator.seconds_left
    for folder, own in zip((older, newer), seconds, strict=True):
        with monkeypatch.context() as patch:  # machines of different speeds
            patch.setattr(Coordinator, "seconds_left", lambda self, own=own: seconds_left(self) + own - 0.03)
            (run_id,) = run(folder, *timed).runs.run_id
    reference, other = (newer, older) if is_finished else (older, newer)
    if not is_finished:
        for table in (ENDINGS, "runs", "islands", "models", "lineage", "predictions", "probes"):
            shutil.rmtree(other / table)
    merge(reference, other)
    assert_reads_as(other, reference)
    assert sgp("status", other).out.startswith("1 done")
    assert sgp("replay", other, run_id).status == 0


def test_a_generation_that_was_cut_short_takes_no_rows_from_a_copy_that_made_it_whole(tmp_path):
    def publish(**tables):
        recorder = SegmentWriter(tmp_path)
        for name, rows in tables.items():
            recorder.add({name: pa.Table.from_pylist([{"run_id": "a", **row} for row in rows], schema_of(name))})
        recorder.publish()

    def generations(count, **columns):
        return [{"generation": generation, **columns} for generation in range(count)]

    ending = {"evaluations": 25, "stops": [25], "tables": ["generations", "breeding"], "rows": [3, 2]}
    runs = [{"evaluations": 25, "generations": 2}]
    publish(generations=generations(3, mean_size=1), breeding=generations(2), runs=runs, **{ENDINGS: [ending]})
    publish(generations=generations(5, mean_size=2), breeding=generations(5))
    assert read(tmp_path, "generations")["mean_size"].to_pylist() == [1, 1, 1]
    assert read(tmp_path, "breeding")["generation"].to_pylist() == [0, 1]


def test_each_failed_attempt_is_kept(tmp_path):
    for time in (1.0, 2.0):
        recorder = SegmentWriter(tmp_path)
        recorder.add({"failures": pa.Table.from_pylist([{"run_id": "a", "time": time}], TABLES["failures"])})
        recorder.publish()
    assert read(tmp_path, "failures")["time"].to_pylist() == [1, 2]
