"""A whole search in plain Python. The user writes a step; budgets, migration and checkpoints come with the base."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from sgp.errors import InputError, unknown
from sgp.plugins.instances import Rng
from sgp.plugins.trees import Language, Tree, forest_of
from sgp.programs.forest import Forest
from sgp.trees.edits import splice
from sgp.trees.operators import CROSSOVERS, MUTATIONS

# The other operators need parts that only engine=tree has.
_CROSSOVERS = "subtree", "one_point", "size_fair"
_MUTATIONS = "subtree", "point", "hoist", "shrink", "constant", "size_fair"


class Engine(ABC):
    """The short way to write an engine: subclass this, and write `step`. For the full interface, subclass `Recipe`.

    Immigrants arrive in `trees` and `errors` between steps. Other attributes are checkpointed too, and annotated ones
    become settings.
    """

    population: int  # how many trees it keeps; set it to change the default of engine.population
    trees: list[Tree]
    errors: list[float]  # less is better
    generation: int
    rng: Rng
    language: Language
    _search: Any  # the strategy that runs it

    def start(self) -> None:
        """Makes generation 0: sets `trees` and `errors`."""
        self.trees = self.__repaired(self._search.trees.first_genomes(self._search.population))
        self.errors = self.evaluate(self.trees)

    @abstractmethod
    def step(self) -> None:
        """Makes a later generation: evaluates some trees, and updates `trees` and `errors`."""

    def evaluate(self, trees: Iterable[Tree]) -> list[float]:
        """Returns the trees' errors, and counts them against the budget. Many at once are far quicker than singly."""
        return self._search.evaluated(list(trees))

    def mutated(self, trees: Iterable[Tree], mutation: str = "subtree") -> list[Tree]:
        """Returns a child of each tree, by the named built-in mutation. One that would break a limit is a copy."""
        if mutation not in _MUTATIONS:
            raise unknown("mutation", mutation, _MUTATIONS)
        parents, variation = forest_of(trees), self._search.trees.variation
        return self.__repaired(splice(parents, MUTATIONS[mutation](parents, variation), variation.limits)[0])

    def crossed(self, parents: list[Tree], donors: list[Tree], crossover: str = "subtree") -> list[Tree]:
        """Returns a child of each parent and its donor, by the named built-in crossover."""
        if crossover not in _CROSSOVERS:
            raise unknown("crossover", crossover, _CROSSOVERS)
        if (count := len(parents)) != len(donors):
            raise InputError(f"{count} parents need as many donors, not {len(donors)}")
        both, variation = forest_of([*parents, *donors]), self._search.trees.variation
        roots = both.take(slice(count))
        edits = CROSSOVERS[crossover](roots, np.arange(count), both.take(slice(count, None)), variation)
        return self.__repaired(splice(roots, edits, variation.limits)[0])

    def __repaired(self, trees: Forest) -> list[Tree]:
        """Enforces engine.bounded and engine.nesting. The name is mangled so that no subclass's method clashes."""
        return self.language.trees(self._search.constraints.repaired(trees))
