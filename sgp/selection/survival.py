"""Survival: which individuals stay in the population."""

import numpy as np

from sgp.selection import by_key
from sgp.selection.selector import Pool, Selector


class Survival:
    """Elitism and (μ+λ) truncation, which also keep any individuals that engine.protect names.

    Another kind of survival overrides these methods. If it needs a column, such as age, or has state, make it a
    `Stage` of the search as well.
    """

    def __init__(self, selector: Selector) -> None:
        self.selector, self.settings, self.rng = selector, selector.settings, selector.rng
        self._protection = None
        if self.settings.protect:
            from sgp.selection.protection import Protection

            self._protection = Protection(self.settings, selector.problem, self.rng)

    def elites(self, pool: Pool) -> np.ndarray:
        """Returns the places of those who stay unchanged through a generational or steady-state step."""
        elites = by_key.best(pool.errors, self.settings.elites, self.rng)
        if self._protection:
            others = self._protection(pool)
            room = max(len(elites), self.settings.most_protected)
            elites = np.concatenate([elites, others[~np.isin(others, elites)]])[:room]
        self.selector.note_elites(pool, elites)
        return elites

    def survivors(self, pool: Pool, count: int) -> np.ndarray:
        """Returns the places of the `count` who survive from a pool of parents, followed by their children."""
        keys = self.selector.survival_keys(pool)
        if self._protection:
            keys = keys.copy()
            keys[self._protection(pool)[:count]] = -np.inf
        return by_key.best(keys, count, self.rng)
