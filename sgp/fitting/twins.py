"""NSGA-II for fitted programs, where many children come back to a function that the population already has."""

import numpy as np

from sgp.fitting.fitter import T
from sgp.selectors.nsga2 import Nsga2
from sgp.selectors.selector import Pool


class Nsga2WithoutTwins(Nsga2):
    def keys(self, pool: Pool) -> np.ndarray:
        """A program ranks last if one that is no larger has all but the same error. So does a mere detour."""
        order = np.lexsort((pool.sizes, pool.errors))
        errors, sizes = pool.errors[order], pool.sizes[order]
        with np.errstate(invalid="ignore"):
            kinds = np.cumsum(~(np.diff(errors, prepend=-np.inf) <= T["twin"] * np.abs(errors)))
        ranked = np.lexsort((sizes, kinds))
        is_twin = np.diff(kinds[ranked], prepend=0) == 0
        distinct = pool.errors.copy()
        distinct[order[ranked[is_twin]]] = np.inf
        return super().keys(Pool(pool.programs, distinct, pool.sizes))
