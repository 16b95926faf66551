"""Symbolic numbers, which record what is done with them as steps of built-in primitives."""

import functools
import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

# ("input", i), ("constant", hex), or with earlier steps a real primitive, round, mod, or a comparison, which gives 1
# or 0.
Step = tuple[Any, ...]
COMPARISONS = ("gt", "ge", "eq")
Failures = Mapping[type[Exception], Callable[..., Any]]  # where Python raises each, from the result and the arguments
_MOST_BRANCHES = 64
_MOST_STEPS = 400
_LARGEST_POWER = 64


class TraceTooLong(BaseException):
    """A function has too many steps or branches. It is no `Exception`, so that a user's `except` lets it pass."""


class Tape:
    """The steps recorded while a function is traced, and the branch that is being followed."""

    def __init__(self) -> None:
        self.steps: dict[Step, int] = {}
        self.decisions: dict[int, bool] = {}  # by condition, along the branch in hand
        self.raises = False  # whether to branch where Python would raise, as it must for code that catches that
        self.failure: Exception | None = None  # the last that was raised so

    def add(self, *step: Any) -> "Symbol":
        """Records a step, unless an equal one is there, and returns the symbol of its result."""
        if len(self.steps) > _MOST_STEPS:
            raise TraceTooLong
        return Symbol(self, self.steps.setdefault(step, len(self.steps)), step[0] in COMPARISONS)

    def as_symbol(self, value: Any) -> "Symbol":
        if not isinstance(value, Symbol | Real | np.bool_):
            raise TypeError("not a number")
        return value if isinstance(value, Symbol) else self.add("constant", float(value).hex())

    def outcome(self, run: Callable[[], Any]) -> "Symbol":
        """Runs once for each way through the branches, and joins the results by their conditions."""
        unjoined: list[Symbol] = []  # for each condition that is now false, the result when it was true
        for _ in range(_MOST_BRANCHES):
            try:
                result = self.as_symbol(run())
            except Exception as error:
                if error is not self.failure:
                    raise
                result = self.as_symbol(math.nan)
            while self.decisions and not next(reversed(self.decisions.values())):
                result = self.add("if", self.decisions.popitem()[0], unjoined.pop().step, result.step)
            if not self.decisions:
                return result
            self.decisions[next(reversed(self.decisions))] = False
            unjoined.append(result)
        raise TraceTooLong


def _tape_of(arguments: tuple[Any, ...]) -> Tape:
    return next(argument.tape for argument in arguments if isinstance(argument, Symbol))


def applied(name: str, *arguments: Any) -> Any:
    """Records that operation on symbols and numbers, and returns its symbol."""
    tape = _tape_of(arguments)
    return tape.add(name, *(tape.as_symbol(argument).step for argument in arguments))


def raising_like_python(function: Callable[..., Any], failures: Failures) -> Callable[..., Any]:
    """Wraps an operation so that, on a tape that `raises`, it raises for these failures but not for its own steps."""

    def call(*arguments: Any) -> Any:
        tape = _tape_of(arguments)
        raises, tape.raises = tape.raises, False
        try:
            result = function(*arguments)
            for kind, fails in failures.items():
                if raises and fails(result, *arguments):
                    tape.failure = kind()
                    raise tape.failure
            return result
        finally:
            tape.raises = raises

    return call


def is_finite(x: Any) -> Any:
    """Tests for a finite number without infinity as a constant, which SymPy and spreadsheets lack."""
    return x - x == 0


def is_infinite(x: Any) -> Any:
    """Tests for either infinity, in the same way."""
    return (x == x) & (x - x != 0)


def overflows(result: Any, *arguments: Any) -> Any:
    """Tests for an infinite result of finite arguments."""
    return functools.reduce(lambda so_far, x: so_far & is_finite(x), arguments, is_infinite(result))


def _truth(value: Any) -> Any:
    return value if isinstance(value, Symbol) and value.is_truth else value != 0


def _truths(value: Any) -> Any:
    if not (isinstance(value, bool) or (isinstance(value, Symbol) and value.is_truth)):
        raise TypeError("& and | are for comparisons")
    return value


def where(condition: Any, a: Any, b: Any) -> Any:
    """The symbolic `np.where`."""
    return applied("if", _truth(condition), a, b)


def power(base: Any, exponent: Any) -> Any:
    """The symbolic `base ** exponent`. Small whole exponents become products, and 0.5 a square root."""
    if isinstance(exponent, Symbol) or exponent % 1 or not 0 < abs(exponent) <= _LARGEST_POWER:
        is_root = not isinstance(exponent, Symbol) and exponent == 0.5
        return applied("sqrt", base) if is_root else applied("pow", base, exponent)
    result = base
    for digit in f"{int(abs(exponent)):b}"[1:]:
        result = result * result * base if digit == "1" else result * result
    return result if exponent > 0 else 1 / result


class Symbol:
    """The result of a step on a tape. Its operators are set below. `is_truth` marks the result of a comparison."""

    __array_ufunc__ = None  # so that NumPy's scalars leave arithmetic to us
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, tape: Tape, step: int, is_truth: bool) -> None:
        self.tape, self.step, self.is_truth = tape, step, is_truth

    def __bool__(self) -> bool:
        return self.tape.decisions.setdefault(_truth(self).step, True)


def operator(name: str) -> Callable[..., Symbol]:
    """Returns a function that records the operation of that name."""
    return lambda *arguments: applied(name, *arguments)


_BY_ZERO: Failures = {ZeroDivisionError: lambda _, a, b: b == 0}
_BINARY: dict[str, Callable[..., Any]] = {
    **{name: operator(name) for name in ("add", "sub", "mul")},
    "truediv": raising_like_python(operator("div"), _BY_ZERO),
    "mod": raising_like_python(operator("mod"), _BY_ZERO),
    "floordiv": raising_like_python(lambda a, b: round((a - a % b) / b), _BY_ZERO),
    "pow": raising_like_python(
        power, {ZeroDivisionError: lambda _, a, b: (a == 0) & (b < 0), OverflowError: overflows}
    ),
    "and": lambda a, b: _truths(a) * _truths(b) > 0,
    "or": lambda a, b: _truths(a) + _truths(b) > 0,
}
_METHODS: dict[str, Callable[..., Any]] = {
    **_BINARY,
    **{f"r{name}": lambda b, a, function=function: function(a, b) for name, function in _BINARY.items()},
    **{name: operator(name) for name in ("neg", "abs", *COMPARISONS)},
    "lt": lambda a, b: applied("gt", b, a),
    "le": lambda a, b: applied("ge", b, a),
    "ne": lambda a, b: (a == b) == 0,
    "pos": lambda a: a,
    "round": lambda a: applied("round", a),
}
for _method, _function in _METHODS.items():
    setattr(Symbol, f"__{_method}__", _function)
