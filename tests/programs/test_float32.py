import hashlib
import os
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from oracles import CORRECTLY_ROUNDED, REAL, arities, forest_of, random_tree

from sgp.programs import reductions, schedule
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch, padded

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 3e38, -1e30, 1e-45, 1e-30, 1e300, 1e-300]
LEAVES = [0, 1, 2, 0, 1, 2, 0.0, 0.1, -2.5, 1e30, 1e300]
ELEMENTARY = ["sin", "cos", "exp", "log", "tanh", "log1pabs"]


def awkward_inputs(rows):
    rng = np.random.default_rng(rows)
    return np.where(rng.random((3, rows)) < 0.2, rng.choice(SPECIAL, (3, rows)), rng.normal(size=(3, rows)))


def programs(functions, count=200):
    random = Random(0)
    return [random_tree(random, arities(functions), LEAVES, random.randrange(6)) for _ in range(count)]


def batch(trees, inputs, precision=np.float32):
    return Batch(lower(forest_of(trees)), np.asarray(inputs), precision)


def bits(values):
    return np.where(np.isnan(values), np.nan, values).astype(np.float64).view(np.int64)


@np.errstate(all="ignore")
def by_numpy(tree, inputs):
    if isinstance(tree, tuple):
        return REAL[tree[0]](*(by_numpy(argument, inputs) for argument in tree[1:])).astype(np.float32)
    return (inputs[tree] if isinstance(tree, int) else np.full(inputs.shape[1], tree)).astype(np.float32)


@np.errstate(all="ignore")
def ulps(name, *arguments):
    """Against NumPy in float64."""
    arguments = np.array(arguments, np.float32).astype(np.float64)
    found, exact = batch([(name, *range(len(arguments)))], arguments).outputs()[0], REAL[name](*arguments)
    unit = np.ldexp(1.0, np.maximum(np.frexp(np.maximum(np.abs(exact), 1e-45))[1] - 24, -149))
    errors = np.where(bits(found) == bits(exact.astype(np.float32)), 0, np.abs(found - exact) / unit)
    return np.where(np.isnan(errors), np.inf, errors)


@np.errstate(invalid="ignore")
def every_nth_number(step, first=0):
    return np.arange(first, 2**32, step).astype(np.uint32).view(np.float32).astype(np.float64)


@pytest.mark.parametrize("rows", [1, 7, 8, 9, 16, 17, 63, 64, 65, 511, 512, 513, 1030])
def test_correctly_rounded_programs_match_numpy_bit_for_bit(rows):
    trees, inputs = programs(CORRECTLY_ROUNDED), awkward_inputs(rows)
    expected = np.array([by_numpy(tree, inputs) for tree in trees])
    np.testing.assert_array_equal(bits(batch(trees, inputs).outputs()), bits(expected))


@pytest.mark.parametrize("name", ELEMENTARY)
def test_elementary_functions_are_within_two_ulp(name):
    right_angles = np.arange(30_000) * (np.pi / 2)
    assert ulps(name, np.concatenate([every_nth_number(20_011), right_angles, SPECIAL[:-2]])).max() <= 2


@pytest.mark.long
@pytest.mark.parametrize("name", ELEMENTARY)
def test_elementary_functions_are_within_two_ulp_on_twenty_million_arguments(name):
    assert max(ulps(name, every_nth_number(4001, first)).max() for first in range(0, 4001, 200)) <= 2


@pytest.mark.parametrize("name", ["aq", "pow"])
def test_functions_of_two_arguments_are_within_two_ulp(name):
    rng = np.random.default_rng(0)
    a, b = (np.append(rng.permutation(every_nth_number(100_003)), 5 * rng.normal(size=50_000)) for _ in range(2))
    assert ulps(name, a, b).max() <= 2


@pytest.mark.parametrize("name", REAL)
def test_each_primitive_on_every_combination_of_special_values(name):
    arity = arities(REAL)[name]
    assert ulps(name, *np.array(np.meshgrid(*[SPECIAL[:-2]] * arity)).reshape(arity, -1)).max() <= 3


def test_results_depend_on_neither_the_tile_nor_neighbouring_rows(monkeypatch):
    trees, inputs = programs(REAL), awkward_inputs(700)
    expected, order = batch(trees, inputs).outputs(), np.random.default_rng(0).permutation(700)
    monkeypatch.setattr(schedule, "TILE_ROWS", 24)
    np.testing.assert_array_equal(bits(batch(trees, inputs[:, order]).outputs()), bits(expected[:, order]))


@pytest.mark.parametrize("rows", [1, 9, 700])
def test_errors_are_the_float64_sums_over_its_outputs(rows):
    inputs = np.random.default_rng(rows).normal(size=(3, rows))
    narrow, target = batch(programs(REAL), inputs), padded(inputs[0] / 3)
    as_inputs = batch(list(range(200)), narrow.outputs(), np.float64)
    totals = narrow.totals(reductions.squares, target)
    assert np.isfinite(totals).sum() > 50
    np.testing.assert_array_equal(totals, as_inputs.totals(reductions.squares, target))


def digest():
    numbers = every_nth_number(100_003)
    inputs = np.stack([numbers, numbers[::-1], np.linspace(-20, 20, len(numbers))])
    trees = [(name, index) for name in ELEMENTARY for index in (0, 2)] + programs(CORRECTLY_ROUNDED, 20)
    made = batch(trees, inputs)
    results = np.append(made.outputs(), made.totals(reductions.squares, padded(inputs[2])))
    return hashlib.sha256(bits(results).tobytes()).hexdigest()


@pytest.mark.long
def test_same_bits_on_a_cpu_without_fma_or_wide_vectors():
    environment = os.environ | {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    assert subprocess.check_output([sys.executable, __file__], env=environment, text=True).strip() == digest()


if __name__ == "__main__":
    print(digest())
