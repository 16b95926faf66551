"""What the compiled steps of the semantic stochastic hill climber share, whatever the type of its programs."""

from abc import abstractmethod

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.geometric.representation import OUTPUTS, AncestrySweeper, GeometricRepresentation, genome_of
from sgp.search.hill_climber import CompiledClimb
from sgp.search.search import Search


class GeometricClimb(AncestrySweeper, CompiledClimb):
    """Takes steps on the parent's outputs, in place, and enters only the accepted mutants in the ancestry."""

    def __init__(self, representation: GeometricRepresentation, stops_when_stuck: bool) -> None:
        super().__init__(representation)
        self._stops_when_stuck = stops_when_stuck

    @abstractmethod
    def climb(self, search: Search, planned: int, steps: int) -> None:
        """Takes the first `steps` of the `planned`, which alone may decide how random numbers are drawn."""

    @abstractmethod
    def prospects(self, search: Search) -> tuple[bool, bool]:
        """Returns whether the search can never succeed, and whether a step could still lower its error."""

    def begin_generation(self, search: Search) -> None:
        self._steps_left = search.settings.steps

    def __call__(self, search: Search, count: int) -> int:
        if self._steps_left < search.settings.steps:
            self.representation.sweep_if_due(search.population)
        self.climb(search, min(self.stride, self._steps_left), count)
        self._steps_left -= count
        return count

    def end_generation(self, search: Search) -> None:
        if not search.generation:
            search.population.columns[OUTPUTS] = self.representation.outputs_of(search.population.programs)
            self._look_ahead(search)
        super().end_generation(search)

    def after_immigration(self, search: Search, places: np.ndarray) -> None:
        self._look_ahead(search)

    def restore(self, search: Search, state: Arrays) -> None:
        if len(search.population):
            self._look_ahead(search)

    def _look_ahead(self, search: Search) -> None:
        is_stuck, can_improve = self.prospects(search)
        search.strategy.is_stuck = is_stuck
        search.strategy.has_halted = is_stuck and not can_improve and self._stops_when_stuck

    def _move_to(self, search: Search, record: int, size: float) -> None:
        search.population.stored = genome_of(record, float(size))

    def _crown(self, search: Search, record: int) -> None:
        self.representation.champion = record
        search.evaluator.champion_lineage_id = int(search.population.lineage_ids[0])
