"""Tries a user's scalar function on edge cases, in Python, where a mistake still has a traceback."""

import functools
import itertools
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from sgp.plugins.failures import PluginError, bad_result, failure
from sgp.randomness import normals, stream

_PLAIN = (0.0, 1.0, -1.0, 0.5, -2.0, 3.0)
_EXTREME = (0.0, 1e300, -1e300, 1e-300, math.inf, -math.inf, math.nan)
_DRAWN = 120
_NUDGE, _TOLERANCE = 1e-13, 1e-7
_MOST_LINES = 1_000_000


@functools.cache
def ordinary_points(arity: int) -> np.ndarray:
    """The test points, of shape (arity, points): zeros, negatives, equal arguments, and draws of several sizes."""
    drawn = normals(stream("awkward", arity), arity * _DRAWN).reshape(arity, -1) * np.resize([0.01, 1, 1, 20], _DRAWN)
    return np.concatenate([np.array(list(itertools.product(_PLAIN, repeat=arity))).T, drawn], axis=1)


def checked_values(path: str, function: Callable[..., Any], arity: int, is_partial: bool = False) -> np.ndarray:
    """Returns a function's values at the ordinary points, with NaN where Python overflows or rounding decides them.

    It raises `PluginError` if the function fails or varies. With `is_partial`, it may be undefined at some points.
    """
    excused = (ArithmeticError, ValueError) if is_partial else (OverflowError,)
    with np.errstate(all="ignore"):
        points = ordinary_points(arity).T.tolist()
        values, again = (np.array([_value(path, function, point, excused) for point in points]) for _ in range(2))
        nudged = (ordinary_points(arity) * (1 + _NUDGE)).T.tolist()
        nearby = np.array([_value(path, function, point, (ArithmeticError, ValueError)) for point in nudged])
        for extreme in itertools.product(_EXTREME, repeat=arity):
            _value(path, function, extreme, (ArithmeticError, ValueError))
    if not np.array_equal(values, again, equal_nan=True):
        raise PluginError(f"{path} gives different values for the same arguments; it may depend on nothing else")
    is_exact = np.arange(len(values)) < len(_PLAIN) ** arity  # a jump at one of these must be in its place
    return np.where(is_exact | np.isclose(nearby, values, _TOLERANCE, _TOLERANCE), values, math.nan)


def disagreement(values: np.ndarray, others: np.ndarray, arity: int) -> str | None:
    """Describes the first ordinary point at which `others` differ from a finite one of `values`, if there is one."""
    is_off = np.isfinite(values) & ~np.isclose(others, values, _TOLERANCE, _TOLERANCE)
    if not is_off.any():
        return None
    at = is_off.argmax()
    return f"{others[at]:.10g} and not {values[at]:.10g} at {tuple(ordinary_points(arity)[:, at].tolist())}"


def _value(path: str, function: Callable[..., Any], point: Any, excused: tuple[type[Exception], ...]) -> float:
    try:
        with _line_limit():
            value = function(*point)
    except excused:
        return math.nan
    except Exception as error:
        hint = " (return math.nan where it is undefined)" * isinstance(error, ArithmeticError | ValueError)
        raise failure(path, error, f"at {', '.join(map(repr, point))}{hint}") from error
    if isinstance(value, complex) and ValueError in excused:
        return math.nan
    if not isinstance(value, Real | np.bool_) and not (isinstance(value, np.ndarray) and value.ndim == 0):
        raise bad_result(path, value, f"a real number at {', '.join(map(repr, point))}")
    return float(value)


@contextmanager
def _line_limit() -> Iterator[None]:
    """Stops a function that runs too many lines. Once compiled, an endless loop would be out of reach of Ctrl-C."""
    lines, before = itertools.count(), sys.gettrace()

    def watch(*_: Any) -> Any:
        if next(lines) > _MOST_LINES:
            raise TimeoutError(f"it has not returned after {_MOST_LINES:,} lines")
        return watch

    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(before)
