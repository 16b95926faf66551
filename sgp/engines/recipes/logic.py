"""Evolved sets of Horn clauses."""

from typing import ClassVar, Literal

from sgp.engines.logic.settings import LogicSettings
from sgp.engines.population import PopulationRecipe
from sgp.genomes.representation import Representation
from sgp.problems.capabilities import BEYOND_GRAPHS, Capability, Needs
from sgp.problems.problem import BaseProblem
from sgp.randomness import Stream
from sgp.search.recipe import register_engine


@register_engine
class LogicRecipe(LogicSettings, PopulationRecipe):
    """Sets of Horn clauses over Boolean or categorical attributes, with a bit for each value that a clause allows."""

    name: Literal["logic"] = "logic"
    # Clauses have no constants, and engine.clauses limits their size, so these inherited settings are withdrawn.
    constants: ClassVar[tuple[()]] = ()  # type: ignore[misc,assignment]
    random_constants: ClassVar[None] = None  # type: ignore[misc]
    max_size: ClassVar[None] = None  # type: ignore[misc]
    max_depth: ClassVar[None] = None  # type: ignore[misc]

    problem_needs: ClassVar[Needs] = Needs(
        any_of=Capability.FINITE_VALUES | Capability.TWO_CLASSES, cannot_take=BEYOND_GRAPHS, remedy="engine=tree"
    )
    size_settings: ClassVar[tuple[str, ...]] = ("clauses",)

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.logic.clauses import ClauseSets

        return ClauseSets(self, problem, rng)

    def notes(self, problem: BaseProblem) -> list[str]:
        from sgp.engines.logic.attributes import unread_columns

        if not (unread := unread_columns(problem)):
            return []
        names = ", ".join(map(repr, unread[:5])) + ", ..." * (len(unread) > 5)
        return [f"Clauses test only categories and columns of 0 and 1, so they leave out {names}."]
