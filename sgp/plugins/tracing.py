"""Turns a scalar Python function into steps of built-in primitives, by running it on symbols down every branch.

Steps have no branches, so they run on whole vectors, and `math.exp` and its like become our own.
"""

import functools
import math
import types
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from sgp.plugins.rebinding import rebound

# ("input", i), ("constant", hex), or a real primitive or one of the comparisons gt, ge and eq, with earlier steps.
# A comparison gives 1 or 0.
Step = tuple[Any, ...]
_MOST_BRANCHES = 64
_MOST_STEPS = 400
_LARGEST_POWER = 64


class _Tape:
    def __init__(self) -> None:
        self.steps: dict[Step, int] = {}
        self.decisions: dict[int, bool] = {}  # by condition, along the branch in hand

    def add(self, *step: Any) -> "_Symbol":
        if len(self.steps) > _MOST_STEPS:
            raise OverflowError("too many steps")
        return _Symbol(self, self.steps.setdefault(step, len(self.steps)), step[0] in ("gt", "ge", "eq"))

    def lifted(self, value: Any) -> "_Symbol":
        if not isinstance(value, _Symbol | Real | np.bool_):
            raise TypeError("not a number")
        return value if isinstance(value, _Symbol) else self.add("constant", float(value).hex())

    def outcome(self, run: Callable[[], Any]) -> "_Symbol":
        """Runs once for each way through the branches, and joins the results by their conditions."""
        unjoined: list[_Symbol] = []  # for each condition that is now false, the result when it was true
        for _ in range(_MOST_BRANCHES):
            result = self.lifted(run())
            while self.decisions and not next(reversed(self.decisions.values())):
                result = self.add("if", self.decisions.popitem()[0], unjoined.pop().step, result.step)
            if not self.decisions:
                return result
            self.decisions[next(reversed(self.decisions))] = False
            unjoined.append(result)
        raise OverflowError("too many branches")


def _applied(name: str, *arguments: Any) -> "_Symbol":
    tape = next(argument.tape for argument in arguments if isinstance(argument, _Symbol))
    return tape.add(name, *(tape.lifted(argument).step for argument in arguments))


def _truth(value: Any) -> Any:
    return value if isinstance(value, _Symbol) and value.is_truth else value != 0


def _where(condition: Any, a: Any, b: Any) -> "_Symbol":
    return _applied("if", _truth(condition), a, b)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, _Symbol):
        if isinstance(base, _Symbol) or base <= 0:
            raise TypeError("only the C library's power has the right signs")
        return _applied("exp", exponent * math.log(base))
    if exponent % 1:
        return _applied("sqrt", base) if exponent == 0.5 else _applied("exp", exponent * _applied("log", base))
    if not 0 < abs(exponent) <= _LARGEST_POWER:
        raise OverflowError("too large a power")
    result = base
    for digit in f"{int(abs(exponent)):b}"[1:]:
        result = result * result * base if digit == "1" else result * result
    return result if exponent > 0 else 1 / result


def _log1p(x: "_Symbol") -> "_Symbol":
    """Below 0, ln(1 + x) = -ln(1 + |x| / (1 + x))."""
    size = _applied("log1pabs", _where(x < 0, x / (1 + x), x))
    return _where(x < 0, _where(x < -1, math.nan, -size), size)


class _Symbol:
    __array_ufunc__ = None  # so that NumPy's scalars leave arithmetic to us
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, tape: _Tape, step: int, is_truth: bool) -> None:
        self.tape, self.step, self.is_truth = tape, step, is_truth

    def __bool__(self) -> bool:
        return self.tape.decisions.setdefault(_truth(self).step, True)


def _operator(name: str, is_reflected: bool = False) -> Callable[..., _Symbol]:
    return lambda *arguments: _applied(name, *(arguments[::-1] if is_reflected else arguments))


_METHODS = {
    **{method: _operator(method) for method in ("add", "sub", "mul", "neg", "abs", "gt", "ge", "eq")},
    **{f"r{method}": _operator(method, is_reflected=True) for method in ("add", "sub", "mul")},
    "truediv": _operator("div"),
    "rtruediv": _operator("div", is_reflected=True),
    "lt": _operator("gt", is_reflected=True),
    "le": _operator("ge", is_reflected=True),
    "ne": lambda a, b: (a == b) == 0,
    "pos": lambda a: a,
    "pow": _power,
    "rpow": lambda exponent, base: _power(base, exponent),
}
for _method, _function in _METHODS.items():
    setattr(_Symbol, f"__{_method}__", _function)

_OF_MATH_AND_NUMPY: dict[str, Callable[..., Any]] = {
    **{name: _operator(name) for name in ("sin", "cos", "tanh", "exp", "sqrt")},
    "log": lambda x, base=None: _applied("log", x) if base is None else _applied("log", x) / math.log(base),
    "log2": lambda x: _applied("log", x) / math.log(2),
    "log10": lambda x: _applied("log", x) / math.log(10),
    "log1p": _log1p,
    "tan": lambda x: _applied("sin", x) / _applied("cos", x),
    "fabs": abs,
    "pow": _power,
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
}
_STAND_INS: dict[Any, Callable[..., Any]] = {
    **{getattr(module, name): own for name, own in _OF_MATH_AND_NUMPY.items() for module in (math, np)},
    np.abs: abs,
    np.square: lambda x: x * x,
    np.where: _where,
    np.minimum: _operator("min"),
    np.maximum: _operator("max"),
    np.clip: lambda x, low, high: _applied("min", _applied("max", x, low), high),
    float: lambda x: x,
    min: lambda *values: functools.reduce(lambda a, b: _where(b < a, b, a), values),
    max: lambda *values: functools.reduce(lambda a, b: _where(b > a, b, a), values),
}


def _stand_in(function: Any) -> Any:
    if function not in _STAND_INS:
        return function
    return lambda *given: (_STAND_INS[function] if any(isinstance(x, _Symbol) for x in given) else function)(*given)


def traced(function: Callable[..., Any], arity: int) -> list[Step] | None:
    """The last step is the result. None for a function that needs real numbers, as to index or to end a loop."""
    tape = _Tape()
    inputs = [tape.add("input", index) for index in range(arity)]
    try:
        result = tape.outcome(functools.partial(rebound(function, _stand_in, _as_it_is), *inputs))
    except Exception:  # it has already been tried on numbers, so the symbols are the cause
        return None
    return list(tape.steps)[: result.step + 1]


def _as_it_is(function: types.FunctionType) -> types.FunctionType:
    return function
