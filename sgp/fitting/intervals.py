"""Interval arithmetic (Keijzer 2003): bounds on a program's output for every input in a box."""

import numpy as np

from sgp.core.borrowing import all_borrowed, borrowed
from sgp.core.jit import helper, kernel, shared
from sgp.core.simd import WIDTH, call, from_bits
from sgp.fitting.rules import ADD_WORD, ALLOWED, DIV_WORD, MUL_WORD, POW_WORD, SUB_WORD, Rules, has_trait
from sgp.programs.tiles import BLOCK_BYTES
from sgp.programs.words import arity_of, index_of, is_constant

# What is known of a subtree: its bounds; its divisions by a number that can be 0; and how often a wave of it may turn.
LOW, HIGH, POLES, TURNS = range(4)
Enclosure = tuple[float, float, float, float]
_TURNING_POINT, _POLE, _LEAST_ARGUMENT, _PERIOD, _CREST, _PASSES_POLES = range(6)  # the fields of an `IntervalRule`

# A wave that turns more often than this can pass through any rows, and says nothing of the points between them.
# Only a wave of one input may turn more often, as far as that input's values resolve it.
_MOST_TURNS = 16.0
_NEAR_A_POLE = 0.05  # the share of a divisor's range around 0 that bounds leave out
_UNSAFE = (-np.inf, np.inf)


@shared
def new_stack(size: int) -> np.ndarray:
    """Returns scratch space for the enclosures of a tree of that size."""
    return np.empty((size, 4))


@kernel
def bounds(words: np.ndarray, start: int, end: int, rules: Rules, stack: np.ndarray) -> tuple[float, float, float]:
    """Returns a tree's least value, its greatest value and its number of poles. Values near a pole are left out.

    All three are infinite if a part of the tree may be undefined, or oscillates too fast.
    """
    rules, stack, top = all_borrowed(rules), borrowed(stack), 0
    for position in range(start, end):
        top -= arity_of(words[position])
        enclosed = enclosure(words[position], stack, top, rules)
        if not enclosed[HIGH] - enclosed[LOW] < np.inf:
            return -np.inf, np.inf, np.inf
        push(stack, top, enclosed)
        top += 1
    return stack[0, LOW], stack[0, HIGH], stack[0, POLES]


@helper
def push(stack: np.ndarray, top: int, enclosed: Enclosure) -> None:
    """Writes an enclosure to that place of the stack."""
    stack[top, LOW], stack[top, HIGH], stack[top, POLES], stack[top, TURNS] = enclosed


@helper
def enclosure(word: int, stack: np.ndarray, first: int, rules: Rules) -> Enclosure:
    """Returns the enclosure of one node, whose arguments' finite enclosures lie on the stack from `first` on."""
    if is_constant(word):
        return from_bits(word), from_bits(word), 0.0, 0.0
    arity = arity_of(word)
    if arity == 0:
        index = index_of(word)
        return rules.box[index, 0], rules.box[index, 1], 0.0, rules.resolved_turns[index]
    poles, last = 0.0, first + arity - 1
    for argument in range(first, last + 1):
        poles += stack[argument, POLES]
    if word == POW_WORD and stack[last, LOW] == stack[last, HIGH] and has_trait(rules.traits, word, ALLOWED):
        return _of_power(stack[first, LOW], stack[first, HIGH], stack[last, LOW], poles, rules)
    if word not in (ADD_WORD, SUB_WORD, MUL_WORD, DIV_WORD):
        low, high = _of_function(word, stack, first, poles, rules)
        return low, high, poles, 0.0
    low, high, last_low, last_high = stack[first, LOW], stack[first, HIGH], stack[last, LOW], stack[last, HIGH]
    # Shifting or scaling an input keeps the spacing of its values.
    turns = 0.0
    if last_low == last_high or (low == high and word != DIV_WORD):
        turns = max(stack[first, TURNS], stack[last, TURNS])
    if word == ADD_WORD:
        low, high = low + last_low, high + last_high
    elif word == SUB_WORD:
        low, high = low - last_high, high - last_low
    elif word == MUL_WORD:
        low, high = _hull(low * last_low, low * last_high, high * last_low, high * last_high)
    elif last_low == last_high == 0:
        low, high = _UNSAFE
    else:
        if last_low <= 0 <= last_high:
            near, poles = _NEAR_A_POLE * (last_high - last_low), poles + 1
            last_low, last_high = (-near if last_low else last_high), (near if last_high else last_low)
        low, high = _hull(low / last_low, low / last_high, high / last_low, high / last_high)
    return low, high, poles, turns


