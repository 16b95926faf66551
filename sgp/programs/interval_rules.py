"""Bounds one primitive over intervals of its arguments, by its `IntervalRule` and the evaluator's own loop."""

import numpy as np

from sgp.core.jit import helper
from sgp.core.simd import WIDTH, call
from sgp.programs.tiles import BLOCK_BYTES
from sgp.programs.words import arity_of, index_of

Interval = tuple[float, float]
UNKNOWN = (np.nan, np.nan)
TURNING_POINT, POLE, LEAST_ARGUMENT, PERIOD, CREST, PASSES_POLES = range(6)  # the fields of an `IntervalRule`


@helper
def function_bounds(
    word: int,
    stack: np.ndarray,
    first: int,
    turning: int,
    most_turns: float,
    rules: np.ndarray,
    loops: np.ndarray,
    blocks: np.ndarray,
) -> Interval:
    """Returns `UNKNOWN` if the function may be undefined, has a pole, or is a wave of over `most_turns` periods.

    The rows of `stack` from `first` on begin with the arguments' least and greatest values. The function is evaluated
    at the corners of that box, and where the argument in row `turning` is nearest to the turning point.
    """
    index, arity = index_of(word), arity_of(word)
    pole, period, crest, last = rules[index, POLE], rules[index, PERIOD], rules[index, CREST], first + arity - 1
    if stack[last, 0] <= pole <= stack[last, 1]:
        return UNKNOWN
    for argument in range(arity):
        low, high = stack[first + argument, 0], stack[first + argument, 1]
        middle = min(max(rules[index, TURNING_POINT], low), high)
        for corner in range(WIDTH):
            is_middle = corner >> arity != 0 and first + argument == turning
            blocks[1 + argument, corner] = middle if is_middle else (high if corner >> argument & 1 else low)
    apply_to_blocks(word, loops, blocks)
    least, greatest = np.inf, -np.inf
    for corner in range(WIDTH):
        if np.isnan(blocks[0, corner]):
            return UNKNOWN
        least, greatest = min(least, blocks[0, corner]), max(greatest, blocks[0, corner])
    if not period > 0:
        return least, greatest
    low, high = stack[first, 0], stack[first, 1]
    if not high - low < np.inf:
        return UNKNOWN
    if not np.isnan(pole):
        return UNKNOWN if np.floor((low - pole) / period) != np.floor((high - pole) / period) else (least, greatest)
    begin, end = low / period - crest, high / period - crest
    if end - begin > most_turns:
        return UNKNOWN
    return -1.0 if np.floor(end - 0.5) >= begin - 0.5 else least, 1.0 if np.floor(end) >= begin else greatest


@helper
def apply_to_blocks(word: int, loops: np.ndarray, blocks: np.ndarray) -> None:
    """Runs the evaluator's own loop, from blocks[1:] into blocks[0]."""
    at = blocks.ctypes.data
    call(loops[index_of(word)], at, at + BLOCK_BYTES, at + 2 * BLOCK_BYTES, at + 3 * BLOCK_BYTES, BLOCK_BYTES)


@helper
def hull(a: float, b: float, c: float, d: float) -> Interval:
    """The least interval that holds four numbers."""
    return min(min(a, b), min(c, d)), max(max(a, b), max(c, d))
