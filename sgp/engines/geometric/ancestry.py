"""The records of all programs that have a living descendant, in an order that has parents before children.

A record points at up to two parents and holds some words. As a rule these are a template, whose first leaf beyond
the problem's inputs stands for the first parent, and whose second for the second.
"""

import numpy as np

from sgp.core.context import Arrays
from sgp.core.jit import kernel
from sgp.programs.forest import Forest, copy_words
from sgp.programs.graph import Graph, is_reference, lower
from sgp.programs.graph_building import rooted, shifted
from sgp.programs.words import arity_of, index_of, is_constant, symbol

NOBODY = -1
ID, FIRST, SECOND, START, END = range(5)
_COLUMNS = 5
_ISLAND_BITS = 17
_BATCH_NODES = 500_000  # equal subexpressions are merged within a batch of templates
_ROOM = 3  # times the words that a sweep keeps: enough until the next, and free until it is written
_SLACK = 1 << 14  # words of dead records that are not worth a sweep


class Ancestry:
    """One island's records. A record's place is its row here, and changes at each sweep.

    Its id is a clock and the island of its birth. That is the same everywhere, and greater than any ancestor's.
    """

    _records: np.ndarray
    _words: np.ndarray
    _count: int
    _used: int
    _places: dict[int, int]

    def __init__(self, island: int) -> None:
        self._island, self._clock, self._sweep_at = island, 0, _SLACK
        self.received = 0  # the records that this generation's immigrants brought
        self._hold(np.empty((0, _COLUMNS), np.int64), np.empty(0, np.int64))

    def __len__(self) -> int:
        return self._count

    @property
    def records(self) -> np.ndarray:
        return self._records[: self._count]

    @property
    def words(self) -> np.ndarray:
        return self._words[: self._used]

    def contents(self, places: np.ndarray) -> Forest:
        return Forest(self._words, self._records[places, START], self._records[places, END])

    def add(self, parents: np.ndarray, contents: Forest, ids: np.ndarray | None = None) -> np.ndarray:
        """Adds records, and returns their places. `parents` has two places a row, which may be among the new ones."""
        first, count, used = self._count, self._count + len(parents), self._used + contents.nodes
        if ids is None:
            tick = 1 << _ISLAND_BITS
            ids = np.arange(self._clock * tick + self._island, (self._clock + len(parents)) * tick, tick)
        if len(ids):
            self._clock = max(self._clock, (int(ids[-1]) >> _ISLAND_BITS) + 1)
        self._records, self._words = _roomy(self._records, first, count), _roomy(self._words, self._used, used)
        _add(
            self._records[first:], self._words, self._used, ids, parents, contents.words, contents.starts, contents.ends
        )
        self._count, self._used = count, used
        return np.arange(first, count)

    @property
    def needs_sweeping(self) -> bool:
        """Whether it has doubled since the last sweep, so that sweeps cost a constant for each record."""
        return self._weight() > self._sweep_at

    def sweep(self, living: np.ndarray) -> np.ndarray:
        """Frees all records but the living and their ancestors, and returns the new places of the living."""
        records, words, self._used, places = _ancestors(self.records, self._words, living, _ROOM)
        self._records, self._words, self._count, self._places = records, words, len(records), {}
        self._sweep_at = 2 * self._weight() + _SLACK
        return places

    def places(self) -> dict[int, int]:
        """Returns each record's place, by its id."""
        known = len(self._places)
        self._places.update(zip(self.records[known:, ID].tolist(), range(known, self._count), strict=True))
        return self._places

    def pedigree(self, place: int) -> tuple[np.ndarray, Forest]:
        """Returns the parents and contents of a record's ancestors, with itself last."""
        records, words, _, _ = _ancestors(self.records, self._words, np.array([place]), 1)
        return records[:, FIRST : SECOND + 1], Forest(words, records[:, START].copy(), records[:, END].copy())

    def state(self) -> Arrays:
        counts = np.array([self._clock, self._sweep_at])
        return {"ancestry": self.records.copy(), "ancestry_words": self.words.copy(), "ancestry_counts": counts}

    def restore(self, state: Arrays) -> None:
        self._hold(state["ancestry"].copy(), state["ancestry_words"].copy())
        self._clock, self._sweep_at = state["ancestry_counts"].tolist()

    def _hold(self, records: np.ndarray, words: np.ndarray) -> None:
        self._records, self._words, self._count, self._used = records, words, len(records), len(words)
        self._places = {}

    def _weight(self) -> int:
        return self._used + _COLUMNS * self._count


