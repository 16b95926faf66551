"""Every way to write a table gives the clean file's numbers, or a refusal that says where and what to set."""

import numpy as np
import pytest

from sgp.tables import text
from sgp.tables.dataset import read_table
from sgp.tables.settings import TableSettings

CLEAN = "a,b,y\n1.5,20,-3\n2.25,10,4.5\n0.5,1300,6\n"
COLUMNS = [[1.5, 2.25, 0.5], [20, 10, 1300], [-3, 4.5, 6]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "spaces after commas": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", "  "),
    "lined up": "    a     b    y\n  1.5    20   -3 \n 2.25    10  4.5\n  0.5  1300    6\n",
    "lined up with tabs": "a\tb\ty\n1.5\t\t20\t-3\n2.25\t10\t4.5\n0.5\t\t1300\t6\n",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "delimiter after data alone": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in GERMAN.splitlines()),
    "thousands": CLEAN.replace("1300", '"1,300.0"'),
    "thousands with points": GERMAN.replace("1300", "1.300,0"),
    "thousands with spaces": GERMAN.replace("1300", "1\u202f300"),
    "exponents and signs": CLEAN.replace("1300", "1.3D+03").replace("-3", "−3").replace("20", "+2e1"),
}


def columns(dataset):
    return [*dataset.train_inputs.tolist(), dataset.train_target.tolist()]


@pytest.mark.parametrize("title", ["", "\ufeff", "Results\n", "Wind tunnel runs, series 2 of 5\n\n", "# a comment\n"])
@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_give_the_same_table(read, content, title):
    dataset = read(title + content)
    assert (columns(dataset), dataset.input_names, dataset.target_name) == (COLUMNS, ["a", "b"], "y")
    assert any("title" in note for note in dataset.notes) == (len(title) > 1)


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_without_a_header(read, content):
    dataset = read("\n".join(line for line in content.splitlines() if "y" not in line))
    assert (columns(dataset), dataset.input_names, dataset.target_name) == (COLUMNS, ["x1", "x2"], "x3")


@pytest.mark.parametrize(
    "content",
    [
        "Title,,\nBy:,me,\n,,\n" + CLEAN,
        "Three word title\n\n" + SPELLINGS["spaces"],
        "sep=;\n" + GERMAN,
        "# " + CLEAN,
        "# " + SPELLINGS["spaces"],
        ",a,b,y\n0,1.5,20,-3\n1,2.25,10,4.5\n2,0.5,1300,6\n",
        "Unnamed: 0,a,b,y\n0,1.5,20,-3\n1,2.25,10,4.5\n2,0.5,1300,6\n",
        '"","a","b","y"\n"Ann",1.5,20,-3\n"Bo",2.25,10,4.5\n"Cy",0.5,1300,6\n',
    ],
)
def test_titles_comments_and_indexes_are_left_out(read, content):
    dataset = read(content)
    assert (columns(dataset), dataset.input_names) == (COLUMNS, ["a", "b"])


@pytest.mark.parametrize("title", ["Runs in the wind tunnel\n\n", "# runs in the wind tunnel\n"])
def test_a_title_above_lined_up_numbers(read, title):
    assert columns(read(title + "1 5 3\n4 2 6\n")) == [[1, 4], [5, 2], [3, 6]]


def test_lined_up_names_and_categories_may_hold_spaces(read):
    assert read("air speed  wing span  y\n1 5 3\n4 2 6\n").input_names == ["air speed", "wing span"]
    dataset = read("paint      y\ndark red   1\ndark red   2\nblue       3\n")
    assert dataset.input_names == ["paint=blue", "paint=dark red"]


def test_names_stay_as_written_and_match_loosely(read):
    content = 'N,lambda, Jitter(%) ,Größe,"a,b",t,T\n1,9,3,4,5,6,7\n8,2,10,11,12,13,14\n'
    assert read(content).input_names == ["N", "lambda", "Jitter(%)", "Größe", "a,b", "t"]
    dataset = read(content, target="jitter(%)", inputs=["GRÖSSE", "T", 1])
    assert (dataset.input_names, columns(dataset)) == (["Größe", "T", "N"], [[4, 11], [7, 14], [1, 8], [3, 10]])


