"""How a selection method enters the loop of a population."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sgp import selection
from sgp.engines.engine import Arrays, Site
from sgp.engines.mating import Mating
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest

if TYPE_CHECKING:
    from sgp.engines.loop_settings import LoopSettings


class Pool(NamedTuple):
    """The individuals to choose among."""

    programs: Forest
    errors: np.ndarray  # on all training cases, or infinity for a program that was not run on them all
    sizes: np.ndarray


class Selector:
    """A method overrides what it changes. It is shown the whole pool at each choice, so immigrants need no care."""

    def __init__(self, settings: "LoopSettings", problem: Problem, site: Site) -> None:
        """Refuses a problem that does not suit it."""
        self.settings, self.problem, self.rng = settings, problem, site.rng
        self.scored = problem  # what the loop's meter scores children on

    def begin(self, generation: int) -> None:
        """Called before each generation is made."""

    def keys(self, pool: Pool) -> np.ndarray:
        """One for each individual, less being better. By default tournaments and survival go by these."""
        return pool.errors

    def mating(self, pool: Pool) -> Mating:
        return Mating(self.settings, self.keys(pool), pool.sizes)

    def elites(self, pool: Pool) -> np.ndarray:
        """Those who keep their places in a generational or steady-state step."""
        return selection.best(pool.errors, self.settings.elites, self.rng)

    def survivors(self, pool: Pool, count: int) -> np.ndarray:
        """With replacement=plus, where the pool is the parents and then their children."""
        return selection.best(self.keys(pool), count, self.rng)

    def state(self) -> Arrays:
        """All that it carries from one generation to the next, under names that no engine uses."""
        return {}

    def restore(self, state: Arrays) -> None: ...
