"""Random derivations within a depth, with alternatives drawn by weight."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.nodes import NO_ROOM, filled, literal_between
from sgp.programs.forest import Forest
from sgp.randomness import Stream, uniform

GROW, ROOTED, FULL = 0, 1, 1 << 40  # the levels, from the root, on which recursive alternatives are preferred


class Grower:
    """Grows random derivations. It sorts each rule's alternatives by depth, so that those that fit come first."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._order, self._sums = np.arange(len(grammar.arity)), np.zeros((2, len(grammar.arity)))
        weights = np.stack([grammar.weights, grammar.weights * grammar.is_recursive])
        for first, stop in zip(grammar.first.tolist(), (grammar.first + grammar.count).tolist(), strict=True):
            self._order[first:stop] = first + np.argsort(grammar.depths[first:stop], kind="stable")
            self._sums[:, first:stop] = np.cumsum(weights[:, self._order[first:stop]], axis=1)
        self._depths = grammar.depths[self._order]

    def __call__(self, rules: np.ndarray, depths: np.ndarray, levels: np.ndarray, most: int, rng: Stream) -> Forest:
        """Returns a derivation of each rule, within its depth if the rule allows. Near `most` nodes it ends soonest."""
        grammar, state = self._grammar, rng.copy()
        choices: tuple = grammar.first, grammar.count, self._order, self._depths, self._sums
        choices += grammar.sizes, grammar.smallest_choice
        shapes = grammar.arity, grammar.first_child, grammar.children, grammar.has_literals, *grammar.constant_range
        return filled(
            _grow, len(rules), 64 * len(rules) + 64, rules, depths, levels, most, *choices, *shapes, state, rng
        )


@kernel
def _grow(
    nodes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    rules: np.ndarray,
    bounds: np.ndarray,
    levels: np.ndarray,
    most: int,
    first: np.ndarray,
    count: np.ndarray,
    order: np.ndarray,
    depths: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    smallest: np.ndarray,
    arity: np.ndarray,
    first_child: np.ndarray,
    children: np.ndarray,
    has_literals: bool,
    low: float,
    high: float,
    state: Stream,
    rng: Stream,
) -> int:
    rng[0] = state[0]  # so that a call with more room draws the same
    pending, used = np.empty((len(nodes) + 1, 2), np.int32), 0
    for at in range(len(rules)):
        starts[at], pending[0, 0], pending[0, 1], top = used, rules[at], 0, 1
        spare = most - sizes[smallest[rules[at]]]
        while top:
            top -= 1
            rule, level = pending[top, 0], pending[top, 1]
            start = first[rule]
            stop = first_above(depths, start + 1, start + count[rule], max(bounds[at] - level, depths[start]))
            shares = sums[1] if level < levels[at] and sums[1, stop - 1] > 0 else sums[0]
            alternative = order[first_above(shares, start, stop - 1, uniform(rng) * shares[stop - 1])]
            if sizes[alternative] - sizes[smallest[rule]] > max(spare, 0):
                alternative = smallest[rule]
            spare -= sizes[alternative] - sizes[smallest[rule]]
            if used + 1 + top + arity[alternative] > len(nodes):
                return NO_ROOM
            is_constant = has_literals and alternative == len(arity) - 1
            nodes[used] = literal_between(low, high, uniform(rng)) if is_constant else alternative
            used += 1
            for child in range(arity[alternative] - 1, -1, -1):
                pending[top, 0], pending[top, 1] = children[first_child[alternative] + child], level + 1
                top += 1
        ends[at] = used
    return used


@helper
def first_above(ascending: np.ndarray, start: int, stop: int, value: float) -> int:
    """Returns the first place from `start` with more than `value`, or else `stop`."""
    while start < stop:
        middle = (start + stop) // 2
        if ascending[uint64(middle)] > value:
            stop = middle
        else:
            start = middle + 1
    return start
