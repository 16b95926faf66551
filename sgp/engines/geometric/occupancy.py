"""Which training rows lie in which block, and what follows from that for a climber's chances."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.semantic.blocks import CLASSES, LABEL_BITS, RANGES, pack

NONE = -1
_SPARSE_SLOTS = 1 << 18  # a table this small is kept nearly empty, so that a miss is one well-predicted branch


class Occupancy(NamedTuple):
    """An entry is a row under one set of variables. The entries of a block are a linked list."""

    table: np.ndarray  # an open hash table of each occupied block's first entry
    keys: np.ndarray  # by entry: its block, as a write
    following: np.ndarray  # by entry: the next in its block, or NONE
    rows: np.ndarray  # by entry


def occupancy(layout: np.ndarray, sets: np.ndarray, cases: np.ndarray) -> Occupancy:
    """Sorts the training rows into the blocks of each set of variables."""
    keys = _keys(layout, sets, cases)
    table = empty_table(max(2 * len(keys), min(32 * len(keys), _SPARSE_SLOTS)))
    return Occupancy(table, keys, _linked(table, keys), np.tile(np.arange(cases.shape[1], dtype=np.int32), len(sets)))


def empty_table(slots: int) -> np.ndarray:
    """Returns a hash table for `slot_of`, with at least so many slots."""
    return np.full(1 << (slots - 1).bit_length(), NONE, np.int32)


class StuckDetector:
    """Tells whether a climber is stuck. `wrong` says for each row whether its program errs there."""

    def __init__(self, blocks: Occupancy, labels: np.ndarray, layout: np.ndarray) -> None:
        self._heads = blocks.table[blocks.table != NONE]
        self._lists, self._classes = (blocks.following, blocks.rows, labels), int(layout[CLASSES])
        self._core, self._witness = np.flatnonzero(_core(self._heads, *self._lists)), 0

    def census(self, wrong: np.ndarray) -> tuple[int, ...]:
        """Counts the blocks that hold a row, several rows, a wrong row, several labels, and both of the last two."""
        return tuple(_census(self._heads, *self._lists, wrong).tolist())

    def is_doomed(self, wrong: np.ndarray) -> bool:
        """Whether no series of writes, accepted or not, leads to a solution."""
        return bool(len(self._core) and wrong[self._core].any())

    def can_improve(self, wrong: np.ndarray) -> bool:
        """Whether some write would lower the error."""
        found = _improvable(self._heads, *self._lists, wrong, self._classes, self._witness)
        self._witness = max(found, 0)
        return found != NONE


@helper
def slot_of(table: np.ndarray, keys: np.ndarray, writes: np.ndarray, at: int) -> int:
    """Returns the slot where the table has the block of that write, or would have it."""
    write = uint64(at)
    mixed = (writes[write, 0] >> LABEL_BITS) * 0x2545F4914F6CDD1D
    for word in range(1, writes.shape[1]):
        mixed = ((mixed ^ mixed >> 29) + writes[write, uint64(word)]) * 0x2545F4914F6CDD1D
    slot = (uint64(mixed) >> uint64(32)) * uint64(len(table)) >> uint64(32)
    while table[slot] != NONE:
        entry = uint64(table[slot])
        difference = (keys[entry, 0] ^ writes[write, 0]) >> LABEL_BITS
        for word in range(1, writes.shape[1]):
            difference |= keys[entry, uint64(word)] ^ writes[write, uint64(word)]
        if not difference:
            break
        slot = (slot + uint64(1)) & uint64(len(table) - 1)
    return slot


@kernel
def _keys(layout: np.ndarray, sets: np.ndarray, cases: np.ndarray) -> np.ndarray:
    rows = cases.shape[1]
    keys, digits = np.empty((len(sets) * rows, len(layout) - RANGES), np.int64), np.empty(sets.shape[1], np.uint8)
    for number in range(len(sets)):
        for row in range(rows):
            for place in range(len(digits)):
                digits[place] = cases[sets[number, place], row]
            pack(layout, digits, number, 0, keys, number * rows + row)
    return keys


@kernel
def _linked(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    following = np.empty(len(keys), np.int32)
    for entry in range(len(keys)):
        slot = slot_of(table, keys, keys, entry)
        following[entry], table[slot] = table[slot], entry
    return following


@kernel
def _core(heads: np.ndarray, following: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Marks the rows that are left when blocks of one label are taken away for as long as there are any (Rivest 1987).

    The last write that touches the core leaves one of its rows wrong.
    """
    is_left, has_changed = np.ones(len(labels), np.bool_), True
    while has_changed:
        has_changed = False
        for head in heads:
            entry, label, is_pure = head, NONE, True
            while entry != NONE and is_pure:
                if is_left[rows[entry]]:
                    is_pure, label = label == NONE or label == labels[rows[entry]], labels[rows[entry]]
                entry = following[entry]
            entry = head if is_pure and label != NONE else NONE
            while entry != NONE:
                is_left[rows[entry]], has_changed, entry = False, True, following[entry]
    return is_left


@kernel
def _census(
    heads: np.ndarray, following: np.ndarray, rows: np.ndarray, labels: np.ndarray, wrong: np.ndarray
) -> np.ndarray:
    shared = bad = mixed = both = 0
    for head in heads:
        entry, is_bad, is_mixed = head, False, False
        while entry != NONE:
            is_bad |= wrong[rows[entry]]
            is_mixed |= labels[rows[entry]] != labels[rows[head]]
            entry = following[entry]
        shared += following[head] != NONE
        bad, mixed, both = bad + is_bad, mixed + is_mixed, both + (is_bad and is_mixed)
    return np.array([len(heads), shared, bad, mixed, both])


@kernel
def _improvable(
    heads: np.ndarray,
    following: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    wrong: np.ndarray,
    classes: int,
    first: int,
) -> int:
    """Returns a block that some write would improve, or NONE. It starts at `first`, the last one that it found."""
    counts = np.empty(classes, np.int64)
    for offset in range(len(heads)):
        block = (first + offset) % len(heads)
        entry, right, commonest, counts[:] = heads[block], 0, 0, 0
        while entry != NONE:
            counts[labels[rows[entry]]] += 1
            right, commonest = right + (not wrong[rows[entry]]), max(commonest, counts[labels[rows[entry]]])
            entry = following[entry]
        if commonest > right:
            return block
    return NONE
