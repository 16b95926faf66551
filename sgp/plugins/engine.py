"""A whole search in plain Python. The user writes a step; budgets, migration and checkpoints come with the base."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from sgp.errors import InputError, unknown
from sgp.plugins.residents import Rng
from sgp.plugins.trees import Language, Tree, forest_of
from sgp.programs.forest import Forest
from sgp.trees.crossover import CROSSOVERS
from sgp.trees.edits import splice
from sgp.trees.mutation import MUTATIONS


class Engine(ABC):
    """Subclass this. Immigrants arrive in `trees` and `errors` between steps; other attributes are checkpointed too."""

    population: int  # how many trees it keeps; set it to change the default of engine.population
    trees: list[Tree]
    errors: list[float]  # less is better
    generation: int
    rng: Rng
    language: Language
    _search: Any  # the strategy that runs it

    def start(self) -> None:
        """Generation 0."""
        self.trees = self.__repaired(self._search.trees.first_genomes(self._search.population))
        self.errors = self.evaluate(self.trees)

    @abstractmethod
    def step(self) -> None:
        """A later generation: evaluates some trees, and updates `trees` and `errors`."""

    def evaluate(self, trees: Iterable[Tree]) -> list[float]:
        """Counts against the budget, and keeps the champion. Many trees at once are far quicker than one by one."""
        return self._search.evaluated(list(trees))

    def mutated(self, trees: Iterable[Tree], mutation: str = "subtree") -> list[Tree]:
        """A child of each, by a built-in mutation. One that would break a limit is a copy."""
        if mutation not in MUTATIONS:
            raise unknown("mutation", mutation, MUTATIONS)
        parents, variation = forest_of(trees), self._search.trees.variation
        return self.__repaired(splice(parents, MUTATIONS[mutation](parents, variation), variation.limits)[0])

    def crossed(self, parents: list[Tree], donors: list[Tree], crossover: str = "subtree") -> list[Tree]:
        """A child of each pair, by a built-in crossover."""
        if crossover not in CROSSOVERS:
            raise unknown("crossover", crossover, CROSSOVERS)
        if (count := len(parents)) != len(donors):
            raise InputError(f"{count} parents need as many donors, not {len(donors)}")
        both, variation = forest_of([*parents, *donors]), self._search.trees.variation
        roots = both.take(slice(count))
        edits = CROSSOVERS[crossover](roots, np.arange(count), both.take(slice(count, None)), variation)
        return self.__repaired(splice(roots, edits, variation.limits)[0])

    def __repaired(self, trees: Forest) -> list[Tree]:
        """To keep engine.bounded and engine.nesting. The name is mangled so that no subclass's method clashes."""
        return self.language.trees(self._search.guards.repaired(trees))
