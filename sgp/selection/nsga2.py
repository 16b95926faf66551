"""NSGA-II's order over error and size."""

import numpy as np

from sgp.selection import pareto
from sgp.selection.selector import Pool, Selector


class Nsga2(Selector):
    def keys(self, pool: Pool) -> np.ndarray:
        return pareto.keys(np.stack([pool.errors, pool.sizes]))
