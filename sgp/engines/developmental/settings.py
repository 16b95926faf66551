"""The settings of the developmental representations."""

from typing import Self

from pydantic import Field, model_validator

from sgp.errors import InputError
from sgp.genomes.language import Bounds, Depth, LanguageSettings, Size
from sgp.programs.words import MAX_NODES
from sgp.search.settings import StrategySettings

_MOST_FIRST_WORDS = 500_000_000  # 4 GB


class DevelopmentalSettings(StrategySettings, LanguageSettings):
    """The settings that all developmental genomes read."""

    max_size: Size | None = 1000
    max_length: int = Field(1000, ge=1, le=100_000)
    """The most nodes in a genome. A longer child gives way to its parent."""
    initial_depth: Bounds[Depth] = (2, 6)
    """[low,high]: the depths over which the trees of first genomes are spread."""

    @model_validator(mode="after")
    def _first_genomes_are_possible(self) -> Self:
        if self.population * min(self.max_length, 4 * 3 ** min(self.initial_depth[1], 20)) > _MOST_FIRST_WORDS:
            raise InputError(
                f"the first population could have over {_MOST_FIRST_WORDS:,} nodes; "
                "lower engine.population, engine.max_length or engine.initial_depth"
            )
        return self


class LSystemSettings(DevelopmentalSettings):
    """The settings that L-systems read."""

    symbols: int = Field(3, ge=1, le=100)
    """The symbols that are rewritten. Each has a rule, and a terminal that takes its place at the end."""
    max_rewrites: int = Field(6, ge=0, le=100)
    """The most rounds of rewriting. Each genome has its own number."""
    initial_depth: Bounds[Depth] = (1, 3)

    @model_validator(mode="after")
    def _has_room_for_its_rules(self) -> Self:
        if self.max_length < (least := 2 * (self.symbols + 1)):
            raise InputError(f"engine.symbols={self.symbols} needs engine.max_length={least} at least")
        if self.max_length * (self.max_rewrites + 1) > MAX_NODES:
            raise InputError(f"engine.max_length times one more than engine.max_rewrites may be {MAX_NODES:,} at most")
        return self


class CellularSettings(DevelopmentalSettings):
    """The settings that cellular encoding reads."""

    max_depth: Depth | None = None
    max_edits: int = Field(2000, ge=1, le=100_000)
    """The most nodes that development may read, counting recursion. A genome that needs more is invalid."""
