"""Tables of weights for a rule's alternatives, each for one context. A context without a table follows the prior."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import kernel, lean
from sgp.engines.distributions.drawing import fits, fresh_node, from_prior, picked
from sgp.engines.distributions.space import (
    ALTERNATIVE,
    COUNT,
    EXTRA,
    FIRST,
    PLACE,
    RULE,
    SamplingSpace,
    new_frames,
    walk_on,
)
from sgp.engines.grammars.nodes import alternative_of
from sgp.programs.forest import longest, with_room
from sgp.randomness import Stream

BAND, PARENT, TRAINED, CONSTANT = range(2, 6)  # a record's columns after RULE and PLACE
USED, CLOCK = range(2)
TABLE, CHOICE, NODE, LEVEL, SPARE, CHOICE_COLUMNS = range(6)
NONE, ANY = 0, -1  # as a table, and as a parent


class Tables(NamedTuple):
    """All of a distribution's tables, and what counts as a context."""

    records: np.ndarray  # each one's context, the time when it was last TRAINED, and a learned CONSTANT's node or 0
    weights: np.ndarray
    slots: np.ndarray  # a hash table of them
    bands: np.ndarray  # by rule and level: the first of the levels that share tables. Deeper ones count as the last.
    counters: np.ndarray  # the records USED, and the CLOCK
    by_place: bool = False
    by_parent: bool = False
    by_prefix: bool = False  # the table is that of the lowest ancestor's place that has one
    retention: float = 1.0  # of all weights, at each tick of the clock
    floor: float = 0.0  # of a weight, as a multiple of the prior
    constant_threshold: float = 1.0


@lean
def _slot(tables: Tables, rule: int, place: int, band: int, parent: int) -> int:
    records, mask = tables.records, uint64(len(tables.slots) - 1)
    key = (place * 0x2545F4914F6CDD1D + (rule * 64 + band) * 0x5851F42D4C957F2D) + parent * 0x369DEA0F31A53F85
    slot = uint64(key) >> uint64(40) & mask
    while tables.slots[slot]:
        table = tables.slots[slot]
        here = (records[table, RULE] == rule) & (records[table, PLACE] == place)
        if here & (records[table, BAND] == band) & (records[table, PARENT] == parent):
            break
        slot = (slot + uint64(1)) & mask
    return slot


@lean
def _context(tables: Tables, frames: np.ndarray, level: int) -> tuple[int, int, int, int]:
    rule, last = frames[uint64(level), RULE], uint64(min(level, tables.bands.shape[1] - 1))
    parent = frames[uint64(level - 1), ALTERNATIVE] if tables.by_parent and level else ANY
    place, band = frames[last, PLACE] * tables.by_place, tables.bands[uint64(rule), last]
    for ancestor in range(1, band * tables.by_prefix + 1):
        if not tables.slots[_slot(tables, rule, frames[ancestor, PLACE], band, parent)]:
            break
        place = frames[ancestor, PLACE]
    return rule, place, band, parent


@lean
def _power(base: float, exponent: int) -> float:
    result = 1.0
    while exponent and base != 1:
        result *= base if exponent & 1 else 1.0
        base, exponent = base * base, exponent >> 1
    return result


@lean
def _weight(space: SamplingSpace, tables: Tables, table: int, first: int, choice: int, retained: float) -> float:
    weight, floor = tables.weights[uint64(table), choice] * retained, tables.floor * space.prior[uint64(first + choice)]
    return weight if weight > floor else floor


@lean
def catch_up(space: SamplingSpace, tables: Tables, table: int) -> None:
    """Applies the evaporation that is due since the table was last trained."""
    rule, clock = tables.records[uint64(table), RULE], tables.counters[CLOCK]
    retained = _power(tables.retention, clock - tables.records[uint64(table), TRAINED])
    tables.records[uint64(table), TRAINED], first = clock, space.rules[uint64(rule), FIRST]
    for choice in range(space.rules[uint64(rule), COUNT] if retained < 1 else 0):
        tables.weights[uint64(table), choice] = _weight(space, tables, table, first, choice, retained)


@lean
def reset(space: SamplingSpace, tables: Tables, table: int) -> None:
    """Gives a table its probabilities before any learning."""
    rule = tables.records[table, RULE]
    tables.records[table, TRAINED] = tables.records[table, CONSTANT] = 0
    for choice in range(space.rules[rule, COUNT]):
        tables.weights[table, choice] = space.prior[space.rules[rule, FIRST] + choice]
    for choice in range(space.rules[rule, COUNT], space.width):
        tables.weights[table, choice] = 0.0


