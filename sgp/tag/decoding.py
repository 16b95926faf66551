"""From genomes to derivations of the context-free grammar, in time linear in their length."""

import numpy as np
from numba import uint64

from sgp.grammars.nodes import alternative_of, is_literal
from sgp.jit import helper, kernel
from sgp.programs.forest import longest
from sgp.tag.tokens import ARITY, FOOT, NODE, OPEN, ROLE


@kernel
def derivations(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    total, used, room = 1, 0, longest(starts, ends) + 2
    for at in range(len(starts)):
        total += ends[at] - starts[at]
    nodes, new_starts, new_ends = (
        np.empty(total, np.int64),
        np.empty(len(ends), np.int64),
        np.empty(len(ends), np.int64),
    )
    following, lasts, feet = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    for at in range(len(starts)):
        start, length, place = starts[at], ends[at] - starts[at], 0
        _link(words, start, length, table, following, lasts, feet)
        new_starts[at] = used
        for _ in range(length):
            token = words[uint64(start + place)]
            row = alternative_of(token, table)
            nodes[uint64(used)] = token if is_literal(token) else table[row, NODE]
            used += table[row, ROLE] < FOOT
            place = following[uint64(place)]
        new_ends[at] = used
    return nodes[:used], new_starts, new_ends


@helper
def _link(
    words: np.ndarray,
    start: int,
    length: int,
    table: np.ndarray,
    following: np.ndarray,
    lasts: np.ndarray,
    feet: np.ndarray,
) -> None:
    """Chains the tokens in the derivation's order: an address's subtree moves to just after the foot that takes it.

    Reading backwards, `lasts` stacks the last token of each finished subtree, and `feet` the feet that are still empty.
    """
    top = empty = 0
    for place in range(length - 1, -1, -1):
        row = alternative_of(words[uint64(start + place)], table)
        following[uint64(place)], lasts[uint64(top + 1)], feet[uint64(empty + 1)] = place + 1, place, place
        top += 1 - table[row, ARITY]
        empty += table[row, ROLE] == FOOT
        if table[row, ROLE] == OPEN:
            foot, close, last = uint64(feet[uint64(empty)]), lasts[uint64(top)], uint64(lasts[uint64(top - 1)])
            following[uint64(close)], following[last], following[foot] = following[last], following[foot], close + 1
            top, empty = top - 1, empty - 1
            lasts[uint64(top)] = close
