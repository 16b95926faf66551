"""Discovery of objectives by non-negative matrix factorisation (Liskowski and Krawiec 2017)."""

import numpy as np
from sklearn.decomposition import NMF

from sgp.selection.derived import DerivedObjectives
from sgp.selection.matrices import kinds_of

_ITERATIONS = 100


class FactorisedObjectives(DerivedObjectives):
    def _merits(self, passes: np.ndarray, seed: int) -> np.ndarray:
        return loadings(passes, self.cases.weights, self.settings.factors, seed)


def loadings(passes: np.ndarray, weights: np.ndarray, rank: int, seed: int) -> np.ndarray:
    """The transpose of W, where W·H approximates the matrix of 1 for a failure and 2 for a pass.

    Equal programs share one row, scaled to count for them all, and so get equal objectives.
    """
    kinds = kinds_of(passes)
    roots = np.sqrt(kinds.counts)[:, None]
    model = NMF(rank, init="random", solver="mu", tol=0, max_iter=_ITERATIONS, random_state=seed)
    return (model.fit_transform((1.0 + passes[kinds.firsts]) * roots * np.sqrt(weights)) / roots)[kinds.of_row].T
