import itertools

import numpy as np
import pytest
from oracles import assert_distributed

from sgp.randomness import stream
from sgp.selection import by_key

DRAWS = 100_000
INF = np.inf


def test_a_tournament_of_two_among_four():
    winners = by_key.tournament(np.array([3.0, 1, 4, 2]), DRAWS, 2, stream(0))
    assert_distributed(winners, np.array([3, 7, 1, 5]) / 16)


@pytest.mark.parametrize("keys", [[1, 1, 1, 1], [2, 0, 2, 0, 1], [INF, 5, INF], [INF, INF], [7]])
@pytest.mark.parametrize("size", [1, 2, 5])
def test_tournaments_share_ties_fairly(keys, size):
    keys = np.array(keys, float)
    chances = [(np.mean(keys >= key) ** size - np.mean(keys > key) ** size) / np.sum(keys == key) for key in keys]
    assert_distributed(by_key.tournament(keys, DRAWS, size, stream(0)), chances)


@pytest.mark.parametrize(
    ("keys", "weights"),
    [([0, 1, 3], [4, 2, 1]), ([INF, 0, INF, 9, INF], [0, 10, 0, 1, 0]), ([INF] * 3, [1] * 3), ([1e308] * 2, [1, 1])],
)
def test_proportionate_selection(keys, weights):
    chosen = by_key.weighted(by_key.adjusted_fitness(np.array(keys, float)), DRAWS, stream(0))
    assert_distributed(chosen, weights / np.sum(weights))


@pytest.mark.parametrize(
    ("keys", "survivors", "weights"),
    [
        ([4, 1, 3, 2], 2, [0, 1, 0, 1]),
        ([4, 1, 3, 2], 1, [0, 1, 0, 0]),
        ([4, 1, INF, 2], 4, [1, 1, 1, 1]),
        ([2, 1, 2, 2, 3], 2, [1, 3, 1, 1, 0]),
        ([INF, INF, 0, INF], 3, [2, 2, 3, 2]),
    ],
)
def test_truncation_selection(keys, survivors, weights):
    chosen = by_key.weighted(by_key.truncation_weights(np.array(keys, float), survivors), DRAWS, stream(0))
    assert_distributed(chosen, weights / np.sum(weights))


def equally(outcomes):
    outcomes = list(outcomes)
    return dict.fromkeys(outcomes, 1 / len(outcomes))


@pytest.mark.parametrize("count", range(7))
def test_the_best_are_any_of_the_best_sets_alike(count):
    keys, rng = np.array([2, 1, 2, INF, 1, 2]), stream(0)
    sets = [
        each for each in itertools.combinations(range(6), count) if sorted(keys[list(each)]) == sorted(keys)[:count]
    ]
    assert_distributed([tuple(sorted(by_key.best(keys, count, rng))) for _ in range(2000)], equally(sets))


def test_ranking_orders_ties_at_random():
    keys, rng = np.array([2, INF, 2, 0, 2]), stream(0)
    orders = [(3, *middle, 1) for middle in itertools.permutations([0, 2, 4])]
    assert_distributed([tuple(by_key.ranked(keys, rng)) for _ in range(2000)], equally(orders))


@pytest.mark.parametrize("count", [0, 2, 4])
def test_anyone(count):
    rng = stream(0)
    draws = [tuple(by_key.anyone(4, count, rng)) for _ in range(2000)]
    assert_distributed(draws, equally(itertools.permutations(range(4), count)))


def test_losers_mirror_tournaments_and_spare_the_elites():
    keys, spared, rng = np.array([3, 1, 9, INF, 2]), np.array([2]), stream(0)
    assert_distributed([by_key.losers(keys, spared, 1, 2, rng)[0] for _ in range(5000)], np.array([5, 1, 0, 7, 3]) / 16)
    assert sorted(by_key.losers(keys, spared, 4, 2, rng)) == [0, 1, 3, 4]


def test_asking_for_more_individuals_than_there_are_is_an_error():
    with pytest.raises(ValueError, match="more"):
        by_key.anyone(3, 4, stream(0))
    with pytest.raises(ValueError, match="more"):
        by_key.losers(np.zeros(3), np.array([0]), 3, 2, stream(0))


def test_in_order_sorts():
    chosen = np.random.default_rng(0).integers(50, size=200)
    assert by_key.in_order(chosen, 50).tolist() == sorted(chosen)
