"""The compiled loops of a forcing climber: draw a write, find the rows in its block, and keep it or not.

Each returns the error, the number of writes that it kept, the last step that was an improvement or NONE, and the
number of writes kept until then.
"""

import numpy as np
from numba import uint64

from sgp.core.borrowing import borrowed
from sgp.core.jit import helper, kernel
from sgp.engines.geometric.occupancy import NONE, empty_table, slot_of
from sgp.randomness import Stream
from sgp.semantic.blocks import INPUTS, LABEL_BITS, LABEL_MASK, RANGES, draw_from_sets, draw_varying, pack

_BITMAP_BITS_A_WRITE = 1024


@kernel
def climb_on_sets(
    layout: np.ndarray,
    labels: np.ndarray,
    wrong: np.ndarray,
    error: int,
    accepts_ties: bool,
    writes: np.ndarray,
    rng: Stream,
    table: np.ndarray,
    keys: np.ndarray,
    following: np.ndarray,
    rows: np.ndarray,
) -> tuple[int, int, int, int]:
    """The last four arguments are an `Occupancy`."""
    layout, writes, rng = borrowed(layout), borrowed(writes), borrowed(rng)
    table, keys = borrowed(table), borrowed(keys)
    kept, best, kept_at_best = 0, NONE, 0
    for step in range(len(writes)):
        draw_from_sets(layout, writes, kept, rng)
        head = table[slot_of(table, keys, writes, kept)]
        if head == NONE:
            kept += accepts_ties
            continue
        label, entry, gain = writes[uint64(kept), 0] & LABEL_MASK, head, 0
        while entry != NONE:
            gain += _gain(labels, wrong, rows[uint64(entry)], label)
            entry = following[uint64(entry)]
        if gain + accepts_ties > 0:
            entry, error, kept = head, error - gain, kept + 1
            while entry != NONE:
                row, entry = uint64(rows[uint64(entry)]), following[uint64(entry)]
                wrong[row] = labels[row] != label
            if gain:
                best, kept_at_best = step, kept
    return error, kept, best, kept_at_best


@kernel
def climb_on_varying(
    layout: np.ndarray,
    labels: np.ndarray,
    wrong: np.ndarray,
    error: int,
    accepts_ties: bool,
    writes: np.ndarray,
    rng: Stream,
    matches: np.ndarray,
) -> tuple[int, int, int, int]:
    """matches[input, value] has a bit for each row."""
    digits, chosen = np.empty(layout[INPUTS], np.uint8), np.empty(layout[INPUTS], np.int64)
    members, kept, best, kept_at_best = np.empty(len(labels), np.int64), 0, NONE, 0
    for step in range(len(writes)):
        fixed, label = draw_varying(layout, digits, chosen, rng)
        count = gain = 0
        for word in range(matches.shape[2]):
            inside, place = -1, 0
            while inside and place < fixed:
                inside &= matches[uint64(chosen[place]), digits[uint64(chosen[place])], uint64(word)]
                place += 1
            for row in range(64 * word, min(64 * word + 64, len(labels)) if inside else 0):
                if inside >> (row & 63) & 1:
                    members[count], count, gain = row, count + 1, gain + _gain(labels, wrong, row, label)
        if gain + accepts_ties > 0:
            pack(layout, digits, 0, label, writes, kept)
            error, kept = error - gain, kept + 1
            for member in range(count):
                wrong[members[member]] = labels[members[member]] != label
            if gain:
                best, kept_at_best = step, kept
    return error, kept, best, kept_at_best


@helper
def _gain(labels: np.ndarray, wrong: np.ndarray, row: int, label: int) -> int:
    return int(np.int64(wrong[uint64(row)]) - np.int64(labels[uint64(row)] != label))


def last_writes(layout: np.ndarray, writes: np.ndarray) -> np.ndarray:
    """Returns the last write to each block, in their order. The given array is overwritten."""
    if writes.shape[1] == 1 and layout[RANGES] <= _BITMAP_BITS_A_WRITE * len(writes):
        return writes[_last_by_bitmap(writes.reshape(-1), np.zeros(layout[RANGES] // 64 + 1, np.int64)) :]
    return writes[_last_by_table(writes, empty_table(2 * len(writes) + 1)) :]


@kernel
def _last_by_bitmap(writes: np.ndarray, seen: np.ndarray) -> int:
    first = len(writes)
    for at in range(len(writes) - 1, -1, -1):
        write = writes[uint64(first - 1)] = writes[uint64(at)]
        word, bit = uint64(write >> (LABEL_BITS + 6)), write >> LABEL_BITS & 63
        first -= ~seen[word] >> bit & 1
        seen[word] |= 1 << bit
    return first


@kernel
def _last_by_table(writes: np.ndarray, table: np.ndarray) -> int:
    writes, table, first = borrowed(writes), borrowed(table), len(writes)
    for at in range(len(writes) - 1, -1, -1):
        slot = slot_of(table, writes, writes, at)
        if table[slot] == NONE:
            table[slot] = first = first - 1
            for word in range(writes.shape[1]):
                writes[first, word] = writes[at, word]
    return first
