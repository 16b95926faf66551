"""The settings of the engines whose genomes are lists of instructions."""

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from sgp.engines.language import Depth
from sgp.errors import InputError
from sgp.genomes.settings import GenomeSettings
from sgp.selectors.catalogue import BY_ERROR
from sgp.settings import Probability

if TYPE_CHECKING:
    from sgp.genomes.representation import Representation
    from sgp.problems.problem import Problem
    from sgp.randomness import Stream

_MOST_INSTRUCTIONS = 20_000_000  # on an island: about 3 GB while it breeds


class SlpSettings(GenomeSettings):
    """Straight-line programs, whose instructions reuse earlier results, with crossover that keeps semantic blocks."""

    name: Literal["slp"] = "slp"
    length: int = Field(12, ge=1, le=10_000)
    """The instructions in every program. The last is the output."""
    max_depth: Depth | None = None
    selection: str = "uniform"
    mutation_rate: Probability = 0.05
    one_operator: bool = True
    families: bool = True

    @model_validator(mode="before")
    @classmethod
    def _families_leave_other_selections_alone(cls, given: dict[str, Any]) -> dict[str, Any]:
        """They compete by error, which would undo a selection by anything else."""
        return given if str(given.get("selection", "uniform")) in BY_ERROR else {"families": False, **given}

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if max(self.population, self.offspring or 0) * self.length > _MOST_INSTRUCTIONS:
            raise InputError(f"engine.population times engine.length may be {_MOST_INSTRUCTIONS:,} at most")
        return self

    def representation(self, problem: "Problem", rng: "Stream") -> "Representation":
        from sgp.linear.slp import StraightLine

        return StraightLine(self, problem, rng)
