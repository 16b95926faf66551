import json
from random import Random

import numpy as np
import pandas as pd
import pytest
from oracles import BOOLEAN, REAL, arities, evaluate, random_tree, words_of

from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.parser import parse

NAMES = ["x", 'a "b"', "Größe"]


def model_of(tree, domain="real"):
    return Model(domain, np.array(words_of(tree, domain)), NAMES, "y", [{"column": name} for name in NAMES])


@pytest.mark.parametrize(
    ("domain", "functions", "constants"),
    [("real", REAL, [0.0, -0.0, 1.0, 0.1, 5e-324, -1e308]), ("boolean", BOOLEAN, [])],
)
def test_a_saved_model_comes_back_word_for_word(domain, functions, constants):
    random = Random(0)
    for _ in range(200):
        model = model_of(random_tree(random, arities(functions), [0, 1, 2, *constants], random.randrange(6)), domain)
        loaded = Model.from_json(model.to_json())
        assert loaded.tree.tolist() == model.tree.tolist()
        assert loaded.to_json() == model.to_json()
        assert (loaded.domain, loaded.input_names, loaded.encoding) == (domain, NAMES, model.encoding)


def saved(nodes, version=1):
    names = {"inputs": ["u", "v"], "target": "y", "encoding": None}
    return json.dumps({"format": version, "domain": "real", **names, "nodes": nodes})


def test_format_1_stays_readable():
    model = Model.from_json(saved([{"input": 1}, 2.5, ["sub", 0, 1], ["mul", 2, 2]]))
    assert model.formula == "(v - 2.5) * (v - 2.5)"
    assert model.used_inputs == [1]
    assert model.predict([[9, 0.5], [9, 3.5]]).tolist() == [4, 1]


def test_a_newer_format_is_refused():
    with pytest.raises(InputError, match="upgrade"):
        Model.from_json(saved([1.0], version=99))


@pytest.mark.parametrize(
    "nodes",
    [
        [],
        [{"input": 2}],
        [{"input": -1}],
        [{"input": 0}, ["add", 0]],
        [{"input": 0}, ["sin", 0, 0]],
        [["sin", 0]],
        [1.0, ["sin", -1]],
        [float("nan")],
    ],
    ids=str.split("empty beyond negative few many cycle backwards nan"),
)
def test_a_damaged_model_is_refused_before_a_kernel_sees_it(nodes):
    with pytest.raises(InputError, match="damaged"):
        Model.from_json(saved(nodes))


@pytest.mark.parametrize(("doublings", "size"), [(30, "2,147,483,647 nodes"), (1000, "about 10^301.3 nodes")])
def test_an_immense_formula_is_refused_with_its_size_but_its_model_works(doublings, size):
    text = saved([{"input": 0}, *(["add", node, node] for node in range(doublings))])
    model = Model.from_json(text)
    assert model.predict([[3, 0]]).tolist() == [3 * 2.0**doublings]
    assert model.to_json() == text
    assert size in model.caption
    with pytest.raises(InputError, match="too long to write out"):
        _ = model.formula


def test_a_size_is_exact_and_then_never_overflows():
    sizes = [Model.from_json(saved([1.0, *(["add", at, at] for at in range(count))])).size for count in (52, 5000)]
    assert sizes == [2**53 - 1, 2**5001]


def test_boolean_predictions():
    tree = ("if", 0, ("nand", 1, 2), ("not", 2))
    cases = np.indices((2, 2, 2)).reshape(3, 8).astype(bool)
    assert model_of(tree, "boolean").predict(cases.T).tolist() == evaluate(tree, cases, BOOLEAN).tolist()


@pytest.mark.parametrize(
    ("domain", "rows"), [("real", [1, 2, 3]), ("real", [[1, 2]]), ("boolean", [[0, 1, 2]]), ("ant", [[0, 0, 0]])]
)
def test_predictions_that_make_no_sense_are_refused(domain, rows):
    with pytest.raises(InputError):
        model_of(0, domain).predict(rows)


@pytest.mark.parametrize(
    ("opening", "closing", "step"),
    [
        ("abs(", ")", lambda x, inner: abs(inner)),
        ("x * x - (", ")", lambda x, inner: x * x - inner),
        ("(", ") + x", lambda x, inner: inner + x),
    ],
)
def test_a_tree_2000_deep_evaluates_prints_and_saves(opening, closing, step):
    tree = parse(opening * 2000 + "x" + closing * 2000, "real", ["x"])
    assert Forest.of([tree]).depths()[0] >= 2000
    model = Model.from_json(Model("real", tree, ["x"], "y").to_json())
    expected = x = np.linspace(-3, 3, 300)
    for _ in range(2000):
        expected = step(x, expected)
    np.testing.assert_array_equal(model.predict(x[:, None]), expected)
    np.testing.assert_array_equal(parse(model.formula, "real", ["x"]), tree)


def test_a_data_frames_columns_are_matched_by_name():
    model = Model("real", parse("a - b", "real", ["a", "b"]), ["a", "b"], "y")
    assert model.predict(pd.DataFrame({"y": ["?"], "b": [1], "a": [5]})).tolist() == [4]
    assert model.predict(pd.DataFrame([[5, 1]])).tolist() == [4]
    with pytest.raises(InputError, match="no column 'a'"):
        model.predict(pd.DataFrame({"c": [5], "b": [1]}))
