"""Kernels on matrices that have a row for each program."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.programs.terms import dot

WORST = 1e150  # stands for an error that is not finite, and can still be squared
_ROWS_IN_A_BLOCK, _CASES_IN_A_BLOCK = 8, 256


class RowGroups(NamedTuple):
    """The groups of equal rows, in the order of their first members."""

    firsts: np.ndarray  # each group's first row
    of_row: np.ndarray  # each row's group
    counts: np.ndarray  # the rows in each group


def group_rows(matrix: np.ndarray) -> RowGroups:
    """Groups the rows that have the same bits."""
    _, firsts, of_row, counts = np.unique(fingerprints(matrix), True, True, True)
    order = np.argsort(firsts)
    return RowGroups(firsts[order], np.argsort(order)[of_row], counts[order])


def fingerprints(matrix: np.ndarray) -> np.ndarray:
    """Returns a 64-bit hash of each row."""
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


def by_case(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Returns the transpose of these rows, in C order."""
    turned = np.empty((matrix.shape[1], len(rows)))  # NumPy asks for large pages, and kernels do not
    _turn(matrix, rows, turned)
    return turned


@kernel
def _turn(matrix: np.ndarray, rows: np.ndarray, turned: np.ndarray) -> None:
    for first_case in range(0, len(turned), _CASES_IN_A_BLOCK):
        for first in range(0, len(rows), _ROWS_IN_A_BLOCK):
            for case in range(first_case, min(first_case + _CASES_IN_A_BLOCK, len(turned))):
                for place in range(first, min(first + _ROWS_IN_A_BLOCK, len(rows))):
                    turned[uint64(case), uint64(place)] = matrix[uint64(rows[uint64(place)]), uint64(case)]


@kernel
def scale(outputs: np.ndarray, scalings: np.ndarray) -> None:
    """Applies each program's slope and intercept to its outputs, in place."""
    for program in range(len(outputs)):
        values, slope, intercept = outputs[program], scalings[program, 0], scalings[program, 1]
        for case in range(len(values)):
            values[case] = values[case] * slope + intercept


def distances(outputs: np.ndarray, target: np.ndarray, tolerance: float | None) -> np.ndarray:
    """Returns distances from the target; or with a tolerance, 1 for a distance beyond it and otherwise 0."""
    errors = np.empty(outputs.shape)
    _distances(outputs, target, -1.0 if tolerance is None else tolerance, errors)
    return errors


@kernel
def _distances(outputs: np.ndarray, target: np.ndarray, tolerance: float, errors: np.ndarray) -> None:
    for program in range(len(outputs)):
        values, own = outputs[program], errors[program]
        for case in range(len(values)):
            distance = abs(values[case] - target[case])
            error = distance if tolerance < 0 else 1.0 * (distance > tolerance)
            own[case] = error if distance < WORST else WORST


@kernel
def row_totals(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns the weighted sum of each row of a matrix in C order, with the same bits on any CPU."""
    totals = np.empty(len(matrix))
    for row in range(len(matrix)):
        totals[row] = dot(matrix[row], weights)
    return totals


@helper
def add_multiple(vector: np.ndarray, factor: float, other: np.ndarray) -> None:
    """Adds factor * other to the vector, in place."""
    for index in range(len(vector)):
        vector[index] += factor * other[index]
