"""A stochastic grammar that goes from general to specific, as PEEL does (Shan, McKay, Abbass and Essam 2003)."""

import numpy as np

from sgp.core.elementary import log
from sgp.core.jit import kernel
from sgp.core.simd import lane, splat
from sgp.engines.distributions.frequencies import Frequencies
from sgp.engines.distributions.language import SampledLanguage
from sgp.engines.distributions.space import PLACE, RULE, path_of
from sgp.engines.distributions.tables import BAND, CLOCK, USED


class SplittingFrequencies(Frequencies):
    """Every few generations it splits the table with the most uses times entropy."""

    def __init__(self, language: SampledLanguage, rate: float, exploration: float, interval: int, most: int) -> None:
        super().__init__(language, rate, exploration, by_depth=False, splits=most)
        self._interval, self._most = interval, min(most, len(self.tables.records) - 1)

    def split(self, table: int) -> bool:
        """Halves a table's depths or, at one depth, tells apart the arguments on its path. Returns whether it could."""
        tables, levels, branching = self.tables, self._levels(table), self.space.branching
        used, place = tables.counters[USED], int(tables.records[table, PLACE])
        copies = np.full(1 if len(levels) > 1 else branching, table)
        if used - 1 + len(copies) > self._most or levels == [len(path_of(place, branching))]:
            return False
        records = tables.records[copies]
        if len(levels) > 1:
            deeper = levels[len(levels) // 2 :]
            records[:, BAND] = tables.bands[records[0, RULE], deeper] = deeper[0]
        else:
            records[:, PLACE] = place * branching + np.arange(branching) + 1
        self._write(used, records, tables.weights[copies])
        return True

    def _adapt(self, uses: np.ndarray) -> None:
        if self.tables.counters[CLOCK] % self._interval == 0:
            uncertainty = uses * _entropies(self.tables.weights[: len(uses)])
            for table in np.argsort(-uncertainty, kind="stable")[: np.count_nonzero(uncertainty > 0)].tolist():
                if self.split(table):
                    break


@kernel
def _entropies(probabilities: np.ndarray) -> np.ndarray:
    entropies = np.zeros(len(probabilities))
    for table in range(len(probabilities)):
        for probability in probabilities[table]:
            if probability > 0:
                entropies[table] -= probability * lane(log(splat(probability, 2)), 0)
    return entropies
