"""The settings of TAG3P and its hill climber."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sgp.core.context import IslandContext
from sgp.engines.grammars.settings import GrammarSettings, Length
from sgp.engines.population import PopulationRecipe
from sgp.errors import InputError
from sgp.genomes.genotype_map import GenotypeMap
from sgp.genomes.language import Bounds
from sgp.search.hill_climber import HillClimber
from sgp.search.recipe import register_engine
from sgp.search.search import Stage, Strategy
from sgp.search.stages import RejectInvalid

if TYPE_CHECKING:
    from sgp.engines.tag.representation import Adjunctions
    from sgp.problems.problem import BaseProblem
    from sgp.randomness import Stream

Mutation = Literal[
    "subtree", "insertion", "deletion", "relocation", "duplication", "truncation", "transposition", "lexeme"
]
Trees = Annotated[int, Field(ge=1, le=1000)]


@register_engine
class TagSettings(GrammarSettings):
    """TAG3P: trees of adjunctions in a tree-adjoining grammar, bred or hill-climbed."""

    name: Literal["tag3p"] = "tag3p"
    adjoin_at_foot: bool = True
    """Whether an auxiliary tree's foot is an address, as its other nodes are."""
    min_trees: Trees = 1
    """The fewest elementary trees in a genome."""
    max_trees: Length | None = None
    """The most elementary trees in a genome; null for no limit but those on its program."""
    initial_trees: Bounds[Trees] | None = None
    """[low,high]: the elementary trees in a first genome. By default [2,40], and [1,1] for the climber."""
    mutation: Annotated[list[Mutation], Field(min_length=1)] | None = None
    """A mutation is drawn from this list: subtree, insertion, deletion, relocation, duplication, truncation,
    transposition, lexeme. Repeats add weight. By default the first three and lexeme; insertion and deletion for the
    climber."""
    mutation_trees: Trees = 5
    """The most elementary trees that subtree mutation grows."""
    attempts: int = Field(10, ge=1, le=1000)
    """How often an operator tries for a child within the bounds on size before it copies the parent."""

    operator_settings: ClassVar[set[str]] = PopulationRecipe.operator_settings | {
        *("initial_trees", "mutation", "mutation_trees", "attempts")
    }

    size_settings: ClassVar[tuple[str, ...]] = ("initial_trees", "min_trees")

    @model_validator(mode="after")
    def _sizes_are_possible(self) -> Self:
        if self.max_trees and self.min_trees > self.max_trees:
            raise InputError(f"engine.min_trees={self.min_trees} is above engine.max_trees={self.max_trees}")
        return self

    @property
    def first_trees(self) -> tuple[int, int]:
        return self.initial_trees or ((1, 1) if self.climb else (2, 40))

    @property
    def mutations(self) -> list[Mutation]:
        usual: list[Mutation] = (
            ["insertion", "deletion"] if self.climb else ["subtree", "insertion", "deletion", "lexeme"]
        )
        return self.mutation or usual

    def unused(self) -> set[str]:
        mutations = self.mutations if self.mutates else []
        matters = {"initial_depth": False, "mutation": bool(mutations), "mutation_trees": "subtree" in mutations}
        return super().unused() | {key for key, is_used in matters.items() if not is_used}

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Adjunctions":
        from sgp.engines.tag.representation import Adjunctions

        return Adjunctions(self, problem, rng)

    def strategy(self, problem: "BaseProblem", island: IslandContext, genotype_map: GenotypeMap) -> Strategy:
        if not self.climb:
            return super().strategy(problem, island, genotype_map)
        from sgp.engines.tag.lid_climb import compiled_climb

        return HillClimber(compiled_climb(self, problem, island))

    def stages(self, genotype_map: GenotypeMap) -> list[Stage]:
        """Operators know only the bounds on size, so a child may be invalid in other ways."""
        return ([] if self.climb else [RejectInvalid()]) + super().stages(genotype_map)
