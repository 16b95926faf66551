"""Proves that programs keep a range and are monotone over a box (Kronberger, de França, Burlacu and others 2022).

Interval arithmetic encloses a program's value and, in forward mode, its derivative. An enclosure is too wide wherever
an input occurs twice, so a box that is left in doubt is bisected. Unlike the bounds of `sgp.fitting.intervals`, these
leave nothing out. They are computed as the evaluator rounds, so they hold to within rounding.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgp.core.borrowing import all_borrowed, borrowed
from sgp.core.jit import helper, kernel
from sgp.core.simd import WIDTH, call, from_bits
from sgp.programs.forest import Forest, longest
from sgp.programs.parser import parse
from sgp.programs.primitives import ADD, DIV, MUL, PRIMITIVES, SUB, primitive, primitives_in
from sgp.programs.tiles import BLOCK_BYTES, tile_loop
from sgp.programs.value_types import REAL
from sgp.programs.words import MAX_ARITY, arity_of, index_of, is_constant

VALUE = -1  # in place of the input of a derivative
_WORK = 20_000  # boxes times nodes, after which a claim counts as unproved
_DEEPEST = 100  # bisections
_TURNING_POINT, _POLE, _, _PERIOD, _CREST = range(5)  # of the fields of an `IntervalRule`
_SLOPE, _GROWTH = 2, 4  # where a node's further enclosures follow that of its value
_EXP, _IF, _POW, _SQRT, _SQRT1, _SQUARE = (
    index_of(primitive(REAL, name).word) for name in ("exp", "if", "pow", "sqrt", "sqrt1", "square")
)
_TIGHTER_DERIVATIVES = {"pow": "b * pow(a, b - 1); y * plog(a)"}  # the usual one divides by the base
_UNKNOWN, _ANY = (np.nan, np.nan), (-np.inf, np.inf)

Interval = tuple[float, float]


class ShapeClaims(NamedTuple):
    """What must hold over a box: a sign times the value, or times the slope by an input, is at least a bound."""

    inputs: np.ndarray  # by claim: an input, or VALUE
    signs: np.ndarray
    bounds: np.ndarray
    box: np.ndarray  # [inputs, 2]
    groups: np.ndarray  # by input: a number that the indicators of one column share, of which one is 1; or else -1


class _Functions(NamedTuple):
    """What the kernels know of the primitives. One that has no loop, such as a user's, proves nothing."""

    loops: np.ndarray
    rules: np.ndarray  # the fields of each `IntervalRule`
    partials: np.ndarray  # the words of the derivatives' trees, whose inputs are the arguments and then the result
    spans: np.ndarray  # [primitives, arguments, 2]
    blocks: np.ndarray  # scratch: a result and three arguments for a loop
    stack: np.ndarray  # scratch for a derivative's tree


def are_proved(trees: Forest, claims: ShapeClaims) -> np.ndarray:
    """Returns whether each tree is shown to be finite and to keep every claim, at every point of the box."""
    trees = trees.compact()
    names = frozenset(function.name for function in primitives_in(trees.words) if not function.plugin)
    return _are_proved(trees.words, trees.starts, trees.ends, claims, _functions(sorted(names)))