@kernel
def reindex(tables: Tables) -> None:
    """Rebuilds the hash table, after records have been written from outside."""
    for slot in range(len(tables.slots)):
        tables.slots[slot] = NONE
    records = tables.records
    for at in range(1, tables.counters[USED]):
        tables.slots[_slot(tables, records[at, RULE], records[at, PLACE], records[at, BAND], records[at, PARENT])] = at


@lean
def _derive(
    space: SamplingSpace,
    tables: Tables,
    nodes: np.ndarray,
    used: int,
    frames: np.ndarray,
    sums: np.ndarray,
    rng: Stream,
) -> int:
    """Each choice is among the alternatives that can finish within the limits. Returns the nodes then in use."""
    level, spare = 0, space.spare
    while True:
        rule, place, band, parent = _context(tables, frames, level)
        table, total = tables.slots[_slot(tables, rule, place, band, parent)], 0.0
        first, choices = space.rules[uint64(rule), FIRST], space.rules[uint64(rule), COUNT]
        if table:
            retained = _power(tables.retention, tables.counters[CLOCK] - tables.records[table, TRAINED])
            for choice in range(choices):
                if fits(space, first + choice, level, spare):
                    total += _weight(space, tables, table, first, choice, retained)
                sums[choice] = total
        if total > 0:
            alternative = first + picked(sums, choices, rng)
        else:
            alternative = from_prior(space, rule, level, spare, sums, rng)
        node = fresh_node(space, alternative, rng)
        if node != alternative and table and tables.weights[table, choices - 1] > tables.constant_threshold:
            node = tables.records[table, CONSTANT] or node
        nodes[uint64(used)] = node
        used, spare = used + 1, spare - space.alternatives[uint64(alternative), EXTRA]
        level = walk_on(space, frames, level, alternative)
        if level == 0:
            return used


@kernel
def sampled(space: SamplingSpace, tables: Tables, count: int, rng: Stream) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the words, starts and ends of a forest of random derivations."""
    nodes, starts, ends = np.empty(space.size, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    frames, sums, used = new_frames(space.size), np.empty(space.width), 0
    for at in range(count):
        nodes, starts[at] = with_room(nodes, used, space.size), used
        ends[at] = used = _derive(space, tables, nodes, used, frames, sums, rng)
    return nodes[:used], starts, ends


@lean
def _table_for(space: SamplingSpace, tables: Tables, rule: int, place: int, band: int, parent: int) -> int:
    slot, records, new = _slot(tables, rule, place, band, parent), tables.records, tables.counters[USED]
    if not tables.slots[slot] and new < len(records):
        records[new, RULE], records[new, PLACE], records[new, BAND], records[new, PARENT] = rule, place, band, parent
        tables.slots[slot], tables.counters[USED] = new, new + 1
        reset(space, tables, new)
    return tables.slots[slot]


@lean
def list_choices(space: SamplingSpace, tables: Tables, nodes: np.ndarray, frames: np.ndarray, made: np.ndarray) -> int:
    """Writes the TABLE, CHOICE, NODE, LEVEL and SPARE nodes of each choice in one derivation. Returns their number.

    Tables that are missing are made while there is room, and all of these are brought up to the clock's time.
    """
    level, spare, count = 0, space.spare, 0
    for position in range(len(nodes)):
        alternative = np.int64(alternative_of(nodes[position], space.prior))
        rule, place, band, parent = _context(tables, frames, level)
        first, choices = space.rules[uint64(rule), FIRST], space.rules[uint64(rule), COUNT]
        is_choice = choices > 1 and alternative < first + choices  # only immigrants bring what a rule does not offer
        table = _table_for(space, tables, rule, place, band, parent) if is_choice else NONE
        if table:
            catch_up(space, tables, table)
            made[count, TABLE], made[count, CHOICE], made[count, NODE] = table, alternative - first, nodes[position]
            made[count, LEVEL], made[count, SPARE] = level, spare
            count += 1
        level, spare = walk_on(space, frames, level, alternative), spare - space.alternatives[alternative, EXTRA]
    return count


@kernel
def choices_in(
    space: SamplingSpace, tables: Tables, nodes: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Returns the rows that `list_choices` writes, for all these derivations."""
    total, count, frames = 0, 0, new_frames(longest(starts, ends))
    for at in range(len(starts)):
        total += ends[at] - starts[at]
    made = np.empty((total, CHOICE_COLUMNS), np.int64)
    for at in range(len(starts)):
        count += list_choices(space, tables, nodes[starts[at] : ends[at]], frames, made[count:])
    return made[:count]
