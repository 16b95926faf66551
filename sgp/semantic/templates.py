"""Writes children as short postfix trees, in which a leaf beyond the problem's inputs stands for a whole parent."""

import functools

import numpy as np

from sgp.core.jit import kernel
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.programs.value_types import ValueType
from sgp.programs.words import arity_of, index_of, is_constant, symbol

_MOST_OPERANDS = 4


def written(domain: ValueType, text: str, **operands: Forest) -> Forest:
    """Returns a forest whose tree i is the formula `text`, with tree i of each operand in place of its name."""
    return _filled(_pattern(domain, text, *operands), list(operands.values()))


def concatenated(*pieces: Forest) -> Forest:
    """Returns a forest whose tree i is the words of each piece's tree i, in turn."""
    return _filled(symbol(np.arange(len(pieces)), 0), list(pieces))  # type: ignore[arg-type]


@functools.cache
def _pattern(domain: ValueType, text: str, *names: str) -> np.ndarray:
    return parse(text, domain, names)


def _filled(pattern: np.ndarray, operands: list[Forest]) -> Forest:
    operands += operands[:1] * (_MOST_OPERANDS - len(operands))  # so that one kernel serves all
    words, starts, ends = zip(*((trees.words, trees.starts, trees.ends) for trees in operands), strict=True)
    return Forest(*_fill(pattern, words, starts, ends))


@kernel
def _fill(pattern: np.ndarray, words: tuple, starts: tuple, ends: tuple) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(starts[0])
    cursors = np.zeros(count + 1, np.int64)
    for word in pattern:
        if is_constant(word) or arity_of(word):
            for tree in range(count):
                cursors[tree + 1] += 1
        else:
            firsts, stops = starts[index_of(word)], ends[index_of(word)]
            for tree in range(count):
                cursors[tree + 1] += stops[tree] - firsts[tree]
    for tree in range(count):
        cursors[tree + 1] += cursors[tree]
    filled, beginnings = np.empty(cursors[count], np.int64), cursors[:count].copy()
    for word in pattern:
        if is_constant(word) or arity_of(word):
            for tree in range(count):
                filled[cursors[tree]] = word
                cursors[tree] += 1
        else:
            source, firsts, stops = words[index_of(word)], starts[index_of(word)], ends[index_of(word)]
            for tree in range(count):
                for position in range(firsts[tree], stops[tree]):
                    filled[cursors[tree]] = source[position]
                    cursors[tree] += 1
    return filled, beginnings, cursors[:count]