def test_a_name_wins_over_a_position(read):
    assert read("3,1,2\n10,20,30\n11,21,31\n", header=True, target=1).train_target.tolist() == [20, 21]


@pytest.mark.parametrize(
    ("content", "fragments", "remedy", "rows"),
    [
        ("0,1,2\n1.5,2,1\n3,1,2\n", ["row 1", "problem.header=true"], {"header": True}, 2),
        ("2019,2020\n1.5,2\n3,1\n", ["row 1", "problem.header=false"], {"header": False}, 3),
        ("a,7,y\n1.5,2,1\n3,1,2\n", ["row 1", "'a'", "problem.header"], {"header": True}, 2),
        ("a,b,y\nm,s,kg\n1,5,3\n4,2,6\n", ["rows 1 and 2", "problem.skip_top=1"], {"skip_top": 1}, 2),
        ("my data\n1 5 3\n4 2 6\n", ["row 1", "problem.skip_top=1"], {"skip_top": 1}, 2),
        (CLEAN + "\nSource: us\n", ["row 6", "problem.skip_bottom=1"], {"skip_bottom": 1}, 3),
        ("k,y\nu,1\nu,2\nTotal,3\n", ["row 4", "problem.skip_bottom=1"], {"skip_bottom": 1}, 2),
        ("Größe,y\n1,5\n4,2\n".encode("cp1252"), ["problem.charset=cp1252"], {"charset": "cp1252"}, 2),
        (CLEAN.encode("utf-16"), ["problem.charset=utf-16"], {"charset": "utf-16"}, 3),
        (CLEAN.replace(",", ":"), ["problem.delimiter"], {"delimiter": ":"}, 3),
        ("a,a,b,y\n1,2,3,4\n5,6,7,8\n", ["columns 1 and 2", "problem.exclude=[a]"], {"exclude": ["a"]}, 2),
    ],
)
def test_a_doubtful_layout_is_refused_and_the_named_setting_resolves_it(
    read, refused, content, fragments, remedy, rows
):
    refused(lambda: read(content), *fragments)
    assert len(read(content, **remedy).train_target) == rows


