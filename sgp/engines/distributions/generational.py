"""The loop that learns once a generation, from the programs that selection chooses."""

import numpy as np

from sgp.engines.distributions.engine import Estimation
from sgp.engines.distributions.settings import SelectingSettings
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.search.engine import IslandContext
from sgp.search.evolution import NOBODY, Individuals
from sgp.selection import by_key


class Generational(Estimation):
    def __init__(self, settings: SelectingSettings, problem: Problem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        self._count, self._keeps_them = settings.training_samples, settings.keeps_training_samples

    def _renewed(self, line: int) -> Individuals:
        """Elites are scored again, as in the other engines. Training samples that survive are not."""
        kept = NOBODY
        if self._generation:
            elites = self._elites()
            chosen = self._chosen(np.concatenate([elites, self._immigrants]) if self._keeps_them else self._immigrants)
            self._learn_from(chosen[self.sizes()[chosen] > 0])
            kept = chosen if self._keeps_them else elites
        samples = self._samples(self.settings.population - len(kept))
        population = Forest.joined([self.population.take(kept), samples])
        lines = np.concatenate([self.lines[kept], np.full(len(samples), line)])
        if not self._keeps_them:
            return population, self._evaluate(population, lines), lines
        return population, np.concatenate([self.errors[kept], self._evaluate(samples, lines[len(kept) :])]), lines

    def _chosen(self, assured: np.ndarray) -> np.ndarray:
        """The training samples: those who are assured of a place, and then the choice of selection."""
        mating = self._mating()
        if self.settings.selection == "truncation":
            drawn = by_key.ranked(mating.keys, self._rng)[: self._count]
        else:
            drawn = mating.draw(self._count, self._rng)
        is_other = np.ones(len(self.errors), bool)
        is_other[assured] = False
        return np.concatenate([assured, drawn[is_other[drawn]], drawn])[: self._count]
