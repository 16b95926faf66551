"""Discovery of objectives by clustering (Krawiec and Liskowski 2015)."""

import math

import numpy as np
from sklearn.cluster import KMeans

from sgp.selection.derived_objectives import DerivedObjectives
from sgp.selection.matrices import group_rows, row_totals
from sgp.selection.settings import SELECTIONS


@SELECTIONS.register("doc")
class ClusteredObjectives(DerivedObjectives):
    """A program's objectives are its pass rates on clusters of similar cases."""

    settings_read = ("tournament_size", "clusters")

    def _merits(self, passes: np.ndarray, seed: int) -> np.ndarray:
        return pass_rates(passes, self.cases.weights, self.settings.clusters, seed)


def pass_rates(passes: np.ndarray, weights: np.ndarray, most_clusters: int, seed: int) -> np.ndarray:
    """Returns the pass rates [cluster, program]. The number of clusters is the one with the best BIC."""
    passed = passes.astype(np.float64)
    columns = np.ascontiguousarray(passed.T)
    groups = group_rows(columns)
    points, masses = columns[groups.firsts], np.bincount(groups.of_row, weights)
    fits = (
        KMeans(count, n_init=1, random_state=seed).fit(points, sample_weight=masses)
        for count in range(1, min(most_clusters, len(points)) + 1)
    )
    clusters = max(fits, key=lambda fit: _bic(fit, masses)).labels_[groups.of_row]
    members = [weights * (clusters == cluster) for cluster in np.unique(clusters)]
    return np.array([row_totals(passed, own) / own.sum() for own in members])


def _bic(fit: KMeans, masses: np.ndarray) -> float:
    """The Bayesian information criterion as in X-means (Pelleg and Moore 2000). More is better."""
    clusters, dimensions = fit.cluster_centers_.shape
    total, sizes = masses.sum(), np.bincount(fit.labels_, masses)
    if clusters == len(masses) or fit.inertia_ <= 0:
        return math.inf
    freedom, sizes = dimensions * (total - clusters), sizes[sizes > 0]
    likelihood = (sizes * np.log(sizes / total)).sum() - freedom / 2
    likelihood -= total * dimensions / 2 * math.log(2 * math.pi * fit.inertia_ / freedom)
    return likelihood - clusters * (dimensions + 1) / 2 * math.log(total)
