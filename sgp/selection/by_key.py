"""Choosing individuals by a key, where less is better. Ties never favour a position in the population."""

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.randomness import Stream, below, permutation, uniform


@kernel
def tournament(keys: np.ndarray, count: int, size: int, rng: Stream) -> np.ndarray:
    """Returns `count` winners, each the best of `size` draws with replacement. A tie goes to the first drawn."""
    winners = np.empty(count, np.int64)
    for index in range(count):
        best = below(rng, len(keys))
        best_key = keys[uint64(best)]
        for _ in range(size - 1):
            rival = below(rng, len(keys))
            best += (rival - best) * (keys[uint64(rival)] < best_key)
            best_key = min(best_key, keys[uint64(rival)])
        winners[index] = best
    return winners


def adjusted_fitness(errors: np.ndarray) -> np.ndarray:
    """Koza's weights for proportionate selection. Errors below 0, which users' measures may give, are shifted up."""
    return 1 / (1 + (errors - errors.min(initial=0)))


@kernel
def weighted(weights: np.ndarray, count: int, rng: Stream) -> np.ndarray:
    """Draws `count` places in proportion to the weights, or uniformly if all are 0."""
    cumulative, chosen = np.empty(len(weights)), np.empty(count, np.int64)
    total = 0.0
    for index in range(len(weights)):
        total += weights[index]
        cumulative[index] = total
    for index in range(count):
        if total > 0:
            point, low, width = uniform(rng) * total, 0, len(weights)
            while width > 1:
                half = width // 2
                low += half * (cumulative[uint64(low + half - 1)] <= point)
                width -= half
            chosen[index] = low
        else:
            chosen[index] = below(rng, len(weights))
    return chosen


def truncation_weights(keys: np.ndarray, survivors: int) -> np.ndarray:
    """Returns 1 for each of the best `survivors`. Those tied at the cut share its remaining places equally."""
    cut = np.partition(keys, survivors - 1)[survivors - 1]
    is_better, is_tied = keys < cut, keys == cut
    return is_better + is_tied * ((survivors - np.count_nonzero(is_better)) / np.count_nonzero(is_tied))


def best(keys: np.ndarray, count: int, rng: Stream) -> np.ndarray:
    """Returns the `count` best, each once, with a random choice among those tied at the cut."""
    if count == 0:
        return np.empty(0, np.int64)
    return _up_to(keys, keys.min() if count == 1 else np.partition(keys, count - 1)[count - 1], count, rng)


def ranked(keys: np.ndarray, rng: Stream) -> np.ndarray:
    """Returns every place, best first, with ties in random order."""
    shuffled = permutation(rng, len(keys))
    return shuffled[np.argsort(keys[shuffled], kind="stable")]


def anyone(population: int, count: int, rng: Stream) -> np.ndarray:
    """Draws `count` different individuals."""
    return _up_to(np.zeros(population), 0.0, count, rng)


@kernel
def _up_to(keys: np.ndarray, cut: float, count: int, rng: Stream) -> np.ndarray:
    if count > len(keys):
        raise ValueError("asked for more individuals than there are")
    chosen, tied = np.empty(count + 1, np.int64), np.empty(len(keys) + 1, np.int64)
    better = ties = 0
    for index in range(len(keys)):
        chosen[better] = tied[ties] = index
        better += keys[index] < cut
        ties += keys[index] == cut
    for place in range(better, count):
        slot = below(rng, ties)
        ties -= 1
        chosen[place], tied[slot] = tied[slot], tied[ties]
    return chosen[:count]


@kernel
def losers(keys: np.ndarray, spared: np.ndarray, count: int, size: int, rng: Stream) -> np.ndarray:
    """Draws `count` different individuals, each the worst of `size` among those neither spared nor chosen yet."""
    if count + len(spared) > len(keys):
        raise ValueError("asked for more losers than there are")
    is_out, chosen = np.zeros(len(keys), np.bool_), np.empty(count, np.int64)
    for index in spared:
        is_out[index] = True
    for place in range(count):
        worst, drawn = -1, 0
        while drawn < size:
            rival = below(rng, len(keys))
            if not is_out[rival]:
                drawn += 1
                worst = rival if worst < 0 or keys[rival] > keys[worst] else worst
        chosen[place], is_out[worst] = worst, True
    return chosen


@kernel
def in_order(chosen: np.ndarray, population: int) -> np.ndarray:
    """Sorts places by counting. Siblings then run one after another, while what they share is still in cache."""
    before = np.zeros(population + 1, np.int64)
    for index in chosen:
        before[index + 1] += 1
    for index in range(population):
        before[index + 1] += before[index]
    ordered = np.empty_like(chosen)
    for index in chosen:
        ordered[before[index]] = index
        before[index] += 1
    return ordered
