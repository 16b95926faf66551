"""Least squares by normal equations and the sweep operator (Goodnight 1979), the same to the bit on any CPU."""

from collections.abc import Iterable, Sequence

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.simd import WIDTH, Vector, fma, lane, load, splat, store
from sgp.programs.interpreter import padded
from sgp.programs.tiles import BLOCK_BYTES

# A column that others explain but for this share of its squared length adds nothing that rounding would not swamp.
LEAST_PIVOT = 1e-10
LEAST_VARIANCE = 1e-280
BLOCK = 4  # products are taken between this many columns and as many others at once

Four = tuple[Vector, Vector, Vector, Vector]


@kernel
def weigh(columns: np.ndarray, roots_of_weights: np.ndarray, origin: int) -> np.ndarray:
    """Weights padded columns in place. Unless `origin` is -1, each first loses its value in that row.

    Returns the values that they lost.
    """
    shifts = np.zeros(len(columns))
    for column in range(len(columns)):
        shifts[column] = shift = columns[column, origin] if origin >= 0 else 0.0
        at = columns.ctypes.data + column * columns.strides[0]
        for offset in range(0, 8 * len(roots_of_weights), BLOCK_BYTES):
            store(at + offset, (load(at + offset, WIDTH) - shift) * load(roots_of_weights.ctypes.data + offset, WIDTH))
    return shifts


@kernel
def products(addresses: np.ndarray, count: int, rows: int, matrix: np.ndarray) -> None:
    """Fills the matrix with the dot products of padded columns, or 0 for one that is not finite.

    Both arrays need room for whole blocks.
    """
    for spare in range(count, count + -count % BLOCK):
        addresses[spare] = addresses[0]
    zero = splat(0.0, WIDTH)
    for i in range(0, count, BLOCK):
        ours = addresses[i], addresses[i + 1], addresses[i + 2], addresses[i + 3]
        for j in range(0, i + 1, BLOCK):
            theirs = addresses[j], addresses[j + 1], addresses[j + 2], addresses[j + 3]
            first = second = third = fourth = (zero, zero, zero, zero)
            for offset in range(0, 8 * rows, BLOCK_BYTES):
                a, b = _loaded(ours, offset), _loaded(theirs, offset)
                first, second = _added(first, a[0], b), _added(second, a[1], b)
                third, fourth = _added(third, a[2], b), _added(fourth, a[3], b)
            _record(matrix, i, j, first)
            _record(matrix, i + 1, j, second)
            _record(matrix, i + 2, j, third)
            _record(matrix, i + 3, j, fourth)
    for i in range(count):
        if not matrix[i, i] < np.inf:
            for j in range(count):
                matrix[i, j] = matrix[j, i] = 0.0


def gram_matrix(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Returns the dot products of each pair of padded columns."""
    count = len(columns)
    matrix, addresses = np.zeros((count + BLOCK, count + BLOCK)), [column.ctypes.data for column in columns]
    products(np.array(addresses + [0] * BLOCK), count, len(columns[0]), matrix)
    return matrix[:count, :count].copy()


def weighted_gram_matrix(columns: Iterable[np.ndarray], weights: np.ndarray | None) -> np.ndarray:
    """Returns the weighted dot products of each pair of columns, which need no padding."""
    roots = 1.0 if weights is None else np.sqrt(weights)
    return gram_matrix([padded(roots * column) for column in columns])


def sweep_all(matrix: np.ndarray, first: int) -> None:
    """Takes all columns from `first` on into the regression."""
    sweep_in(matrix, first, len(matrix), LEAST_PIVOT, 0.0)


@kernel
def sweep_in(matrix: np.ndarray, first: int, stop: int, least_pivot: float, damping: float) -> None:
    """Takes a range of columns into the regression, with Marquardt's damping.

    A column is redundant if the others leave no more than the share `least_pivot` of it. It then becomes zeros.
    """
    lengths = np.empty(stop)
    for i in range(first, stop):
        lengths[i] = matrix[i, i]
        matrix[i, i] *= 1 + damping
    for i in range(first, stop):
        if matrix[i, i] > max(least_pivot * lengths[i], LEAST_VARIANCE):
            sweep(matrix, len(matrix), i)
        else:
            for j in range(len(matrix)):
                matrix[i, j] = matrix[j, i] = 0.0


@kernel
def sweep(matrix: np.ndarray, count: int, pivot: int) -> None:
    """Takes a column into the regression, or one that is in it out again.

    For columns i that are in and j that are out, [i, j] is then the coefficient of i for j, [j, j] is the squared
    error that is left of j, and -[i, i] is the variance of i's coefficients for noise of variance 1.
    """
    diagonal = matrix[pivot, pivot]
    for i in range(count):
        if i != pivot:
            share = matrix[i, pivot] / diagonal
            for j in range(count):
                matrix[i, j] -= share * matrix[pivot, j]
    for i in range(count):
        matrix[i, pivot] = matrix[pivot, i] = matrix[pivot, i] / abs(diagonal)
    matrix[pivot, pivot] = -1 / diagonal


@helper
def _loaded(addresses: tuple[int, int, int, int], offset: int) -> Four:
    a, b, c, d = addresses
    return load(a + offset, WIDTH), load(b + offset, WIDTH), load(c + offset, WIDTH), load(d + offset, WIDTH)


@helper
def _added(sums: Four, a: Vector, b: Four) -> Four:
    return fma(a, b[0], sums[0]), fma(a, b[1], sums[1]), fma(a, b[2], sums[2]), fma(a, b[3], sums[3])


@helper
def _record(matrix: np.ndarray, i: int, j: int, sums: Four) -> None:
    for step in range(BLOCK):
        x = sums[step]
        total = ((lane(x, 0) + lane(x, 4)) + (lane(x, 2) + lane(x, 6))) + (
            (lane(x, 1) + lane(x, 5)) + (lane(x, 3) + lane(x, 7))
        )
        matrix[i, j + step] = matrix[j + step, i] = total
