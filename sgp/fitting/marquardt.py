"""One Levenberg-Marquardt step for each of many programs, by variable projection (Golub and Pereyra 1973).

The coefficients of a program's terms are solved for exactly, so steps move only the constants inside the terms.
"""

from typing import NamedTuple

import numpy as np

from sgp.fitting import pruning
from sgp.fitting.chains import new_chain, write_sum
from sgp.fitting.columns import Columns
from sgp.fitting.intervals import bounds
from sgp.fitting.least_squares import BLOCK, LEAST_PIVOT, products, sweep
from sgp.fitting.pruning import Demands, prune
from sgp.fitting.rules import ALLOWED, SUB_WORD, Rules, has_trait
from sgp.fitting.sums import Terms, link
from sgp.jit import helper, kernel
from sgp.programs.forest import copy_words, longest
from sgp.programs.lanes import from_bits, to_bits

ERROR, DAMPING, SCORE, FAILURES = range(4)
_ROUNDING = 1e-13  # of a squared error from normal equations, as a share of the target's squared length
_LEAST_VARIATION = 1e-7  # a term that varies by less than this share of its size is rounding noise
_MOST_FAILURES, _MOST_HALVINGS = 3, 8


class Plan(NamedTuple):
    steps: int
    is_scaled: bool  # otherwise a program is one term, with no coefficient and no intercept
    is_bounded: bool
    demands: Demands
    margin: float  # a fit goes on while it promises an error within this factor of the least so far at its size
    least_gain: float
    patience: int  # the steps that a useless term's constants get before it is dropped


class Fits(NamedTuple):
    """Where the programs' fits stand. The terms' own words hold the constants on trial."""

    accepted: np.ndarray  # by word of the terms
    moves: np.ndarray
    is_alive: np.ndarray  # by term: it is to be evaluated in the next pass
    is_active: np.ndarray  # by program
    numbers: np.ndarray  # [programs, 4]
    costs: np.ndarray
    words: np.ndarray  # the best form of each so far, with room to grow
    starts: np.ndarray
    ends: np.ndarray


