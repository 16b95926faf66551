"""The integrator, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from sgp.errors import InputError
from sgp.programs.interpolation import input_cubics
from sgp.programs.model import Model
from sgp.programs.models.ode import OdeModel
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL


def system(inputs=(), **rates):
    names = [*rates, *inputs]
    models = [Model(REAL, parse(text, REAL, names), names, f"d{name}/dt") for name, text in rates.items()]
    return OdeModel.of(models).in_time("t")


@pytest.mark.parametrize(
    ("rates", "start", "until", "method"),
    [
        ({"x": "10 * (y - x)", "y": "x * (28 - z) - y", "z": "x * y - 2.5 * z"}, [1, 2, 3], 3, "DOP853"),
        ({"x": "y", "y": "0 - sin(x) + exp(0 - x * x)"}, [0, 0], 20, "DOP853"),
        # Robertson's reactions are so stiff that explicit steps would run out long before the end.
        ({"x": "1e4*y*z - 0.04*x", "y": "0.04*x - 1e4*y*z - 3e7*y*y", "z": "3e7*y*y"}, [1, 0, 0], 1e5, "LSODA"),
    ],
)
def test_simulations_agree_with_scipy(rates, start, until, method):
    def slopes(_, states):
        return [eval(text, vars(np) | dict(zip(rates, states, strict=True))) for text in rates.values()]

    times = np.append(0, np.sort(np.random.default_rng(0).uniform(0, until, 20)))
    wanted = solve_ivp(slopes, (0, until), start, method, times, rtol=1e-11, atol=1e-14).y.T
    errors = np.abs(system(**rates).simulate(start, times) - wanted) / np.abs(wanted).max(axis=0)
    assert errors.max() < 1e-6


def test_a_stiff_system_follows_the_time():
    times = np.linspace(0, 10, 6)
    states = system(["t"], x="1e8 * (cos(t) - x) - sin(t)").simulate({"x": 1}, times)
    np.testing.assert_allclose(states[:, 0], np.cos(times), atol=1e-7)


@pytest.mark.parametrize(
    ("rate", "solution"), [("x * x", lambda t: 1 / (1 - t)), ("0 - 0.5 / x", lambda t: (1 - t) ** 0.5)]
)
def test_states_are_nan_from_a_singularity_on(rate, solution):
    states = system(x=rate).simulate([1], [0, 0.5, 0.9, 1.5, 2])[:, 0]
    np.testing.assert_allclose(states[:3], solution(np.array([0, 0.5, 0.9])), rtol=1e-8)
    assert np.isnan(states[3:]).all()


def test_a_cubic_input_is_integrated_exactly():
    times = np.array([0, 0.3, 1, 1.2, 2.5, 3])
    states = system(["u"], x="u").simulate([0], times, {"u": times**3 - 2 * times})
    np.testing.assert_allclose(states[:, 0], times**4 / 4 - times**2, atol=1e-12)


def test_a_jump_in_an_input_disturbs_no_other_interval():
    cubics = input_cubics(np.arange(10.0), np.repeat([[0.0, 1.0]], 5, axis=1))
    assert np.flatnonzero(cubics[:, 0, 1:].any(axis=1)).tolist() == [4]


def test_a_saved_model_simulates_the_same():
    model, times = system(["t"], x="t - x"), np.linspace(1, 3, 5)
    assert (Model.from_json(model.to_json()).simulate([2], times) == model.simulate([2], times)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [0, 1], {"u": 1}), "one finite number for each of x"),
        (({"y": 1}, [0, 1], {"u": 1}), "needs 'x' in its start"),
        (([1], [1, 0], {"u": 1}), "each greater than the last"),
        (([1], [0, 1]), "needs 'u' in its inputs"),
        (([1], [0, 1], {"u": [1, 2, 3]}), "or one for each time"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        system(["u"], x="u - x").simulate(*arguments)
