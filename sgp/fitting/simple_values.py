"""Which simple value, such as 2, 3/4 or 2π, a fitted constant may be taken for.

Every number is near some closed form. So each form has a resolution: the standard error above which it is never
recognised. That stands for how often the form occurs in laws, and it bounds how often a number is mistaken for it.
"""

import bisect
import functools
import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from sgp.fitting.cosmetic_rewrites import subtree_sizes
from sgp.fitting.rules import ADD_WORD, COS_WORD, POW_WORD, SIN_WORD, SUB_WORD
from sgp.programs.closed_forms import closed_forms

THREE_SIGMAS = 9.0  # in squared standard errors

# Resolutions, as shares of the value. Those of other forms fall with the square of their height.
_COMMON = {
    1.0: 0.3,
    **dict.fromkeys([2.0, 1 / 2], 0.15),
    **dict.fromkeys([3.0, 4.0, 1 / 3, 1 / 4, 3 / 2], 0.03),
    **dict.fromkeys([math.pi, 2 * math.pi], 0.02),
    **dict.fromkeys([4 * math.pi, 1 / (2 * math.pi), 1 / (4 * math.pi), 1 / math.sqrt(2 * math.pi)], 0.01),
}
_OF_FRACTIONS, _OF_IRRATIONALS, _FINEST = 0.1, 0.002, 1e-6


class Role(Enum):
    """The place of a constant in its formula, which decides what values are simple."""

    NUMBER = auto()
    EXPONENT = auto()
    PHASE = auto()


# Further simple values: the multiples of a unit that is divided into so many parts, with their absolute resolution
_MULTIPLES = {
    Role.NUMBER: [],
    Role.EXPONENT: [(1.0, 2, 0.15), (1.0, 3, 0.03), (1.0, 4, 0.03)],
    Role.PHASE: [(math.pi, 2, 0.5)],
}


class SimpleValue(NamedTuple):
    """A value that a constant may be taken for."""

    value: float
    resolution: float  # in the constant's own unit
    is_common: bool


def roles_in(tree: np.ndarray) -> list[Role]:
    """Returns the role that a constant has at each position of the tree."""
    words, sizes, roles = tree.tolist(), subtree_sizes(tree), [Role.NUMBER] * len(tree)
    for root in reversed(range(len(words))):
        if words[root] == POW_WORD:
            roles[root - 1] = Role.EXPONENT
        elif words[root] in (SIN_WORD, COS_WORD):
            roles[root - 1] = Role.PHASE
        elif words[root] in (ADD_WORD, SUB_WORD) and roles[root] == Role.PHASE:
            roles[root - 1] = roles[root - 1 - sizes[root - 1]] = Role.PHASE
    return roles


def allowance(resolution: float, standard_error: float) -> float:
    """Returns how many squared standard errors a constant may lie from a simple value, which can be below 0.

    The finer the data resolve a value, the less likely a match is by chance, and the more room it gets.
    """
    return min(THREE_SIGMAS, 4 * (math.sqrt(resolution / standard_error) - 1))


def simple_values_near(value: float, distance: float, role: Role, standard_error: float = 0.0) -> list[SimpleValue]:
    """Returns the simple values within that distance that such a standard error resolves."""
    near = [
        SimpleValue(round(value * parts / unit) * unit / parts, resolution, True)
        for unit, parts, resolution in _MULTIPLES[role]
    ]
    if role != Role.EXPONENT:
        values, shares = _resolutions()
        first, stop = bisect.bisect_left(values, abs(value) - distance), bisect.bisect(values, abs(value) + distance)
        for size, share in zip(values[first:stop], shares[first:stop], strict=True):
            if share * size > standard_error:
                near.append(SimpleValue(math.copysign(size, value), share * size, size in _COMMON))
    return [simple for simple in near if abs(simple.value - value) <= distance and simple.resolution > standard_error]


@functools.cache
def _resolutions() -> tuple[list[float], list[float]]:
    """Returns the closed forms' values in rising order, and their resolutions as shares of those."""
    shares = {
        value: max((_OF_FRACTIONS if form.is_rational else _OF_IRRATIONALS) / form.height**2, _FINEST)
        for value, form in closed_forms().items()
    } | _COMMON
    return sorted(shares), [shares[value] for value in sorted(shares)]
