"""Proves that programs keep a range and are monotone over a box (Kronberger, de França, Burlacu and others 2022).

An enclosure is too wide wherever an input occurs twice, so a box that is left in doubt is bisected.
"""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.programs.enclosures import SLOPE, VALUE, FunctionTables, enclose, interval_at, new_stack, product, tables_for
from sgp.programs.forest import Forest, longest
from sgp.programs.primitives import primitives_in
from sgp.programs.words import arity_of, index_of, is_constant

_WORK = 20_000  # boxes times nodes, after which a claim counts as unproved
_DEEPEST = 100  # bisections


class ShapeClaims(NamedTuple):
    """What must hold over a box: a sign times the value, or times the slope by an input, is at least a bound."""

    inputs: np.ndarray  # by claim: an input, or VALUE
    signs: np.ndarray
    bounds: np.ndarray
    box: np.ndarray  # [inputs, 2]
    groups: np.ndarray  # by input: a number that the indicators of one column share, of which one is 1; or else -1


def are_proved(trees: Forest, claims: ShapeClaims) -> np.ndarray:
    """Returns whether each tree is shown to be finite and to keep every claim, at every point of the box."""
    trees = trees.compact()
    names = frozenset(function.name for function in primitives_in(trees.words) if not function.plugin)
    return _are_proved(trees.words, trees.starts, trees.ends, claims, tables_for(sorted(names)))


@kernel
def _are_proved(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, claims: ShapeClaims, functions: FunctionTables
) -> np.ndarray:
    results, stack = np.zeros(len(starts), np.bool_), new_stack(longest(starts, ends))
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
    functions: FunctionTables,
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
    functions: FunctionTables,
    stack: np.ndarray,
) -> None:
    """The monotonicity test: where sign times the tree is monotone in an input, it is least at one end of that."""
    for index in used:
        if groups[index] < 0 and box[index, 0] < box[index, 1] and enclose(tree, box, index, functions, stack):
            low, high = product((sign, sign), interval_at(stack, 0, SLOPE))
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
    tree: np.ndarray, box: np.ndarray, wanted: tuple[int, float, float], functions: FunctionTables, stack: np.ndarray
) -> float:
    """Returns the share of the enclosure that breaks the claim: 0 only if all of it keeps the claim."""
    by, sign, bound = wanted
    if not enclose(tree, box, by, functions, stack):
        return 1.0
    low, high = product((sign, sign), interval_at(stack, 0, 0 if by == VALUE else SLOPE))
    share = (bound - low) / (high - low)
    return 0.0 if low >= bound else max(share, 1e-9) if share < 1 else 1.0
