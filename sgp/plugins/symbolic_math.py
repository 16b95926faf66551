"""What takes the place of the functions of Python, `math` and NumPy while a user's function runs on symbols."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sgp.plugins import symbols
from sgp.plugins.symbols import Failures, applied, is_finite, is_infinite, operator, overflows, power, where

# Fits as polynomials in z = x², highest power first.
# atan x = x + x·z·P for |x| ≤ tan(π/8)
_ATAN = (
    *(-0.01917688711906226, 0.03923165829558719, -0.0508544973794026, 0.0585814891280221, -0.06664511447381948),
    *(0.07692183190826087, -0.09090904578123903, 0.11111111015256361, -0.14285714284666542, 0.1999999999999552),
    -0.3333333333333333,
)
_TAN_EIGHTH = math.sqrt(2) - 1
# erf x = tanh(x·P/Q) for |x| ≤ 6, to 14 digits
_ERF_NUMERATOR = (
    *(9.836926183218838e-10, 3.279372400139836e-07, 1.3544138837172147e-05, 0.0002618476408893883),
    *(0.003184107634983826, 0.025300286431080864, 0.14296689813550817, 0.49590755596810293, 1.1283791670955128),
)
_ERF_DENOMINATOR = (
    *(5.338587264113655e-08, 4.721298214745387e-06, 0.00011043980359668303, 0.0016581767246799098),
    *(0.01434278851450215, 0.09515367181296813, 0.3484067803893821, 1.0),
)


def _polynomial(z: Any, coefficients: tuple[float, ...]) -> Any:
    return functools.reduce(lambda total, coefficient: total * z + coefficient, coefficients)


def _clip(x: Any, low: Any, high: Any) -> Any:
    return applied("min", applied("max", x, low), high)


def _log1p(x: Any) -> Any:
    """Below 0, ln(1 + x) = -ln(1 + |x| / (1 + x))."""
    size = applied("log1pabs", where(x < 0, x / (1 + x), x))
    return where(x < 0, where(x < -1, math.nan, -size), size)


def _cosh(x: Any) -> Any:
    grown = applied("exp", x)
    return (grown + 1 / grown) / 2


def _hypot(a: Any, b: Any) -> Any:
    """sqrt(a² + b²), without squaring a number that may be huge."""
    larger = applied("max", abs(a), abs(b))
    ratio = applied("min", abs(a), abs(b)) / larger
    return where(larger == 0, 0, larger * applied("sqrt", 1 + ratio * ratio))


def _is_negative(x: Any) -> Any:
    """Whether the sign bit is set, as it also is for -0.0."""
    return (x < 0) | (1 / x < 0)


def _angle(y: Any, x: Any) -> Any:
    """The angle of a point in the first quadrant, measured from the nearest multiple of 45°."""
    is_steep, is_flat = y * _TAN_EIGHTH > x, x * _TAN_EIGHTH > y
    slope = where(is_steep, -x, where(is_flat, y, y - x)) / where(is_steep, y, where(is_flat, x, y + x))
    z = slope * slope
    return where(is_steep, math.pi / 2, where(is_flat, 0, math.pi / 4)) + (slope + slope * z * _polynomial(z, _ATAN))


def _atan2(y: Any, x: Any) -> Any:
    angle = where(abs(y) + abs(x) == 0, 0, _angle(abs(y), abs(x)))
    angle = where(_is_negative(x), math.pi - angle, angle)
    return where(_is_negative(y), -angle, angle)


def _atan(y: Any, x: Any = 1) -> Any:
    """The arctangent of y / x, where x is not negative."""
    return where(y < 0, -1, 1) * _angle(abs(y), x)


def _asin(x: Any) -> Any:
    return _atan(x, applied("sqrt", (1 - x) * (1 + x)))


def _acos(x: Any) -> Any:
    return 2 * _angle(applied("sqrt", 1 - x), applied("sqrt", 1 + x))


def _erf(x: Any) -> Any:
    x = _clip(x, -6, 6)
    return applied("tanh", x * _polynomial(x * x, _ERF_NUMERATOR) / _polynomial(x * x, _ERF_DENOMINATOR))


def _floor(x: Any) -> Any:
    return round(x) - (round(x) > x)


def _trunc(x: Any) -> Any:
    return x if x.is_truth else where(x < 0, -_floor(-x), _floor(x))


_OF_MATH_AND_NUMPY: dict[str, Callable[..., Any]] = {
    **{name: operator(name) for name in ("sin", "cos", "tanh", "exp", "sqrt")},
    **{"log1p": _log1p, "cosh": _cosh, "hypot": _hypot, "fabs": abs, "pow": power},
    **{"atan": _atan, "atan2": _atan2, "asin": _asin, "acos": _acos},
    **{"floor": _floor, "ceil": lambda x: -_floor(-x), "trunc": _trunc},
    **{"isnan": lambda x: x != x, "isinf": is_infinite, "isfinite": is_finite},
    "log": lambda x, base=None: applied("log", x) if base is None else applied("log", x) / math.log(base),
    "log2": lambda x: applied("log", x) / math.log(2),
    "log10": lambda x: applied("log", x) / math.log(10),
    "tan": lambda x: applied("sin", x) / applied("cos", x),
    "expm1": lambda x: applied("tanh", x / 2) * (applied("exp", x) + 1),
    "sinh": lambda x: applied("tanh", x) * _cosh(x),
    "copysign": lambda a, b: where(_is_negative(b), -abs(a), abs(a)),
}
_STAND_INS: dict[Any, Callable[..., Any]] = {
    **{getattr(module, name): own for name, own in _OF_MATH_AND_NUMPY.items() for module in (math, np)},
    **{np.add: operator("add"), np.subtract: operator("sub"), np.multiply: operator("mul"), np.divide: operator("div")},
    **{np.negative: operator("neg"), np.abs: abs, np.mod: operator("mod"), np.rint: round, np.round: round},
    **{np.where: where, np.minimum: operator("min"), np.maximum: operator("max"), np.clip: _clip},
    **{math.erf: _erf, int: _trunc, float: lambda x: x},
    np.square: lambda x: x * x,
    np.sign: lambda x: where(x > 0, 1, where(x < 0, -1, x)),
    np.logaddexp: lambda a, b: applied("max", a, b) + applied("log1pabs", applied("exp", -abs(a - b))),
    min: lambda *values: functools.reduce(lambda a, b: where(b < a, b, a), values),
    max: lambda *values: functools.reduce(lambda a, b: where(b > a, b, a), values),
}
_FAILURES: dict[tuple[Any, ...], Failures] = {
    (math.log, math.log2, math.log10): {ValueError: lambda _, x, base=None: x <= 0},
    (math.log1p,): {ValueError: lambda _, x: x <= -1},
    (math.sqrt,): {ValueError: lambda _, x: x < 0},
    (math.sin, math.cos, math.tan): {ValueError: lambda _, x: is_infinite(x)},
    (math.asin, math.acos): {ValueError: lambda _, x: abs(x) > 1},
    (math.exp, math.expm1, math.sinh, math.cosh): {OverflowError: overflows},
    (math.pow,): {ValueError: lambda y, a, b: ((a == 0) & (b < 0)) | ((a < 0) & (y != y)), OverflowError: overflows},
    (int, math.floor, math.ceil, math.trunc): {
        OverflowError: lambda _, x: is_infinite(x),
        ValueError: lambda _, x: x != x,
    },
}


def stand_in(function: Any) -> Any:
    """Returns a version of a library's function that also takes symbols, or the function itself if there is none."""
    if function not in _STAND_INS:
        return function
    failures = next((failures for functions, failures in _FAILURES.items() if function in functions), {})
    own = symbols.raising_like_python(_STAND_INS[function], failures)
    return lambda *given: (own if any(isinstance(x, symbols.Symbol) for x in given) else function)(*given)
