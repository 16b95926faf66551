"""NSGA-II's order over error and size."""

import numpy as np

from sgp.selection import pareto
from sgp.selection.selector import Pool, Selector
from sgp.selection.settings import SELECTIONS


@SELECTIONS.register("nsga2")
class Nsga2(Selector):
    """Tournaments go by Pareto rank, and then by crowding distance."""

    def keys(self, pool: Pool) -> np.ndarray:
        return pareto.keys(np.stack([pool.errors, pool.sizes]))
