"""Discovery of objectives by non-negative matrix factorisation (Liskowski and Krawiec 2017)."""

import numpy as np
from sklearn.decomposition import NMF

from sgp.selection.derived_objectives import DerivedObjectives
from sgp.selection.matrices import group_rows
from sgp.selection.settings import SELECTIONS

_ITERATIONS = 100


@SELECTIONS.register("dof")
class FactorisedObjectives(DerivedObjectives):
    """A program's objectives are its factors in the matrix of passes."""

    settings_read = ("tournament_size", "factors")

    def _merits(self, passes: np.ndarray, seed: int) -> np.ndarray:
        return loadings(passes, self.cases.weights, self.settings.factors, seed)


def loadings(passes: np.ndarray, weights: np.ndarray, rank: int, seed: int) -> np.ndarray:
    """The transpose of W, where W·H approximates the matrix of 1 for a failure and 2 for a pass.

    Equal programs share one row, scaled to count for them all, and so get equal objectives.
    """
    groups = group_rows(passes)
    roots = np.sqrt(groups.counts)[:, None]
    model = NMF(rank, init="random", solver="mu", tol=0, max_iter=_ITERATIONS, random_state=seed)
    return (model.fit_transform((1.0 + passes[groups.firsts]) * roots * np.sqrt(weights)) / roots)[groups.of_row].T
