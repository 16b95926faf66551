"""The settings of a user's engine: those that it shares with the tree engine, and with the same defaults."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from sgp.core.context import IslandContext
from sgp.core.settings import PopulationSize
from sgp.engines.borrowed_trees import BorrowedTreesRecipe
from sgp.engines.recipes.tree import TreeRecipe
from sgp.genomes.language import Bounds, Depth, Size
from sgp.plugins.code import load
from sgp.problems.capabilities import Needs, check
from sgp.problems.problem import BaseProblem
from sgp.problems.settings import ProblemSettings
from sgp.search.search import Search
from sgp.trees.settings import Initialisation


class UsersEngineSettings(BorrowedTreesRecipe):
    population: PopulationSize = 100
    """Programs on each island. Unless your class sets it, as many as engine=tree has on the problem."""
    preset: Literal["plain", "fitted"] = "plain"
    """Which defaults of engine=tree the other settings take. Tables have fitted; it does not fit your constants."""
    bounded: bool = False
    """Allow only programs with no pole or undefined point over the inputs' ranges, and a margin around them."""
    nesting: list[str] = []
    """Groups of functions that may not lie inside one another: [sin+cos,exp]."""

    initialisation: Initialisation = "ramped"
    """How `start` makes the first trees. This and the following settings are as for engine=tree."""
    initial_depth: Bounds[Depth] = (2, 6)
    """[low,high]: the depths over which first trees are spread."""
    initial_size: Bounds[Size] = (1, 50)
    """[low,high]: the sizes of first trees, with initialisation=sized or uniform."""
    initial_programs: list[str] = []
    """Formulas that are repeated in turn to make the first population."""
    initial_file: str | None = None
    """The same from a text file, one formula a line."""

    points: Literal["90/10", "uniform"] = "90/10"
    """How subtree crossover and subtree mutation pick a node, in `crossed` and `mutated`."""
    attempts: int = Field(1, ge=1, le=1000)
    """How often subtree crossover draws its points before an oversize child gives way to its parent."""
    mutation_depth: Depth = 4
    """The greatest depth of the tree that subtree mutation grows."""
    constant_noise: float = Field(0.1, ge=0)
    """The standard deviation of constant mutation."""

    size_settings: ClassVar[tuple[str, ...]] = TreeRecipe.size_settings
    _plugin: ClassVar[str]
    _own_meanings: ClassVar[frozenset[str]] = frozenset()  # names above that the user's class has for something else

    @classmethod
    def shared(cls) -> set[str]:
        return UsersEngineSettings.model_fields.keys() - cls._own_meanings - {"name"}

    @classmethod
    def suggested(cls, problem: ProblemSettings, choices: list[dict[str, Any]]) -> dict[str, Any]:
        """What the tree engine would take from the same choices, except where the user's class has a default."""
        kind, shared = load(cls._plugin), cls.shared()
        of_class = {key: getattr(kind, key) for key in shared - problem.engine_defaults().keys() if hasattr(kind, key)}
        as_trees = [
            {key: given[key] for key in shared & given.keys()}
            | {"name": "tree" if given.get("name", cls._plugin) == cls._plugin else "another"}
            for given in [of_class | choices[0], *choices[1:]]
        ]
        defaults = {"population": TreeRecipe.model_fields["population"].default}
        defaults |= TreeRecipe.suggested(problem, as_trees)
        return {key: defaults[key] for key in shared & defaults.keys() - of_class.keys()}

    def as_trees(self) -> TreeRecipe:
        return TreeRecipe(**{key: getattr(self, key) for key in self.shared()}, elites=0)

    def unused(self) -> set[str]:
        trees = TreeRecipe.model_construct(**{key: getattr(self, key) for key in self.shared()})
        return trees.unused() & {"initialisation", "initial_depth", "initial_size"} & self.shared()

    def identity(self) -> dict[str, Any]:
        """The user's code may read any setting, and those that a preset filled in speak for it."""
        named = self.model_dump(mode="json", exclude_defaults=True, exclude={"preset"} & self.shared())
        return named | {"name": self.name}

    def needs(self) -> dict[str, Needs]:
        return super().needs() | self.as_trees().fitting_needs("engine.preset=plain without it")

    def for_warmup(self) -> Self:
        return self

    def build(self, problem: BaseProblem, island: IslandContext) -> Search:
        from sgp.plugins.search import tried_engine

        check(self.needs(), problem.offer())
        return tried_engine(self, problem, island)
