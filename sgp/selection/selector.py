"""How a selection method enters the loop of a population."""

import pkgutil
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from sgp.core.context import Arrays, IslandContext
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.selection import by_key
from sgp.selection.mating import Mating
from sgp.selection.settings import SelectionSettings


class Pool(Protocol):
    """The individuals to choose among. The error of one that was not run on all training cases is infinite."""

    @property
    def programs(self) -> Forest: ...

    @property
    def errors(self) -> np.ndarray: ...

    @property
    def sizes(self) -> np.ndarray: ...


class Candidates(NamedTuple):
    """A pool that is not a population."""

    programs: Forest
    errors: np.ndarray
    sizes: np.ndarray


class Selector:
    """A method overrides what it changes. It is shown the whole pool at each choice, so immigrants need no care."""

    def __init__(self, settings: SelectionSettings, problem: BaseProblem, site: IslandContext) -> None:
        """Refuses a problem that does not suit it."""
        self.settings, self.problem, self.rng = settings, problem, site.rng
        self.scored = problem  # what the loop's meter scores children on
        self._protected: Callable[[Pool], np.ndarray] | None = None
        if settings.protect:
            from sgp.selection.protection import Protection

            self._protected = Protection(settings, problem, site.rng)

    def begin(self, generation: int) -> None:
        """Called before each generation is made."""

    def keys(self, pool: Pool) -> np.ndarray:
        """One for each individual, less being better. By default tournaments and survival go by these."""
        return pool.errors

    def mating(self, pool: Pool) -> Mating:
        return Mating(self.settings, self.keys(pool), pool.sizes)

    def elites(self, pool: Pool) -> np.ndarray:
        """Those who keep their places in a generational or steady-state step."""
        elites = by_key.best(pool.errors, self.settings.elites, self.rng)
        if not self._protected:
            return elites
        others = self._protected(pool)
        everyone = np.concatenate([elites, others[~np.isin(others, elites)]])
        return everyone[: max(len(elites), self.settings.most_protected)]

    def survivors(self, pool: Pool, count: int) -> np.ndarray:
        """With replacement=plus, where the pool is the parents and then their children."""
        keys = self.survival_keys(pool)
        if self._protected:
            keys = keys.copy()
            keys[self._protected(pool)[:count]] = -np.inf
        return by_key.best(keys, count, self.rng)

    def note_elites(self, pool: Pool, elites: np.ndarray) -> None:
        """Is told the places of the individuals whose copies will be among the next children."""

    def true_errors(self, pool: Pool, chosen: np.ndarray | slice) -> np.ndarray:
        """For the record. It changes nothing here."""
        return pool.errors[chosen]

    def state(self) -> Arrays:
        """All that it carries from one generation to the next, under names that no engine uses."""
        return {}

    def restore(self, state: Arrays) -> None: ...

    def survival_keys(self, pool: Pool) -> np.ndarray:
        return self.keys(pool)


class ByError(Selector):
    """Tournament, proportionate, truncation or uniform selection, with any penalty on size."""

    def keys(self, pool: Pool) -> np.ndarray:
        return self.mating(pool).keys

    def mating(self, pool: Pool) -> Mating:
        return Mating(self.settings, pool.errors, pool.sizes, self.settings.parsimony)


def mating_by_error(
    settings: SelectionSettings, errors: np.ndarray, sizes: np.ndarray, parsimony: float = 0.0, offset: float = 0.0
) -> Mating:
    """Returns the mating of the settings' selection by error, with this penalty for each node."""
    return Mating(settings, errors, sizes, parsimony, offset)


def selector_for(settings: SelectionSettings, problem: BaseProblem, island: IslandContext) -> Selector:
    """Returns the selection that the settings name."""
    return pkgutil.resolve_name(settings.method.selector)(settings, problem, island)
