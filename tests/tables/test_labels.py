import csv
import io

import numpy as np
import pandas as pd
import pytest
from running import INLINE, refusal, sgp

from sgp.tables.dataset import read_table
from sgp.tables.settings import TableSettings


def with_target(cells):
    return "a,y\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells * 2))


@pytest.mark.parametrize(
    ("cells", "settings", "labels"),
    [
        (["dog", "cat", "None"], {}, ["dog", "cat", "None"]),
        (["007", "12", "001"], {}, ["007", "12", "001"]),
        (["yes", "no"], {}, ["yes", "no"]),
        (["TRUE", "FALSE"], {}, ["TRUE", "FALSE"]),
        (["True", "False"], {}, [True, False]),
        (["10", "-1", "2"], {"task": "classification"}, [10, -1, 2]),
        (["1.0", "0.5"], {"task": "classification"}, [1.0, 0.5]),
        (["1.50", "2"], {"task": "classification"}, ["1.50", "2"]),
        (["1", "3a"], {"task": "classification"}, ["1", "3a"]),
        (["+", "-", "NA"], {"categorical": ["y"]}, ["+", "-", "NA"]),
    ],
)
def test_labels_are_kept_as_given(read, cells, settings, labels):
    data = read(with_target(cells), **settings)
    assert repr([data.labels[int(place)] for place in data.train_target]) == repr(labels * 2)
    assert data.labels == sorted(labels)


@pytest.mark.parametrize("labels", [[True, False], [7, 3], [0.5, 2.0], ["x", "007"]])
def test_parquet_keeps_the_type_of_its_labels(tmp_path, labels):
    pd.DataFrame({"a": range(4), "y": labels * 2}).to_parquet(tmp_path / "t.parquet")
    table = read_table(TableSettings(path=str(tmp_path / "t.parquet"), task="classification"))
    assert repr(table.labels) == repr(sorted(labels))


def test_numbers_are_a_quantity_unless_the_task_says_otherwise(read):
    data = read(with_target(["0", "1"] * 5))
    assert data.labels is None and "problem.task=classification" in " ".join(data.notes)
    assert read(with_target(["yes", "no"]), task="regression").train_target.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("cells", "settings", "fragments"),
    [
        (["cat", "Cat", "dog"], {}, ["another spelling", "problem.categorical"]),
        (["1", "1.0", "2"], {"task": "classification"}, ["another spelling"]),
        (["cat", "?", "dog"], {}, ["row 3", "missing"]),
        (["1", "2", "oops"], {}, ["row 4", "problem.task=classification"]),
        ([f"word{index}" for index in range(101)], {}, ["101 different values", "problem.task=regression"]),
        (["5%", "7%", "12%"], {}, ["not a plain number", "problem.task=classification"]),
    ],
)
def test_doubtful_labels_are_refused(read, refused, cells, settings, fragments):
    refused(lambda: read(with_target(cells), **settings), "column 'y'", *fragments)


def test_a_test_file_has_the_labels_of_training(read, write, refused):
    train = with_target(["007", "7", "x"])
    data = read(train, task="classification", test_path=write("y,a\n7,1\n007,2\n", "test.csv"))
    assert [data.labels[int(place)] for place in data.test_target] == ["7", "007"]
    unseen = write("y,a\n7,1\n07,2\n", "test.csv")
    refused(lambda: read(train, task="classification", test_path=unseen), "test.csv", "row 3", "'07'")


def test_predict_prints_labels_that_stay_text(tmp_path):
    labels = np.repeat(["007", 'a, "b"', "=1+1", "-1"], 10)
    path, out = tmp_path / "t.csv", tmp_path / "out"
    pd.DataFrame({"x": np.arange(40) + np.arange(40) // 10 * 20, "y": labels}).to_csv(path, index=False)
    settings = ["problem=csv", f"problem.path={path}", "problem.task=classification", "budget.generations=5"]
    assert sgp("run", *INLINE, *settings, f"out={out}").status == 0
    header, *rows = csv.reader(io.StringIO(sgp("predict", out, path, "--probabilities").out))
    assert header == ["prediction", *(f"probability_{label}" for label in sorted(set(labels)))]
    assert [row[0] for row in rows] == [label.replace("=", "'=") for label in labels]
    chances = np.array([row[1:] for row in rows], float)
    assert np.allclose(chances.sum(axis=1), 1) and (np.unique(labels)[chances.argmax(axis=1)] == labels).all()
    assert sgp("predict", out, path).out.splitlines()[:2] == ["prediction", "007"]


def test_a_regression_has_no_probabilities(tmp_path):
    sgp("run", *INLINE, "problem=quartic", "budget.generations=0", f"out={tmp_path}")
    assert "problem.task" in refusal("predict", tmp_path, "new.csv", "--probabilities")


def test_an_accent_is_one_label_however_it_is_stored(read, write):
    test = write("a,y\n1,cafe\u0301\n2,café\n", "test.csv")
    data = read("a,y\n1,café\n2,cafe\u0301\n3,tea\n4,tea\n", test_path=test)
    assert (data.labels, data.train_target.tolist(), data.test_target.tolist()) == (
        ["café", "tea"],
        [0, 0, 1, 1],
        [0, 0],
    )


@pytest.mark.parametrize(
    "cells",
    [["<=3.5mm", ">3.5mm"], ["<18", "18-64", "65+"], ["$0 to $9", "$10 or more"], ["1st", "2nd"], ["1A", "1B", "2A"]],
    ids=lambda cells: cells[0],
)
def test_bands_and_ranks_are_classes_and_categories(read, cells):
    assert read(with_target(cells)).labels == sorted(cells)
    assert read(with_target(cells), target="a").input_names == [f"y={cell}" for cell in sorted(cells)]


def test_a_last_column_of_one_remark_is_no_target(read, refused):
    refused(lambda: read("a,y,remark\n1,5,checked\n4,2,checked\n"), "'remark'", "problem.target")
