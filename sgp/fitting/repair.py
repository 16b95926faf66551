"""Holds programs to the limits on nesting and to finite bounds, whatever operator made them."""

import numpy as np

from sgp.fitting.intervals import enclosure
from sgp.fitting.lending import lent
from sgp.fitting.rules import Rules
from sgp.jit import kernel
from sgp.programs.forest import Forest, longest
from sgp.programs.words import arity_of, index_of


def repaired(trees: Forest, rules: Rules, is_bounded: bool) -> Forest:
    """A function that breaks a rule gives way to its first argument. So only a tree that keeps them keeps its size."""
    return Forest(*_repaired(trees.words, trees.starts, trees.ends, trees.nodes, rules, is_bounded))


@kernel
def _repaired(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, nodes: int, rules: Rules, is_bounded: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room, groups = longest(starts, ends) + 1, len(rules.most_nested)
    kept, new_starts, new_ends = np.empty(nodes, np.int64), np.empty_like(starts), np.empty_like(ends)
    stack, nested, finishes = np.empty((room, 2)), np.empty((room, groups), np.int64), np.empty(room, np.int64)
    rules, used = lent(rules), 0
    for tree in range(len(starts)):
        new_starts[tree], top = used, 0
        for position in range(starts[tree], ends[tree]):
            word, arity = words[position], arity_of(words[position])
            top -= arity
            low, high = enclosure(word, stack, top, rules) if is_bounded else (0.0, 0.0)
            is_sound = arity == 0 or high - low < np.inf
            for group in range(groups):
                deepest = 0
                for argument in range(arity):
                    deepest = max(deepest, nested[top + argument, group])
                is_known = arity > 0 and index_of(word) < len(rules.groups)
                nested[room - 1, group] = deepest + (rules.groups[index_of(word), group] if is_known else 0)
                is_sound &= nested[room - 1, group] <= rules.most_nested[group]
            if is_sound:
                kept[used], stack[top, 0], stack[top, 1], finishes[top] = word, low, high, used + 1
                for group in range(groups):
                    nested[top, group] = nested[room - 1, group]
            used = finishes[top]
            top += 1
        new_ends[tree] = used
    return kept[:used], new_starts, new_ends
