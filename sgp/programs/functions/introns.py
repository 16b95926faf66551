"""Explicitly defined introns: nodes that pass their argument on, and so only offer a place for crossover."""

from sgp.core.jit import helper
from sgp.core.simd import Vector
from sgp.programs.definition import declare
from sgp.programs.value_types import ANT, BOOLEAN, DISCRETE, REAL, TypeSignature

_MEANING = "a: an explicitly defined intron"


@helper
def _identity(a: Vector) -> Vector:
    return a


declare(
    TypeSignature.closed(REAL, 1),
    "intron",
    _MEANING,
    lanewise=_identity,
    formula="a",
    derivatives="1",
    inverses=((_identity,),),
    absorbs_scale=True,
)
declare(TypeSignature.closed(BOOLEAN, 1), "intron", _MEANING, lanewise=_identity, formula="a")
declare(TypeSignature.closed(DISCRETE, 1), "intron", _MEANING, lanewise=_identity, formula="a")
declare(TypeSignature.closed(ANT, 1), "intron", _MEANING)
