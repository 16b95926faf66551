"""Operator equalisation (Dignum and Poli 2008; Silva and Dignum 2009): children must find room in a bin of sizes."""

import math
from collections import Counter

import numpy as np

from sgp.randomness import permutation
from sgp.search.population import Population
from sgp.search.search import Search, Strategy
from sgp.selection import by_key
from sgp.trees.alphabet import Alphabet
from sgp.trees.growth import feasible_sizes
from sgp.trees.settings import TreeOperatorSettings


class OperatorEqualisation(Strategy):
    """A generational strategy that breeds candidates in rounds until the bins are full."""

    def __init__(self, settings: TreeOperatorSettings, symbols: Alphabet) -> None:
        self._settings, self._symbols = settings, symbols
        self._is_dynamic = settings.equalisation == "dynamic"  # and so must evaluate every candidate

    def step(self, search: Search) -> None:
        elites = search.elites()
        parents, places = search.select(elites), len(search.population) - len(elites)
        bins = Bins(self._quotas(search.population, places), self._settings.bin_width, places, search.least_error)
        admitted = [search.population.take(elites)]
        while bins.places:
            is_last = len(admitted) > self._settings.equalisation_rounds or bins.is_full
            # Where every candidate costs an evaluation, few more are bred than can still be used.
            count = bins.places if is_last else max(bins.places, places // 10) if self._is_dynamic else places
            search.prepare(offspring := search.breed(parents, count))
            candidates = offspring.children.take(permutation(search.rng, count))
            if self._is_dynamic:
                search.score(candidates)
            errors = candidates.errors if self._is_dynamic else np.full(count, np.inf)
            taken = bins.admit_anyway(candidates.sizes) if is_last else bins.admit(candidates.sizes, errors)
            admitted.append(Population.joined([candidates.take(np.array(taken, np.int64))]))  # frees the others
        generation = Population.joined(admitted)
        if not self._is_dynamic:
            search.score(generation)
        search.population, search.rows["equalisation"] = generation, bins.rows()

    def _quotas(self, population: Population, places: int) -> list[int]:
        width = self._settings.bin_width
        if self._is_dynamic:
            return fitness_quotas(population.sizes, population.errors, width, places)
        return flat_quotas(feasible_sizes(self._symbols, 1, self._settings.max_size or 1), width, places)


def bins_of(sizes: np.ndarray, width: int) -> np.ndarray:
    """Returns the bin of each size."""
    return (sizes - 1) // width


def flat_quotas(sizes: np.ndarray, width: int, places: int) -> list[int]:
    """Shares the places evenly among the bins that hold any of these sizes; smaller bins take what is left over."""
    bins = np.unique(bins_of(sizes, width))
    quotas = np.zeros(bins[-1] + 1, np.int64)
    quotas[bins] = places // len(bins) + (np.arange(len(bins)) < places % len(bins))
    return quotas.tolist()


def fitness_quotas(sizes: np.ndarray, errors: np.ndarray, width: int, places: int) -> list[int]:
    """Shares the places in proportion to each bin's mean fitness, with at least 1 up to the last bin in use."""
    bins = bins_of(sizes, width)
    means = np.bincount(bins, by_key.adjusted_fitness(errors)) / np.maximum(np.bincount(bins), 1)
    total = math.fsum(means.tolist())
    return [max(1, round(places * (mean / total if total else 1 / len(means)))) for mean in means.tolist()]


class Bins:
    """The bins of one generation as it fills.

    A candidate that is the best of a full bin, or of the whole run, is admitted as an exception. With infinite errors
    there are none, which is the static form.
    """

    def __init__(self, quotas: list[int], width: int, places: int, best_of_run: float) -> None:
        self.quotas, self._width, self.places, self._best_of_run = quotas, width, places, best_of_run
        self.admitted: Counter[int] = Counter()
        self.exceptions: Counter[int] = Counter()
        self.fallbacks: Counter[int] = Counter()
        self.rejected: Counter[int] = Counter()
        self._best: dict[int, float] = {}

    def admit(self, sizes: np.ndarray, errors: np.ndarray) -> list[int]:
        """Takes candidates in order until the generation is full, and returns the places of those admitted."""
        taken: list[int] = []
        places = bins_of(sizes, self._width).tolist()
        for candidate, (place, error) in enumerate(zip(places, errors.tolist(), strict=True)):
            if not self.places:
                break
            if place >= len(self.quotas) and error < self._best_of_run:
                self.quotas += [1] * (place + 1 - len(self.quotas))
            is_open = place < len(self.quotas)
            has_room = is_open and self.admitted[place] < self.quotas[place]
            if not has_room and not (is_open and error < self._best.get(place, math.inf)):
                self.rejected[place] += 1
                continue
            self.exceptions[place] += not has_room
            self._best[place] = min(error, self._best.get(place, math.inf))
            self._best_of_run = min(error, self._best_of_run)
            self._place(place)
            taken.append(candidate)
        return taken

    @property
    def is_full(self) -> bool:
        """Whether every quota is met. Rounding can leave the quotas short of the places."""
        return all(self.admitted[place] >= quota for place, quota in enumerate(self.quotas))

    def admit_anyway(self, sizes: np.ndarray) -> list[int]:
        """Fills the remaining places with the first candidates, whatever their bins."""
        places = bins_of(sizes[: self.places], self._width).tolist()
        for place in places:
            self.fallbacks[place] += 1
            self._place(place)
        return list(range(len(places)))

    def rows(self) -> list[tuple]:
        """Returns the rows of the table `equalisation`."""
        quotas = Counter(dict(enumerate(self.quotas)))
        counts = quotas, self.admitted, self.exceptions, self.fallbacks, self.rejected
        return [(place, *(count[place] for count in counts)) for place in sorted(set().union(*counts))]

    def _place(self, place: int) -> None:
        self.admitted[place] += 1
        self.places -= 1
