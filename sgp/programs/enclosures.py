"""Interval arithmetic that encloses a program's value and, in forward mode, its derivative by one input.

Unlike the bounds of `sgp.fitting.intervals`, which leave out the values near a pole, these can serve as proofs. They
are computed as the evaluator rounds, so they hold to within rounding.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgp.core.borrowing import all_borrowed, borrowed
from sgp.core.jit import helper, kernel
from sgp.core.simd import WIDTH, from_bits
from sgp.programs.definition import IntervalRule
from sgp.programs.interval_rules import UNKNOWN, Interval, function_bounds, hull
from sgp.programs.parser import parse
from sgp.programs.primitives import ADD, DIV, MUL, PRIMITIVES, SUB, primitive, primitives_in
from sgp.programs.tiles import tile_loop
from sgp.programs.value_types import REAL
from sgp.programs.words import MAX_ARITY, arity_of, index_of, is_constant

VALUE = -1  # in place of the input of a derivative
SLOPE, _GROWTH = 2, 4  # where a node's further enclosures follow that of its value
_EXP, _IF, _POW, _SQRT, _SQRT1, _SQUARE = (
    index_of(primitive(REAL, name).word) for name in ("exp", "if", "pow", "sqrt", "sqrt1", "square")
)
_TIGHTER_DERIVATIVES = {"pow": "b * pow(a, b - 1); y * plog(a)"}  # the usual one divides by the base
_ANY = (-np.inf, np.inf)


class FunctionTables(NamedTuple):
    """What the kernels know of the primitives. One that has no loop, such as a user's, proves nothing."""

    loops: np.ndarray
    rules: np.ndarray  # the fields of each `IntervalRule`
    partials: np.ndarray  # the words of the derivatives' trees, whose inputs are the arguments and then the result
    spans: np.ndarray  # [primitives, arguments, 2]
    blocks: np.ndarray  # scratch: a result and three arguments for a loop
    stack: np.ndarray  # scratch for a derivative's tree


def tables_for(names: Sequence[str]) -> FunctionTables:
    """Returns the tables for the built-in functions of these names."""
    loops, spans = np.zeros(len(PRIMITIVES), np.int64), np.zeros((len(PRIMITIVES), MAX_ARITY, 2), np.int64)
    rules, words = np.zeros((len(PRIMITIVES), len(IntervalRule._fields))), [0]
    for name in names:
        trees, used = _definition(name)
        for argument, tree in enumerate(trees):
            spans[index_of(primitive(REAL, name).word), argument] = len(words), len(words) + len(tree)
            words += tree
        for index, address in used.items():
            loops[index], rules[index] = address, PRIMITIVES[index].interval
    return FunctionTables(
        loops, rules, np.array(words), spans, np.zeros((1 + MAX_ARITY, WIDTH)), np.zeros((len(words) + 3, 2))
    )


@functools.cache
def _definition(name: str) -> tuple[list[list[int]], dict[int, int]]:
    """A function's derivatives, and by index the loops of it and of the functions in those."""
    function = primitive(REAL, name)
    texts = _TIGHTER_DERIVATIVES.get(name, function.derivatives).split("; ")
    trees = [parse(text, REAL, ["a", "b", "c", "y"]) for text in texts]
    used = [each for each in primitives_in(np.concatenate([[function.word], *trees])) if index_of(each.word) > DIV]
    loops = {index_of(each.word): tile_loop(each.lanewise, each.arity).address for each in used}
    return [tree.tolist() for tree in trees], loops


@helper
def new_stack(size: int) -> np.ndarray:
    """Returns scratch space for a tree of that size: intervals of the value, the slope and their ratio."""
    return np.zeros((size + 3, 6))


@kernel
def enclose(tree: np.ndarray, box: np.ndarray, by: int, functions: FunctionTables, stack: np.ndarray) -> bool:
    """Leaves the enclosures of the value and of the slope by one input in stack[0]. Says whether the value is finite.

    The slope is also the value times the logarithmic derivative, in which a product's other factors do not appear.
    """
    functions, stack, top = all_borrowed(functions), borrowed(stack), 0
    for word in tree:
        top -= arity_of(word)
        slope = growth = 0.0, 0.0
        if is_constant(word):
            value = from_bits(word), from_bits(word)
        elif arity_of(word) == 0:
            value = box[index_of(word), 0], box[index_of(word), 1]
            slope = (1.0, 1.0) if index_of(word) == by else slope
        else:
            value = _applied(word, stack, top, functions)
            for argument in range(arity_of(word)):
                if interval_at(stack, top + argument, SLOPE) != (0.0, 0.0):
                    partial = _partial(word, argument, stack, top, value, functions)
                    low, high = product(partial, interval_at(stack, top + argument, SLOPE))
                    slope = slope[0] + low, slope[1] + high
        if not value[1] - value[0] < np.inf:
            return False
        if slope != (0.0, 0.0):
            slope = slope if slope[0] <= slope[1] else _ANY
            growth = _growth(word, stack, top)
            if growth[1] - growth[0] < np.inf:
                low, high = product(value, growth)
                low, high = max(low, slope[0]), min(high, slope[1])
                slope = min(low, high), max(low, high)  # rounding can part the two
            else:
                growth = _ANY if value[0] <= 0 <= value[1] else product(slope, (1 / value[1], 1 / value[0]))
        stack[top, 0], stack[top, 1] = value
        stack[top, SLOPE], stack[top, SLOPE + 1] = slope
        stack[top, _GROWTH], stack[top, _GROWTH + 1] = growth
        top += 1
    return True


