"""From genomes to derivations of the context-free grammar, in time linear in their length."""

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.engines.grammars.nodes import alternative_of, is_literal
from sgp.engines.tag.tokens import ARITY, FOOT, NODE, NONE, OPEN, ROLE
from sgp.programs.forest import longest


@kernel
def derivations(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nodes and feet become cells of a chain, in which an address's subtree moves to just after the foot that takes it.

    Tokens are read backwards. `lasts` stacks the last cell of each finished subtree, and `feet` those still empty.
    """
    total, used, room = 1, 0, longest(starts, ends) + 2
    for at in range(len(starts)):
        total += ends[at] - starts[at]
    nodes, new_ends = np.empty(total, np.int64), np.empty(len(ends), np.int64)
    new_starts, held, following = np.empty(len(ends), np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    lasts, feet = np.empty(room, np.int64), np.empty(room, np.int64)
    for at in range(len(starts)):
        cells = top = empty = 0
        for place in range(ends[at] - 1, starts[at] - 1, -1):
            token = words[uint64(place)]
            row = alternative_of(token, table)
            if table[row, ROLE] == OPEN:
                foot, last, hung = feet[uint64(empty)], lasts[uint64(top)], lasts[uint64(top - 1)]
                first, following[uint64(last)] = following[uint64(last)], following[uint64(hung)]
                following[uint64(hung)], following[uint64(foot)] = following[uint64(foot)], first
                top, empty = top - 1, empty - 1
                lasts[uint64(top)] = hung if last == foot else last
                continue
            held[uint64(cells)], following[uint64(cells)] = token if is_literal(token) else table[row, NODE], cells - 1
            lasts[uint64(top + 1)] = feet[uint64(empty + 1)] = cells
            is_cell = table[row, ROLE] <= FOOT
            top, empty, cells = top + is_cell - table[row, ARITY], empty + (table[row, ROLE] == FOOT), cells + is_cell
        new_starts[at], cell = used, cells - 1
        for _ in range(cells):
            nodes[uint64(used)] = held[uint64(cell)]
            used += held[uint64(cell)] != NONE
            cell = following[uint64(cell)]
        new_ends[at] = used
    return nodes[:used], new_starts, new_ends
