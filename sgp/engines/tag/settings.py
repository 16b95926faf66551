"""The settings of TAG3P and its hill climber."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sgp.core.settings import Count
from sgp.engines.grammars.settings import GrammarSettings, Length
from sgp.errors import InputError
from sgp.genomes.climbing import MayClimb
from sgp.genomes.settings import BREEDING, GenomeSettings
from sgp.search.engine import Engine, IslandContext
from sgp.search.language import Bounds

if TYPE_CHECKING:
    from sgp.engines.tag.representation import Adjunctions
    from sgp.problems.problem import Problem
    from sgp.randomness import Stream

Mutation = Literal[
    "subtree", "insertion", "deletion", "relocation", "duplication", "truncation", "transposition", "lexeme"
]
Trees = Annotated[int, Field(ge=1, le=1000)]


class TagSettings(MayClimb, GrammarSettings):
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
    climb: bool = False
    """Keep one genome, and take each mutant that is no worse."""
    steps: Count = 1000
    """The climber's mutants in a generation."""

    _operator_fields: ClassVar[set[str]] = {"initial_trees", "mutation", "mutation_trees", "attempts", "climb", "steps"}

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

    def evaluations_in(self, generation: int) -> Count:
        return (self.steps if generation else 1) if self.climb else super().evaluations_in(generation)

    def unused(self) -> set[str]:
        mutations = self.mutations if self.climb or self.mutation_rate else []
        matters = {"initial_depth": False, "mutation": bool(mutations), "mutation_trees": "subtree" in mutations}
        idle = super().unused() | (BREEDING if self.climb else {"steps"})
        return idle | {key for key, is_used in matters.items() if not is_used}

    def for_warmup(self) -> Self:
        return super().for_warmup().model_copy(update={"steps": 24})

    def representation(self, problem: "Problem", rng: "Stream") -> "Adjunctions":
        from sgp.engines.tag.representation import Adjunctions

        return Adjunctions(self, problem, rng)

    def build(self, problem: "Problem", site: IslandContext) -> Engine:
        from sgp.engines.tag.engines import Breeder, Climber

        if not self.climb:
            return Breeder(self, problem, site)
        loop = {key: GenomeSettings.model_fields[key].default for key in BREEDING} | {"population": 1, "elites": 0}
        return Climber(self.model_copy(update=loop), problem, site)
