import importlib
import math
import pickle

import numpy as np
import pytest
from running import INLINE, SMALL, refusal, run, sgp

from sgp.plugins.code import user_request
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.primitives import primitive
from sgp.programs.users_functions import without_plugins

FUNCTIONS = """
import math
from math import sin as sine

import numpy as np

from sgp.plugins import primitive

def half(x):
    return x / 2

def branches(a, b, c):
    if a <= b and not c:
        return min(a, c, 0.5) ** 3
    if a != 1 or b >= 2:
        return (a > c) * half(b) - 2**c + abs(a) ** 1.5
    return float(np.clip(np.where(b < 0, a, c), -1, 1))

def smooth(x):
    return sine(x) + math.log1p(x * x - 0.5) * np.tanh(x) + math.log(x * x + 1, 3) + (x * x + 1) ** -2

def others(a, b):
    signs = math.copysign(math.hypot(a, b), b) + np.sign(a) * ((a > 0) & (b > 0))
    return signs + np.logaddexp(a, b) + math.sinh(b) + np.cosh(b) * math.expm1(b) + (1 + a * a) ** b

def halvings(x):
    count = 0
    while 1 < x < math.inf:
        x, count = half(x), count + 1
    return count + math.atan(x)

def angles(a, b):
    return math.atan2(a, b) + np.arctan(a) + math.asin(math.tanh(b)) * math.acos(math.sin(a)) + math.erf(a - b)

def rounding(a, b, c):
    return a % (c + 0.1) + 7 // (b + 0.3) + math.floor(a) * math.ceil(c) + int(c) + round(a) + (a * 1e30) % -0.7

def caught(a, b, c):
    try:
        return a / b + math.log(c)
    except ZeroDivisionError:
        return 1
    except ValueError:
        return capped(a * 10 + 300) / 1e300

def capped(x):
    try:
        return math.exp(x + 10 * (x > 699))
    except OverflowError:
        return 3e300

def masked(a, b, c):
    with np.errstate(all="ignore"):
        ratio, root = np.divide(a, b), np.sqrt(c)
        return np.where(np.isfinite(ratio), ratio, 1.0) + np.isnan(root) + (root if root >= 0 else 5) + np.isinf(ratio)

@primitive(formula="abs(x) * sqrt(1 + y*y)")
def stated(x, y):
    return abs(x) * math.cosh(math.asinh(y))
"""
POINTS = np.array([(a, b, c) for a in (-7.5, -1, 0, 0.3, 1, 40) for b in (-2, 0, 1, 2) for c in (-1.25, 0, 3)], float)


def model_of(formula):
    with user_request():
        return Model("real", parse(formula, "real", "abc"), list("abc"), "y")


def in_python(name, arity):
    return [getattr(importlib.import_module("mine"), name)(*point) for point in POINTS[:, :arity].tolist()]


ARITIES = {"branches": 3, "smooth": 1, "others": 2, "angles": 2, "rounding": 3, "caught": 3, "masked": 3}


@pytest.mark.parametrize(("name", "arity"), [*ARITIES.items(), ("stated", 2), ("halvings", 1)])
def test_the_compiled_function_and_its_printed_form_agree_with_python(write, name, arity):
    write(FUNCTIONS)
    model = model_of(formula := f"mine.{name}({', '.join('abc'[:arity])})")
    assert model.formula == formula
    np.testing.assert_allclose(model.predict(POINTS), in_python(name, arity), 1e-13, 1e-15)
    assert (len(primitive("real", f"mine.{name}").plugin.fingerprint) == 2) == (name in ARITIES), "it has steps"
    if name in ("halvings", "rounding"):
        with pytest.raises(ValueError, match="no printed form"):
            without_plugins(model.graph)
    else:
        printed = model.with_program(without_plugins(model.graph))
        assert "mine" not in printed.formula
        np.testing.assert_allclose(printed.predict(POINTS), in_python(name, arity), 1e-13, 1e-15)


def test_the_maths_library_gives_way_to_our_own_functions(write):
    write("import math\ndef wave(x): return math.sin(math.exp(x))")
    rows = np.random.default_rng(0).normal(size=(2000, 3))
    assert model_of("mine.wave(a)").predict(rows).tolist() == model_of("sin(exp(a))").predict(rows).tolist()


