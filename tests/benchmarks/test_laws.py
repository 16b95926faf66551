"""The benchmark `laws`: its judge of exact formulas, its rows, and its file of results."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import laws
from benchmarks.support.exactness import judge, to_significant_digits
from benchmarks.support.law_suites import Law, read_laws
from benchmarks.support.options import Options
from benchmarks.support.trials import results_of, selected
from sgp.errors import InputError

RANGES = {"a": (1, 2), "b": (3, 5), "gamma": (1, 5), "x": (-2, 2)}
POINTS = {name: np.random.default_rng(at).uniform(*ends, 50) for at, (name, ends) in enumerate(RANGES.items())}
OPTIONS = Options(quick=False, data=None)


@pytest.mark.parametrize(
    ("truth", "found", "verdict"),
    [
        ("a*b", "3 + 1.0001 * a * b", "exact"),
        ("a*b", "2.5 * a * b + 0.00004 * gamma", "exact"),
        ("a*b", "3 + 2 * a * b", "wrong"),
        ("a*b", "a * b + 0.002 * a", "wrong"),
        ("a*b", "0.0002 * a * b", "wrong"),
        ("a*b", "a * b / (x - x)", "wrong"),
        ("a/(4*pi*b) + x", "0.0795775 * exp(log(a / b)) + x", "exact"),
        ("a/(4*pi*b) + x", "x + a / (4 * pi * b)", "exact"),
        ("a/(4*pi*b) + x", "0.0785 * a / b + x", "wrong"),
        ("gamma*(a + b/3)/pi", "0.31831 * gamma * a + 0.106103 * gamma * b", "exact"),
        ("a**(1/3)*b**1.5", "pow(a, 0.33334) * b * sqrt(b)", "exact"),
        ("a**(1/3)*b**1.5", "a^0.335 * b^1.5", "wrong"),
        ("a + b/16", "a + 0.06250000000001 * b", "exact"),
        ("a*sin(x)", "a * cos(x - pi / 2)", "exact"),
        ("a*sin(x)", "a * cos(x - 1.5708)", "wrong"),
        ("sin(x)*cos(x)", "0.5 * sin(2.0 * x)", "exact"),
        ("a*b", "sqrt(square(a)) * b", "exact"),
        ("x*b", "sqrt(square(x)) * b", "wrong"),
        ("x/sqrt(1 - a**2/b**2)", "x * b * pow(b * b - a * a, -0.5)", "exact"),
        ("x/sqrt(1 - a**2/b**2)", "x * (1 + 0.5 * square(a / b) + 0.375 * (a / b)^4)", "wrong"),
        ("1/(1/a + x/b/9)", "a * b / (b + 0.11111 * x * a)", "exact"),
        ("b - a", "sqrt(square(a - b))", "unproved"),
    ],
)
def test_verdicts(truth, found, verdict):
    assert judge(found, truth, POINTS) == verdict


def test_tiny_constants_keep_three_significant_digits():
    truth = "6.674e-11*a + 2.5e-12*b"
    assert judge("6.6712e-11 * a + 2.501e-12 * b", truth, POINTS, to_significant_digits) == "exact"
    assert judge("6.6712e-11 * a + 2.52e-12 * b", truth, POINTS, to_significant_digits) == "wrong"
    assert judge("1e-11 * x", truth, POINTS) == "wrong"


def test_a_rate_must_be_equal_and_not_merely_in_proportion():
    found = ["-0.50001 * x", "-x", "1 - 0.5 * x"]
    assert [judge(text, "-x/2", POINTS, up_to_constant=False) for text in found] == ["exact", "wrong", "wrong"]


def test_noise_goes_on_the_training_target_alone():
    train, test = Law(suite="", name="", formula="a*x", ranges=RANGES).split(seed=0, noise=0.1)
    clean = train.inputs["a"] * train.inputs["x"]
    assert (len(train.target), len(test.target)) == (750, 250)
    assert np.std(train.target - clean) == pytest.approx(0.1 * np.sqrt(np.mean(clean**2)), rel=0.1)
    assert np.array_equal(test.target, test.inputs["a"] * test.inputs["x"])


@pytest.fixture
def suite(tmp_path):
    units = {"a": [1, -0.5, 0, 0, 0], "b": [0] * 5, "y": [1, -0.5, 0, 0, 0]}
    ranges = {"a": [1, 2], "b": [1, 2]}
    entries = [
        {"name": "feynman_1", "formula": "a/b", "ranges": ranges, "output": "y", "units": units, "role": "tuning"},
        {"name": "feynman_2", "formula": "a*b", "ranges": ranges, "role": "judging"},
    ]
    (tmp_path / "formulas.jsonl").write_text("\n".join(map(json.dumps, entries)))
    return read_laws(tmp_path, textbook=tmp_path / "none")


def test_a_law_is_found_and_its_units_are_named(suite):
    trial = laws.planned(list(suite.values()), replace(OPTIONS, overrides=("budget.generations=3",)))[0]
    assert trial.settings == "budget.generations=3"
    assert laws.run(suite, trial)["verdict"] == "exact"
    assert suite["feynman_1"].unit_names() == {"a": "m^1*s^-0.5", "b": "dimensionless", "target": "m^1*s^-0.5"}


def test_trials_are_selected_and_resumed(suite, tmp_path):
    options = replace(OPTIONS, tuning=True, only=("side=s*", "noise=0", "seed=1-2"), results=tmp_path)
    trials = selected(laws.planned(list(suite.values()), options), options, seed="0")
    assert [(trial.name, trial.seed, trial.units) for trial in trials] == [
        ("feynman_1", seed, units) for seed in (1, 2) for units in ("no", "yes")
    ]
    results_of("laws", trials[:1], lambda trial: {"r2": -np.inf}, options)
    assert [row["r2"] for row in results_of("laws", trials, lambda trial: {"r2": 1}, options)] == [-np.inf, 1, 1, 1]
    with pytest.raises(InputError, match=r"0\.2"):
        selected(trials, replace(OPTIONS, only=("noise=0.2",)))