@helper
def interval_at(stack: np.ndarray, place: int, field: int) -> Interval:
    """Returns the enclosure that begins at that field of a row of the stack."""
    return stack[place, field], stack[place, field + 1]


@helper
def _growth(word: int, stack: np.ndarray, first: int) -> Interval:
    """The logarithmic derivative of a product, a power or an exponential, from its arguments' enclosures."""
    index, own, other = index_of(word), interval_at(stack, first, _GROWTH), interval_at(stack, first + 1, _GROWTH)
    if arity_of(word) == 0:
        return _ANY
    if index == MUL:
        return own[0] + other[0], own[1] + other[1]
    if index == DIV:
        return own[0] - other[1], own[1] - other[0]
    if index in (_SQUARE, _SQRT):
        return product(own, (2.0, 2.0) if index == _SQUARE else (0.5, 0.5))
    if index == _POW and interval_at(stack, first + 1, SLOPE) == (0.0, 0.0):
        return product(own, interval_at(stack, first + 1, 0))
    return interval_at(stack, first, SLOPE) if index == _EXP else _ANY


@helper
def _partial(
    word: int, argument: int, values: np.ndarray, first: int, result: Interval, functions: FunctionTables
) -> Interval:
    """Encloses a function's derivative by one argument. Across a jump it can be anything."""
    index, stack, top = index_of(word), functions.stack, 0
    if argument == 0 and index in (_IF, _SQRT1) and values[first, 0] <= 0 <= values[first, 1]:
        return _ANY
    if index >= len(functions.spans) or functions.spans[index, argument, 1] == 0:
        return _ANY
    for position in range(functions.spans[index, argument, 0], functions.spans[index, argument, 1]):
        part = functions.partials[position]
        top -= arity_of(part)
        if is_constant(part):
            low = high = from_bits(part)
        elif arity_of(part):
            low, high = _applied(part, stack, top, functions)
        elif index_of(part) == MAX_ARITY:
            low, high = result
        else:
            low, high = values[first + index_of(part), 0], values[first + index_of(part), 1]
        stack[top, 0], stack[top, 1] = (low, high) if low <= high else _ANY
        top += 1
    return stack[0, 0], stack[0, 1]


@helper
def product(a: Interval, b: Interval) -> Interval:
    """An infinite end is never reached, so 0 times it is 0."""
    low, high = np.inf, -np.inf
    for x in a:
        for y in b:
            product = x * y if x != 0 and y != 0 else 0.0
            if product != product:
                return _ANY
            low, high = min(low, product), max(high, product)
    return low, high


@kernel
def _applied(word: int, stack: np.ndarray, first: int, functions: FunctionTables) -> Interval:
    """Encloses a function of the intervals that lie on the stack from `first` on. It is NaN if it may be undefined."""
    functions, stack, index, last = all_borrowed(functions), borrowed(stack), index_of(word), first + arity_of(word) - 1
    (low, high), (last_low, last_high) = (stack[first, 0], stack[first, 1]), (stack[last, 0], stack[last, 1])
    if index == ADD:
        return low + last_low, high + last_high
    if index == SUB:
        return low - last_high, high - last_low
    if index == MUL:
        return product((low, high), (last_low, last_high))
    if index == DIV:
        if last_low < 0 < last_high or last_low == last_high == 0:
            return UNKNOWN
        if last_low == 0 or last_high == 0:  # a derivative may be infinite on one side, as that of a root is
            least, most = product((low, high), (1 / last_high, np.inf) if last_high else (-np.inf, 1 / last_low))
            return (least, most) if most - least == np.inf else UNKNOWN
        a, b, c, d = low / last_low, low / last_high, high / last_low, high / last_high
        return UNKNOWN if np.isnan(a + b + c + d) else hull(a, b, c, d)
    if index >= len(functions.loops) or not functions.loops[index]:
        return UNKNOWN
    is_whole = last_low == last_high == np.floor(last_low)
    if index == _POW and low < 0 and not (is_whole and (last_low >= 0 or high < 0)):
        return UNKNOWN
    turning = first if index == _POW else last
    return function_bounds(word, stack, first, turning, np.inf, functions.rules, functions.loops, functions.blocks)
