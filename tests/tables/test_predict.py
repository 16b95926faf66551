import json

import pytest

from sgp.tables.encoding import numeric_encoding
from sgp.tables.matching import read_inputs

TRAIN = "a,kind,b,y\n1,u,10,5\n2,v,20,6\n9,u,60,7\n"


@pytest.fixture
def predict(read, write):
    def predict(content, train=TRAIN, needed=None, training=None, **options):
        encoding = json.loads(json.dumps(read(train, **(training or {})).encoding))
        needed = range(len(encoding)) if needed is None else needed
        return read_inputs(write(content, "new.csv"), encoding, needed, **options).tolist()

    return predict


def test_columns_match_by_name_in_any_order(predict):
    content = "Title\n B ;remark;KIND;a;y\n0,5;free text;v;3;\n7;more;u;4;\n"
    assert predict(content) == [[3, 4], [0, 1], [1, 0], [0.5, 7]]


def test_only_needed_inputs_must_be_there(predict):
    assert predict("kind\nv\nu\n", needed=[2]) == [[0, 0], [0, 0], [1, 0], [0, 0]]
    assert predict("b\n1,5\n", needed=[3]) == [[0], [0], [0], [1.5]]
    assert predict("a,b\noops,1\n", needed=[3])[3] == [1]
    assert predict("other\n1\n2\n", needed=[]) == [[0, 0]] * 4


def test_cells_are_imputed_as_in_training(predict):
    assert predict("a,kind,b\n,,1\nNA,v,\n", training={"missing": "impute"}) == [[2, 2], [1, 0], [0, 1], [1, 20]]


@pytest.mark.parametrize(
    ("content", "fragments"),
    [
        ("a,kind\n1,u\n", ["no column 'b'"]),
        ("a,kind,b\n1,u,2\n1,w,2\n", ["column 'kind', row 3", "'w'", "'u', 'v'"]),
        ("a,kind,b\n1,u,2\n\n1,u,\n", ["column 'b', row 4", "missing"]),
        ("a,kind,b,b\n1,u,2,3\n", ["columns 3 and 4"]),
        ("1,u,20\n", ["no header", "--header=true"]),
        ('a,kind,b\n"1,234",u,2\n', ["column 'a', row 2", "--decimal=comma"]),
    ],
)
def test_refusals(predict, refused, content, fragments):
    refused(lambda: predict(content, training={"missing": "drop"}), "new.csv", *fragments)


def test_options(predict, refused):
    assert predict("a:b\n1,234:1\n", needed=[0], decimal="comma", delimiter=":", sheet=None)[0] == [1.234]
    refused(lambda: predict("a\n1\n", decimal="dot"), "--decimal=dot")


def test_no_row_is_dropped_silently(predict, refused, caplog):
    assert predict("a,b\n1,2\n,\n3,4\n", needed=[0])[0] == [1, 3]
    assert "1 blank row, from row 3" in caplog.text
    refused(lambda: predict("a\n1\n\n3\n", needed=[0]), "column 'a', row 3")


def test_names_that_differ_in_case_alone_are_not_confused(write, refused):
    encoding = numeric_encoding(["t", "T"])
    assert read_inputs(write("T,t\n1,2\n"), encoding, [0, 1]).tolist() == [[2], [1]]
    refused(lambda: read_inputs(write("T,u\n1,2\n"), encoding, [0]), "no column 't'")


def test_numeric_names_are_recognised_as_the_header(write):
    assert read_inputs(write("1,0\n5,6\n"), numeric_encoding(["0", "1"]), [0, 1]).tolist() == [[6], [5]]


def test_without_a_header_columns_match_by_position(predict, refused):
    headerless = {"train": "5,1,3\n6,9,2\n", "training": {"target": 1}}
    assert predict("0,7,4\n", **headerless) == predict("7,4\n", **headerless) == [[7], [4]]
    assert predict("x3,x2\n4,7\n", **headerless) == [[7], [4]]
    refused(lambda: predict("7\n", **headerless), "1 column", "3 columns of training")