@kernel
def advance(
    terms: Terms, fits: Fits, columns: Columns, fixed: Columns, step: int, plan: Plan, rules: Rules, bars: np.ndarray
) -> None:
    """`columns` are those of the living terms. `bars` has the least squared error so far, up to each size."""
    most, room = 0, longest(terms.starts, terms.ends) + 1
    for program in range(len(fits.is_active)):
        columns_here = 0
        for term in range(terms.firsts[program], terms.firsts[program + 1]):
            columns_here += 1 + _free_in(terms, term) if fits.is_alive[term] else 0
        most = max(most, columns_here + 2 + BLOCK)
    whole, pruned, lengths = np.empty((most, most)), np.empty((most, most)), np.empty(most)
    addresses, owners, sources = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    facts, is_in, is_kept = np.empty((most, 7)), np.empty(most, np.bool_), np.empty(most, np.bool_)
    chain, stack, rows, cursor = new_chain(most), np.empty((room, 2)), fixed.values.shape[1], 0
    addresses[0], addresses[1] = fixed.values.ctypes.data, fixed.values.ctypes.data + 8 * rows
    for program in range(len(fits.is_active)):
        if not fits.is_active[program]:
            continue
        numbers, first, last = fits.numbers[program], terms.firsts[program], terms.firsts[program + 1]
        alive, count, cursor = _lay_out(
            terms, fits.is_alive, first, last, columns, cursor, addresses, owners, sources, facts
        )
        products(addresses, count, rows, whole)
        fits.costs[program] += 1 + (count > 2 + alive)
        rounding, total = _ROUNDING * whole[1, 1] + 1e-300, whole[0, 0]
        variation = _project(whole, count, alive, lengths, facts, is_in, plan.is_scaled)
        error, goes_on = whole[1, 1], step < plan.steps
        if step > 0 and not error <= numbers[ERROR] + rounding:
            numbers[DAMPING], numbers[FAILURES] = 10 * numbers[DAMPING], numbers[FAILURES] + 1
            goes_on &= numbers[FAILURES] < _MOST_FAILURES
            goes_on = goes_on and _move(terms, fits, first, last, 0.25, plan.is_bounded, rules, stack)
        else:
            for term in range(alive):
                start, end = terms.starts[sources[2 + term]], terms.ends[sources[2 + term]]
                copy_words(fits.accepted, start, terms.words, start, end)
                low, high = bounds(terms.words, start, end, rules, stack) if plan.is_bounded else (0.0, 0.0)
                facts[term, pruning.WIDTH], is_kept[term] = high - low, is_in[term]
            _copy(pruned, whole, count)
            size, offset = fits.ends[program] - fits.starts[program], 0.0
            if plan.is_scaled:
                target = fixed.shifts[1], np.sqrt(variation / total), variation, rounding
                size, offset = prune(pruned, count, facts, is_kept[:alive], plan.demands, target)
            left, bar = max(pruned[1, 1], rounding), min(size, len(bars) - 1)
            if left * (1 + plan.demands.node_worth * size) <= numbers[SCORE]:
                numbers[SCORE], at, kept = left * (1 + plan.demands.node_worth * size), fits.starts[program], 0
                for term in range(alive):
                    link(chain, kept, terms, sources[2 + term], facts[term, pruning.WEIGHT] if plan.is_scaled else 1.0)
                    kept += is_kept[term] or not plan.is_scaled
                subtracts = has_trait(rules.traits, SUB_WORD, ALLOWED)
                fits.ends[program] = write_sum(fits.words, at, terms.words, chain, kept, offset, subtracts)
            waits = False
            for term in range(alive if step < plan.patience else 0):
                waits |= is_in[term] and not is_kept[term] and facts[term, pruning.CONSTANTS] > 0
            for term in range(alive):
                is_in[term] = fits.is_alive[sources[2 + term]] = is_in[term] if waits else is_kept[term]
            if waits:
                _copy(pruned, whole, count)
            numbers[ERROR], numbers[DAMPING] = pruned[1, 1], numbers[DAMPING] / (10 if step else 1)
            gain = _propose(
                pruned, count, alive, lengths, is_in, owners, sources, numbers[DAMPING], plan.is_scaled, fits.moves
            )
            goes_on &= gain > (plan.least_gain * left if left > rounding else 1e-16 * rounding)
            goes_on &= left - gain <= plan.margin * bars[bar]
            goes_on = goes_on and _move(terms, fits, first, last, 1.0, plan.is_bounded, rules, stack)
            while bar < len(bars) and left < bars[bar]:
                bars[bar], bar = left, bar + 1
        if not goes_on:
            fits.is_active[program] = False
            for term in range(first, last):
                fits.is_alive[term] = False


@helper
def _free_in(terms: Terms, term: int) -> int:
    count = 0
    for position in range(terms.starts[term], terms.ends[term]):
        count += terms.is_free[position]
    return count


@helper
def _lay_out(
    terms: Terms,
    is_alive: np.ndarray,
    first: int,
    last: int,
    columns: Columns,
    cursor: int,
    addresses: np.ndarray,
    owners: np.ndarray,
    sources: np.ndarray,
    facts: np.ndarray,
) -> tuple[int, int, int]:
    """After the intercept and the target come the living terms, and then their derivatives.

    A column's source is its term, or its constant's position. Returns the terms, the columns, and the new cursor.
    """
    alive, base, stride = 0, columns.values.ctypes.data, 8 * columns.values.shape[1]
    for term in range(first, last):
        alive += is_alive[term]
    place, count = 0, 2 + alive
    for term in range(first, last):
        if is_alive[term]:
            addresses[2 + place], sources[2 + place] = base + columns.places[cursor] * stride, term
            facts[place, pruning.SHIFT], facts[place, pruning.CONSTANTS] = columns.shifts[columns.places[cursor]], 0
            facts[place, pruning.NODES] = terms.ends[term] - terms.starts[term]
            facts[place, pruning.DEPTH], facts[place, pruning.DIVIDES] = terms.depths[term], terms.divides[term]
            for position in range(terms.ends[term] - 1, terms.starts[term] - 1, -1):
                if terms.is_free[position]:
                    cursor += 1
                    addresses[count], owners[count] = base + columns.places[cursor] * stride, place
                    sources[count], count = position, count + 1
                    facts[place, pruning.CONSTANTS] += 1
            place, cursor = place + 1, cursor + 1
    return alive, count, cursor


