"""The strategy of every engine that learns a distribution: sample, evaluate, learn."""

import time
from abc import abstractmethod

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.distributions.language import Derivations
from sgp.engines.distributions.settings import DistributionSettings
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.search.evaluator import OutOfBudget
from sgp.search.population import Population
from sgp.search.search import Search, Strategy
from sgp.search.variation import NOBODY, Mutated, Offspring

_FIRST_DRAWS = 25_000


class Estimation(Strategy):
    """A sample has no parent. For its columns and for probes, the best of the generation before stands as one."""

    def __init__(self, settings: DistributionSettings, derivations: Derivations) -> None:
        self.distribution = settings.distribution(derivations)
        self.learning_seconds = 0.0  # of CPU, spent on training samples that were chosen from the population
        self._immigrants = NOBODY  # their places; they arrive just before the generation that learns from them

    @abstractmethod
    def _next_population(self, search: Search) -> Population: ...

    def initialise(self, search: Search) -> None:
        self.step(search)

    def step(self, search: Search) -> None:
        before = self.distribution.state()
        try:
            renewed = self._next_population(search)
        except OutOfBudget:  # so that what is recorded does not depend on where in a generation the clock was read
            self.distribution.restore(before)
            raise
        if search.generation and len(search.probes) > 1:  # the first only counts invalid samples
            parents = self._stand_ins(search, len(renewed)).genomes
            resampling = Mutated("resampling", np.arange(len(renewed)), parents, renewed.genomes)
            search.observe(Offspring(renewed, mutations=[resampling]))
        search.population, self._immigrants = renewed, NOBODY

    def after_immigration(self, search: Search, places: np.ndarray) -> None:
        self._immigrants = np.union1d(self._immigrants, places)

    def state(self) -> Arrays:
        return self.distribution.state()

    def restore(self, search: Search, state: Arrays) -> None:
        self.distribution.restore(state)

    def learned(self) -> list[tuple]:
        return self.distribution.rows()

    def _samples(self, search: Search, count: int) -> Population:
        """The first of a run are drawn until one is valid, so that it has a champion."""
        genotype_map = search.population.genotype_map
        for _ in range(0, _FIRST_DRAWS + count, count):
            samples = genotype_map.express(self.distribution.sample(count, search.rng))
            if search.evaluator.totals.evaluations or genotype_map.sizes(samples).any():
                return self._as_individuals(search, samples)
        raise InputError(
            f"engine={search.settings.name} drew no valid program in {_FIRST_DRAWS:,} tries; "
            "raise engine.max_size or engine.max_depth"
        )

    def _as_individuals(self, search: Search, samples: Forest) -> Population:
        if not search.generation:
            return search.population.newcomers(samples)
        individuals = self._stand_ins(search, len(samples))
        individuals.stored = samples
        return individuals

    def _stand_ins(self, search: Search, count: int) -> Population:
        return search.population.take(np.full(count, search.population.errors.argmin()))

    def _learn_from(self, search: Search, chosen: np.ndarray) -> None:
        began, training = time.thread_time(), search.population.take(chosen)
        self.distribution.learn(training.genomes, training.errors, search.rng)
        self.learning_seconds += time.thread_time() - began
