"""Turns a scalar Python function into steps of built-in primitives, by running it on symbols down every branch.

Steps have no branches, so they run on whole vectors, and `math.exp` and its like become our own.
"""

import functools
import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from sgp.plugins.rebinding import rebound
from sgp.plugins.symbols import Step, Symbol, Tape, applied, operator, power, where


def _log1p(x: Any) -> Any:
    """Below 0, ln(1 + x) = -ln(1 + |x| / (1 + x))."""
    size = applied("log1pabs", where(x < 0, x / (1 + x), x))
    return where(x < 0, where(x < -1, math.nan, -size), size)


def _cosh(x: Any) -> Any:
    grown = applied("exp", x)
    return (grown + 1 / grown) / 2


def _hypot(a: Any, b: Any) -> Any:
    """Without squaring a number that may be huge."""
    larger = applied("max", abs(a), abs(b))
    ratio = applied("min", abs(a), abs(b)) / larger
    return where(larger == 0, 0, larger * applied("sqrt", 1 + ratio * ratio))


_OF_MATH_AND_NUMPY: dict[str, Callable[..., Any]] = {
    **{name: operator(name) for name in ("sin", "cos", "tanh", "exp", "sqrt")},
    "log": lambda x, base=None: applied("log", x) if base is None else applied("log", x) / math.log(base),
    "log2": lambda x: applied("log", x) / math.log(2),
    "log10": lambda x: applied("log", x) / math.log(10),
    "log1p": _log1p,
    "tan": lambda x: applied("sin", x) / applied("cos", x),
    "expm1": lambda x: applied("tanh", x / 2) * (applied("exp", x) + 1),
    "cosh": _cosh,
    "sinh": lambda x: applied("tanh", x) * _cosh(x),
    "hypot": _hypot,
    "copysign": lambda a, b: where((b < 0) | (1 / b < 0), -abs(a), abs(a)),
    "fabs": abs,
    "pow": power,
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
}
_STAND_INS: dict[Any, Callable[..., Any]] = {
    **{getattr(module, name): own for name, own in _OF_MATH_AND_NUMPY.items() for module in (math, np)},
    np.abs: abs,
    np.square: lambda x: x * x,
    np.sign: lambda x: where(x > 0, 1, where(x < 0, -1, x)),
    np.logaddexp: lambda a, b: applied("max", a, b) + applied("log1pabs", applied("exp", -abs(a - b))),
    np.where: where,
    np.minimum: operator("min"),
    np.maximum: operator("max"),
    np.clip: lambda x, low, high: applied("min", applied("max", x, low), high),
    float: lambda x: x,
    min: lambda *values: functools.reduce(lambda a, b: where(b < a, b, a), values),
    max: lambda *values: functools.reduce(lambda a, b: where(b > a, b, a), values),
}


def _stand_in(function: Any) -> Any:
    if function not in _STAND_INS:
        return function
    return lambda *given: (_STAND_INS[function] if any(isinstance(x, Symbol) for x in given) else function)(*given)


def traced(function: Callable[..., Any], arity: int) -> list[Step] | None:
    """The last step is the result. None for a function that needs real numbers, as to index or to end a loop."""
    tape = Tape()
    inputs = [tape.add("input", index) for index in range(arity)]
    try:
        result = tape.outcome(functools.partial(rebound(function, _stand_in, _as_it_is), *inputs))
    except Exception:  # it has already been tried on numbers, so the symbols are the cause
        return None
    return list(tape.steps)[: result.step + 1]


def _as_it_is(function: types.FunctionType) -> types.FunctionType:
    return function
