"""Stand-ins for numbers that note down what is done with them, as steps of built-in primitives."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

# ("input", i), ("constant", hex), or a real primitive or one of the comparisons gt, ge and eq, with earlier steps.
# A comparison gives 1 or 0.
Step = tuple[Any, ...]
_MOST_BRANCHES = 64
_MOST_STEPS = 400
_LARGEST_POWER = 64


class Tape:
    def __init__(self) -> None:
        self.steps: dict[Step, int] = {}
        self.decisions: dict[int, bool] = {}  # by condition, along the branch in hand

    def add(self, *step: Any) -> "Symbol":
        if len(self.steps) > _MOST_STEPS:
            raise OverflowError("too many steps")
        return Symbol(self, self.steps.setdefault(step, len(self.steps)), step[0] in ("gt", "ge", "eq"))

    def lifted(self, value: Any) -> "Symbol":
        if not isinstance(value, Symbol | Real | np.bool_):
            raise TypeError("not a number")
        return value if isinstance(value, Symbol) else self.add("constant", float(value).hex())

    def outcome(self, run: Callable[[], Any]) -> "Symbol":
        """Runs once for each way through the branches, and joins the results by their conditions."""
        unjoined: list[Symbol] = []  # for each condition that is now false, the result when it was true
        for _ in range(_MOST_BRANCHES):
            result = self.lifted(run())
            while self.decisions and not next(reversed(self.decisions.values())):
                result = self.add("if", self.decisions.popitem()[0], unjoined.pop().step, result.step)
            if not self.decisions:
                return result
            self.decisions[next(reversed(self.decisions))] = False
            unjoined.append(result)
        raise OverflowError("too many branches")


def applied(name: str, *arguments: Any) -> Any:
    tape = next(argument.tape for argument in arguments if isinstance(argument, Symbol))
    return tape.add(name, *(tape.lifted(argument).step for argument in arguments))


def _truth(value: Any) -> Any:
    return value if isinstance(value, Symbol) and value.is_truth else value != 0


def _truths(value: Any) -> Any:
    if not (isinstance(value, Symbol) and value.is_truth):
        raise TypeError("& and | are for comparisons")
    return value


def where(condition: Any, a: Any, b: Any) -> "Symbol":
    return applied("if", _truth(condition), a, b)


def power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, Symbol) or exponent % 1 or not 0 < abs(exponent) <= _LARGEST_POWER:
        is_root = not isinstance(exponent, Symbol) and exponent == 0.5
        return applied("sqrt", base) if is_root else applied("pow", base, exponent)
    result = base
    for digit in f"{int(abs(exponent)):b}"[1:]:
        result = result * result * base if digit == "1" else result * result
    return result if exponent > 0 else 1 / result


class Symbol:
    __array_ufunc__ = None  # so that NumPy's scalars leave arithmetic to us
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, tape: Tape, step: int, is_truth: bool) -> None:
        self.tape, self.step, self.is_truth = tape, step, is_truth

    def __bool__(self) -> bool:
        return self.tape.decisions.setdefault(_truth(self).step, True)


def operator(name: str, is_reflected: bool = False) -> Callable[..., Symbol]:
    return lambda *arguments: applied(name, *(arguments[::-1] if is_reflected else arguments))


_METHODS = {
    **{method: operator(method) for method in ("add", "sub", "mul", "neg", "abs", "gt", "ge", "eq")},
    **{f"r{method}": operator(method, is_reflected=True) for method in ("add", "sub", "mul")},
    "truediv": operator("div"),
    "rtruediv": operator("div", is_reflected=True),
    "lt": operator("gt", is_reflected=True),
    "le": operator("ge", is_reflected=True),
    "ne": lambda a, b: (a == b) == 0,
    "and": lambda a, b: _truths(a) * _truths(b) > 0,
    "or": lambda a, b: _truths(a) + _truths(b) > 0,
    "pos": lambda a: a,
    "pow": power,
    "rpow": lambda exponent, base: power(base, exponent),
}
for _method, _function in _METHODS.items():
    setattr(Symbol, f"__{_method}__", _function)
