"""The loop of every engine that learns a distribution: sample, evaluate, learn."""

import time
from abc import abstractmethod

import numpy as np

from sgp.engines.distributions.language import Derivations
from sgp.engines.distributions.settings import DistributionSettings
from sgp.errors import InputError
from sgp.genomes.engine import GenomeEngine
from sgp.genomes.individuals import genomes_of, sizes_of
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.search.engine import Arrays, IslandContext
from sgp.search.evolution import NOBODY, Individuals
from sgp.search.footprint import Footprint
from sgp.search.meter import OutOfBudget

_FIRST_DRAWS = 25_000


class Estimation(GenomeEngine):
    """A sample has no parent. For lineage and for probes, the best of the generation before stands as one."""

    representation: Derivations

    def __init__(self, settings: DistributionSettings, problem: Problem, site: IslandContext) -> None:
        super().__init__(settings.of_samples(), problem, site)
        self.distribution = settings.distribution(self.representation)
        self.learning_seconds = 0.0  # of CPU, spent on training samples that were chosen from the population
        self._immigrants = NOBODY  # their places; they settle just before the generation that learns from them

    @abstractmethod
    def _renewed(self, line: int) -> Individuals:
        """The next population, whose new samples have that line."""

    def settle(self, lifted: Forest, errors: np.ndarray, places: np.ndarray) -> None:
        super().settle(lifted, errors, places)
        self._immigrants = np.union1d(self._immigrants, places)

    def state(self) -> Arrays:
        return {**super().state(), **self.distribution.state()}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.distribution.restore(state)

    def learned(self) -> list[tuple]:
        return self.distribution.rows()

    def footprint(self, is_sampled: bool) -> Footprint:
        held, working = super().footprint(is_sampled)
        return Footprint(held + self.distribution.reserved_bytes(), working)

    def _longest_first(self) -> int:
        return self.distribution.space.size

    def _sample_genomes(self, count: int) -> Forest:
        return self.distribution.sample(count, self._rng)

    def _advance(self) -> None:
        best, before = int(self.errors.argmin()) if self._generation else None, self.distribution.state()
        try:
            renewed = self._renewed(0 if best is None else int(self.lines[best]))
        except OutOfBudget:  # so that what is recorded does not depend on where in a generation the clock was read
            self.distribution.restore(before)
            raise
        if self._probe and best is not None:
            parents = self.population.take(np.full(len(self.errors), best))
            self._probe.add("resampling", genomes_of(parents), genomes_of(renewed[0]))
        (self.population, self.errors, self.lines), self._immigrants = renewed, NOBODY

    def _samples(self, count: int) -> Forest:
        """The first of a run are drawn until one is valid, so that it has a champion."""
        for _ in range(0, _FIRST_DRAWS + count, count):
            samples = self.expressed(self.distribution.sample(count, self._rng))
            if self.meter.tally.evaluations or sizes_of(samples).any():
                return samples
        raise InputError(
            f"engine={self.settings.name} drew no valid program in {_FIRST_DRAWS:,} tries; "
            "raise engine.max_size or engine.max_depth"
        )

    def _learn_from(self, chosen: np.ndarray) -> None:
        began = time.thread_time()
        self.distribution.learn(genomes_of(self.population.take(chosen)), self.errors[chosen], self._rng)
        self.learning_seconds += time.thread_time() - began
