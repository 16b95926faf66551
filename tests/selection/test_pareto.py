import numpy as np
import pytest

from sgp.selection import pareto


def peeled(points):
    """Ranks by the definition."""
    ranks, rank = np.full(len(points), -1), 0
    while (ranks < 0).any():
        left = points[ranks < 0]
        beaten = np.array([((left <= point).all(1) & (left < point).any(1)).any() for point in points])
        ranks[(ranks < 0) & ~beaten] = rank
        rank += 1
    return ranks


@pytest.mark.parametrize("objectives", [1, 2, 3, 5])
@pytest.mark.parametrize("levels", [3, 1000])
def test_ranks_follow_the_definition(objectives, levels):
    points = np.random.default_rng(objectives).integers(levels, size=(120, objectives)).astype(float)
    assert pareto.ranks(points.T).tolist() == peeled(points).tolist()


def test_crowding_and_keys_of_a_small_case():
    objectives = np.array([[0, 1, 3, 4, 5, np.inf], [8, 4, 2, 0, 9, -1]])
    ranks = pareto.ranks(objectives)
    assert ranks.tolist() == [0, 0, 0, 0, 1, 2]
    assert pareto.crowding(objectives, ranks).tolist() == [np.inf, 3 / 4 + 6 / 8, 3 / 4 + 4 / 8, np.inf, np.inf, np.inf]
    assert np.argsort(pareto.keys(objectives), kind="stable").tolist() == [0, 3, 1, 2, 4, 5]


def test_the_front_has_the_first_of_equal_points_and_nothing_infinite():
    errors, sizes = np.array([np.inf, 3, 1, 3, 3, 2, 1]), np.array([1, 4, 9, 3, 3, 9, 9])
    assert pareto.front(errors, sizes).tolist() == [3, 2]
