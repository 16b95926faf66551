"""The strategy that learns once a generation, from the programs that selection chooses."""

import numpy as np

from sgp.engines.distributions.engine import Estimation
from sgp.engines.distributions.language import Derivations
from sgp.engines.distributions.settings import SelectingSettings
from sgp.search.population import Population
from sgp.search.search import Search
from sgp.search.variation import NOBODY, Matches, Offspring
from sgp.selection import by_key


class SelectAndLearn(Estimation):
    def __init__(self, settings: SelectingSettings, derivations: Derivations) -> None:
        super().__init__(settings, derivations)
        self._count, self._keeps_them = settings.training_samples, settings.keeps_training_samples

    def _next_population(self, search: Search) -> Population:
        """Elites are scored again, as in the other engines. Training samples that survive are not."""
        kept = NOBODY
        if search.generation:
            elites = search.elites()
            assured = np.concatenate([elites, self._immigrants]) if self._keeps_them else self._immigrants
            chosen = self._training_samples(search, assured)
            self._learn_from(search, chosen[search.population.sizes[chosen] > 0])
            kept = chosen if self._keeps_them else elites
        survivors, samples = search.population.take(kept), self._samples(search, search.settings.population - len(kept))
        if self._keeps_them:
            return Population.joined([survivors, search.evaluate(Offspring(samples))])
        return search.evaluate(Offspring(Population.joined([survivors, samples]), Matches(elites=len(kept))))

    def _training_samples(self, search: Search, assured: np.ndarray) -> np.ndarray:
        """Those who are assured of a place, and then the choice of selection."""
        mating = search.select()
        if search.settings.selection == "truncation":
            drawn = by_key.ranked(mating.keys, search.rng)[: self._count]
        else:
            drawn = mating.draw(self._count, search.rng)
        is_other = np.ones(len(search.population), bool)
        is_other[assured] = False
        return np.concatenate([assured, drawn[is_other[drawn]], drawn])[: self._count]
