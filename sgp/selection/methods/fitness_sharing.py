"""Implicit fitness sharing (McKay 2000): each case's reward is divided among the programs that pass it."""

import numpy as np

from sgp.selection.by_cases import ByCases
from sgp.selection.matrices import row_totals
from sgp.selection.selector import Pool
from sgp.selection.settings import SELECTIONS


@SELECTIONS.register("fitness_sharing")
class FitnessSharing(ByCases):
    """Tournaments go by shared fitness."""

    def keys(self, pool: Pool) -> np.ndarray:
        return np.where(self.is_unfit(pool), np.inf, -shared_fitness(self.passes(pool), self.cases.weights))


def shared_fitness(passes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns each program's sum, over the cases that it passes, of the case's weight / the number that pass it."""
    return row_totals(passes.astype(np.float64), weights / np.maximum(np.count_nonzero(passes, axis=0), 1))
