"""NSGA-II for fitted programs, where many children come back to a function that the population already has."""

import numpy as np

from sgp.selection.mating import Mating
from sgp.selection.methods.nsga2 import Nsga2
from sgp.selection.selector import Candidates, Pool

_TWINS = 1e-4  # errors that differ by less than this share are taken for those of one function


class FittedNsga2(Nsga2):
    """Ranks near-duplicates last, and chooses parents by error alone."""

    def keys(self, pool: Pool) -> np.ndarray:
        """Of programs with all but the same error, the smallest keeps its rank and the others rank last."""
        order = np.argsort(pool.errors, kind="stable")
        errors, sizes = pool.errors[order], pool.sizes[order]
        with np.errstate(invalid="ignore"):
            kinds = np.cumsum(~(np.diff(errors, prepend=-np.inf) <= _TWINS * np.abs(errors)))
        ranked = np.lexsort((sizes, kinds))
        is_twin = np.diff(kinds[ranked], prepend=0) == 0
        distinct = pool.errors.copy()
        distinct[order[ranked[is_twin]]] = np.inf
        return super().keys(Candidates(pool.programs, distinct, pool.sizes))

    def mating(self, pool: Pool) -> Mating:
        """Survival keeps every size alive, and parents go by error, so that most work goes to the accurate end."""
        return Mating(self.settings, pool.errors, pool.sizes)
