"""The artificial ant's control flow. It has no kernels: `sgp.programs.ant` runs it."""

from sgp.programs.definition import declare
from sgp.programs.value_types import ANT, TypeSignature

declare(TypeSignature.closed(ANT, 2), "if_food", "a if food is directly ahead, else b")
declare(TypeSignature.closed(ANT, 2), "prog2", "a, then b")
declare(TypeSignature.closed(ANT, 3), "prog3", "a, then b, then c")
