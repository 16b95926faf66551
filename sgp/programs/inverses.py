"""What the inverses of real primitives share. Semantic backpropagation (Pawlak, Wieloch and Krawiec 2015) uses them.

An inverse says what one argument must be for the primitive to give a wanted output. It has a branch for each solution.
A branch is a `helper` that takes the primitive's own arguments, with the wanted output in place of the one that is
sought. It returns a value, `ANY` where every value serves, or something not finite where none does. Of a whole interval
it returns one end or one member, and of a periodic set the members in the period about 0.
"""

import math
import sys
from typing import Any

from sgp.core.jit import helper
from sgp.core.simd import Vector, where

Inverses = tuple[tuple[Any, ...], ...]  # for each argument, its branches

ANY = sys.float_info.max
NONE = math.nan


@helper
def any_if(mask: Vector) -> Vector:
    """Every value serves where the mask holds, and none elsewhere."""
    return where(mask, ANY, NONE)


@helper
def if_non_negative(wanted: Vector) -> Vector:
    """The wanted output, for a function that never gives a negative one."""
    return where(wanted < 0.0, NONE, wanted)


@helper
def zero_for_one(wanted: Vector) -> Vector:
    """The branch of a protected function that gives 1 where its argument is 0."""
    return where(wanted == 1.0, 0.0, NONE)
