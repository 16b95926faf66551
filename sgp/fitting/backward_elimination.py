"""Backward elimination: a sum loses its least useful terms until it keeps its limits and each is worth its nodes."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import kernel
from sgp.fitting.least_squares import sweep

STATS, FIRST_TERM = 8, 2
# What is known of each term. SHIFT was taken from its column, and REACH is how far it ranges over the inputs' box.
NODES, CONSTANTS, DEPTH, SHIFT, REACH, DIVIDES, WEIGHT, POLES = range(STATS)
_CLOSE_FIT = 100  # the target's variation as a multiple of the squared error
_SNAP = 1e-9  # a coefficient this near to 1, or an intercept to 0, is so but for rounding, and is not written


class SumLimits(NamedTuple):
    """What a fitted sum must keep to."""

    size: int
    depth: int
    constants: int
    node_worth: float  # the share of the squared error that a node must remove
    reach: float  # how far a term may range over the box, in a sum that explains nothing


@kernel
def prune(
    matrix: np.ndarray,
    count: int,
    stats: np.ndarray,
    is_in: np.ndarray,
    limits: SumLimits,
    target: tuple[float, float, float, float],
) -> tuple[int, float]:
    """Sweeps out weak terms. Returns the sum's size and intercept, and leaves its coefficients in stats[:, WEIGHT].

    Column 0 of the matrix is the intercept, column 1 the target, and column 2 + i is term i, which is swept if it is
    in. `target` has its shift, its spread, its squared error about its mean, and the squared error that is rounding.
    """
    shift, spread, variation, rounding = target
    while True:
        error, offset = max(matrix[1, 1], rounding), matrix[0, 1] + shift
        # The closer a sum fits, the more it is trusted where there are no rows.
        reach = limits.reach * np.sqrt(variation / error)
        size = constants = terms = deepest = 0
        weakest, least_worth = -1, np.inf
        for term in range(len(is_in)):
            if is_in[term]:
                weight = matrix[FIRST_TERM + term, 1]
                offset -= weight * stats[term, SHIFT]
                stats[term, WEIGHT] = 1.0 if abs(weight - 1) < _SNAP else weight
                nodes = int(stats[term, NODES]) + (1 if stats[term, DIVIDES] or stats[term, WEIGHT] == 1 else 3)
                size, terms = size + nodes, terms + 1
                constants += int(stats[term, CONSTANTS]) + (abs(abs(weight) - 1) >= _SNAP)
                deepest = max(deepest, int(stats[term, DEPTH]))
                worth = -weight * (weight / matrix[FIRST_TERM + term, FIRST_TERM + term]) / nodes
                # Bounds can be far too wide, and a term without constants cannot have been tuned to be wild.
                is_trusted = stats[term, CONSTANTS] == 0 and variation > _CLOSE_FIT * error
                if not (is_trusted or abs(weight) * stats[term, REACH] <= reach) or not abs(worth) < np.inf:
                    worth = -1.0
                if worth < least_worth:
                    weakest, least_worth = term, worth
        offset = 0.0 if abs(offset) < _SNAP * spread else offset
        size += 1 if offset != 0 or terms == 0 else -1
        fits = size <= limits.size and terms + deepest + (offset != 0) <= limits.depth and constants < limits.constants
        if terms == 0 or (fits and least_worth > limits.node_worth * error + rounding):
            return size, offset
        sweep(matrix, count, FIRST_TERM + weakest)
        is_in[weakest] = False
