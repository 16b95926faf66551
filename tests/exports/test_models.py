"""Names, constants, encodings, classes and sizes."""

import json
import re
import xml.etree.ElementTree as ElementTree
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from exporting import (
    AWKWARD_NAMES,
    Compiled,
    classifier,
    doubling,
    model_of,
    recalculated,
    script,
    table_model,
    tool,
    weighted_sum_of,
)

from sgp.errors import InputError
from sgp.programs.exports import FORMATS, export

GRID = np.array([[a, b] for a in range(-2, 3) for b in range(-2, 3)], float)
LABELS = [["no", 'say "yes"'], [False, True], [7, 3, -1], ["=1+1", "b", "*/"]]
TABLE = {"size": [1.0, None, 4.0], "the colour": [' "blue"', None, "red"], "code": [0, 2.5, 0.0]}
TABLE_PREDICTIONS = [1011.0, 103.0, 1004.0]


def test_any_name_is_harmless_in_python_sympy_and_c(tmp_path):
    model = weighted_sum_of(AWKWARD_NAMES)
    rows = np.eye(len(AWKWARD_NAMES))
    expected = model.predict(rows).tolist()
    python = script(model, "python", tmp_path)
    assert (python["INPUTS"], python["TARGET"]) == (AWKWARD_NAMES, model.target_name)
    assert python["predict"](pd.DataFrame(rows, columns=AWKWARD_NAMES).iloc[:, ::-1]).tolist() == expected
    symbolic = script(model, "sympy", tmp_path)
    assert [symbol.name for symbol in symbolic["inputs"]] == AWKWARD_NAMES
    assert [float(symbolic["expression"].coeff(symbol)) for symbol in symbolic["inputs"]] == expected
    compiled = Compiled(model, tmp_path)
    assert compiled.texts("input_names", len(rows)) == AWKWARD_NAMES
    assert compiled.predict(rows).tolist() == expected


def test_any_name_is_drawn_as_it_is():
    drawing = tool("dot", "-Tsvg", input=weighted_sum_of(AWKWARD_NAMES).export("dot"))
    shown = {text.text for text in ElementTree.fromstring(drawing.stdout).iter("{http://www.w3.org/2000/svg}text")}
    assert {name.replace("\n", " ") for name in AWKWARD_NAMES if name} <= shown
    assert not drawing.stderr


def test_latex_compiles_whatever_the_names(tmp_path):
    models = [
        weighted_sum_of(AWKWARD_NAMES),
        classifier(LABELS[3]),
        model_of("nand(a, if(a, b, xor(a, b)))", domain="boolean"),
    ]
    models += [model_of("prog2(move, if_food(move, left))", ["move", "left"], "ant")]
    models += [model_of("pdiv(aq(a, -1e-7), square(square(b))) - min(logistic(a), psqrt(pow(a, b)))")]
    models += [model_of("a / sin(" * 57 + "b" + ")" * 57)]
    equations = "".join(f"\\[{model.export('latex')}\\]\n" for model in models)
    page = f"\\documentclass{{article}}\\usepackage{{amsmath}}\\begin{{document}}\n{equations}\\end{{document}}"
    (tmp_path / "page.tex").write_text(page, "utf-8")
    tool("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "page.tex", cwd=tmp_path)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a - (b - 1.5e-7)", r"a - \left(b - 1.5 \cdot 10^{-7}\right)"),
        ("2 + -0.5 * square(a + b) / b", r"2 - \frac{0.5 \cdot \left(a + b\right)^{2}}{b}"),
        ("aq(a, -2)", r"\frac{a}{\sqrt{1 + \left(-2\right)^{2}}}"),
    ],
)
def test_latex_reads_as_the_formula(formula, expected):
    assert model_of(formula).export("latex") == f"y = {expected}\n"


def test_constants_keep_every_bit(tmp_path):
    for value in [0.1 + 0.2, -np.pi * 1e-17, 2.0**70 / 3, 9.999999999999998]:
        model = model_of(repr(value))
        assert script(model, "python", tmp_path)["predict"](GRID).tolist() == [value] * len(GRID)
        assert float(script(model, "sympy", tmp_path)["expression"]) == float(model.to_sympy()) == value
        assert Compiled(model, tmp_path).predict(GRID[:1]).tolist() == [value]
        assert repr(value).partition("e")[0] in model.export("latex") and repr(value) in model.export("dot")
        literals = re.findall(r"[-+]?[\d.]+(?:E[-+]\d+)?", model.export("excel"))
        assert all(len(re.sub(r"\D", "", text.partition("E")[0]).lstrip("0")) <= 15 for text in literals)
        assert float(sum(Fraction(float(text)) for text in literals)) == value


def test_python_takes_the_tables_own_columns(tmp_path):
    predict = script(table_model(), "python", tmp_path)["predict"]
    assert predict(TABLE).tolist() == predict(pd.DataFrame(TABLE).convert_dtypes()).tolist() == TABLE_PREDICTIONS
    blanks = model_of("a + b", encoding=[{"column": "a", "imputed": 2.5}, {"column": "b"}])
    rows = pd.DataFrame({"a": [np.nan, np.inf, 1], "b": [1, 2, np.nan]})
    for function in (blanks.predict, script(blanks, "python", tmp_path)["predict"]):
        np.testing.assert_array_equal([function(rows), function(rows.to_numpy())], [[3.5, 4.5, np.nan]] * 2)
    assert predict({"size": ["yes"], "the colour": ["n/a"], "code": ["2.50"]}).tolist() == [101.5]
    for change, complaint in [({"the colour": ["RED"] * 3}, "not among"), ({"code": [None] * 3}, "missing")]:
        with pytest.raises(ValueError, match=complaint):
            predict(TABLE | change)
    with pytest.raises(ValueError, match="no column 'code'"):
        predict(pd.DataFrame(TABLE).drop(columns="code"))


