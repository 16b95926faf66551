"""Models' formulas: how they read, and that every reader gets the same values from them."""

import math
from random import Random

import numpy as np
import pytest
import sympy
from oracles import random_tree, words_of

from sgp.programs.closed_forms import closed_forms
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.primitives import primitives_in
from sgp.programs.words import constant

NAMES, ROWS = ["x", "y"], np.random.default_rng(0).uniform(-2, 3, (40, 2))
ARITIES = {"add": 2, "sub": 2, "mul": 2, "div": 2, "square": 1, "sqrt": 1, "log": 1, "sin": 1, "pow": 2}
LEAVES = [0, 1, 0, 1, -1.0, 3.0, -0.0, 0.75, -4.7, 1e-7, -2 / 3, -math.pi, 1 / (4 * math.pi), math.sqrt(2 * math.pi)]


def model_of(tree, names=NAMES):
    return Model("real", np.array(words_of(tree)) if isinstance(tree, tuple) else tree, names, "t")


@pytest.mark.parametrize(
    ("tree", "text"),
    [
        (("mul", -1.0, ("square", 0)), "-x**2"),
        (("square", ("mul", -1.0, 0)), "(-x)**2"),
        (("add", 0, -4.7), "x - 4.7"),
        (("sub", 0, ("div", 1, ("mul", -2.0, 0))), "x + y / (2 * x)"),
        (("div", 0, ("mul", 4 * math.pi, 1)), "x / (4 * pi * y)"),
        (("mul", -2 / 3, ("pow", 0, 0.75)), "-2/3 * x**(3/4)"),
        (("mul", 1 / math.sqrt(2 * math.pi), ("pow", ("add", 0, 0.75), -1.37)), "1/sqrt(2 * pi) * (x + 0.75)**(-1.37)"),
        (("pow", 0, 1), "pow(x, y)"),
        (("mul", 3.14159265358979, 0), "3.14159265358979 * x"),
    ],
)
def test_printed_form(tree, text):
    assert model_of(tree).formula == text


def test_an_input_called_pi_is_not_the_number():
    assert model_of(("mul", 2 * math.pi, 0), ["pi"]).formula == "2 * 3.141592653589793 * pi"


@pytest.mark.parametrize("lacking", [(), ("sub",), ("square",)])
def test_a_formula_reads_back_to_the_same_bits_within_the_runs_functions(lacking):
    random, arities = Random(0), {name: arity for name, arity in ARITIES.items() if name not in lacking}
    for _ in range(300):
        model = model_of(np.array(words_of(random_tree(random, arities, LEAVES, 4))))
        tree = parse(model.formula, "real", NAMES, arities)
        assert {function.name for function in primitives_in(tree)} <= set(arities)
        np.testing.assert_array_equal(model_of(tree).predict(ROWS), model.predict(ROWS), model.formula)


def test_every_closed_form_gives_its_own_bits_and_sympy_agrees():
    models = {value: model_of(np.array([constant(value)])) for value in closed_forms()}
    for value, model in models.items():
        assert model_of(parse(model.formula, "real", NAMES)).predict(ROWS[:1])[0] == value
    for value in list(models)[::7]:
        assert float(sympy.parse_expr(models[value].formula)) == pytest.approx(value, rel=1e-15)


def test_every_export_has_powers_signs_and_closed_forms():
    model = model_of(("add", ("div", ("pow", 0, 0.75), 4 * math.pi), ("mul", -1.0, 1)))
    x, y = sympy.symbols("x y", real=True)
    assert model.to_sympy() == x ** sympy.Rational(3, 4) / (4 * sympy.pi) - y
    assert model.export("latex") == "t = \\frac{x^{\\frac{3}{4}}}{4 \\cdot \\pi} - y\n"
    assert "np.power(x, 3.0 / 4.0) / (4.0 * np.pi) - y" in model.export("python")
    assert "pow(x[0], 3.0 / 4.0) / (4.0 * 3.141592653589793) - x[1]" in model.export("c")
    assert "POWER(A2,3/4)/(4*PI())-B2" in model.export("excel")
