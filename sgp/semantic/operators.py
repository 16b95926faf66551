"""The interface of the geometric operators for one type of value, and the random trees that they use."""

from abc import ABC, abstractmethod

import numpy as np

from sgp.core.context import IslandContext
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest
from sgp.semantic.settings import GeometricSettings
from sgp.trees import growth
from sgp.trees.alphabet import alphabet

LARGEST_RANDOM_TREE = 10_000


class GeometricOperators(ABC):
    """Crossover and mutation whose children lie between, or near, their parents' outputs.

    They take and return templates: short trees, in which a leaf beyond the problem's inputs stands for a whole parent.
    """

    form = "templates"  # islands exchange migrants only if they agree on it
    points_at_parents = True  # otherwise a parent is given as its own template, and its child needs no ancestry

    def __init__(self, settings: GeometricSettings, problem: SupervisedProblem, island: IslandContext) -> None:
        self._settings, self._rng, self._inputs = settings, island.rng, len(problem.input_names)
        self._symbols = alphabet(
            problem.domain, settings.functions, self._inputs, settings.constants, settings.random_constants
        )

    @abstractmethod
    def founders(self, count: int) -> Forest:
        """Returns first programs, of the kind that engine.founders names."""

    @abstractmethod
    def crossed(self, first: Forest, second: Forest) -> Forest: ...

    @abstractmethod
    def mutated(self, programs: Forest) -> Forest: ...

    def _first_trees(self, count: int) -> Forest:
        depths = self._settings.initial_depth
        return growth.ramped(self._symbols, count, "ramped", depths, LARGEST_RANDOM_TREE, self._rng)

    def _random_trees(self, count: int) -> Forest:
        depths = np.full(count, self._settings.random_depth)
        return growth.grown(self._symbols, depths, np.minimum(depths, 1), LARGEST_RANDOM_TREE, self._rng)
