"""Novelty search (Lehman and Stanley 2011): selects for outputs that are far from those of other programs."""

import numpy as np

from sgp.core.context import Arrays, IslandContext
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.randomness import successes
from sgp.selection.by_cases import ByCases
from sgp.selection.cases import check_cases
from sgp.selection.mating import Mating
from sgp.selection.neighbours import novelty
from sgp.selection.selector import Pool
from sgp.selection.settings import SELECTIONS, SelectionSettings

_ARCHIVE_SIZE = 500
_FARTHEST = 1e100  # distances stay finite


@SELECTIONS.register("novelty")
class Novelty(ByCases):
    """Tournaments go by the mean distance from the nearest outputs in the population and an archive.

    The archive holds programs, not outputs, so it serves on any sample of cases. The oldest leave it first.
    """

    settings_read = ("tournament_size", "neighbours", "archive_rate", "archive_size")
    keeps_programs = True

    def __init__(self, settings: SelectionSettings, problem: BaseProblem, island: IslandContext) -> None:
        self._room = settings.archive_size or _ARCHIVE_SIZE
        super().__init__(settings, problem, island)
        self.archive, self._takes_entries = Forest.of([]), False

    def begin(self, generation: int) -> None:
        super().begin(generation)
        self._takes_entries = True

    def keys(self, pool: Pool) -> np.ndarray:
        cases, count = self.cases, len(pool.errors)
        outputs = np.concatenate([self.outputs(pool), cases.outputs(self.archive)])
        is_finite = (np.abs(outputs) < _FARTHEST).all(axis=1)
        keys = np.full(len(outputs), np.inf)
        is_discrete, neighbours = cases.scoring.is_discrete, self.settings.neighbours
        keys[is_finite] = -novelty(outputs[is_finite], cases.weights, is_discrete, neighbours)
        return keys[:count]

    def mating(self, pool: Pool) -> Mating:
        mating = super().mating(pool)
        if self._takes_entries:
            entries = successes(self.rng, 0, len(pool.errors), self.settings.archive_rate)
            everyone = Forest.joined([self.archive, pool.programs.take(entries[mating.keys[entries] < np.inf])])
            self.archive, self._takes_entries = everyone.take(slice(-self._room, None)), False
        return mating

    def state(self) -> Arrays:
        return {**super().state(), "novel_words": self.archive.compact().words, "novel_sizes": self.archive.sizes}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.archive = Forest.packed(state["novel_words"].copy(), state["novel_sizes"])

    def _check_room(self) -> None:
        check_cases(self.settings, self.problem, self.settings.share_of_cases, self.settings.largest_pool + self._room)
