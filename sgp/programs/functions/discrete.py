"""Functions on whole numbers, from which classifiers of categorical inputs are built."""

from sgp.core.simd import Vector, where
from sgp.programs.definition import define
from sgp.programs.value_types import DISCRETE


@define(DISCRETE, "eq", "1 where a equals b, else 0", formula="1 if a == b else 0", is_commutative=True)
def equal(a: Vector, b: Vector) -> Vector:
    return where(a == b, 1.0, 0.0)


@define(
    DISCRETE,
    "and",
    "1 where a > 0 and b > 0, else 0",
    formula="1 if a > 0 and b > 0 else 0",
    formula_in={"sympy": "(1 if b > 0 else 0) if a > 0 else 0"},  # lambdify fails on an And of a number and an array
    is_commutative=True,
)
def _and(a: Vector, b: Vector) -> Vector:
    return where((a > 0.0) & (b > 0.0), 1.0, 0.0)


@define(DISCRETE, "if", "b where a > 0, else c", formula="b if a > 0 else c")
def _if(a: Vector, b: Vector, c: Vector) -> Vector:
    return where(a > 0.0, b, c)
