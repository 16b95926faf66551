"""One Levenberg-Marquardt step for each of many programs, by variable projection (Golub and Pereyra 1973).

The coefficients of a program's terms are solved for exactly, so steps move only the constants inside the terms.
"""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.simd import from_bits, to_bits
from sgp.fitting.chains import Chain, write_sum
from sgp.fitting.columns import Columns
from sgp.fitting.equations import Equations, keep_all, project, propose, set_up
from sgp.fitting.intervals import bounds
from sgp.fitting.lending import lent
from sgp.fitting.pruning import CONSTANTS, FIRST_TERM, POLES, REACH, WEIGHT, Demands, prune
from sgp.fitting.rules import ALLOWED, SUB_WORD, Rules, has_trait
from sgp.fitting.sums import Terms, link
from sgp.programs.forest import copy_words

ERROR, DAMPING, SCORE, FAILURES = range(4)
_ROUNDING = 1e-13  # of a squared error from normal equations, as a share of the target's squared length
_MOST_FAILURES, _MOST_HALVINGS = 3, 8


class Plan(NamedTuple):
    steps: int
    is_scaled: bool  # otherwise a program is one term, with no coefficient and no intercept
    is_bounded: bool
    demands: Demands
    margin: float  # a fit goes on while it promises an error within this factor of the least so far at its size
    least_gain: float  # and while a step promises to remove this share of its error
    patience: int  # the steps that a weak term's constants get before it is dropped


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
    bars: np.ndarray  # the least squared error of any fit without a pole so far, up to each size
    stack: np.ndarray  # scratch for bounds


@kernel
def advance(
    terms: Terms,
    fits: Fits,
    columns: Columns,
    fixed: Columns,
    step: int,
    plan: Plan,
    rules: Rules,
    equations: Equations,
    chain: Chain,
) -> None:
    """`columns` are those of the living terms, and `fixed` the intercept and the target."""
    terms, fits, columns, rules, equations = lent(terms), lent(fits), lent(columns), lent(rules), lent(equations)
    cursor, numbers, bars = 0, fits.numbers, fits.bars
    for column in range(FIRST_TERM):
        equations.addresses[column] = fixed.values.ctypes.data + column * fixed.values.strides[0]
    for program in range(len(fits.is_active)):
        if not fits.is_active[program]:
            continue
        alive, count = set_up(equations, terms, fits.is_alive, program, columns, cursor)
        cursor += count - FIRST_TERM
        fits.costs[program] += 1 + (count > FIRST_TERM + alive)
        rounding, total = _ROUNDING * equations.whole[1, 1] + 1e-300, equations.whole[0, 0]
        project(equations, alive, count, plan.is_scaled)
        if step > 0 and not equations.whole[1, 1] <= numbers[program, ERROR] + rounding:
            numbers[program, DAMPING] *= 10
            numbers[program, FAILURES] += 1
            goes_on, share = numbers[program, FAILURES] < _MOST_FAILURES, 0.25
        else:
            _accept(equations, terms, fits, alive, plan.is_bounded, rules)
            keep_all(equations, alive, count)
            size, offset, variation = fits.ends[program] - fits.starts[program], 0.0, equations.lengths[1]
            if plan.is_scaled:
                target = fixed.shifts[1], np.sqrt(variation / total), variation, rounding
                is_kept = equations.is_kept[:alive]
                size, offset = prune(equations.pruned, count, equations.facts, is_kept, plan.demands, target)
            left, bar = max(equations.pruned[1, 1], rounding), min(size, len(bars) - 1)
            score = left * (1 + plan.demands.node_worth * size)
            if score <= numbers[program, SCORE]:
                numbers[program, SCORE], kept = score, _linked(chain, equations, terms, alive, plan.is_scaled)
                subtracts, at = has_trait(rules.traits, SUB_WORD, ALLOWED), fits.starts[program]
                fits.ends[program] = write_sum(fits.words, at, terms.words, chain, kept, offset, subtracts)
            if step < plan.patience and _loses_constants(equations, alive):
                keep_all(equations, alive, count)
            for term in range(alive):
                fits.is_alive[equations.sources[FIRST_TERM + term]] = equations.is_kept[term]
            numbers[program, ERROR], numbers[program, FAILURES] = equations.pruned[1, 1], 0
            numbers[program, DAMPING] /= 10 if step else 1
            gain = propose(equations, alive, count, numbers[program, DAMPING], plan.is_scaled, fits.moves)
            # Below rounding the error says nothing, but the gain is still good to twice as many digits.
            goes_on, share = gain > (plan.least_gain * left if left > rounding else 1e-16 * rounding), 1.0
            goes_on &= left - gain <= plan.margin * bars[bar]
            while bar < len(bars) and left < bars[bar] and not _has_a_pole(equations, alive):
                bars[bar], bar = left, bar + 1
        if not (goes_on and step < plan.steps and _moved(terms, fits, program, share, plan.is_bounded, rules)):
            fits.is_active[program] = False
            for term in range(terms.firsts[program], terms.firsts[program + 1]):
                fits.is_alive[term] = False


@helper
def _accept(equations: Equations, terms: Terms, fits: Fits, alive: int, is_bounded: bool, rules: Rules) -> None:
    """The constants on trial become those to move from."""
    for place in range(alive):
        term = equations.sources[FIRST_TERM + place]
        start, end = terms.starts[term], terms.ends[term]
        copy_words(fits.accepted, start, terms.words, start, end)
        low, high, poles = bounds(terms.words, start, end, rules, fits.stack) if is_bounded else (0.0, 0.0, 0.0)
        # Constants can flatten a term until it needs a huge coefficient, which the intercept must then cancel.
        level = max(-low, high) / 10 if equations.facts[place, CONSTANTS] else 0.0
        equations.facts[place, REACH], equations.facts[place, POLES] = max(high - low, level), poles


@helper
def _linked(chain: Chain, equations: Equations, terms: Terms, alive: int, is_scaled: bool) -> int:
    """Lists the terms that are kept, and returns how many they are."""
    kept = 0
    for place in range(alive):
        weight = equations.facts[place, WEIGHT] if is_scaled else 1.0
        link(chain, kept, terms, equations.sources[FIRST_TERM + place], weight)
        kept += equations.is_kept[place] or not is_scaled
    return kept


@helper
def _loses_constants(equations: Equations, alive: int) -> bool:
    loses = False
    for place in range(alive):
        loses |= equations.is_in[place] and not equations.is_kept[place] and equations.facts[place, CONSTANTS] > 0
    return loses


@helper
def _has_a_pole(equations: Equations, alive: int) -> bool:
    poles = 0.0
    for place in range(alive):
        poles += equations.facts[place, POLES] if equations.is_kept[place] else 0.0
    return poles > 0


@helper
def _moved(terms: Terms, fits: Fits, program: int, share: float, is_bounded: bool, rules: Rules) -> bool:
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
