"""Gives each term of a part a coefficient, and takes away the terms that do not earn their nodes."""

import numpy as np

from sgp.core.jit import kernel
from sgp.core.simd import from_bits, to_bits
from sgp.fitting.design_matrix import Columns
from sgp.fitting.least_squares import BLOCK, LEAST_PIVOT, LEAST_VARIANCE, products, sweep
from sgp.fitting.operands import DIVIDES, END, START, new_operands, read_sum
from sgp.fitting.rules import ADD_WORD, DIV_WORD, MUL_WORD
from sgp.programs.forest import Forest, copy_words, longest
from sgp.templates.genomes import Genomes

_ROUNDING = 1e-22  # of a squared error, as a share of the target's squared length


def with_coefficients(genomes: Forest, layout: Genomes) -> tuple[Forest, np.ndarray]:
    """Writes each part as c0 + c1 * term + ... Also returns, by word, the nodes that each coefficient pays for."""
    parts, marks = [], []
    for trees in layout.parts_of(genomes):
        words, nodes, sizes = _as_sums(trees.words, trees.starts, trees.ends, trees.nodes)
        parts.append(Forest.packed(words, sizes))
        marks.append(Forest.packed(nodes, sizes))
    values = layout.values_of(genomes)
    return layout.joined(parts, values), np.maximum(layout.joined(marks, np.zeros_like(values)).words, 0)


def without_weak_terms(
    genomes: Forest, nodes: np.ndarray, layout: Genomes, columns: Columns, target: np.ndarray, worth: float
) -> Forest:
    """Sets the coefficient of each weak term to 0, by backward elimination on the linearised program.

    `columns` has the derivatives by the coefficients, and a node must remove the share `worth` of the squared error.
    Only one part's coefficients move at a time, since parts can trade a factor, and would then all seem redundant.
    """
    owners = np.full(len(nodes), -1)
    for part, trees in enumerate(layout.parts_of(genomes)):
        owners[trees.starts] = part
    words = genomes.words.copy()
    _eliminate(words, genomes.starts, genomes.ends, nodes, owners, columns, target, worth)
    return Forest(words, genomes.starts, genomes.ends)


@kernel
def _as_sums(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, total: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A term without a coefficient is new. Beside fitted ones it starts at 0, so the fit starts from its parent's."""
    room = 4 * total + len(starts)
    out, nodes, sizes = np.empty(room, np.int64), np.zeros(room, np.int64), np.empty_like(starts)
    operands, used = new_operands(longest(starts, ends)), 0
    for tree in range(len(starts)):
        count, offset = read_sum(words, ends[tree] - 1, operands)
        first, is_fitted = used, offset != 0
        for term in range(count):
            is_fitted |= abs(operands.weights[term]) != 1
        out[used], nodes[used], used = to_bits(offset), 2, used + 1
        for term in range(count):
            weight, start, end = operands.weights[term], operands.spans[term, START], operands.spans[term, END]
            out[used], nodes[used] = to_bits(0.0 if is_fitted and abs(weight) == 1 else weight), end - start + 3
            used = copy_words(out, used + 1, words, start, end) + 2
            out[used - 2], out[used - 1] = DIV_WORD if operands.spans[term, DIVIDES] else MUL_WORD, ADD_WORD
        sizes[tree] = used - first
    return out[:used], nodes[:used], sizes


@kernel
def _eliminate(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    nodes: np.ndarray,
    owners: np.ndarray,
    columns: Columns,
    target: np.ndarray,
    worth: float,
) -> None:
    """Column 0 is the residual. `owners` is not negative at the first word of each part."""
    room, rows, cursor = longest(starts, ends) + 1 + BLOCK, len(target), 0
    matrix, addresses, places = np.empty((room, room)), np.empty(room, np.int64), np.empty(room, np.int64)
    residual, lengths, rounding = np.empty(rows), np.empty(room), 1e-300
    for row in range(rows):
        rounding += _ROUNDING * target[row] * target[row]
    for genome in range(len(starts)):
        for row in range(rows):
            residual[row] = target[row] - columns.values[columns.places[cursor], row]
        addresses[0], count, cursor = residual.ctypes.data, 1, cursor + 1
        for position in range(ends[genome] - 1, starts[genome] - 1, -1):
            if nodes[position]:
                addresses[count] = columns.values.ctypes.data + columns.places[cursor] * columns.values.strides[0]
                places[count], count, cursor = position, count + 1, cursor + 1
            if owners[position] >= 0:
                products(addresses, count, rows, matrix)
                _eliminate_in_part(words, nodes, matrix, places, count, lengths, worth, rounding)
                count = 1


@kernel
def _eliminate_in_part(
    words: np.ndarray,
    nodes: np.ndarray,
    matrix: np.ndarray,
    places: np.ndarray,
    count: int,
    lengths: np.ndarray,
    worth: float,
    rounding: float,
) -> None:
    """Leaves the coefficients as they are unless a term goes. A column that is in has a negative diagonal."""
    dropped = 0
    for column in range(1, count):
        lengths[column] = matrix[column, column]
    for column in range(count - 1, 0, -1):
        if matrix[column, column] > max(LEAST_PIVOT * lengths[column], LEAST_VARIANCE):
            sweep(matrix, count, column)
        else:
            matrix[column, column] = 0.0
    error = max(matrix[0, 0], 0.0)
    while True:
        weakest, least = 0, worth * error + rounding
        for column in range(1, count):
            if words[places[column]] != 0 or matrix[column, column] < 0:
                value = from_bits(words[places[column]]) + matrix[column, 0]
                cost = -value * value / matrix[column, column] if matrix[column, column] < 0 else 0.0
                if cost / nodes[places[column]] < least:
                    weakest, least = column, cost / nodes[places[column]]
        if weakest == 0:
            break
        value = from_bits(words[places[weakest]])
        if matrix[weakest, weakest] < 0:
            sweep(matrix, count, weakest)
        for column in range(1, count):  # the residual takes over the term, and the other terms make up for it
            matrix[column, 0] += value * matrix[column, weakest]
            matrix[0, column] = matrix[column, 0]
        words[places[weakest]], matrix[weakest, weakest], dropped = 0, 0.0, dropped + 1
    for column in range(1, count if dropped else 0):
        if matrix[column, column] < 0:
            words[places[column]] = to_bits(from_bits(words[places[column]]) + matrix[column, 0])
