"""Starts a search from the programs of an earlier one, which may have had other rows."""

import numpy as np

from sgp.core.context import Arrays
from sgp.programs.forest import Forest
from sgp.search.search import Part, Search
from sgp.search.variation import Offspring


class WarmStart(Part):
    """Scores an earlier search's front and population before generation 0, and lets them compete after it."""

    def __init__(self, earlier: Arrays) -> None:
        """`earlier` is the state of a search whose genomes mean the same."""
        self._earlier = earlier

    def begin_generation(self, search: Search) -> None:
        if search.generation:
            return
        earlier, population = self._earlier, search.population
        stored = Forest.packed(earlier["words"], earlier["sizes"])
        if "front_words" in earlier:
            front = Forest.packed(earlier["front_words"], earlier["front_sizes"])
            stored = Forest.joined([population.genotype_map.lift_trees(front), stored])
        heirs = population.newcomers(stored)
        heirs = heirs.take(np.flatnonzero(heirs.sizes))
        self._heirs = heirs.take(np.flatnonzero([not reason for reason in search.refusals(heirs.programs)]))
        if len(self._heirs):
            search.announce(Offspring(self._heirs))
            search.score(self._heirs)

    def end_generation(self, search: Search) -> None:
        if not search.generation and len(self._heirs):
            search.strategy.take_in(search, self._heirs)
