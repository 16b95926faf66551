import functools
import hashlib
import math
import os
import subprocess
import sys

import mpmath
import numpy as np
import pytest
from numba import njit

from sgp.core import angles, elementary
from sgp.core.simd import load, store

# Each takes the library to compute with: mpmath or NumPy.
ORACLES = {
    "sin": lambda library, x: library.sin(x),
    "cos": lambda library, x: library.cos(x),
    "exp": lambda library, x: library.exp(x),
    "log": lambda library, x: library.log(x),
    "tanh": lambda library, x: library.tanh(x),
    "log1p_abs": lambda library, x: library.log1p(abs(x)),
    "analytic_quotient": lambda library, a, b: a / library.hypot(1, b),
}
SPECIAL = np.array([0.0, -0.0, math.inf, -math.inf, math.nan, -math.nan])
each_function = pytest.mark.parametrize("name", ORACLES)


@functools.cache
def compiled_loop(name, width):
    function = getattr(elementary, name)

    def unary(target, a, size):
        for i in range(0, size, 8 * width):
            store(target + i, function(load(a + i, width)))

    def binary(target, a, b, size):
        for i in range(0, size, 8 * width):
            store(target + i, function(load(a + i, width), load(b + i, width)))

    return njit(binary if name == "analytic_quotient" else unary)


def evaluate(name, arguments, width=8):
    count = len(arguments[0])
    padded = [np.pad(argument, (0, -count % width)) for argument in arguments]
    result = np.empty_like(padded[0])
    compiled_loop(name, width)(*(array.ctypes.data for array in [result, *padded]), result.nbytes)
    return result[:count]


def bits(values):
    return np.where(np.isnan(values), math.nan, values).view(np.int64)


def with_neighbours(values):
    steps = np.abs(np.array(values, dtype=float)).view(np.int64)[:, None] + np.arange(-3, 4)
    near = steps.ravel().view(float)
    near = near[np.isfinite(near)]
    return np.concatenate([near, -near])


@functools.cache
def nearest_to_right_angles():
    """For each binade, the doubles that continued fractions put closest to a multiple of π/2."""
    found = [6381956970095103 * 2.0**797]
    with mpmath.workprec(1400):
        for exponent in range(-52, 972):
            numerator, denominator = int(mpmath.ldexp(2 / mpmath.pi, exponent + 300)) % 2**300, 2**300
            earlier, previous, significand = 0, 0, 1
            while significand < 2**53:
                quotient, numerator, denominator = denominator // numerator, denominator % numerator, numerator
                earlier, previous, significand = previous, significand, quotient * significand + previous
            found += [math.ldexp(earlier, exponent), math.ldexp(previous, exponent)]
    return np.array(found)


def hard_cases(name):
    edges = [5e-324, 2.0**-1022, 2.0**-1021.5, 0.5, 0.75, 1, 2**0.5, 0.5**0.5, 2, 20, 2.0**53, 2.0**60, 2.0**500]
    edges += [angles.HUGE_ANGLE, 708, 708.3964185322641, 709.782712893384, 710, 745.1332191019411, 746]
    cases = with_neighbours([*edges, sys.float_info.max, *(np.arange(40) * (math.pi / 2))])
    return np.concatenate([cases, nearest_to_right_angles()]) if name in ("sin", "cos") else cases


def sample(name, count, seed=0):
    """Finite arguments: hard cases, all binades, and the ranges where rounding errors add up most."""
    random = np.random.default_rng(seed)
    exponents = [random.integers(low, high, count) for low, high in [(-1074, 1024), (-1074, -1018), (-30, 60), (-3, 3)]]
    spread = [np.ldexp(random.uniform(1, 2, count) * random.choice([-1, 1], count), each) for each in exponents]
    x = np.concatenate([hard_cases(name), *spread, *(random.uniform(-top, top, count) for top in (1, 2, 20, 750))])
    if name == "analytic_quotient":
        return [random.permutation(x), x]
    return [np.abs(x[x != 0])] if name == "log" else [x]


def unit_in_last_place(rounded_down):
    return np.ldexp(1.0, np.maximum(np.frexp(np.maximum(np.abs(rounded_down), 5e-324))[1] - 53, -1074))


