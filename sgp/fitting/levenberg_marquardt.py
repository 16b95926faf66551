"""One Levenberg-Marquardt step for each of many programs, by variable projection (Golub and Pereyra 1973).

The coefficients of a program's terms are solved for exactly, so steps move only the constants inside the terms.
"""

from typing import NamedTuple

import numpy as np

from sgp.core.borrowing import all_borrowed
from sgp.core.jit import helper, kernel
from sgp.core.simd import from_bits, to_bits
from sgp.fitting.backward_elimination import CONSTANTS, FIRST_TERM, POLES, REACH, WEIGHT, SumLimits, prune
from sgp.fitting.design_matrix import Columns
from sgp.fitting.intervals import bounds
from sgp.fitting.normal_equations import NormalEquations, keep_all, project, propose, set_up
from sgp.fitting.operands import Operands, write_sum
from sgp.fitting.rules import ALLOWED, SUB_WORD, Rules, has_trait
from sgp.fitting.sums import Terms, set_operand
from sgp.programs.forest import copy_words

ERROR, DAMPING, SCORE, FAILURES = range(4)
_ROUNDING = 1e-13  # of a squared error from normal equations, as a share of the target's squared length
_MOST_FAILURES, _MOST_HALVINGS = 3, 8


class FitOptions(NamedTuple):
    """How programs are fitted, and when a fit stops."""

    steps: int
    is_scaled: bool  # otherwise a program is one term, with no coefficient and no intercept
    is_bounded: bool
    limits: SumLimits
    margin: float  # a fit goes on while it promises an error within this factor of the least so far at its size
    least_gain: float  # and while a step promises to remove this share of its error
    patience: int  # the steps that a weak term's constants get before it is dropped


class FitState(NamedTuple):
    """Where the fits of a batch of programs stand. The terms' own words hold the constants on trial."""

    accepted: np.ndarray  # by word of the terms
    moves: np.ndarray
    is_alive: np.ndarray  # by term: it is to be evaluated in the next pass
    is_active: np.ndarray  # by program
    numbers: np.ndarray  # by program: ERROR, DAMPING, SCORE and FAILURES
    costs: np.ndarray  # in evaluations
    words: np.ndarray  # the best form of each so far, with room to grow
    starts: np.ndarray
    ends: np.ndarray
    least_errors: np.ndarray  # the least squared error of any fit without a pole so far, up to each size
    stack: np.ndarray  # scratch for bounds


@kernel
def advance(
    terms: Terms,
    fits: FitState,
    columns: Columns,
    fixed: Columns,
    step: int,
    options: FitOptions,
    rules: Rules,
    equations: NormalEquations,
    operands: Operands,
) -> None:
    """Accepts or rejects each active program's constants on trial, and then proposes its next ones or ends its fit.

    `columns` are those of the living terms, and `fixed` the intercept and the target.
    """
    terms, fits, columns, rules, equations = (
        all_borrowed(terms),
        all_borrowed(fits),
        all_borrowed(columns),
        all_borrowed(rules),
        all_borrowed(equations),
    )
    cursor, numbers, least_errors = 0, fits.numbers, fits.least_errors
    for column in range(FIRST_TERM):
        equations.addresses[column] = fixed.values.ctypes.data + column * fixed.values.strides[0]
    for program in range(len(fits.is_active)):
        if not fits.is_active[program]:
            continue
        alive, count = set_up(equations, terms, fits.is_alive, program, columns, cursor)
        cursor += count - FIRST_TERM
        fits.costs[program] += 1 + (count > FIRST_TERM + alive)
        rounding, total = _ROUNDING * equations.whole[1, 1] + 1e-300, equations.whole[0, 0]
        project(equations, alive, count, options.is_scaled)
        if step > 0 and not equations.whole[1, 1] <= numbers[program, ERROR] + rounding:
            numbers[program, DAMPING] *= 10
            numbers[program, FAILURES] += 1
            goes_on, share = numbers[program, FAILURES] < _MOST_FAILURES, 0.25
        else:
            _accept(equations, terms, fits, alive, options.is_bounded, rules)
            keep_all(equations, alive, count)
            size, offset, variation = fits.ends[program] - fits.starts[program], 0.0, equations.lengths[1]
            if options.is_scaled:
                target = fixed.shifts[1], np.sqrt(variation / total), variation, rounding
                is_kept = equations.is_kept[:alive]
                size, offset = prune(equations.pruned, count, equations.stats, is_kept, options.limits, target)
            left, at_size = max(equations.pruned[1, 1], rounding), min(size, len(least_errors) - 1)
            score = left * (1 + options.limits.node_worth * size)
            if score <= numbers[program, SCORE]:
                numbers[program, SCORE], kept = (
                    score,
                    _list_kept_terms(operands, equations, terms, alive, options.is_scaled),
                )
                subtracts, at = has_trait(rules.traits, SUB_WORD, ALLOWED), fits.starts[program]
                fits.ends[program] = write_sum(fits.words, at, terms.words, operands, kept, offset, subtracts)
            if step < options.patience and _loses_constants(equations, alive):
                keep_all(equations, alive, count)
            for term in range(alive):
                fits.is_alive[equations.sources[FIRST_TERM + term]] = equations.is_kept[term]
            numbers[program, ERROR], numbers[program, FAILURES] = equations.pruned[1, 1], 0
            numbers[program, DAMPING] /= 10 if step else 1
            gain = propose(equations, alive, count, numbers[program, DAMPING], options.is_scaled, fits.moves)
            # Below rounding the error says nothing, but the gain is still good to twice as many digits.
            goes_on, share = gain > (options.least_gain * left if left > rounding else 1e-16 * rounding), 1.0
            goes_on &= left - gain <= options.margin * least_errors[at_size]
            while at_size < len(least_errors) and left < least_errors[at_size] and not _has_a_pole(equations, alive):
                least_errors[at_size], at_size = left, at_size + 1
        if not (goes_on and step < options.steps and _moved(terms, fits, program, share, options.is_bounded, rules)):
            fits.is_active[program] = False
            for term in range(terms.firsts[program], terms.firsts[program + 1]):
                fits.is_alive[term] = False


