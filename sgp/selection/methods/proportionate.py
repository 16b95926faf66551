"""Fitness-proportionate selection (Koza 1992)."""

import numpy as np

from sgp.selection.by_key import adjusted_fitness
from sgp.selection.mating import Mating, RouletteMating
from sgp.selection.selector import ByError
from sgp.selection.settings import SELECTIONS, SelectionSettings


@SELECTIONS.register("proportionate")
class Proportionate(ByError):
    """Parents are drawn in proportion to 1 / (1 + error) - parsimony * size."""

    settings_read = ("parsimony",)

    @staticmethod
    def penalised(
        settings: SelectionSettings, errors: np.ndarray, sizes: np.ndarray, parsimony: float, offset: float
    ) -> Mating:
        fitness = adjusted_fitness(errors) + offset - (parsimony * sizes if parsimony else 0)
        mating = RouletteMating(settings, -fitness, sizes, np.maximum(fitness, 0))
        mating.clipped = int(np.count_nonzero(fitness < 0))
        return mating
