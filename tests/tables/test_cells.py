import numpy as np
import pytest


def table(*cells):
    return "a;y\n" + "".join(f"{cell};{row}\n" for row, cell in enumerate(cells))


def test_numbers_are_read_to_the_last_bit(read):
    values = np.random.default_rng(0).integers(0, 2**64, 500, np.uint64).view(np.float64)
    cells = [repr(value) for value in values[np.isfinite(values)].tolist()]
    for mark in ".,":
        assert read(table(*cells).replace(".", mark)).train_inputs.tolist() == [list(map(float, cells))]


@pytest.mark.parametrize(
    ("cells", "settings", "expected"),
    [
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["1,234", "1,234,567"], {}, [1234, 1234567]),
        (["1,234", "7"], {"decimal": ","}, [1.234, 7]),
        (["1,234", "7"], {"decimal": "point"}, [1234, 7]),
        (["1.234", "7"], {"decimal": "comma"}, [1234, 7]),
        (["1.234"] * 300 + ["0.5"], {}, [1.234] * 300 + [0.5]),
        (["TRUE", "false", "Yes", "no"], {}, [1, 0, 1, 0]),
    ],
)
def test_values(read, cells, settings, expected):
    assert read(table(*cells), **settings).train_inputs.tolist() == [expected]


@pytest.mark.parametrize(
    ("cells", "fragments"),
    [
        (["7", "1,234"], ["row 3", "'1,234'", "problem.decimal=comma"]),
        (["7", "1.234"], ["row 3", "problem.decimal=point"]),
        (["0.5", "0.25", "1,234"], ["row 4", "problem.decimal"]),
        (["0,5"] * 300 + ["1.234"], ["row 302", "problem.decimal"]),
        (["0.5", "0.25", "1,5"], ["row 4", "problem.decimal"]),
        (["1", "2", "1", "two", "2"], ["row 5", "'two'", "problem.categorical"]),
        (["low"] * 300 + ["1"], ["row 2", "problem.categorical"]),
        (["1", "0x1A", "2"], ["row 3"]),
        (["1", "true", "2"], ["row 3"]),
        (["5%", "5%", "10%", "10%"], ["row 2", "not a plain number"]),
        (["$5", "$5", "$10", "$10"], ["row 2", "not a plain number"]),
        (["12:30"] * 4, ["row 2", "date", "problem.exclude=[a]"]),
        (["31.01.24"] * 4, ["row 2", "date"]),
        (["Ann", "Bo", "Cy", "Di"], ["row 2", "free text", "problem.exclude=[a]"]),
        ([f"kind {row % 51}" for row in range(500)], ["51 different", "problem.exclude"]),
        (["red", "blue", "Red", "blue"], ["row 4", "'red' in row 2", "problem.categorical"]),
    ],
    ids=lambda value: value[-1],
)
def test_doubtful_cells_are_refused(read, refused, cells, fragments):
    refused(lambda: read(table(*cells)), "column 'a'", *fragments)


@pytest.mark.parametrize("cell", ["", "NA", "?", "#N/A", "nan", "inf", "-Infinity", "1e999", "None"])
def test_missing_cells(read, refused, cell):
    content = table(1, cell, 3, 10)
    refused(lambda: read(content), "column 'a', row 3", "problem.missing=drop")
    dropped = read(content, missing="drop")
    assert (dropped.train_inputs.tolist(), dropped.train_target.tolist()) == ([[1, 3, 10]], [0, 2, 3])
    assert "Dropped 1 row of 4 with a missing cell." in dropped.notes
    assert read(content, missing="impute").train_inputs.tolist() == [[1, 3, 3, 10]]


def test_a_target_is_never_imputed(read):
    assert read("a,y\n1,5\n2,\n3,7\n", missing="impute").train_target.tolist() == [5, 7]


def test_categories_are_one_hot_and_imputed_by_the_commonest(read):
    dataset = read(table("red", "grün", "?", "red ", "gru\u0308n", "red"), missing="impute")
    assert dataset.input_names == ["a=grün", "a=red"]
    assert dataset.train_inputs.tolist() == [[0, 1, 0, 0, 1, 0], [1, 0, 1, 1, 0, 1]]
    assert dataset.encoding[1] == {"column": "a", "category": "red", "imputed": 1.0}
    assert any("one-hot" in note for note in dataset.notes)


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["10", "2", "2.0"], ["2", "10"]),
        (["NA", "EU", "NA"], ["EU", "NA"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        (["90071992547409921", "90071992547409922"], ["90071992547409921", "90071992547409922"]),
    ],
)
def test_declared_categories(read, cells, categories):
    dataset = read(table(*cells), categorical=["a"])
    assert [entry["category"] for entry in dataset.encoding] == categories
    assert (dataset.train_inputs.sum(axis=0) == 1).all()


def test_declared_categories_have_a_limit(read, refused):
    refused(lambda: read(table(*range(1001)), categorical=["a"]), "limit is 1,000")


def test_a_numeric_id_must_be_asked_for(read, refused):
    content = "user_id,a,y\n1,5,2\n2,5,1\n3,4,1\n"
    refused(lambda: read(content), "'user_id'", "problem.exclude=[user_id]")
    assert read(content, inputs=["user_id"]).train_inputs.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("settings", "fragments"),
    [
        ({"target": "hieght"}, ["problem.target", "did you mean 'height'"]),
        ({"exclude": ["9"]}, ["problem.exclude", "unknown column"]),
        ({"target": "kind", "task": "regression"}, ["column 'kind', row 2", "problem.target"]),
        ({"inputs": ["height", "y"]}, ["'y' is also in problem.inputs"]),
        ({"target": "y", "exclude": ["y"]}, ["problem.exclude"]),
        ({"categorical": ["y"], "task": "regression"}, ["problem.categorical"]),
        ({"inputs": []}, ["problem.inputs"]),
        ({"test_sheet": "test"}, ["problem.test_sheet"]),
    ],
)
def test_impossible_choices_are_refused(read, refused, settings, fragments):
    refused(lambda: read("height,kind,y\n1,u,2\n3,u,4\n", **settings), *fragments)
