"""Straight-line code, which reaches the evaluator without being expanded to a tree.

A listing has four words an instruction: a function and its arguments, each a terminal or a `reference` to the number
of an earlier instruction. Spare arguments are ignored. A terminal or a reference in the function's place is copied.
The last instruction is the output.

Its program is a postfix tree that writes each instruction once, and a `reference` to that position for further uses.
"""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest, copy_words, longest, subtree_start
from sgp.programs.graph import Graph, is_reference, reference, referent
from sgp.programs.words import MAX_ARITY, arity_of

WIDTH = 1 + MAX_ARITY
LARGEST_SIZE = 1e300  # so that sums and multiples of sizes stay numbers


def effective(listings: Forest) -> Forest:
    """Returns each listing's program, without the instructions that its output does not need. Empty ones stay empty."""
    return Forest(*_effective(listings.words, listings.starts, listings.ends))


def measured(programs: Forest) -> tuple[np.ndarray, np.ndarray]:
    """Returns the sizes, as floats, and the depths of programs when written out as trees. An empty one has size 0."""
    return _measured(programs.words, programs.starts, programs.ends)


def written_out(programs: Forest) -> Forest:
    """Returns the programs as plain trees, without references. The caller must know that they fit in memory."""
    sizes = measured(programs)[0].astype(np.int64)
    return Forest.packed(_written_out(programs.words, programs.starts, programs.ends, int(sizes.sum())), sizes)


def listing_of(program: Graph) -> np.ndarray:
    """Turns a single program's graph into a listing of shape (instructions, WIDTH).

    It has an instruction for each function node, or one that copies a lone leaf.
    """
    words, arguments = program.words, program.arguments
    is_instruction = arity_of(words) > 0
    is_instruction[-1] = True
    operands = np.where(is_instruction, reference(np.cumsum(is_instruction) - 1), words)
    return np.column_stack([words, operands[arguments]])[is_instruction]


def program_of(graph: Graph) -> np.ndarray:
    """Turns a single program's graph into a postfix tree with references."""
    return effective(Forest.of([listing_of(graph).ravel()]))[0]


@kernel
def _effective(listings: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> tuple:
    room = 1
    for index in range(len(firsts)):
        room += stops[index] - firsts[index]
    words, starts, ends = np.empty(room, np.int64), np.empty_like(firsts), np.empty_like(firsts)
    most = longest(firsts, stops)
    written, pending, used = np.empty(most // WIDTH, np.int64), np.empty(most + WIDTH, np.int64), 0
    for index in range(len(firsts)):
        starts[index] = used
        if stops[index] > firsts[index]:
            used += _write(listings[firsts[index] : stops[index]], words[used:], written, pending)
        ends[index] = used
    return words[:used], starts, ends


@helper
def _write(listing: np.ndarray, program: np.ndarray, written: np.ndarray, pending: np.ndarray) -> int:
    """Writes one listing's program, and returns its length.

    `pending` holds the places of operands still to write, and ~i for the function of instruction i.
    """
    for instruction in range(len(listing) // WIDTH):
        written[instruction] = -1
    word, waiting, size = reference(len(listing) // WIDTH - 1), 0, 0
    while True:
        if is_reference(word) and written[uint64(referent(word))] < 0:
            first = WIDTH * referent(word)
            arity = arity_of(listing[uint64(first)])
            pending[uint64(waiting)] = ~referent(word)
            for place in range(1, WIDTH):
                pending[uint64(waiting + place)] = first + arity + 1 - place
            waiting += arity + (arity > 0)
            word = listing[uint64(first)]
            if arity == 0:
                continue
        else:
            program[uint64(size)] = reference(written[uint64(referent(word))]) if is_reference(word) else word
            size += 1
        while waiting and pending[uint64(waiting - 1)] < 0:
            waiting -= 1
            instruction = ~pending[uint64(waiting)]
            program[uint64(size)], written[uint64(instruction)] = listing[uint64(WIDTH * instruction)], size
            size += 1
        if waiting == 0:
            return size
        waiting -= 1
        word = listing[uint64(pending[uint64(waiting)])]


@kernel
def _measured(words: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    room = longest(starts, ends) + WIDTH
    size_at, depth_at, stack = np.zeros(room), np.zeros(room, np.int64), np.zeros(room, np.int64)
    sizes, depths = np.zeros(len(starts)), np.zeros(len(starts), np.int64)
    depth_at[0] = -1  # positions count from 1 here, and 0 stands for no argument
    for program in range(len(starts)):
        top, size, depth = 0, 0.0, 0
        for position in range(1, ends[program] - starts[program] + 1):
            word = words[uint64(starts[program] + position - 1)]
            arity, is_shared = arity_of(word), is_reference(word)
            top -= arity
            a = uint64(stack[uint64(top)] * (arity > 0) + (referent(word) + 1) * is_shared)
            b, c = uint64(stack[uint64(top + 1)] * (arity > 1)), uint64(stack[uint64(top + 2)] * (arity > 2))
            size = min(size_at[a] + size_at[b] + size_at[c] + (1 - is_shared), LARGEST_SIZE)
            depth = max(depth_at[a], depth_at[b], depth_at[c]) + (1 - is_shared)
            for place in range(top + MAX_ARITY, top + arity):  # of a wide function, in a plain tree
                size, depth = size + size_at[stack[place]], max(depth, depth_at[stack[place]] + 1)
            size_at[uint64(position)], depth_at[uint64(position)], stack[uint64(top)] = size, depth, position
            top += 1
        sizes[program], depths[program] = size, depth
    return sizes, depths


@kernel
def _written_out(words: np.ndarray, starts: np.ndarray, ends: np.ndarray, total: int) -> np.ndarray:
    trees, roots, used = np.empty(total, np.int64), np.empty(longest(starts, ends), np.int64), 0
    for program in range(len(starts)):
        for position in range(ends[program] - starts[program]):
            word = words[starts[program] + position]
            if is_reference(word):
                root = roots[referent(word)]
                used = copy_words(trees, used, trees, subtree_start(trees, root), root + 1)
            else:
                trees[used] = word
                used += 1
            roots[position] = used - 1
    return trees