@helper
def _of_power(low: float, high: float, exponent: float, poles: float, rules: Rules) -> Enclosure:
    """The enclosure of a power with a constant exponent. A whole one is arithmetic, and a negative one divides."""
    if exponent != np.floor(exponent) and (low < 0 or poles):
        return -np.inf, np.inf, poles, 0.0
    below = above = min(max(0.0, low), high)  # the points nearest to 0
    if exponent < 0 and low <= 0 <= high:
        near, poles = _NEAR_A_POLE * (high - low), poles + 1
        below, above = (-near if low else near), (near if high else -near)
        low, high = (low if low else near), (high if high else -near)
    blocks = rules.blocks
    for place in range(WIDTH):
        blocks[1, place], blocks[2, place] = low, exponent
    blocks[1, 1], blocks[1, 2], blocks[1, 3] = high, below, above
    apply_to_blocks(POW_WORD, rules.loops, blocks)
    least, greatest = _hull(blocks[0, 0], blocks[0, 1], blocks[0, 2], blocks[0, 3])
    return least, greatest, poles, 0.0


@helper
def _of_function(word: int, stack: np.ndarray, first: int, poles: float, rules: Rules) -> tuple[float, float]:
    """The bounds of any function but the four of arithmetic, by its `IntervalRule`. `poles` are its arguments'."""
    if not has_trait(rules.traits, word, ALLOWED):
        return _UNSAFE
    rule, index = rules.intervals, index_of(word)
    low, high, last = stack[first, LOW], stack[first, HIGH], first + arity_of(word) - 1
    if (poles and not rule[index, _PASSES_POLES]) or low < rule[index, _LEAST_ARGUMENT]:
        return _UNSAFE
    pole, period, crest = rule[index, _POLE], rule[index, _PERIOD], rule[index, _CREST]
    if stack[last, LOW] <= pole <= stack[last, HIGH]:
        return _UNSAFE
    least, greatest = _at_corners(word, stack, first, rule[index, _TURNING_POINT], rules.loops, rules.blocks)
    if period > 0 and not np.isnan(pole):
        has_pole = np.floor((low - pole) / period) != np.floor((high - pole) / period)
        return _UNSAFE if has_pole else (least, greatest)
    if period > 0:
        begin, finish = low / period - crest, high / period - crest
        if finish - begin > max(_MOST_TURNS, stack[first, TURNS]):
            return _UNSAFE
        return -1.0 if np.floor(finish - 0.5) >= begin - 0.5 else least, 1.0 if np.floor(finish) >= begin else greatest
    return least, greatest


@helper
def apply_to_blocks(word: int, loops: np.ndarray, blocks: np.ndarray) -> None:
    """Runs the evaluator's own loop, from blocks[1:] into blocks[0]."""
    at = blocks.ctypes.data
    call(loops[index_of(word)], at, at + BLOCK_BYTES, at + 2 * BLOCK_BYTES, at + 3 * BLOCK_BYTES, BLOCK_BYTES)


@helper
def _at_corners(
    word: int, stack: np.ndarray, first: int, turning_point: float, loops: np.ndarray, blocks: np.ndarray
) -> tuple[float, float]:
    """A function's extremes at the corners of its arguments' box, and where the last is nearest to `turning_point`."""
    arity = arity_of(word)
    for argument in range(arity):
        low, high = stack[first + argument, LOW], stack[first + argument, HIGH]
        for corner in range(WIDTH):
            is_middle = corner >> arity != 0 and argument == arity - 1
            blocks[1 + argument, corner] = (
                min(max(turning_point, low), high) if is_middle else (high if corner >> argument & 1 else low)
            )
    apply_to_blocks(word, loops, blocks)
    least, greatest = np.inf, -np.inf
    for corner in range(WIDTH):
        if not abs(blocks[0, corner]) < np.inf:
            return _UNSAFE
        least, greatest = min(least, blocks[0, corner]), max(greatest, blocks[0, corner])
    return least, greatest


@helper
def _hull(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    return min(min(a, b), min(c, d)), max(max(a, b), max(c, d))
