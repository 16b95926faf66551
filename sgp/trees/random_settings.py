"""The settings of random search."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from sgp.problems.problem import Problem
from sgp.search.engine import Engine, EngineSettings, IslandContext, Population
from sgp.search.language import Bounds, Depth, LanguageSettings, Size
from sgp.trees.settings import TreeSettings


class RandomSettings(EngineSettings, LanguageSettings):
    """Random search, the floor for any engine: every generation is drawn as tree GP draws its first."""

    name: Literal["random"] = "random"
    population: Population = 500
    """Programs drawn on each island in a generation."""
    initialisation: Literal["ramped", "full", "grow", "sized"] = "ramped"
    """Ramped half-and-half, one of its halves, or trees of sizes drawn from `initial_size`."""
    initial_depth: Bounds[Depth] = (2, 6)
    """[low,high]: the depths over which trees are spread."""
    initial_size: Bounds[Size] = (1, 50)
    """[low,high]: the sizes of trees, with initialisation=sized."""

    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth", "initial_size")

    @model_validator(mode="after")
    def _trees_are_possible(self) -> Self:
        self.as_trees()
        return self

    def as_trees(self) -> TreeSettings:
        return TreeSettings(**self.model_dump(exclude={"name"}), elites=0, crossover_rate=0, mutation_rate=0)

    @property
    def individuals(self) -> int:
        return self.population

    def evaluations_in(self, generation: int) -> int:
        return self.population

    def unused(self) -> set[str]:
        return {"initial_depth" if self.initialisation == "sized" else "initial_size"}

    def for_warmup(self) -> Self:
        return self.model_copy(update={"population": 24, "max_size": 15, "initial_size": (1, 15)})

    def build(self, problem: Problem, site: IslandContext) -> Engine:
        from sgp.trees.random_search import RandomSearch

        return RandomSearch(self.as_trees(), problem, site)