@helper
def _accept(
    equations: NormalEquations, terms: Terms, fits: FitState, alive: int, is_bounded: bool, rules: Rules
) -> None:
    """Makes the constants on trial those to move from, and notes each term's bounds."""
    for place in range(alive):
        term = equations.sources[FIRST_TERM + place]
        start, end = terms.starts[term], terms.ends[term]
        copy_words(fits.accepted, start, terms.words, start, end)
        low, high, poles = bounds(terms.words, start, end, rules, fits.stack) if is_bounded else (0.0, 0.0, 0.0)
        # Constants can flatten a term until it needs a huge coefficient, which the intercept must then cancel.
        level = max(-low, high) / 10 if equations.stats[place, CONSTANTS] else 0.0
        equations.stats[place, REACH], equations.stats[place, POLES] = max(high - low, level), poles


@helper
def _list_kept_terms(operands: Operands, equations: NormalEquations, terms: Terms, alive: int, is_scaled: bool) -> int:
    """Lists the terms that are kept, and returns how many they are."""
    kept = 0
    for place in range(alive):
        weight = equations.stats[place, WEIGHT] if is_scaled else 1.0
        set_operand(operands, kept, terms, equations.sources[FIRST_TERM + place], weight)
        kept += equations.is_kept[place] or not is_scaled
    return kept


@helper
def _loses_constants(equations: NormalEquations, alive: int) -> bool:
    loses = False
    for place in range(alive):
        loses |= equations.is_in[place] and not equations.is_kept[place] and equations.stats[place, CONSTANTS] > 0
    return loses


@helper
def _has_a_pole(equations: NormalEquations, alive: int) -> bool:
    poles = 0.0
    for place in range(alive):
        poles += equations.stats[place, POLES] if equations.is_kept[place] else 0.0
    return poles > 0


@helper
def _moved(terms: Terms, fits: FitState, program: int, share: float, is_bounded: bool, rules: Rules) -> bool:
    """Puts that share of the moves on trial, or less where a pole would enter the box. Says whether it could."""
    for _ in range(_MOST_HALVINGS):
        is_sound = True
        for term in range(terms.firsts[program], terms.firsts[program + 1]):
            start, end, has_moved = terms.starts[term], terms.ends[term], False
            for position in range(start, end if fits.is_alive[term] else start):
                if terms.is_free[position]:
                    fits.moves[position] *= share
                    value, has_moved = from_bits(fits.accepted[position]) + fits.moves[position], True
                    if not abs(value) < np.inf:
                        return False
                    terms.words[position] = to_bits(value)
            if is_bounded and is_sound and has_moved:
                poles = bounds(terms.words, start, end, rules, fits.stack)[2]
                is_sound = poles == 0 or poles <= bounds(fits.accepted, start, end, rules, fits.stack)[2] < np.inf
        if is_sound:
            return True
        share = 0.5
    return False
