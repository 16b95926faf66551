"""The distributions that keep a table of weights for each context."""

from typing import Any

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.distributions.distribution import RECORDED_CONTEXTS, Context, Distribution
from sgp.engines.distributions.language import SampledLanguage
from sgp.engines.distributions.space import PLACE, RULE, path_of
from sgp.engines.distributions.tables import (
    ANY,
    BAND,
    CLOCK,
    PARENT,
    TABLE,
    TRAINED,
    USED,
    Tables,
    choices_in,
    reindex,
    sampled,
)
from sgp.programs.forest import Forest
from sgp.randomness import Stream, stream

_MOST_WEIGHTS = 4_000_000
_PLACE_BITS = 62
_RECORDED_SAMPLES = 500


class TableDistribution(Distribution):
    """A distribution whose contexts are rules, told apart by depth, position or parent."""

    def __init__(self, language: SampledLanguage, most: int, by_depth: bool, **traits: Any) -> None:
        """Makes room for `most` tables. The traits are the optional fields of `Tables`."""
        super().__init__(language)
        space, rules = self.space, len(language.grammar.rules)
        levels = max(n for n in range(1, _PLACE_BITS + 1) if space.branching**n <= 1 << _PLACE_BITS)
        bands = np.tile(np.arange(min(levels, space.depth)) * by_depth, (rules, 1))
        room = 1 + max(1, min(most, _MOST_WEIGHTS // space.width))
        records, weights = np.zeros((room, 6), np.int64), np.zeros((room, space.width))
        slots = np.zeros(2 << room.bit_length(), np.uint32)
        self.tables = Tables(records, weights, slots, bands, np.array([1, 0]), **traits)

    def reserved_bytes(self) -> int:
        return sum(part.nbytes for part in self.tables if isinstance(part, np.ndarray))

    def sample(self, count: int, rng: Stream) -> Forest:
        return Forest(*sampled(self.space, self.tables, count, rng))

    def state(self) -> Arrays:
        tables, used = self.tables, self.tables.counters[USED]
        own = {"table_records": tables.records[1:used].copy(), "table_weights": tables.weights[1:used].copy()}
        return {**own, "table_bands": tables.bands.copy(), "table_clock": np.array([tables.counters[CLOCK]])}

    def restore(self, state: Arrays) -> None:
        self.tables.bands[:], self.tables.counters[CLOCK] = state["table_bands"], state["table_clock"][0]
        self._write(1, state["table_records"], state["table_weights"])

    def make_room(self) -> None:
        """Forgets, if there is no room for another table, the half that was trained least recently."""
        records, weights = self.tables.records[1:], self.tables.weights[1:]
        if self.tables.counters[USED] > len(records):
            kept = np.argsort(-records[:, TRAINED], kind="stable")[: (len(records) + 1) // 2]
            self._write(1, records[kept], weights[kept])

    def contexts(self) -> list[Context]:
        state, records, contexts = self.state(), self.tables.records, []
        visits = np.bincount(self._choices_in(self.sample(_RECORDED_SAMPLES, stream("recorded")))[:, TABLE])
        busiest = np.argsort(-visits, kind="stable")[: min(RECORDED_CONTEXTS, np.count_nonzero(visits))]
        for table in sorted(busiest.tolist(), key=self._order):
            offered = np.array(self.language.grammar.choices(rule := int(records[table, RULE])))
            weights = self.tables.weights[table, : len(offered)].copy()
            contexts.append(Context(rule, self._name(table), int(visits[table]) / _RECORDED_SAMPLES, weights, offered))
        self.restore(state)
        return contexts

    def _choices_in(self, derivations: Forest) -> np.ndarray:
        return choices_in(self.space, self.tables, derivations.words, derivations.starts, derivations.ends)

    def _write(self, first: int, records: np.ndarray, weights: np.ndarray) -> None:
        """Makes these the tables from `first` on."""
        tables = self.tables
        tables.counters[USED] = stop = first + len(records)
        tables.records[first:stop], tables.weights[first:stop] = records, weights
        reindex(tables)

    def _levels(self, table: int) -> list[int]:
        rule, band = self.tables.records[table, [RULE, BAND]]
        return np.flatnonzero(self.tables.bands[rule] == band).tolist()

    def _order(self, table: int) -> tuple:
        """Positions come in preorder, and anything else by depth."""
        band, place, parent = self.tables.records[table, [BAND, PLACE, PARENT]].tolist()
        return 0 if self.tables.by_place else band, path_of(place, self.space.branching), parent

    def _name(self, table: int) -> str:
        (place, parent), levels = self.tables.records[table, [PLACE, PARENT]].tolist(), self._levels(table)
        path = ".".join(["root", *map(str, path_of(place, self.space.branching))])
        if self.tables.by_place:
            return path if parent == ANY else f"{path} under {self.language.name_of(parent)}"
        if len(levels) == self.tables.bands.shape[1]:
            return "any depth"
        depths = f"depth {levels[0]}" if len(levels) == 1 else f"depths {levels[0]} to {levels[-1]}"
        return f"{depths} in {path}" if place else depths
