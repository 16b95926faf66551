"""Kernels on matrices that have a row for each program."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.jit import helper, kernel
from sgp.programs.terms import dot

WORST = 1e150  # stands for an error that is not finite, and can still be squared
_BLOCK = 8


class Kinds(NamedTuple):
    """The sets of equal rows, in the order of their first members."""

    firsts: np.ndarray
    of_row: np.ndarray
    counts: np.ndarray


def kinds_of(matrix: np.ndarray) -> Kinds:
    _, firsts, of_row, counts = np.unique(fingerprints(matrix), True, True, True)
    order = np.argsort(firsts)
    return Kinds(firsts[order], np.argsort(order)[of_row], counts[order])


def fingerprints(matrix: np.ndarray) -> np.ndarray:
    """64 bits for each row, which stand for all of its bits."""
    return _fingerprints(np.ascontiguousarray(matrix, np.float64).view(np.uint64))


@kernel
def _fingerprints(bits: np.ndarray) -> np.ndarray:
    prints = np.empty(len(bits), np.uint64)
    for row in range(len(bits)):
        values, total = bits[row], uint64(0)
        for column in range(len(values)):
            z = values[column] + uint64(column + 1) * uint64(0x9E3779B97F4A7C15)
            z = (z ^ z >> uint64(32)) * uint64(0xD6E8FEB86659FD93)
            z = (z ^ z >> uint64(32)) * uint64(0xD6E8FEB86659FD93)
            total += z ^ z >> uint64(32)
        prints[row] = total
    return prints


@kernel
def by_case(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those rows, transposed a cache line at a time."""
    turned = np.empty((matrix.shape[1], len(rows)))
    for first in range(0, len(rows), _BLOCK):
        for case in range(matrix.shape[1]):
            for place in range(first, min(first + _BLOCK, len(rows))):
                turned[uint64(case), uint64(place)] = matrix[uint64(rows[uint64(place)]), uint64(case)]
    return turned


@kernel
def scale(outputs: np.ndarray, scalings: np.ndarray) -> None:
    for program in range(len(outputs)):
        values, slope, intercept = outputs[program], scalings[program, 0], scalings[program, 1]
        for case in range(len(values)):
            values[case] = values[case] * slope + intercept


@kernel
def distances(outputs: np.ndarray, target: np.ndarray, tolerance: float) -> np.ndarray:
    """Unless `tolerance` is negative, 1 for a distance beyond it and otherwise 0."""
    errors = np.empty(outputs.shape)
    for program in range(len(outputs)):
        values, own = outputs[program], errors[program]
        for case in range(len(values)):
            distance = abs(values[case] - target[case])
            error = distance if tolerance < 0 else 1.0 * (distance > tolerance)
            own[case] = error if distance < WORST else WORST
    return errors


@kernel
def row_totals(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of a matrix in C order."""
    totals = np.empty(len(matrix))
    for row in range(len(matrix)):
        totals[row] = dot(matrix[row], weights)
    return totals


@helper
def add_multiple(vector: np.ndarray, factor: float, other: np.ndarray) -> None:
    for index in range(len(vector)):
        vector[index] += factor * other[index]