def _functions(names: Sequence[str]) -> _Functions:
    loops, spans = np.zeros(len(PRIMITIVES), np.int64), np.zeros((len(PRIMITIVES), MAX_ARITY, 2), np.int64)
    rules, words = np.zeros((len(PRIMITIVES), _CREST + 1)), [0]
    for name in names:
        trees, used = _definition(name)
        for argument, tree in enumerate(trees):
            spans[index_of(primitive(REAL, name).word), argument] = len(words), len(words) + len(tree)
            words += tree
        for index, address in used.items():
            loops[index], rules[index] = address, PRIMITIVES[index].interval[: _CREST + 1]
    return _Functions(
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


@kernel
def _are_proved(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, claims: ShapeClaims, functions: _Functions
) -> np.ndarray:
    results, stack = np.zeros(len(starts), np.bool_), np.zeros((longest(starts, ends) + 3, 6))
    boxes, seen_in = np.empty((_DEEPEST + 2, len(claims.box), 2)), np.full(len(claims.box), -1, np.int64)
    used = np.empty(len(claims.box), np.int64)
    for tree in range(len(starts)):
        count = 0
        for word in words[starts[tree] : ends[tree]]:
            if not is_constant(word) and arity_of(word) == 0 and seen_in[index_of(word)] != tree:
                seen_in[index_of(word)], used[count], count = tree, index_of(word), count + 1
        results[tree] = True
        for claim in range(len(claims.inputs)):
            own = words[starts[tree] : ends[tree]]
            results[tree] = results[tree] and _is_proved(own, used[:count], claim, claims, functions, boxes, stack)
    return results


@kernel
def _is_proved(
    tree: np.ndarray,
    used: np.ndarray,
    claim: int,
    claims: ShapeClaims,
    functions: _Functions,
    boxes: np.ndarray,
    stack: np.ndarray,
) -> bool:
    """Depth first, and the more doubtful half first, so that a point that breaks the claim is soon found.

    A box is bisected in the input that leaves the least doubt.
    """
    wanted = claims.inputs[claim], claims.signs[claim], claims.bounds[claim]
    top, trial, work = 0, boxes[-1], _WORK // len(tree) + 4 * len(used)
    _copy(boxes[0], claims.box, used)
    while top >= 0:
        box = boxes[top]
        doubt = _doubt(tree, box, wanted, functions, stack)
        if doubt > 0 and wanted[0] == VALUE:
            _narrow(tree, box, used, wanted[1], claims.groups, functions, stack)
            doubt, work = _doubt(tree, box, wanted, functions, stack), work - len(used) - 1
        if doubt == 0:
            top -= 1
            continue
        _copy(trial, box, used)
        is_a_point = True
        for index in used:
            if claims.groups[index] < 0:
                trial[index, 0] = trial[index, 1] = (box[index, 0] + box[index, 1]) / 2
            is_a_point &= trial[index, 0] == trial[index, 1]
        if work < 0 or top == _DEEPEST or (is_a_point and _doubt(tree, trial, wanted, functions, stack) > 0):
            return False
        chosen, worse, least = -1, 0, np.inf
        for index in used:
            width = box[index, 1] - box[index, 0]
            if width > 0:
                _halve(trial, box, used, index, 0, claims.groups)
                lower = _doubt(tree, trial, wanted, functions, stack)
                _halve(trial, box, used, index, 1, claims.groups)
                upper, work = _doubt(tree, trial, wanted, functions, stack), work - 2
                # Where no bisection helps at once, the widest side is taken, so that every side shrinks in the end.
                score = lower + upper - 0.05 * width / (claims.box[index, 1] - claims.box[index, 0])
                score = -1.0 if claims.groups[index] >= 0 else score  # categories come first
                if score < least:
                    chosen, worse, least = index, int(upper > lower), score
        if chosen < 0:
            return False
        _halve(boxes[top + 1], box, used, chosen, worse, claims.groups)
        _halve(trial, box, used, chosen, 1 - worse, claims.groups)
        _copy(box, trial, used)
        top, work = top + 1, work - 2
    return True


@helper
def _narrow(
    tree: np.ndarray,
    box: np.ndarray,
    used: np.ndarray,
    sign: float,
    groups: np.ndarray,
    functions: _Functions,
    stack: np.ndarray,
) -> None:
    """The monotonicity test: where sign times the tree is monotone in an input, it is least at one end of that."""
    for index in used:
        if groups[index] < 0 and box[index, 0] < box[index, 1] and _enclose(tree, box, index, functions, stack):
            low, high = _product((sign, sign), _at(stack, 0, _SLOPE))
            if low >= 0 or high <= 0:
                box[index, 0] = box[index, 1] = box[index, 0 if low >= 0 else 1]


@helper
def _copy(target: np.ndarray, box: np.ndarray, used: np.ndarray) -> None:
    for index in used:
        target[index, 0], target[index, 1] = box[index, 0], box[index, 1]


@kernel
def _halve(half: np.ndarray, box: np.ndarray, used: np.ndarray, index: int, side: int, groups: np.ndarray) -> None:
    """Writes the lower or the upper half of the box. It is cut at 0 if it can be, where products change their sign."""
    _copy(half, box, used)
    low, high = box[index, 0], box[index, 1]
    if groups[index] < 0:
        is_wide = (0 < 16 * low < high) or (low < 16 * high < 0)
        geometric = np.sign(low) * np.sqrt(abs(low)) * np.sqrt(abs(high))
        half[index, 1 - side] = 0.0 if low < 0 < high else geometric if is_wide else (low + high) / 2
        return
    left, last = 0, index  # the column's other indicators that may still be 1
    for other in used:
        if other != index and groups[other] == groups[index] and box[other, 1] > 0:
            half[other, 1], left, last = 1 - side, left + 1, other
    half[index, 0] = half[index, 1] = side
    members = 0
    for other in range(len(groups)):
        members += groups[other] == groups[index]
    for other in used:
        members -= groups[other] == groups[index]
    if side == 0 and left == 1 and members == 0:  # no category is left but the last
        half[last, 0] = 1.0


@helper
def _doubt(
    tree: np.ndarray, box: np.ndarray, wanted: tuple[int, float, float], functions: _Functions, stack: np.ndarray
) -> float:
    """Returns the share of the enclosure that breaks the claim: 0 only if all of it keeps the claim."""
    by, sign, bound = wanted
    if not _enclose(tree, box, by, functions, stack):
        return 1.0
    low, high = _product((sign, sign), _at(stack, 0, 0 if by == VALUE else _SLOPE))
    share = (bound - low) / (high - low)
    return 0.0 if low >= bound else max(share, 1e-9) if share < 1 else 1.0


@kernel
def _enclose(tree: np.ndarray, box: np.ndarray, by: int, functions: _Functions, stack: np.ndarray) -> bool:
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
                if _at(stack, top + argument, _SLOPE) != (0.0, 0.0):
                    partial = _partial(word, argument, stack, top, value, functions)
                    low, high = _product(partial, _at(stack, top + argument, _SLOPE))
                    slope = slope[0] + low, slope[1] + high
        if not value[1] - value[0] < np.inf:
            return False
        if slope != (0.0, 0.0):
            slope = slope if slope[0] <= slope[1] else _ANY
            growth = _growth(word, stack, top)
            if growth[1] - growth[0] < np.inf:
                low, high = _product(value, growth)
                low, high = max(low, slope[0]), min(high, slope[1])
                slope = min(low, high), max(low, high)  # rounding can part the two
            else:
                growth = _ANY if value[0] <= 0 <= value[1] else _product(slope, (1 / value[1], 1 / value[0]))
        stack[top, 0], stack[top, 1] = value
        stack[top, _SLOPE], stack[top, _SLOPE + 1] = slope
        stack[top, _GROWTH], stack[top, _GROWTH + 1] = growth
        top += 1
    return True


@helper
def _at(stack: np.ndarray, place: int, field: int) -> Interval:
    return stack[place, field], stack[place, field + 1]


@helper
def _growth(word: int, stack: np.ndarray, first: int) -> Interval:
    """The logarithmic derivative of a product, a power or an exponential, from its arguments' enclosures."""
    index, own, other = index_of(word), _at(stack, first, _GROWTH), _at(stack, first + 1, _GROWTH)
    if arity_of(word) == 0:
        return _ANY
    if index == MUL:
        return own[0] + other[0], own[1] + other[1]
    if index == DIV:
        return own[0] - other[1], own[1] - other[0]
    if index in (_SQUARE, _SQRT):
        return _product(own, (2.0, 2.0) if index == _SQUARE else (0.5, 0.5))
    if index == _POW and _at(stack, first + 1, _SLOPE) == (0.0, 0.0):
        return _product(own, _at(stack, first + 1, 0))
    return _at(stack, first, _SLOPE) if index == _EXP else _ANY


@helper
def _partial(
    word: int, argument: int, values: np.ndarray, first: int, result: Interval, functions: _Functions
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
def _product(a: Interval, b: Interval) -> Interval:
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
def _applied(word: int, stack: np.ndarray, first: int, functions: _Functions) -> Interval:
    """Encloses a function of the intervals that lie on the stack from `first` on. It is NaN if it may be undefined."""
    functions, stack, index, last = all_borrowed(functions), borrowed(stack), index_of(word), first + arity_of(word) - 1
    (low, high), (last_low, last_high) = (stack[first, 0], stack[first, 1]), (stack[last, 0], stack[last, 1])
    if index == ADD:
        return low + last_low, high + last_high
    if index == SUB:
        return low - last_high, high - last_low
    if index == MUL:
        return _product((low, high), (last_low, last_high))
    if index == DIV:
        if last_low < 0 < last_high or last_low == last_high == 0:
            return _UNKNOWN
        if last_low == 0 or last_high == 0:  # a derivative may be infinite on one side, as that of a root is
            least, most = _product((low, high), (1 / last_high, np.inf) if last_high else (-np.inf, 1 / last_low))
            return (least, most) if most - least == np.inf else _UNKNOWN
        a, b, c, d = low / last_low, low / last_high, high / last_low, high / last_high
        return _UNKNOWN if np.isnan(a + b + c + d) else (min(min(a, b), min(c, d)), max(max(a, b), max(c, d)))
    if index >= len(functions.loops) or not functions.loops[index]:
        return _UNKNOWN
    rules, blocks, turning = functions.rules, functions.blocks, last
    pole, period = rules[index, _POLE], rules[index, _PERIOD]
    if index == _POW:
        is_whole = last_low == last_high == np.floor(last_low)
        if low < 0 and not (is_whole and (last_low >= 0 or high < 0)):
            return _UNKNOWN
        turning = first
    if last_low <= pole <= last_high or (period > 0 and not high - low < np.inf):
        return _UNKNOWN
    for argument in range(first, last + 1):
        for corner in range(WIDTH):
            value = stack[argument, corner >> argument - first & 1]
            if argument == turning and corner >> arity_of(word):
                value = min(max(rules[index, _TURNING_POINT], stack[argument, 0]), stack[argument, 1])
            blocks[1 + argument - first, corner] = value
    at = blocks.ctypes.data
    call(functions.loops[index], at, at + BLOCK_BYTES, at + 2 * BLOCK_BYTES, at + 3 * BLOCK_BYTES, BLOCK_BYTES)
    least, most = np.inf, -np.inf
    for corner in range(WIDTH):
        if np.isnan(blocks[0, corner]):
            return _UNKNOWN
        least, most = min(least, blocks[0, corner]), max(most, blocks[0, corner])
    if period > 0 and not np.isnan(pole):
        return _UNKNOWN if np.floor((low - pole) / period) != np.floor((high - pole) / period) else (least, most)
    if period > 0:
        begin, end = low / period - rules[index, _CREST], high / period - rules[index, _CREST]
        return -1.0 if np.floor(end - 0.5) >= begin - 0.5 else least, 1.0 if np.floor(end) >= begin else most
    return least, most
