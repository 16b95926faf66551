"""Holds programs to the limits on nesting and to finite bounds, whatever operator made them."""

import numpy as np

from sgp.core.borrowing import all_borrowed
from sgp.core.jit import kernel
from sgp.fitting.intervals import HIGH, LOW, POLES, enclosure, new_stack, push
from sgp.fitting.rules import Rules
from sgp.programs.forest import Forest, longest
from sgp.programs.words import arity_of, index_of


def repaired(trees: Forest, rules: Rules, is_bounded: bool, keeps_poles: np.ndarray | bool = False) -> Forest:
    """Replaces each function that breaks a rule by its first argument. A tree keeps its size only if it breaks none.

    `keeps_poles` says, for all trees or for each, whether it may divide by a number that can be 0.
    """
    return _with_poles(trees, rules, is_bounded, keeps_poles)[0]


def poles_of(trees: Forest, rules: Rules) -> np.ndarray:
    """Returns how many of each tree's divisions have a divisor that can be 0 in the inputs' box."""
    return _with_poles(trees, rules, True, True)[1]


def fast_waves_of(trees: Forest, rules: Rules) -> np.ndarray:
    """Returns how many of each tree's sines and cosines are allowed only because the rows are dense enough."""
    unresolved = rules._replace(resolved_turns=np.zeros_like(rules.resolved_turns))
    return np.maximum(repaired(trees, rules, True, True).sizes - repaired(trees, unresolved, True, True).sizes, 0)


def _with_poles(
    trees: Forest, rules: Rules, is_bounded: bool, keeps_poles: np.ndarray | bool
) -> tuple[Forest, np.ndarray]:
    keeps = np.full(len(trees), keeps_poles, bool)
    *forest, poles = _repaired(trees.words, trees.starts, trees.ends, trees.nodes, rules, is_bounded, keeps)
    return Forest(*forest), poles


@kernel
def _repaired(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    nodes: int,
    rules: Rules,
    is_bounded: bool,
    keeps_poles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    room, groups = longest(starts, ends) + 1, len(rules.most_nested)
    kept, new_starts, new_ends = np.empty(nodes, np.int64), np.empty_like(starts), np.empty_like(ends)
    stack, nested, finishes = new_stack(room), np.empty((room, groups), np.int64), np.empty(room, np.int64)
    rules, used, poles = all_borrowed(rules), 0, np.empty_like(starts)
    for tree in range(len(starts)):
        new_starts[tree], top = used, 0
        for position in range(starts[tree], ends[tree]):
            word, arity = words[position], arity_of(words[position])
            top -= arity
            enclosed = enclosure(word, stack, top, rules) if is_bounded else (0.0, 0.0, 0.0, 0.0)
            is_sound = arity == 0 or enclosed[HIGH] - enclosed[LOW] < np.inf
            is_sound &= keeps_poles[tree] or enclosed[POLES] == 0
            for group in range(groups):
                deepest = 0
                for argument in range(arity):
                    deepest = max(deepest, nested[top + argument, group])
                is_known = arity > 0 and index_of(word) < len(rules.groups)
                nested[room - 1, group] = deepest + (rules.groups[index_of(word), group] if is_known else 0)
                is_sound &= nested[room - 1, group] <= rules.most_nested[group]
            if is_sound:
                kept[used], finishes[top] = word, used + 1
                push(stack, top, enclosed)
                for group in range(groups):
                    nested[top, group] = nested[room - 1, group]
            used = finishes[top]
            top += 1
        new_ends[tree], poles[tree] = used, int(stack[0, POLES])
    return kept[:used], new_starts, new_ends, poles
