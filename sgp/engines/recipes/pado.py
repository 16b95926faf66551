"""PADO: graphs of control flow."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from sgp.core.context import IslandContext
from sgp.core.registry import is_plugin
from sgp.engines.graphs.settings import MOST_NODES, PadoSettings
from sgp.engines.population import PopulationRecipe
from sgp.errors import InputError
from sgp.genomes.representation import Representation
from sgp.problems.capabilities import BEYOND_GRAPHS, Capability, Needs
from sgp.problems.problem import BaseProblem
from sgp.randomness import Stream
from sgp.search.recipe import register_engine
from sgp.search.search import Search


@register_engine
class PadoRecipe(PadoSettings, PopulationRecipe):
    """PADO: a graph of control flow that may loop, with a stack, an indexed memory and a limit on its steps."""

    name: Literal["pado"] = "pado"
    # A graph is no tree, so these inherited settings are withdrawn.
    max_size: ClassVar[None] = None  # type: ignore[misc]
    max_depth: ClassVar[None] = None  # type: ignore[misc]

    problem_needs: ClassVar[Needs] = Needs(
        any_of=Capability.TARGET_OUTPUTS | Capability.TRAIL,
        cannot_take=BEYOND_GRAPHS | Capability.CLASS_LABELS | Capability.FLOAT32 | Capability.UNITS,
        remedy="engine=tree",
    )
    size_settings: ClassVar[tuple[str, ...]] = ("initial_nodes",)
    capacity_per_node: ClassVar[dict[str, float]] = {"max_nodes": 1}

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.graphs.pado import PadoGraphs

        return PadoGraphs(self, problem, rng)

    def assemble(self, problem: BaseProblem, island: IslandContext) -> Search:
        from sgp.engines.graphs.pado_problem import machine_for, run_by

        return super().assemble(run_by(machine_for(self, problem), problem), island)

    def notes(self, problem: BaseProblem) -> list[str]:
        if Capability.TRAIL not in problem.capabilities:
            return []
        from sgp.problems.built_in.ant import SantaFe

        usual = PadoSettings(**SantaFe.model_validate({"name": "ant"}).engine_defaults())
        return [
            f"engine.{key} has no effect on a PADO ant, whose nodes only move, turn and look ahead."
            for key in ("functions", "memory")
            if getattr(self, key) != getattr(usual, key)
        ]

    def for_warmup(self) -> Self:
        return super().for_warmup().model_copy(update={"visits": 1})

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if any(map(is_plugin, self.functions)):
            raise InputError("engine=pado takes only built-in engine.functions")
        if self.selection == "behavioural" or is_plugin(self.selection):
            raise InputError(f"engine.selection={self.selection} reads expressions, which engine=pado has not")
        if self.largest_pool * self.max_nodes > MOST_NODES:
            raise InputError(f"engine.population times engine.max_nodes may be {MOST_NODES:,} at most")
        return self
