"""The form that every evaluator takes: a graph of many programs in which equal subexpressions are one node."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import kernel, shared
from sgp.programs.forest import Forest, longest
from sgp.programs.words import MAX_ARITY, arity_of, symbol

_SLOT_BITS = 21  # room for twice the largest program
# By arity. Masks from a table stay free of branches, which a tree's shape would defeat.
_ARGUMENT_MASKS = np.array([(1 << _SLOT_BITS * arity) - 1 for arity in range(MAX_ARITY + 1)])
_KEEP = np.array([[-(argument < arity) for argument in range(4)] for arity in range(MAX_ARITY + 1)])
_FIRST_REFERENCE = symbol((1 << 29) - (1 << _SLOT_BITS), 0)  # the last inputs that a word can name


@shared
def reference(position: int) -> int:
    """A leaf that stands for the subexpression whose root is at that earlier position of the same program."""
    return _FIRST_REFERENCE - (position << 3)


@shared
def is_reference(word: int) -> bool:
    """Whether a word was made by `reference`."""
    return (word <= _FIRST_REFERENCE) & (word >= -1 << 32)


@shared
def referent(word: int) -> int:
    """The position that a reference stands for."""
    return _FIRST_REFERENCE - word >> 3


class Graph(NamedTuple):
    """Programs as one directed acyclic graph. A node's arguments come before it, and node 0 stands for no argument."""

    words: np.ndarray  # int64[nodes]
    arguments: np.ndarray  # uint32[nodes, 3]
    roots: np.ndarray  # uint32: one for each program, or for each output of each


def empty_graph() -> Graph:
    """A graph that has only node 0."""
    return Graph(np.zeros(1, np.int64), np.zeros((1, MAX_ARITY), np.uint32), np.zeros(0, np.uint32))


def lower(forest: Forest) -> Graph:
    """Returns the graph of a forest, with a root for each of its programs."""
    return Graph(*share_subexpressions(forest.words, forest.starts, forest.ends))


@kernel
def share_subexpressions(
    trees: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kernel of `lower`: merges equal subexpressions by hash consing, and returns the fields of a `Graph`.

    A node is known by its slot in a hash table. That comes from arithmetic and not from memory, so the CPU can go on to
    the parent while it still checks the child. One integer holds the slots of the top three nodes on the stack.

    No branch asks whether a node is new, as it would often be guessed wrong: each is written down as the next node, and
    then counted if its slot was empty.
    """
    total = 2
    for tree in range(len(starts)):
        total += ends[tree] - starts[tree]
    bits = 4
    while 1 << bits < total + total // 4 and bits < _SLOT_BITS:
        bits += 1
    table, shift = np.zeros(1 << bits, np.uint32), uint64(64 - bits)
    words, keys = np.empty(min(total, len(table) + 2), np.int64), np.empty(min(total, len(table) + 2), np.int64)
    words[0] = 0
    stack, roots = np.zeros(longest(starts, ends) + 1, np.int64), np.empty(len(starts), np.uint32)
    slots, count = np.empty(len(stack), np.uint32), 1
    for tree in range(len(starts)):
        top = top_three = 0
        start = starts[tree]
        for position in range(ends[tree] - start):
            word = trees[uint64(start + position)]
            arity = arity_of(word)
            if is_reference(word):
                slot = uint64(slots[uint64(referent(word))])
            else:
                key = top_three & _ARGUMENT_MASKS[uint64(arity)]
                slot = uint64((word ^ word >> 32) * 0x2545F4914F6CDD1D + key * 0x5851F42D4C957F2D) >> shift
                words[uint64(count)], keys[uint64(count)] = word, key
                while True:
                    is_new = np.int64(table[slot] == 0)
                    node = uint64(table[slot] | count & -is_new)
                    if (words[node] ^ word) | (keys[node] ^ key) == 0:
                        break
                    if count >= len(table):
                        raise ValueError("too many distinct subexpressions for one graph")
                    slot = (slot + uint64(1)) & uint64(len(table) - 1)
                table[slot] = node
                count += int(is_new)
            slots[uint64(position)] = slot
            top += 1 - arity
            top_three = stack[uint64(top)] = stack[uint64(top - 1)] << _SLOT_BITS | np.intp(slot)
        roots[tree] = table[uint64(top_three & _ARGUMENT_MASKS[1])]

    arguments = np.zeros((count, MAX_ARITY), np.uint32)
    for node in range(1, count):
        arity = arity_of(words[uint64(node)])
        key = keys[uint64(node)] << _SLOT_BITS * (MAX_ARITY - arity)
        for argument in range(MAX_ARITY):
            slot = uint64(key >> _SLOT_BITS * (MAX_ARITY - 1 - argument) & _ARGUMENT_MASKS[1])
            arguments[uint64(node), argument] = table[slot] & _KEEP[uint64(arity), argument]
    return words[:count], arguments, roots