def chained(first_parent: int, first_place: int, count: int) -> np.ndarray:
    """Returns the parents of new records that each descend from the one before."""
    parents = np.full((count, 2), NOBODY)
    parents[:, 0] = np.arange(first_place - 1, first_place - 1 + count)
    parents[:1, 0] = first_parent
    return parents


def lowered(parents: np.ndarray, templates: Forest, inputs: int) -> Graph:
    """Returns the program of the last record. The templates must be compact, and are overwritten."""
    words, arguments, roots = linked(parents, templates, inputs)
    return rooted(words, arguments, roots[-1])


def linked(parents: np.ndarray, templates: Forest, inputs: int) -> Graph:
    """Returns a graph with a root for each record's program. It has some nodes that nothing uses."""
    words = templates.words
    words[_is_parent(words, inputs)] = symbol(inputs + parents[parents != NOBODY], 0)  # type: ignore[arg-type]
    parts, count = [], 0
    for batch in templates.batches(_BATCH_NODES):
        parts.append(shifted(lower(batch), count) if count else lower(batch))
        count += len(parts[-1].words)
    words, arguments, roots = map(np.concatenate, zip(*parts, strict=True))
    redirected, stand_ins = np.arange(count, dtype=np.uint32), _is_parent(words, inputs)
    redirected[stand_ins] = roots[index_of(words[stand_ins]) - inputs]
    return Graph(words, redirected[arguments], roots)


def _is_parent(words: np.ndarray, inputs: int) -> np.ndarray:
    is_leaf = ~is_constant(words) & ~is_reference(words) & (arity_of(words) == 0)  # type: ignore[arg-type]
    return is_leaf & (index_of(words) >= inputs)  # type: ignore[arg-type]


def _roomy(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    if needed <= len(array):
        return array
    larger = np.empty((2 * needed, *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


@kernel
def _add(
    records: np.ndarray,
    words: np.ndarray,
    used: int,
    ids: np.ndarray,
    parents: np.ndarray,
    new_words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> None:
    for at in range(len(ids)):
        records[at, ID], records[at, FIRST], records[at, SECOND] = ids[at], parents[at, 0], parents[at, 1]
        records[at, START] = used
        records[at, END] = used = copy_words(words, used, new_words, starts[at], ends[at])


@kernel
def _ancestors(records: np.ndarray, words: np.ndarray, living: np.ndarray, room: int) -> tuple:
    places = np.zeros(len(records) + 1, np.int64)  # the last is NOBODY's
    for place in living:
        places[place] = 1
    count = used = 0
    for place in range(len(records) - 1, -1, -1):
        if places[place]:
            places[records[place, FIRST]] = places[records[place, SECOND]] = 1
            count, used = count + 1, used + records[place, END] - records[place, START]
    kept, kept_words = np.empty((count, _COLUMNS), np.int64), np.empty(room * used, np.int64)
    places[NOBODY], count, used = NOBODY, 0, 0
    for place in range(len(records)):
        if places[place]:
            places[place], kept[count, ID], kept[count, START] = count, records[place, ID], used
            kept[count, FIRST], kept[count, SECOND] = places[records[place, FIRST]], places[records[place, SECOND]]
            kept[count, END] = used = copy_words(kept_words, used, words, records[place, START], records[place, END])
            count += 1
    return kept, kept_words, used, places[living]
