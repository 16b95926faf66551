"""Linear GP, on registers or on a stack."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from sgp.engines.linear.settings import RegisterSettings, SequenceSettings
from sgp.engines.population import ExpressionRecipe
from sgp.errors import InputError
from sgp.genomes.representation import Representation
from sgp.problems.capabilities import BEYOND_GRAPHS, Capability, Needs
from sgp.problems.problem import BaseProblem
from sgp.randomness import Stream
from sgp.search.recipe import register_engine

_MOST_INSTRUCTIONS = 20_000_000  # on an island: about 3 GB while it breeds
_LARGEST_TREE = 10_000  # reuse can double a tree with each instruction


class SequenceRecipe(SequenceSettings, ExpressionRecipe):
    """The base of the engines whose genomes are sequences of any length."""

    size_settings: ClassVar[tuple[str, ...]] = ("initial_length",)
    capacity_per_node: ClassVar[dict[str, float]] = {"max_length": 1}

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        longest = min(self.initial_length[1], self.max_length)
        if max(self.population, self.offspring or 0) * longest > _MOST_INSTRUCTIONS:
            raise InputError(f"engine.population times engine.initial_length may be {_MOST_INSTRUCTIONS:,} at most")
        return self

    def in_effect(self, problem: BaseProblem) -> Self:
        settings = super().in_effect(problem)
        if problem.needs_trees and settings.max_size is None:
            return settings.model_copy(update={"max_size": _LARGEST_TREE})
        return settings


@register_engine
class LinearRecipe(RegisterSettings, SequenceRecipe):
    """Instructions that write to registers, with conditional skips. Only the code that affects the output is run."""

    name: Literal["linear"] = "linear"

    problem_needs: ClassVar[Needs] = Needs(cannot_take=BEYOND_GRAPHS & ~Capability.MACHINE_CODE)

    @property
    def all_functions(self) -> list[str]:
        return super().all_functions + ["if"] * (self.skip_rate > 0)

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.linear.register_gp import RegisterCode
        from sgp.engines.linear.t7 import T7Code

        is_machine_code = Capability.MACHINE_CODE in problem.capabilities
        return T7Code(self, rng) if is_machine_code else RegisterCode(self, problem, rng)


@register_engine
class StackRecipe(SequenceRecipe):
    """Tokens that work on a stack: terminals, functions, DUP and SWAP. One that finds too few values does nothing."""

    name: Literal["stack"] = "stack"

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.linear.stack import StackCode

        return StackCode(self, problem, rng)