def errors_by_mpmath(name, arguments):
    errors = []
    with mpmath.workprec(100):
        for result, *point in zip(evaluate(name, arguments), *arguments, strict=True):
            # Beyond ±1000 exp is as far out of range, and mpmath is slow.
            point = np.clip(point, -1000, 1000) if name == "exp" else point
            exact = ORACLES[name](mpmath, *map(mpmath.mpf, point))
            if math.isinf(float(exact)):
                errors.append(0 if result == float(exact) else math.inf)
            else:
                last_place = max(mpmath.frexp(exact)[1] - 53, -1074) if exact else -1074
                errors.append(float(mpmath.ldexp(abs(exact - result), -last_place)))
    return np.array(errors)


def errors_by_long_double(name, arguments):
    result = evaluate(name, arguments)
    with np.errstate(all="ignore"):
        exact = ORACLES[name](np, *(argument.astype(np.longdouble) for argument in arguments))
        errors = np.abs(result - exact) / unit_in_last_place(exact)
        return np.where(np.isinf(result) & (result == exact.astype(float)), 0, errors)


def assert_within_two_ulp(errors, arguments):
    worst = np.argmax(errors)  # a NaN counts as the largest
    assert errors[worst] <= 2, [argument[worst].hex() for argument in arguments]


@each_function
def test_within_two_ulp_of_mpmath(name):
    arguments = sample(name, 500)
    assert_within_two_ulp(errors_by_mpmath(name, arguments), arguments)


@pytest.mark.long
@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="long double is no wider than double here")
@each_function
def test_within_two_ulp_on_twenty_million_arguments(name):
    for seed in range(25):
        arguments = sample(name, 100_000, seed)
        assert_within_two_ulp(errors_by_long_double(name, arguments), arguments)


@each_function
def test_special_values_match_numpy(name):
    arguments = [SPECIAL]
    if name == "log":
        arguments = [np.append(SPECIAL, [1, -5e-324, -1, -sys.float_info.max])]
    if name == "exp":
        arguments = [np.append(SPECIAL, [710, -746, 1e5, -1e5, 1e300, -1e300])]
    if name == "analytic_quotient":
        arguments = [grid.ravel() for grid in np.meshgrid(*[np.append(SPECIAL, [1e300, -1e300])] * 2)]
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(bits(evaluate(name, arguments)), bits(ORACLES[name](np, *arguments)))


@each_function
def test_any_nan_gives_nan(name):
    nans = (
        (np.random.default_rng(0).integers(1, 2**52, 4096) | SPECIAL[2:4].view(np.int64)[:, None]).view(float).ravel()
    )
    assert np.isnan(evaluate(name, [nans] * (2 if name == "analytic_quotient" else 1))).all()


def sample_with_special_values(name):
    return [np.concatenate([argument, np.repeat(SPECIAL, 200)]) for argument in sample(name, 2000)]


@each_function
def test_result_ignores_neighbours_and_width(name):
    arguments = sample_with_special_values(name)
    alone = evaluate(name, [np.repeat(argument, 8) for argument in arguments])[::8]
    order = np.random.default_rng(1).permutation(len(alone))
    for width in (8, 16):
        mixed = evaluate(name, [argument[order] for argument in arguments], width)
        np.testing.assert_array_equal(bits(mixed), bits(alone[order]))


def digest():
    results = [bits(evaluate(name, sample_with_special_values(name))) for name in ORACLES]
    return hashlib.sha256(np.concatenate(results).tobytes()).hexdigest()


def test_same_bits_on_a_cpu_without_fma_or_wide_vectors():
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert subprocess.check_output([sys.executable, __file__], env=environment, text=True).strip() == digest()


def test_constants_match_mpmath():
    with mpmath.workprec(1400):
        assert int(mpmath.ldexp(1 / mpmath.pi, angles.INVERSE_PI_PLACES)) == angles.INVERSE_PI
        assert abs(mpmath.fsum(angles.PI_PARTS) - mpmath.pi) < 2.0**-160
        assert abs(mpmath.fsum(elementary.LN2_PARTS) - mpmath.ln2) < 2.0**-108


if __name__ == "__main__":
    print(digest())


@pytest.mark.parametrize(("name", "peak"), [("cos", 0.0), ("sin", np.pi / 2)])
def test_within_two_ulp_just_below_one(name, peak):
    arguments = [peak + 2 ** np.random.default_rng(0).uniform(-30, -2, 2_000_000)]
    assert_within_two_ulp(errors_by_long_double(name, arguments), arguments)
