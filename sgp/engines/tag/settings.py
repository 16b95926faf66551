"""The settings of TAG3P and its hill climber."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sgp.engines.grammars.settings import GrammarSettings, Length
from sgp.errors import InputError
from sgp.genomes.language import Bounds

Mutation = Literal[
    "subtree", "insertion", "deletion", "relocation", "duplication", "truncation", "transposition", "lexeme"
]
TreeCount = Annotated[int, Field(ge=1, le=1000)]


class TagSettings(GrammarSettings):
    """The bounds on trees of adjunctions, and their operators."""

    adjoin_at_foot: bool = True
    """Whether an auxiliary tree's foot is an address, as its other nodes are."""
    min_trees: TreeCount = 1
    """The fewest elementary trees in a genome."""
    max_trees: Length | None = None
    """The most elementary trees in a genome; null for no limit but those on its program."""
    initial_trees: Bounds[TreeCount] | None = None
    """[low,high]: the elementary trees in a first genome. By default [2,40], and [1,1] for the climber."""
    mutation: Annotated[list[Mutation], Field(min_length=1)] | None = None
    """A mutation is drawn from this list: subtree, insertion, deletion, relocation, duplication, truncation,
    transposition, lexeme. Repeats add weight. By default the first three and lexeme; insertion and deletion for the
    climber."""
    mutation_trees: TreeCount = 5
    """The most elementary trees that subtree mutation grows."""
    attempts: int = Field(10, ge=1, le=1000)
    """How often an operator tries for a child within the bounds on size before it copies the parent."""

    @model_validator(mode="after")
    def _sizes_are_possible(self) -> Self:
        if self.max_trees and self.min_trees > self.max_trees:
            raise InputError(f"engine.min_trees={self.min_trees} is above engine.max_trees={self.max_trees}")
        return self
