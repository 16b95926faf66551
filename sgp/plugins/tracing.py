"""Turns a scalar Python function into steps of built-in primitives, by running it on symbols down every branch.

Steps have no branches, so they run on whole vectors, and `math.exp` and its like become our own.
"""

import dis
import functools
import types
from collections import Counter
from collections.abc import Callable
from typing import Any

from sgp.plugins.rebinding import rebound
from sgp.plugins.symbolic_math import stand_in
from sgp.plugins.symbols import Step, Tape, TraceTooLong


def trace(function: Callable[..., Any], arity: int) -> list[Step] | None:
    """Returns a function's steps, of which the last is its result.

    Returns None for a function that needs real numbers, as to index or to end a loop.
    """
    tape = Tape()
    inputs = [tape.add("input", index) for index in range(arity)]

    def noted(own: types.FunctionType) -> types.FunctionType:
        tape.raises |= _catches(own)
        return own

    try:
        result = tape.outcome(functools.partial(rebound(function, stand_in, noted), *inputs))
    except (Exception, TraceTooLong):  # it has already been tried on numbers, so the symbols are the cause
        return None
    return list(tape.steps)[: result.step + 1]


def _catches(function: types.FunctionType) -> bool:
    """Whether it has a handler of exceptions other than those of its `with` statements."""
    counts = Counter(instruction.opname for instruction in dis.get_instructions(function))
    return counts["PUSH_EXC_INFO"] > counts["WITH_EXCEPT_START"]
