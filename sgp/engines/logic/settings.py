"""The settings of the engine whose genomes are sets of clauses."""

from typing import TYPE_CHECKING, ClassVar, Literal, cast

from pydantic import Field

from sgp.core.context import IslandContext
from sgp.core.settings import Probability
from sgp.engines.population import PopulationRecipe
from sgp.problems.capabilities import BEYOND_GRAPHS, Capability, Needs
from sgp.search.recipe import register_engine
from sgp.search.search import Search

if TYPE_CHECKING:
    from sgp.engines.logic.clauses import Clauses
    from sgp.genomes.representation import Representation
    from sgp.problems.problem import BaseProblem
    from sgp.randomness import Stream


@register_engine
class LogicSettings(PopulationRecipe):
    """Sets of Horn clauses over Boolean or categorical attributes, with a bit for each value that a clause allows."""

    name: Literal["logic"] = "logic"
    clauses: int = Field(16, ge=1, le=10_000)
    """The most clauses in a set."""
    generality: Probability | None = None
    """The chance that a new clause allows each value of each attribute. By default 0.75, or with more than 12 values
    in all, so that it rules out 3 on average."""
    functions: list[str] = Field(min_length=1)
    """They only decide how Boolean clauses spell negation for other islands: with not, or else with nand or nor."""
    constants: ClassVar[tuple[()]] = ()  # type: ignore[misc,assignment]
    random_constants: ClassVar[None] = None  # type: ignore[misc]
    max_size: ClassVar[None] = None  # type: ignore[misc]
    max_depth: ClassVar[None] = None  # type: ignore[misc]

    problem_needs: ClassVar[Needs] = Needs(Capability.FINITE_VALUES | Capability.TWO_CLASSES, BEYOND_GRAPHS)
    size_settings: ClassVar[tuple[str, ...]] = ("clauses",)

    def notes(self, problem: "BaseProblem") -> list[str]:
        from sgp.engines.logic.attributes import unread_columns

        if not (unread := unread_columns(problem)):
            return []
        names = ", ".join(map(repr, unread[:5])) + ", ..." * (len(unread) > 5)
        return [f"Clauses test only categories and columns of 0 and 1, so they leave out {names}."]

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        from sgp.engines.logic.clauses import Clauses

        return Clauses(self, problem, rng)

    def assemble(self, problem: "BaseProblem", island: IslandContext) -> Search:
        search = super().assemble(problem, island)
        search.evaluator.on_champion = cast("Clauses", search.representation).keep_champion
        return search