def test_a_category_without_an_input_is_predicted_alike(tmp_path):
    encoding = [{"column": "kind", "category": "u", "untrained": ["w"]}, {"column": "kind", "category": "v"}]
    model, rows = model_of("a + 2*b", encoding=encoding), pd.DataFrame({"kind": ["u", "v", "w"]})
    assert script(model, "python", tmp_path)["predict"](rows).tolist() == model.predict(rows).tolist() == [1, 2, 0]
    assert '"w"' in model.export("excel")


def test_c_encodes_categories(tmp_path):
    compiled, rows = Compiled(table_model(), tmp_path), np.zeros((3, 7))
    rows[:, 0] = [1, np.nan, 4]
    for row, colour, code in zip(rows, [b'"blue"', None, b"red"], [b"0", b"2.5", b"0"], strict=True):
        assert compiled.library.set_category(row.ctypes, b"the colour", colour)
        assert compiled.library.set_category(row.ctypes, b"code", code)
    assert compiled.predict(rows).tolist() == TABLE_PREDICTIONS
    assert not compiled.library.set_category(rows[0].ctypes, b"the colour", b"RED")


@pytest.mark.parametrize("labels", LABELS)
def test_classifiers_give_their_labels(labels, tmp_path):
    model = classifier(labels)
    expected, python, compiled = (
        model.predict(GRID).tolist(),
        script(model, "python", tmp_path),
        Compiled(model, tmp_path),
    )
    assert set(expected) == set(labels)
    assert python["predict"](GRID).tolist() == [labels[index] for index in compiled.predict(GRID)] == expected
    np.testing.assert_allclose(python["predict_proba"](GRID), model.predict_proba(GRID))
    assert compiled.predict([[np.nan, 0]]).tolist() == [-1]
    with pytest.raises(ValueError, match="undefined on row 1"):
        python["predict"]([[np.nan, 0]])
    a, b = sympy.symbols("a b", real=True)
    scores = a - b if len(labels) == 2 else dict(zip(labels, [0, a, -b], strict=True))
    assert (
        model.to_sympy() == script(model, "sympy", tmp_path)["expression" if len(labels) == 2 else "scores"] == scores
    )


@pytest.mark.long
def test_a_spreadsheet_encodes_categories_and_gives_labels(tmp_path):
    rows = [[size, None, colour, code] for size, colour, code in zip(*TABLE.values(), strict=True)]
    cases = [(table_model().export("excel"), row) for row in [*rows, [1, 0, "RED", 0], [1, 0, "red", None]]]
    cases += [(table_model().export("excel"), ["yes", 0, "red", 0]), (model_of("a + b").export("excel"), [None, 1])]
    cases += [(model_of("b").export("excel"), [None, 1])]
    expected = [*TABLE_PREDICTIONS, *["#N/A"] * 4, 1.0]
    for model in map(classifier, LABELS):
        cases += [(model.export("excel"), row) for row in GRID.tolist()]
        expected += model.predict(GRID).tolist()
    for case, text, value in zip(cases, recalculated(cases, tmp_path), expected, strict=True):
        assert (text if isinstance(value, str) else float({"TRUE": 1, "FALSE": 0}.get(text, text))) == value, case


def test_an_astronomic_tree_exports_from_its_graph(tmp_path):
    model, rows = doubling(700), np.array([[0.0], [-2.0], [1.5]])
    assert model.size > 10**200
    np.testing.assert_allclose(script(model, "python", tmp_path)["predict"](rows), model.predict(rows), rtol=1e-6)
    np.testing.assert_allclose(Compiled(model, tmp_path).predict(rows), model.predict(rows), rtol=1e-6)
    assert "t[9]" not in model.export("c"), "variables are used again"
    assert model.export("dot").count("->") < 2 * len(model.graph.words)
    for format in ("sympy", "latex", "excel"):
        with pytest.raises(InputError, match=f"{format}; export it as python"):
            model.export(format)


@pytest.mark.parametrize(("format", "levels"), [("excel", 63), ("latex", 60), ("sympy", 50)])
def test_nesting_is_refused_just_past_each_limit(format, levels):
    """A spreadsheet's 64th level checks the cells."""
    assert model_of("sin(" * levels + "a" + ")" * levels).export(format)
    with pytest.raises(InputError, match=f"{levels + (format == 'excel')} levels"):
        model_of("sin(" * (levels + 1) + "a" + ")" * (levels + 1)).export(format)


def test_nested_protected_divisions_stay_small_in_sympy():
    formula = "a"
    for step in range(12):
        formula = f"pdiv(b, {formula} - {step % 3})"
    model = model_of(formula)
    expression, (a, b) = model.to_sympy(), sympy.symbols("a b", real=True)
    for row in ([0.0, 2.0], [2.0, 2.0], [0.5, -1.0]):
        assert float(expression.subs({a: row[0], b: row[1]})) == pytest.approx(model.predict([row])[0])
    shallow = model_of("pdiv(a, plog(b))").to_sympy()
    assert float(shallow.diff(b).subs({a: 3, b: sympy.E})) == pytest.approx(-3 / np.e)
    assert shallow.rewrite(sympy.Piecewise).subs({a: 3, b: 0}) == 1


@pytest.mark.parametrize("node", ["__import__('os')", ["add", 0, 5], ["add", 0], {"input": "0] + [1"}, ["add", 0, "0"]])
def test_a_damaged_model_never_becomes_code(node):
    saved = json.loads(model_of("a").to_json())
    for format in set(FORMATS) - {"dot"}:
        with pytest.raises(InputError, match="damaged"):
            export(json.dumps(saved | {"nodes": [*saved["nodes"], node]}), format)
