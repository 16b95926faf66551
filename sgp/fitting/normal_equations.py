"""The normal equations of one program, for its terms' coefficients and for the moves of the constants inside them.

Column 0 is the intercept and column 1 the target. The terms follow, and then their derivatives by their constants.
"""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper
from sgp.fitting.backward_elimination import CONSTANTS, DEPTH, DIVIDES, FIRST_TERM, NODES, SHIFT, STATS
from sgp.fitting.design_matrix import Columns
from sgp.fitting.least_squares import BLOCK, LEAST_PIVOT, LEAST_VARIANCE, products, sweep
from sgp.fitting.sums import Terms

_LEAST_VARIATION = 1e-7  # of a term, as a share of its size: linear scaling too takes less for rounding noise


class NormalEquations(NamedTuple):
    """Scratch space for the equations, which serves one program after another."""

    whole: np.ndarray  # the matrix with all its terms swept in
    pruned: np.ndarray  # with those that are kept
    lengths: np.ndarray  # by column: squared, about the mean
    addresses: np.ndarray
    sources: np.ndarray  # by column: the term, or the position of the constant
    owners: np.ndarray  # by column of a derivative: which of the program's terms has that constant
    stats: np.ndarray  # by term: NODES, CONSTANTS and so on
    is_in: np.ndarray  # by term: it adds something to those before it
    is_kept: np.ndarray


def new_equations(columns: int) -> NormalEquations:
    """Returns room for a program with so many terms and free constants."""
    room = FIRST_TERM + columns + BLOCK
    (whole, pruned), (is_in, is_kept) = np.empty((2, room, room)), np.empty((2, room), bool)
    addresses, sources, owners = np.empty((3, room), np.int64)
    return NormalEquations(
        whole, pruned, np.empty(room), addresses, sources, owners, np.empty((room, STATS)), is_in, is_kept
    )


@helper
def set_up(
    equations: NormalEquations, terms: Terms, is_alive: np.ndarray, program: int, columns: Columns, cursor: int
) -> tuple[int, int]:
    """Fills in one program's equations from the columns at `cursor` on. Returns its numbers of terms and columns."""
    addresses, sources, stats = equations.addresses, equations.sources, equations.stats
    alive, base, rows = 0, columns.values.ctypes.data, columns.values.shape[1]
    for term in range(terms.firsts[program], terms.firsts[program + 1]):
        sources[FIRST_TERM + alive] = term
        alive += is_alive[term]
    count = FIRST_TERM + alive
    for place in range(alive):
        term, column = sources[FIRST_TERM + place], columns.places[cursor + place + count - FIRST_TERM - alive]
        addresses[FIRST_TERM + place] = base + 8 * rows * column
        stats[place, SHIFT], stats[place, NODES] = columns.shifts[column], terms.ends[term] - terms.starts[term]
        stats[place, DEPTH], stats[place, DIVIDES], stats[place, CONSTANTS] = terms.depths[term], terms.divides[term], 0
        for position in range(terms.ends[term] - 1, terms.starts[term] - 1, -1):
            if terms.is_free[position]:
                addresses[count] = base + 8 * rows * columns.places[cursor + place + count - FIRST_TERM - alive + 1]
                equations.owners[count], sources[count] = place, position
                stats[place, CONSTANTS] += 1
                count += 1
    products(addresses, count, rows, equations.whole)
    return alive, count


@helper
def project(equations: NormalEquations, alive: int, count: int, is_scaled: bool) -> None:
    """Regresses the target and the derivatives on the terms. Without scaling there is one term, of weight 1."""
    matrix, lengths, total = equations.whole, equations.lengths, equations.whole[0, 0]
    if is_scaled:
        sweep(matrix, count, 0)
    for column in range(count):
        lengths[column] = matrix[column, column]
    for term in range(alive):
        column = FIRST_TERM + term
        if is_scaled:
            noise = _LEAST_VARIATION * (equations.stats[term, SHIFT] + matrix[0, column])
            least = max(LEAST_PIVOT * lengths[column], total * noise * noise, LEAST_VARIANCE)
            equations.is_in[term] = matrix[column, column] > least
            if equations.is_in[term]:
                sweep(matrix, count, column)
        else:
            equations.is_in[term] = lengths[column] > 0
            matrix[1, 1] += matrix[column, column] - 2 * matrix[1, column] if equations.is_in[term] else np.inf
            for other in range(column + 1, count):
                matrix[1, other] = matrix[other, 1] = matrix[1, other] - matrix[column, other]


@helper
def propose(
    equations: NormalEquations, alive: int, count: int, damping: float, is_scaled: bool, moves: np.ndarray
) -> float:
    """Solves the pruned equations, damped, for the moves. Returns the squared error that they promise to remove."""
    matrix, sources, gain = equations.pruned, equations.sources, 0.0
    for column in range(FIRST_TERM + alive, count):
        owner, least = equations.owners[column], max(LEAST_PIVOT * equations.lengths[column], LEAST_VARIANCE)
        weight = matrix[FIRST_TERM + owner, 1] if is_scaled else 1.0
        moves[sources[column]] = weight if equations.is_kept[owner] and matrix[column, column] > least else 0.0
        matrix[column, column] *= 1 + max(damping, LEAST_PIVOT)
    for column in range(FIRST_TERM + alive, count):
        if moves[sources[column]] != 0:
            gain += matrix[column, 1] * (matrix[column, 1] / matrix[column, column])
            sweep(matrix, count, column)
    for column in range(FIRST_TERM + alive, count):
        if moves[sources[column]] != 0:
            moves[sources[column]] = matrix[column, 1] / moves[sources[column]]
    return gain


@helper
def keep_all(equations: NormalEquations, alive: int, count: int) -> None:
    """Sets the pruned equations to the whole ones."""
    for term in range(alive):
        equations.is_kept[term] = equations.is_in[term]
    for i in range(count):
        for j in range(count):
            equations.pruned[i, j] = equations.whole[i, j]
