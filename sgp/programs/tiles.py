"""Loops over one tile of rows, which the interpreter calls by address.

An operand is a byte address. With its lowest bit set it is a constant: one block of equal values that serves all rows.
"""

import functools
from typing import Any

import numpy as np

from sgp.core.jit import callback, helper
from sgp.core.precisions import viewed
from sgp.core.simd import TILE_LOOP, WIDTH, Vector, load, store

BLOCK_BYTES = 8 * WIDTH  # so a block has twice the rows in float32
CONSTANT_FLAG = 1

operation: Any = None  # each compiled copy of a loop has its own
real: Any = None  # and an example of its precision


@helper
def fetch(operand: int, offset: int) -> Vector:
    """Reads an operand's block at that offset in bytes."""
    return load(address_of(operand, offset), WIDTH)


@helper
def address_of(operand: int, offset: int) -> int:
    """The address of an operand's block at that offset. A constant has one block for all offsets."""
    return (operand & ~CONSTANT_FLAG) + (offset & ((operand & CONSTANT_FLAG) - 1))


def _unary(target: int, a: int, b: int, c: int, size: int) -> None:
    for offset in range(0, size, BLOCK_BYTES):
        store(target + offset, operation(viewed(fetch(a, offset), real)))


def _binary(target: int, a: int, b: int, c: int, size: int) -> None:
    for offset in range(0, size, BLOCK_BYTES):
        store(target + offset, operation(viewed(fetch(a, offset), real), viewed(fetch(b, offset), real)))


def _ternary(target: int, a: int, b: int, c: int, size: int) -> None:
    for offset in range(0, size, BLOCK_BYTES):
        x, y, z = viewed(fetch(a, offset), real), viewed(fetch(b, offset), real), viewed(fetch(c, offset), real)
        store(target + offset, operation(x, y, z))


def tile_loop(lanewise: Any, arity: int, precision: type = np.float64) -> Any:
    """Returns the compiled loop that applies a primitive's kernel to a tile."""
    return compiled_loop((_unary, _binary, _ternary)[arity - 1], lanewise, precision)


@functools.cache
def compiled_loop(template: Any, operation: Any, precision: type) -> Any:
    """Compiles a loop template around a helper, once for each precision."""
    return callback(TILE_LOOP, template, operation, real=precision(0))
