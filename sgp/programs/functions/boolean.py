"""Boolean gates, on 64 cases in the bits of each lane. They need no inverses: the evaluator tries both values."""

from sgp.core.simd import Vector, from_bits, to_bits
from sgp.programs.definition import define
from sgp.programs.value_types import BOOLEAN


@define(BOOLEAN, "and", "a and b", formula="a and b", is_commutative=True)
def _and(a: Vector, b: Vector) -> Vector:
    return from_bits(to_bits(a) & to_bits(b))


@define(BOOLEAN, "or", "a or b", formula="a or b", is_commutative=True)
def _or(a: Vector, b: Vector) -> Vector:
    return from_bits(to_bits(a) | to_bits(b))


@define(BOOLEAN, "xor", "a differs from b", formula="a ^ b", is_commutative=True)
def _xor(a: Vector, b: Vector) -> Vector:
    return from_bits(to_bits(a) ^ to_bits(b))


@define(BOOLEAN, "not", "not a", formula="not a")
def _not(a: Vector) -> Vector:
    return from_bits(to_bits(a) ^ -1)


@define(BOOLEAN, "nand", "not (a and b)", formula="not (a and b)", is_commutative=True)
def _nand(a: Vector, b: Vector) -> Vector:
    return _not(_and(a, b))


@define(BOOLEAN, "nor", "not (a or b)", formula="not (a or b)", is_commutative=True)
def _nor(a: Vector, b: Vector) -> Vector:
    return _not(_or(a, b))


@define(
    BOOLEAN,
    "if",
    "b where a, else c",
    formula="b if a else c",
    formula_in={"sympy": "(a and b) or (not a and c)"},  # lambdify fails on ITE
)
def _if(a: Vector, b: Vector, c: Vector) -> Vector:
    return _or(_and(a, b), _and(_not(a), c))
