"""The settings of the engines whose genomes are lists of instructions."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sgp.core.settings import Probability
from sgp.engines.population import ExpressionRecipe
from sgp.errors import InputError
from sgp.genomes.language import Bounds, Depth
from sgp.problems.capabilities import BEYOND_GRAPHS, Capability, Needs
from sgp.search.recipe import register_engine
from sgp.selection.catalogue import BY_ERROR

if TYPE_CHECKING:
    from sgp.genomes.representation import Representation
    from sgp.problems.problem import BaseProblem
    from sgp.randomness import Stream

_MOST_INSTRUCTIONS = 20_000_000  # on an island: about 3 GB while it breeds
_LARGEST_TREE = 10_000  # reuse can double a tree with each instruction

Length = Annotated[int, Field(ge=1, le=100_000)]


@register_engine
class SlpSettings(ExpressionRecipe):
    """Straight-line programs, whose instructions reuse earlier results, with crossover that keeps semantic blocks."""

    name: Literal["slp"] = "slp"
    length: int = Field(12, ge=1, le=10_000)
    """The instructions in every program. The last is the output."""
    max_depth: Depth | None = None
    selection: str = "uniform"
    mutation_rate: Probability = 0.05
    one_operator: bool = True
    families: bool = True

    size_settings: ClassVar[tuple[str, ...]] = ("length",)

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

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        from sgp.engines.linear.slp import StraightLine

        return StraightLine(self, problem, rng)


class SequenceSettings(ExpressionRecipe):
    initial_length: Bounds[Length] = (5, 20)
    """[shortest,longest]: the instructions in a first genome, up to max_length."""
    max_length: Length = 200
    """The most instructions in a genome, dead ones included."""
    max_depth: Depth | None = None

    size_settings: ClassVar[tuple[str, ...]] = ("initial_length",)

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        longest = min(self.initial_length[1], self.max_length)
        if max(self.population, self.offspring or 0) * longest > _MOST_INSTRUCTIONS:
            raise InputError(f"engine.population times engine.initial_length may be {_MOST_INSTRUCTIONS:,} at most")
        return self

    def in_effect(self, problem: "BaseProblem") -> Self:
        settings = super().in_effect(problem)
        if problem.needs_trees and settings.max_size is None:
            return settings.model_copy(update={"max_size": _LARGEST_TREE})
        return settings


@register_engine
class LinearSettings(SequenceSettings):
    """Instructions that write to registers, with conditional skips. Only the code that affects the output is run."""

    name: Literal["linear"] = "linear"
    registers: int = Field(8, ge=1, le=256)
    """The registers that instructions write to. They start as the inputs, repeated, and the first is the output."""
    protect_inputs: bool = True
    """Inputs can always be read. Otherwise they are only in the registers, and can be overwritten; there are then at
    least as many registers as inputs."""
    skip_rate: float = Field(0.0, ge=0, lt=1)
    """The share of new instructions that skip the next one unless a > b; for Boolean programs unless a, and for
    discrete ones unless a = b. They bring `if` into programs, whatever engine.functions is."""

    problem_needs: ClassVar[Needs] = Needs(cannot_take=BEYOND_GRAPHS & ~Capability.MACHINE_CODE)

    @property
    def all_functions(self) -> list[str]:
        return self.functions + ["if"] * (self.skip_rate > 0)

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        if problem.domain == "t7":
            from sgp.engines.linear.t7 import T7Code

            return T7Code(self, rng)
        from sgp.engines.linear.register_gp import RegisterCode

        return RegisterCode(self, problem, rng)


@register_engine
class StackSettings(SequenceSettings):
    """Tokens that work on a stack: terminals, functions, DUP and SWAP. One that finds too few values does nothing."""

    name: Literal["stack"] = "stack"

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        from sgp.engines.linear.stack import StackCode

        return StackCode(self, problem, rng)
