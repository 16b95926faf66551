"""Non-dominated sorting and crowding (Deb, Pratap, Agarwal and Meyarivan 2002).

Objectives have the shape (objectives, points), and less is better in each.
"""

import numpy as np

from sgp.core.jit import helper, kernel


def ranks(objectives: np.ndarray) -> np.ndarray:
    """Returns 0 for the points that none dominates, 1 for those that only these do, and so on.

    Equal points share a rank. Points with an infinite objective share one after all others, however good the rest of
    their objectives are.
    """
    objectives = np.ascontiguousarray(objectives, np.float64)
    order = np.lexsort(objectives[::-1])
    return _ranks(objectives, order[np.isfinite(objectives).all(axis=0)[order]])


def crowding(objectives: np.ndarray, fronts: np.ndarray) -> np.ndarray:
    """The gap between each point's neighbours in its front, as a share of the front's extent, summed over objectives.

    It is infinite at the ends of a front. `fronts` holds the ranks.
    """
    distances = np.zeros(len(fronts))
    for values in np.ascontiguousarray(objectives, np.float64):
        _add_gaps(distances, values, fronts, np.lexsort((values, fronts)))
    return distances


def keys(objectives: np.ndarray) -> np.ndarray:
    """NSGA-II's order as one number, less being better: by rank, and within a rank the least crowded first."""
    fronts = ranks(objectives)
    return fronts + 1 / (2 + crowding(objectives, fronts))


def front_with(chosen: int, errors: np.ndarray, sizes: np.ndarray) -> list[int]:
    """Returns the `front` and the chosen point, by rising size. That point takes its size from any with less error."""
    others = np.where(sizes == sizes[chosen], np.inf, errors)
    others[chosen] = errors[chosen]
    return sorted({chosen, *front(others, sizes).tolist()}, key=lambda place: sizes[place])


def front(errors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The places of the finite points that none dominates, by rising size. Of equal points, only the first."""
    order = np.lexsort((errors, sizes))
    least_so_far = np.minimum.accumulate(np.concatenate([[np.inf], errors[order]]))
    return order[least_so_far[1:] < least_so_far[:-1]]


@kernel
def _ranks(objectives: np.ndarray, order: np.ndarray) -> np.ndarray:
    """In lexicographic order a point follows all that dominate it, so bisection finds its front (Zhang et al. 2015)."""
    count = objectives.shape[1]
    result, earlier, latest = np.full(count, -1, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    fronts = 0
    for point in order:
        low, high = 0, fronts
        while low < high:
            middle = (low + high) // 2
            if _is_dominated(objectives, point, latest[middle], earlier):
                low = middle + 1
            else:
                high = middle
        result[point], earlier[point] = low, latest[low] if low < fronts else -1
        latest[low], fronts = point, max(fronts, low + 1)
    for point in range(count):
        result[point] = fronts if result[point] < 0 else result[point]
    return result


@helper
def _is_dominated(objectives: np.ndarray, point: int, member: int, earlier: np.ndarray) -> bool:
    """Whether a front dominates the point, given its latest member. With two objectives, no other member could."""
    while member >= 0:
        is_no_worse, is_better = True, False
        for objective in range(len(objectives)):
            is_no_worse &= objectives[objective, member] <= objectives[objective, point]
            is_better |= objectives[objective, member] < objectives[objective, point]
        if is_no_worse and is_better:
            return True
        member = earlier[member] if len(objectives) > 2 else -1
    return False


@kernel
def _add_gaps(distances: np.ndarray, values: np.ndarray, fronts: np.ndarray, order: np.ndarray) -> None:
    first = 0
    for last in range(len(order)):
        if last + 1 == len(order) or fronts[order[last + 1]] != fronts[order[last]]:
            extent = values[order[last]] - values[order[first]]
            distances[order[first]] = distances[order[last]] = np.inf
            if 0 < extent < np.inf:
                for place in range(first + 1, last):
                    distances[order[place]] += (values[order[place + 1]] - values[order[place - 1]]) / extent
            first = last + 1
