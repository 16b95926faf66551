"""Constraints of sign, range and monotony, against dense sampling."""

import numpy as np
import pandas as pd
import pytest
from running import INLINE, sgp

from islands import SymbolicRegressor
from sgp.errors import InputError
from sgp.problems.input_ranges import InputRanges
from sgp.programs.constraints import constraints_on
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.parser import parse
from sgp.programs.primitives import primitives_of
from sgp.randomness import stream
from sgp.trees import growth
from sgp.trees.alphabet import alphabet

NAMES, BOX = ["a", "x"], np.array([[0.5, 5.5], [-2.4, 2.4]])


def constraints_of(*texts):
    return constraints_on(texts, "y", ["y"], NAMES, [{"column": name} for name in NAMES], BOX)


def grid(box, points=101):
    """Of shape (inputs, points, points), with the box's faces."""
    return np.array(np.meshgrid(*(np.linspace(*ends, points) for ends in box), indexing="ij"))


def data(rows=100):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"a": rng.uniform(1, 5, rows), "x": rng.uniform(-2, 2, rows)}), rng.normal(size=rows)


@pytest.mark.parametrize(
    "functions",
    [
        ["add", "sub", "mul", "div", "square", "sqrt", "log", "exp", "sin", "cos", "pow"],
        pytest.param(list(primitives_of("real")), marks=pytest.mark.long),
    ],
)
def test_what_is_proved_holds_on_a_dense_grid_and_most_of_what_holds_is_proved(functions):
    symbols = alphabet("real", functions, 2, [2, 3], (-2, 2))
    trees = growth.ramped(symbols, 800, "ramped", (1, 4), 40, stream("shapes"))
    values = Batch(lower(trees), grid(BOX, 49).reshape(2, -1)).outputs().reshape(-1, 49, 49)
    with np.errstate(all="ignore"):
        slack = 1e-9 * (1 + np.abs(values).max(axis=(1, 2), keepdims=True))
        holding = {
            "y>0": values > 0,
            "-1<=y<=2": (values >= -1) & (values <= 2),
            "increasing(x)": np.diff(values, axis=2) >= -slack,
            "decreasing(a)": np.diff(values, axis=1) <= slack,
        }
    for text, holds in holding.items():
        holds = holds.all(axis=(1, 2)) & np.isfinite(values).all(axis=(1, 2))
        is_proved = constraints_of(text).are_kept(trees)
        assert not (is_proved & ~holds).any(), text
        assert is_proved.sum() > 0.75 * holds.sum() > 40, text


@pytest.mark.parametrize(
    ("formula", "text", "is_kept"),
    [
        ("x*x", "y>=0", True),
        ("x*x", "y>0", False),
        ("x*x*x", "increasing(x)", True),
        ("a*exp(x)/(a+exp(x))", "increasing(a)", True),
        ("exp(2*x)/(1+exp(2*x))", "y<=1", True),
        ("1 - 2*exp(-1e8*(x-0.123)^2)", "y>=0", False),  # a dip that no grid would find
        ("x + 0.001*sin(1001*x)", "increasing(x)", False),
        ("0 - 1/x", "increasing(x)", False),  # it rises everywhere but at its pole
        ("x + if(x-1, 0, 1)", "increasing(x)", False),
    ],
)
def test_cases_that_plain_intervals_or_sampling_get_wrong(formula, text, is_kept):
    assert constraints_of(text).are_kept(Forest.of([parse(formula, "real", NAMES)]))[0] == is_kept


def test_bounds_on_an_input_say_where_the_constraints_hold():
    tree = Forest.of([parse("x*(2-x)", "real", NAMES)])
    assert constraints_of("increasing(x)", "x<=0.99").are_kept(tree)[0]
    assert not constraints_of("increasing(x)", "x<=1.01").are_kept(tree)[0]


@pytest.mark.parametrize("others", [{}, pytest.param({"template": "f(a)*g(x)"}, marks=pytest.mark.long)])
def test_every_model_of_the_front_keeps_them_over_the_box(others):
    frame, noise = data()
    y, constraints = frame.a * np.maximum(frame.x, 0) + 0.3 * noise, ["y>=0", "increasing(x)", "increasing(a)"]
    points = grid(InputRanges(frame.to_numpy().T).box)

    def are_kept(model):
        values = model.predict(points.reshape(2, -1).T).reshape(points.shape[1:])
        return values.min() >= 0 and min(np.diff(values, axis=axis).min() for axis in (0, 1)) >= -1e-9

    free, held = (
        SymbolicRegressor(constraints=given, generations=4, population=100, **others).fit(frame, y)
        for given in (None, constraints)
    )
    assert not are_kept(free.model_)
    assert len(held.front_) > 2 and all(map(are_kept, [held.model_, *held.front_.model]))
    assert held.run_["best_error"] < 0.5 * y.std()


def test_the_command_says_when_the_data_contradict_one_and_only_a_constant_is_left(tmp_path):
    frame = data()[0]
    frame[["a"]].assign(y=2 * frame.a).to_csv(tmp_path / "t.csv", index=False)
    given = "problem=csv", f"problem.path={tmp_path / 't.csv'}", "problem.constraints=[y>0,decreasing(a)]"
    reply = sgp("run", *INLINE, *given, "budget.generations=2", "engine.population=30", f"out={tmp_path / 'out'}")
    assert "The data contradict decreasing(a)" in reply.out and "contradict y>0" not in reply.out, reply
    assert "fits better than a constant" in reply.out


def test_an_estimator_warns_of_a_range_that_the_data_contradict():
    frame = data()[0]
    with pytest.warns(UserWarning, match="The data contradict y>0"):
        SymbolicRegressor(constraints=["y>0"], generations=2, population=30).fit(frame, frame.a * frame.x)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (["positive"], "should look like"),
        (["increasing(xx)"], "did you mean 'x'"),
        (["z>0"], "unknown column 'z'"),
        (["1<y<0"], "no number keeps"),
        (["y>3", "y<2"], "no value of 'y' keeps them all"),
        (["y<0"], "no training row of 'y' is in the range"),
        (["0<x<1"], "only says where"),
    ],
)
def test_faulty_constraints_are_refused_by_name(constraints, message):
    frame = data()[0]
    with pytest.raises(InputError, match=message):
        SymbolicRegressor(constraints=constraints).fit(frame, frame.a.rename("y"))