def test_derivatives_follow_a_function_in_the_registry_whether_or_not_they_were_given(write):
    from sgp.programs.words import index_of, symbol

    write("import math\ndef f(a, b): return a * a * math.sin(b)")
    model_of("mine.f(a, b) + primitive.softplus(a)")
    a, b, _ = POINTS.T
    exact = {("mine.f", 0): 2 * a * np.sin(b), ("mine.f", 1): a * a * np.cos(b)}
    exact["primitive.softplus", 0] = 1 / (1 + np.exp(-a))
    for (name, place), expected in exact.items():
        function = primitive("real", name)
        tree = [*(symbol(index, 0) for index in range(function.arity))]
        tree.append(symbol(index_of(function.word) + 1 + place, function.arity))
        np.testing.assert_allclose(
            Model("real", np.array(tree), list("abc"), "y").predict(POINTS), expected, 1e-6, 1e-6
        )


@pytest.mark.parametrize("body", ["x * scale.FACTOR", "math.asinh(x) * scale.FACTOR"], ids=["vector", "scalar"])
def test_an_edit_to_an_imported_module_is_compiled_anew(write, body):
    write(f"import math, scale\ndef f(x): return {body}")
    write("FACTOR = 2", "scale.py")
    before = model_of("mine.f(a)")
    write("FACTOR = 6", "scale.py")
    np.testing.assert_allclose(model_of("mine.f(a)").predict(POINTS), 3 * before.predict(POINTS))
    assert before.predict(POINTS)[-1] == 2 * (math.asinh(40) if "asinh" in body else 40)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("def f(x):\n    return 1 / x", ["at 0.0", "ZeroDivisionError", 'mine.py", line 3', "return 1 / x"]),
        ("def f(x): return math.sqrt(x)", ["at -1.0", "math.nan"]),
        ("def f(x): return x ** 0.5", ["a real number at -1.0"]),
        ("def f(x): return x if x > 0 else None", ["a real number at 0.0, not None"]),
        ("def f(x): return x + random.random()", ["different values for the same arguments"]),
        ("def f(x):\n    while x > 1: x /= 2\n    return x", ["at inf", "has not returned"]),
        ("def f(a, b, c, d): return a", ["1 to 3 numbers"]),
        ("def f(x): return float(len(json.dumps(x + 0.0)))", ["cannot be compiled"]),
        ("@primitive(derivative=math.sin)\ndef f(x): return math.cos(x)", ["derivative of mine.f in x is wrong"]),
        ("@primitive(inverse=lambda y: y + 1)\ndef f(x): return x + 1", ["inverse of mine.f in x is wrong"]),
        ("@primitive(formula='x*x')\ndef f(x): return x + x", ["the formula of mine.f gives 1 and not 2 at (1.0,)"]),
    ],
)
def test_a_function_that_fails_its_trial_is_refused_before_the_run(write, folder, text, expected):
    write(f"import json, math, random; from sgp.plugins import primitive\n{text}")
    reply = sgp("run", *SMALL, *INLINE, "engine.functions=[add,mine.f]")
    assert reply.status == 2 and all(part in reply.err for part in expected), reply.err
    assert not (folder / "results").exists()


def test_a_pickled_model_names_its_function(write):
    write("import functools, math\ndef f(x, rate): return math.exp(rate * x)\ndecay = functools.partial(f, rate=-2)")
    pickled = pickle.dumps(model_of("mine.decay(a)"))
    assert b"mine.decay" in pickled
    np.testing.assert_allclose(pickle.loads(pickled).predict(POINTS), np.exp(-2 * POINTS[:, 0]))


def test_a_boolean_problem_refuses_a_real_function():
    assert "boolean" in refusal("run", "problem=parity", "engine.functions=[and,primitive.ramp]", *INLINE)


def test_a_model_refuses_a_function_that_has_changed_but_not_other_edits(write, folder):
    write("def f(x): return x * x")
    given = "engine.functions=[mine.f]", "engine.initial_programs=[mine.f(x)]", "budget.generations=0"
    run("out", *SMALL, *given)
    (folder / "rows.csv").write_text("x\n3\n")
    write("def f(x): return x * x\ndef other(): pass")
    assert sgp("predict", "out", "rows.csv", "--trust", "mine").out == "prediction\n9.0\n"
    write("def f(x): return x * x + (x > 1e6)")
    assert "mine.f has changed" in refusal("predict", "out", "rows.csv", "--trust", "mine")
