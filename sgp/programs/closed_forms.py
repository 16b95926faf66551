"""The constants that textbooks write in closed form, such as 2/3, 4π and 1/√(2π).

A program holds such a constant as one number. It is printed in closed form only if that form gives the same bits.
"""

import functools
import itertools
import math
import operator
from collections.abc import Callable
from typing import NamedTuple

Postfix = tuple[float | str, ...]  # numbers, and names of operations

_OPERATIONS: dict[str, Callable[..., float]] = {
    "mul": operator.mul,
    "fraction": operator.truediv,
    "square": lambda value: value * value,
    "sqrt": math.sqrt,
    "log": {2.0: 0.6931471805599453}.__getitem__,  # the C library's logarithm may differ between machines
}
BINARY = ("mul", "fraction")

# Each base, with the largest product of a numerator and a denominator that it is tried with.
_BASES: list[tuple[Postfix, int]] = [
    ((), 240),
    ((math.pi,), 180),
    ((math.pi, "square"), 32),
    ((2.0, "sqrt"), 12),
    ((3.0, "sqrt"), 12),
    ((2.0, math.pi, "mul", "sqrt"), 4),
    ((math.pi, "sqrt"), 4),
    ((2.0, "log"), 4),
]
_WHOLE_NUMBERS = (*range(1, 17), 32, 60, 180)


class ClosedForm(NamedTuple):
    """A positive constant: a fraction, which an irrational base may multiply or divide."""

    postfix: Postfix
    height: int  # the fraction's numerator times its denominator
    is_rational: bool


@functools.cache
def closed_forms() -> dict[float, ClosedForm]:
    """Returns every known form by its value. Of forms that are equal but for rounding, only the simplest is there."""
    pairs = sorted(itertools.product(_WHOLE_NUMBERS, repeat=2), key=math.prod)
    forms: dict[str, tuple[float, ClosedForm]] = {}
    for base, most in _BASES:
        for above, below in pairs:
            if above * below <= most and math.gcd(above, below) == 1:
                for postfix in (_fraction(above, (), below, base), _fraction(above, base, below, ())):
                    value = _value(postfix)
                    forms.setdefault(f"{value:.11e}", (value, ClosedForm(postfix, above * below, not base)))
    return dict(forms.values())


def _fraction(above: int, base_above: Postfix, below: int, base_below: Postfix) -> Postfix:
    numerator, denominator = _multiple(above, base_above), _multiple(below, base_below)
    return numerator if denominator == (1.0,) else (*numerator, *denominator, "fraction")


def _multiple(count: int, base: Postfix) -> Postfix:
    return (float(count),) if not base else base if count == 1 else (float(count), *base, "mul")


def _value(postfix: Postfix) -> float:
    stack: list[float] = []
    for part in postfix:
        if isinstance(part, str):
            arity = 1 + (part in BINARY)
            stack[-arity:] = [_OPERATIONS[part](*stack[-arity:])]
        else:
            stack.append(part)
    return stack[0]
