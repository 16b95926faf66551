"""The hill climber's steps on the Lid problem, compiled whole. A tree's shape is read straight from its genome."""

import numpy as np
from numba import int64, uint64

from sgp.core.borrowing import borrowed
from sgp.core.jit import helper, kernel
from sgp.engines.grammars.nodes import alternative_of
from sgp.engines.tag.operators import Scratch, borrowed_views, vary
from sgp.engines.tag.tokens import ARITY, CLOSE, COUNTS, FOOT, OPEN, ROLE, Tables
from sgp.problems.built_in.lid import lid_error
from sgp.programs.forest import copy_words, with_room
from sgp.randomness import Stream, below

_NO_FOOT = -(1 << 40)


@kernel
def climb(
    genome: np.ndarray,
    errors: np.ndarray,
    steps: int,
    operators: np.ndarray,
    target: tuple[int, int],
    max_depth: int,
    limits: np.ndarray,
    tables: Tables,
    scratch: Scratch,
    rng: Stream,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The last genome, whose error goes in errors[0]; the first best mutant; each mutant's error; and their nodes."""
    tables, scratch = borrowed_views(tables, scratch)
    limits, rng = borrowed(limits), borrowed(rng)
    zero, length, nodes = int64(0), len(genome), 0
    parent, child, best = np.empty(length, np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
    copy_words(parent, zero, genome, zero, length)
    heights, feet = np.empty(0, np.int64), np.empty(0, np.int64)
    mutant_errors, least, best_length = np.empty(steps), np.inf, zero
    for step in range(steps):
        child = with_room(child, zero, 2 * length + len(scratch[0]))
        operator, span = operators[below(rng, len(operators))], (zero, length)
        end = vary(child, zero, operator, parent, span, parent, span, limits, tables, scratch, rng)
        heights, feet = with_room(heights, zero, len(child)), with_room(feet, zero, len(child))
        size, leaves, depth = _shape(child, end, tables[0], heights, feet)
        error = mutant_errors[step] = lid_error(depth, leaves, target[0], target[1]) if depth <= max_depth else np.inf
        nodes += size * (depth <= max_depth)
        if error < least:
            best = with_room(best, zero, len(child))
            least, best_length = error, copy_words(best, zero, child, zero, end)
        if error <= errors[0]:
            parent, child, length, errors[0] = child, parent, end, error
    return parent[:length], best[:best_length], mutant_errors, nodes


@helper
def _shape(
    words: np.ndarray, length: int, table: np.ndarray, heights: np.ndarray, feet: np.ndarray
) -> tuple[int, int, int]:
    """Nodes, leaves and depth. The stacks hold the nodes on each subtree's longest path, and above its foot."""
    size = leaves = top = 0
    for at in range(length - 1, -1, -1):
        row = alternative_of(words[uint64(at)], table)
        role, own = table[row, ROLE], table[row, COUNTS]
        if role == OPEN:
            top -= 1
            tree, address = uint64(top), uint64(top - 1)
            heights[address] = max(heights[tree], feet[tree] + heights[address])
            feet[address] += feet[tree]
        elif role != CLOSE:
            height, foot = 0, 0 if role == FOOT else _NO_FOOT
            for _ in range(table[row, ARITY]):
                top -= 1
                height, foot = max(height, heights[uint64(top)]), max(foot, feet[uint64(top)])
            heights[uint64(top)], feet[uint64(top)] = height + own, foot + own
            size, leaves, top = size + own, leaves + own * (table[row, ARITY] == 0), top + 1
    return size, leaves, heights[0] - 1
