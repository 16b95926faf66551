"""Interval arithmetic (Keijzer 2003): bounds on a program's output for every input in a box."""

import math

import numpy as np

from sgp.borrowing import borrowed
from sgp.fitting.lending import lent
from sgp.fitting.rules import (
    ADD_WORD,
    ALLOWED,
    COS_WORD,
    DIV_WORD,
    HIDES_A_POLE,
    MUL_WORD,
    POW_WORD,
    SIN_WORD,
    SUB_WORD,
    Rules,
    has_trait,
)
from sgp.jit import helper, kernel
from sgp.programs.lanes import WIDTH, call, from_bits
from sgp.programs.tiles import BLOCK_BYTES
from sgp.programs.words import arity_of, index_of, is_constant

# A wave that turns more often than this can pass through any rows, and says nothing of the points between them.
_MOST_TURNS = 16
_UNSAFE = (-np.inf, np.inf)


@kernel
def bounds(words: np.ndarray, start: int, end: int, rules: Rules, stack: np.ndarray) -> tuple[float, float]:
    """Infinite if any part of the tree may have a pole or be undefined. `stack` is scratch: float64[size, 2]."""
    rules, stack, top = lent(rules), borrowed(stack), 0
    for position in range(start, end):
        top -= arity_of(words[position])
        low, high = enclosure(words[position], stack, top, rules)
        if not high - low < np.inf:
            return _UNSAFE
        stack[top, 0], stack[top, 1] = low, high
        top += 1
    return stack[0, 0], stack[0, 1]


@helper
def enclosure(word: int, stack: np.ndarray, first: int, rules: Rules) -> tuple[float, float]:
    """Of one node, whose arguments' finite bounds lie on the stack from `first` on."""
    if is_constant(word):
        return from_bits(word), from_bits(word)
    arity = arity_of(word)
    if arity == 0:
        return rules.box[index_of(word), 0], rules.box[index_of(word), 1]
    low, high = stack[first, 0], stack[first, 1]
    last_low, last_high = stack[first + arity - 1, 0], stack[first + arity - 1, 1]
    if word == ADD_WORD:
        return low + last_low, high + last_high
    if word == SUB_WORD:
        return low - last_high, high - last_low
    if word == MUL_WORD:
        return _hull(low * last_low, low * last_high, high * last_low, high * last_high)
    if last_low <= 0 <= last_high and (word == DIV_WORD or has_trait(rules.traits, word, HIDES_A_POLE)):
        return _UNSAFE
    if word == DIV_WORD:
        return _hull(low / last_low, low / last_high, high / last_low, high / last_high)
    if not has_trait(rules.traits, word, ALLOWED) or (word == POW_WORD and low < 0):
        return _UNSAFE
    least, greatest = _at_corners(word, stack, first, rules.loops, rules.blocks)
    if word in (SIN_WORD, COS_WORD):
        crest = 0.25 if word == SIN_WORD else 0.0
        begin, finish = low / (2 * math.pi) - crest, high / (2 * math.pi) - crest
        if finish - begin > _MOST_TURNS:
            return _UNSAFE
        return -1.0 if np.floor(finish - 0.5) >= begin - 0.5 else least, 1.0 if np.floor(finish) >= begin else greatest
    return least, greatest


@helper
def apply_to_blocks(word: int, loops: np.ndarray, blocks: np.ndarray) -> None:
    """Runs the evaluator's own loop, from blocks[1:] into blocks[0]."""
    at = blocks.ctypes.data
    call(loops[index_of(word)], at, at + BLOCK_BYTES, at + 2 * BLOCK_BYTES, at + 3 * BLOCK_BYTES, BLOCK_BYTES)


@helper
def _at_corners(word: int, stack: np.ndarray, first: int, loops: np.ndarray, blocks: np.ndarray) -> tuple[float, float]:
    """Waves aside, each built-in function has its extremes at corners, or where its last argument is nearest to 0."""
    arity = arity_of(word)
    for argument in range(arity):
        low, high = stack[first + argument, 0], stack[first + argument, 1]
        for corner in range(WIDTH):
            is_middle = corner >> arity != 0 and argument == arity - 1
            blocks[1 + argument, corner] = (
                min(max(0.0, low), high) if is_middle else (high if corner >> argument & 1 else low)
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
