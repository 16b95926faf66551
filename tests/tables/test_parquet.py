"""What Parquet says about its columns, its checksums, and folders of files."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sgp.tables.dataset import read_table
from sgp.tables.frames import encoding_of
from sgp.tables.settings import TableSettings

RANDOM = np.random.default_rng(4)
FRAME = pd.DataFrame({"x": RANDOM.normal(size=36), "lab": np.repeat([4, 10, 700], 12), "y": RANDOM.normal(size=36)})


def load(path, **settings):
    return read_table(TableSettings(path=str(path), **settings))


@pytest.mark.parametrize("codes", [[4, 10, 700], [0.5, 1.0, 2.5], ["EU", "NA", "SA"], ["5 kg", "7 kg", "9 kg"]])
def test_a_categorical_column_is_encoded_as_the_estimator_does(tmp_path, codes):
    frame = FRAME.assign(lab=pd.Categorical(np.repeat(codes, 12)))
    frame.to_parquet(tmp_path / "t.parquet")
    table = load(tmp_path / "t.parquet")
    assert table.encoding == encoding_of(frame[["x", "lab"]])
    assert table.values[1:4].tolist() == np.repeat(np.eye(3), 12, axis=1).tolist()


def test_a_dictionary_needs_no_pandas_and_as_a_target_is_classes(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"x": FRAME.x, "lab": pa.array(FRAME.lab).dictionary_encode()}), path)
    assert load(path).labels == [4, 10, 700]
    assert load(path, task="regression").values[-1].tolist() == FRAME.lab.tolist()


def test_a_flipped_bit_fails_the_checksum(tmp_path, refused):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.Table.from_pandas(FRAME), path, write_page_checksum=True, compression="none")
    assert load(path).values[0].tolist() == FRAME.x.tolist()
    content = bytearray(path.read_bytes())
    content[content.index(FRAME.x[5].tobytes())] ^= 1
    path.write_bytes(content)
    refused(lambda: load(path), "not a readable Parquet file", "checksum")
    refused(lambda: load(tmp_path), "t.parquet is not a readable", "checksum")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "table"
    folder.mkdir()
    for part in range(12):
        FRAME[3 * part : 3 * part + 3].to_parquet(folder / f"part-{part}.snappy.parquet")
    for name in ("_SUCCESS", ".part-0.snappy.parquet.crc", "README.md"):
        (folder / name).write_text("")
    return folder


def test_a_folder_is_its_files_in_order_and_its_content_names_the_run(folder, tmp_path):
    FRAME.to_parquet(tmp_path / "whole.parquet")
    whole = load(tmp_path / "whole.parquet").digest
    FRAME[:0].to_parquet(folder / "part-12.parquet")
    assert load(folder).digest == whole
    FRAME[:1].to_parquet(folder / "part-12.parquet")
    assert load(folder).digest != whole


@pytest.mark.parametrize("column", ["x", "lab", "y"])
def test_pandas_partitions_come_back_in_the_frames_order(tmp_path, column):
    frame = FRAME.assign(**{column: FRAME.lab}).rename(columns={column: "a b"})
    frame.to_parquet(tmp_path / "t.parquet", partition_cols=["a b"])
    table = load(tmp_path / "t.parquet")
    assert ([*table.input_names, table.target_name], table.values.T.tolist()) == (list(frame), frame.values.tolist())


def test_hive_partitions_are_inputs(tmp_path, refused):
    for part, site in enumerate(["a%2Fb", "c", "__HIVE_DEFAULT_PARTITION__"]):
        (folder := tmp_path / f"depth={part + 5}" / f"site={site}").mkdir(parents=True)
        rows = FRAME[12 * part : 12 * part + 12]
        pq.write_table(pa.table({"x": rows.x, "y": rows.y}), folder / "000000_0")
    refused(lambda: load(tmp_path), "column 'site', row 25", "missing")
    table = load(tmp_path, missing="drop")
    assert (table.input_names, table.target_name) == (["depth", "site=a/b", "site=c", "x"], "y")
    assert table.values[0].tolist() == [5] * 12 + [6] * 12


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda folder: FRAME.assign(z=1).to_parquet(folder / "z.parquet"), "z.parquet has 'z'"),
        (lambda folder: FRAME.assign(x="u").to_parquet(folder / "z.parquet"), "different types"),
        (lambda folder: (folder / "z.parquet").write_text(""), "z.parquet is not a readable"),
        (lambda folder: (folder / "_delta_log").mkdir(), "Delta Lake"),
        (lambda folder: (folder / "_temporary").mkdir(), "has not finished"),
    ],
)
def test_a_folder_that_is_not_one_whole_table_is_refused(folder, refused, spoil, complaint):
    spoil(folder)
    refused(lambda: load(folder), complaint)