@helper
def _project(
    matrix: np.ndarray,
    count: int,
    alive: int,
    lengths: np.ndarray,
    facts: np.ndarray,
    is_in: np.ndarray,
    is_scaled: bool,
) -> float:
    """Takes the terms' part from the target, and notes the columns' squared lengths. Returns the target's."""
    total = matrix[0, 0]
    if is_scaled:
        sweep(matrix, count, 0)
    for column in range(count):
        lengths[column] = matrix[column, column]
    for term in range(alive):
        noise, column = _LEAST_VARIATION * (facts[term, pruning.SHIFT] + matrix[0, 2 + term]), 2 + term
        is_in[term] = matrix[column, column] > max(LEAST_PIVOT * lengths[column], total * noise * noise, 1e-280)
        if not is_scaled:
            is_in[term] = lengths[column] > 0
            matrix[1, 1] += matrix[column, column] - 2 * matrix[1, column] if is_in[term] else np.inf
            for other in range(column + 1, count):
                matrix[1, other] = matrix[other, 1] = matrix[1, other] - matrix[column, other]
        elif is_in[term]:
            sweep(matrix, count, column)
    return lengths[1]


@helper
def _propose(
    matrix: np.ndarray,
    count: int,
    alive: int,
    lengths: np.ndarray,
    is_in: np.ndarray,
    owners: np.ndarray,
    sources: np.ndarray,
    damping: float,
    is_scaled: bool,
    moves: np.ndarray,
) -> float:
    """Solves the damped equations for the constants' moves. Returns the squared error that they promise to remove."""
    gain = 0.0
    for column in range(2 + alive, count):
        is_useful = is_in[owners[column]] and matrix[column, column] > max(LEAST_PIVOT * lengths[column], 1e-280)
        moves[sources[column]] = (matrix[2 + owners[column], 1] if is_scaled else 1.0) if is_useful else 0.0
        matrix[column, column] *= 1 + max(damping, LEAST_PIVOT)
    for column in range(2 + alive, count):
        if moves[sources[column]] != 0:
            gain += matrix[column, 1] * (matrix[column, 1] / matrix[column, column])
            sweep(matrix, count, column)
    for column in range(2 + alive, count):
        if moves[sources[column]] != 0:
            moves[sources[column]] = matrix[column, 1] / moves[sources[column]]
    return gain


@kernel
def _move(
    terms: Terms, fits: Fits, first: int, last: int, share: float, is_bounded: bool, rules: Rules, stack: np.ndarray
) -> bool:
    """Puts that share of the moves on trial, or less where a pole would enter the box. Says whether it could."""
    for _ in range(_MOST_HALVINGS):
        is_sound = True
        for term in range(first, last):
            if fits.is_alive[term]:
                for position in range(terms.starts[term], terms.ends[term]):
                    if terms.is_free[position]:
                        fits.moves[position] *= share
                        value = from_bits(fits.accepted[position]) + fits.moves[position]
                        if not abs(value) < np.inf:
                            return False
                        terms.words[position] = to_bits(value)
                if is_bounded and is_sound:
                    is_sound = bounds(terms.words, terms.starts[term], terms.ends[term], rules, stack)[1] < np.inf
        if is_sound:
            return True
        share = 0.5
    return False


@helper
def _copy(target: np.ndarray, source: np.ndarray, count: int) -> None:
    for i in range(count):
        for j in range(count):
            target[i, j] = source[i, j]
