"""Sparse regression: the subsets of many columns that explain a target with the shortest description."""

from typing import NamedTuple

import numpy as np

from sgp.core.elementary import scalar_log
from sgp.core.jit import kernel
from sgp.fitting.least_squares import LEAST_PIVOT, sweep_in

_MOST_COLUMNS = 11
_RESOLUTION = 1e-13  # the share of the target's squares that normal equations cannot resolve


class Subset(NamedTuple):
    """A regression on some of the columns."""

    length: float
    columns: list[int]
    coefficients: np.ndarray


def best_subsets(gram: np.ndarray, costs: np.ndarray, observations: float, width: int, count: int) -> list[Subset]:
    """Returns so many subsets by rising length, and then the best of each size that is smaller than the first's.

    A length is observations * ln(squared error), plus the columns' costs.
    `gram` has the products of the target and then the columns. A beam of `width` subsets grows by one column at a time,
    and the best of each size then lose columns again.
    """
    floor = _RESOLUTION * gram[0, 0] + 1e-300
    members, lengths = _beam_search(gram, costs, observations, floor, width)
    seeds = {*np.argsort(lengths, axis=None, kind="stable")[:count].tolist(), *range(0, lengths.size, width)}
    seeds |= {seed + 1 for seed in range(0, lengths.size, width)}
    found: dict[tuple[int, ...], Subset] = {}
    for size, place in (divmod(seed, width) for seed in sorted(seeds) if lengths.flat[seed] < np.inf):
        columns = sorted(members[size, place, :size].tolist())
        while tuple(columns) not in found:
            error, coefficients, rises = regression(gram, np.array(columns, np.int64))
            length, *shorter = _lengths(np.append(error, error + rises), observations, floor)
            found[tuple(columns)] = Subset(length + sum(costs[columns].tolist()), columns.copy(), coefficients)
            if columns:
                del columns[int(np.argmin(shorter - costs[columns]))]
    ranked = sorted(found.values(), key=lambda subset: subset.length)
    by_size = {len(subset.columns): subset for subset in reversed(ranked)}
    return ranked[:count] + [by_size[size] for size in range(1, len(ranked[0].columns)) if size in by_size]


@kernel
def regression(gram: np.ndarray, columns: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Returns the squared error, the coefficients, and what the loss of each column would add to that error."""
    size = len(columns) + 1
    matrix, coefficients, rises = np.empty((size, size)), np.zeros(size - 1), np.zeros(size - 1)
    for i in range(size):
        for j in range(size):
            matrix[i, j] = gram[columns[i - 1] + 1 if i else 0, columns[j - 1] + 1 if j else 0]
    sweep_in(matrix, 1, size, _RESOLUTION, 0.0)
    for i in range(1, size):
        if matrix[i, i] < 0:
            coefficients[i - 1], rises[i - 1] = matrix[i, 0], -matrix[i, 0] * matrix[i, 0] / matrix[i, i]
    return max(matrix[0, 0], 0.0), coefficients, rises


@kernel
def _lengths(errors: np.ndarray, observations: float, floor: float) -> np.ndarray:
    lengths = np.empty(len(errors))
    for i in range(len(errors)):
        lengths[i] = observations * scalar_log(errors[i] + floor)
    return lengths


@kernel
def _beam_search(
    gram: np.ndarray, costs: np.ndarray, observations: float, floor: float, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the columns and the length of each subset, by size and then by rank.

    A subset keeps its rows of the Cholesky factor, and the rest of each column's square and product with the target.
    """
    size, most = len(gram), min(_MOST_COLUMNS, len(costs))
    members, lengths = np.zeros((most + 1, width, most), np.int64), np.full((most + 1, width), np.inf)
    factors, squares, products = np.zeros((width, most, size)), np.empty((width, size)), np.empty((width, size))
    for j in range(size):
        squares[0, j], products[0, j] = gram[j, j], gram[0, j]
    paid, lengths[0, 0], kept = np.zeros(width), observations * scalar_log(gram[0, 0] + floor), 1
    for level in range(most):
        trials, parents = np.full(width, np.inf), np.zeros((width, 2), np.int64)
        for parent in range(kept):
            for j in range(1, size):
                if not squares[parent, j] > LEAST_PIVOT * gram[j, j]:
                    continue
                error = max(squares[parent, 0] - products[parent, j] * products[parent, j] / squares[parent, j], 0.0)
                length = observations * scalar_log(error + floor) + paid[parent] + costs[j - 1]
                if not length < trials[-1] or _is_listed(members[level], level, parents, trials, parent, j):
                    continue
                place = width - 1
                while place and trials[place - 1] > length:
                    trials[place] = trials[place - 1]
                    parents[place, 0], parents[place, 1] = parents[place - 1, 0], parents[place - 1, 1]
                    place -= 1
                trials[place], parents[place, 0], parents[place, 1] = length, parent, j
        old_factors, old_squares, old_products, old_paid = factors.copy(), squares.copy(), products.copy(), paid.copy()
        kept = 0
        while kept < width and trials[kept] < np.inf:
            parent, j = parents[kept, 0], parents[kept, 1]
            row, root = gram[j].copy(), np.sqrt(old_squares[parent, j])
            for earlier in range(level):
                members[level + 1, kept, earlier] = members[level, parent, earlier]
                for i in range(size):
                    factors[kept, earlier, i] = old_factors[parent, earlier, i]
                    row[i] -= old_factors[parent, earlier, j] * old_factors[parent, earlier, i]
            for i in range(size):
                entry = factors[kept, level, i] = row[i] / root
                squares[kept, i] = old_squares[parent, i] - entry * entry
                products[kept, i] = old_products[parent, i] - entry * row[0] / root
            members[level + 1, kept, level], lengths[level + 1, kept] = j - 1, trials[kept]
            paid[kept], kept = old_paid[parent] + costs[j - 1], kept + 1
    return members, lengths


@kernel
def _is_listed(members: np.ndarray, size: int, parents: np.ndarray, trials: np.ndarray, parent: int, j: int) -> bool:
    """Whether another parent has already made the subset that this one makes with column j of the matrix."""
    for other in range(len(trials)):
        if trials[other] < np.inf and parents[other, 0] != parent:
            for place in range(size + 1):
                column = members[parents[other, 0], place] if place < size else parents[other, 1] - 1
                is_shared = column == j - 1
                for own in range(size):
                    is_shared |= members[parent, own] == column
                if not is_shared:
                    break
                if place == size:
                    return True
    return False