@pytest.mark.parametrize(
    ("content", "fragments"),
    [
        ("", ["no rows"]),
        (" \n,,\n", ["no rows"]),
        ("a,b,y\n", ["no rows"]),
        ("a,b,y\n1,5,3\n", ["2 are needed"]),
        ("a,b,y\n1,2,3\n\n4,5\n6,7,8\n", ["row 4", "2 cells"]),
        ("a,b,y\n1,2,3\n4,5,5,6\n6,7,8\n", ["row 3", "4 cells"]),
        ("1,2\n3,9,5\n6,2,8\n7,1,1\n", ["row 1", "2 cells"]),
        ("a,y\n1,5,2,5\n3,5,4,5\n", ["row 1", "2 cells"]),
        ('a,y,remark\n1,2,"oops\n3,4,fine\n5,6,fine\n', ["row 2", "quote"]),
        ("a,y\n1,2\n3,4\na,y\n5,6\n", ["column 'a', row 4"]),
        (",".join(["1"] * 10_001), ["limit is 10,000"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_broken_files_are_refused(read, refused, content, fragments):
    refused(lambda: read(content), *fragments)


def test_rows_are_numbered_as_lines_across_blocks_and_quoted_line_breaks(read, refused, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 60)
    lines = [f'{row},"two\nlines",{row}\n' if row % 20 == 19 else f"{row},one,{row}\n" for row in range(200)]
    content = "Title\n\na,remark,y\n" + "".join(lines)
    assert columns(read(content, exclude=["remark"])) == [list(range(200))] * 2
    refused(lambda: read(content + "x,one,1\n", exclude=["remark"]), "column 'a', row 214")


@pytest.mark.parametrize("name", ["[ab]*?.csv", 'it\'s "x".csv', "s3:/bucket/t.csv", "~t.csv", "Größe (1).txt"])
def test_a_path_is_just_a_local_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(CLEAN)
    (tmp_path / "ab.csv").write_text("a,b,y\n0,0,0\n")
    assert read_table(TableSettings(path=name.replace(":/", "://"))).values.tolist() == COLUMNS


def test_absent_files_and_folders_are_refused(tmp_path, refused):
    for name in ("absent.csv", "absent.xlsx", "absent.parquet", ""):
        refused(lambda name=name: read_table(TableSettings(path=str(tmp_path / name))), name, "cannot read")


@pytest.mark.parametrize(
    ("name", "delimiter", "shape", "target"),
    [
        ("airfoil_self_noise.dat", "\t", (6, 1503), "TARGET"),
        ("Concrete.csv", ",", (9, 1030), "Y"),
        ("ENB2012_data.csv", ",", (10, 768), "y2"),
        ("yacht_hydrodynamics.data", "\t", (7, 308), "Residuary resistance per unit weight of displacement"),
        ("winequality-red.csv", ";", (12, 1599), "quality"),
    ],
)
def test_real_files_and_their_cousins(shared_data, write, name, delimiter, shape, target):
    path = shared_data / name
    table = read_table(TableSettings(path=str(path), inputs=[str(column) for column in range(1, shape[0])]))
    assert (table.values.shape, table.target_name) == (shape, target)
    by_default = read_table(TableSettings(path=str(path)))
    assert by_default.input_names == [name for name in table.input_names if name != "y1"]
    assert np.array_equal(table.values, np.loadtxt(path, delimiter=delimiter, skiprows=1).T)
    assert any("'y1' is nearly a copy" in note for note in table.notes) == (target == "y2")

    rows = [line.replace('"', "").split(delimiter) for line in path.read_text().splitlines()]
    cousins = [
        "\n".join(";".join(row).replace(".", ",") for row in rows),
        "\n".join("  ".join(cell.rjust(12) for cell in row) for row in rows),
        "Data, as published in 1998\n\n" + path.read_text(),
    ]
    for cousin in cousins:
        assert read_table(TableSettings(path=write(cousin))).digest == by_default.digest
    headerless = write("\n".join(" ".join(row) for row in rows[1:]))
    assert np.array_equal(read_table(TableSettings(path=headerless)).values, table.values)


@pytest.mark.parametrize(
    ("header", "settings", "inputs"),
    [
        ("x,y1,y2", {}, ["x"]),
        ("x,Y1,y2", {"target": "Y1"}, ["x"]),
        ("x,target_1,target_2", {}, ["x"]),
        ("x,y1,y2", {"inputs": ["x", "y1"]}, ["x", "y1"]),
        ("y1,y2,y3", {}, ["y1", "y2"]),
        ("x,t1,t2", {}, ["x", "t1"]),
        ("x1,y1,distance", {}, ["x1", "y1"]),
    ],
)
def test_another_target_is_not_an_input_by_default(tmp_path, header, settings, inputs):
    (tmp_path / "table.csv").write_text(f"{header}\n1.5,2,3\n4,1,7\n2,8,5\n9,3,3\n")
    table = read_table(TableSettings(path=str(tmp_path / "table.csv"), **settings))
    assert table.input_names == inputs
    assert any("another target" in note for note in table.notes) == (len(inputs) == 1)


@pytest.mark.parametrize("header", ["No,b,y", "a,yes,y", "a,b,TRUE", "No,Yes,False", "no,NA,y"])
def test_a_column_may_be_called_no(read, header):
    dataset = read(CLEAN.replace("a,b,y", header))
    assert ([*dataset.input_names, dataset.target_name], columns(dataset)) == (header.split(","), COLUMNS)


def test_no_is_data_in_a_column_of_truth_values(read):
    assert columns(read("no,5\nyes,3\nno,4\n")) == [[0, 1, 0], [5, 3, 4]]
    assert read("no,a,y\nyes,3,1\nno,4,7\nno,2,2\n").input_names == ["no", "a"]


def test_among_words_alone_a_header_is_known_by_not_recurring(read, refused):
    words = np.random.default_rng(9).choice(["ash", "elm", "oak"], (40, 3))
    body = "".join(",".join(row) + "\n" for row in words)
    assert len(read(body).train_target) == len(read("soil,side,tree\n" + body).train_target) == 40
    assert read("ash,side,tree\n" + body).target_name == "tree"
    refused(lambda: read("fir,ash,oak\n" + body), "problem.header")
    refused(lambda: read(("soil,side,tree\n" + body) * 2), "problem.header")
