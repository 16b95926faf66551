"""The settings of the engines whose genomes are graphs."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sgp.core.context import IslandContext
from sgp.core.registry import is_plugin
from sgp.core.settings import Count, Probability
from sgp.engines.population import ExpressionRecipe, PopulationRecipe
from sgp.errors import InputError
from sgp.genomes.genotype_map import GenotypeMap
from sgp.genomes.language import Bounds, Depth
from sgp.problems.capabilities import BEYOND_GRAPHS, Capability, Needs
from sgp.search.hill_climber import HillClimber
from sgp.search.recipe import register_engine
from sgp.search.search import Search, Strategy
from sgp.search.settings import BREEDING

if TYPE_CHECKING:
    from sgp.genomes.representation import Representation
    from sgp.problems.problem import BaseProblem
    from sgp.randomness import Stream

MOST_VISITS, MOST_CELLS = 1_000_000, 1024
_MOST_NODES = 20_000_000  # on an island
Nodes = Annotated[int, Field(ge=1, le=10_000)]


@register_engine
class CartesianSettings(ExpressionRecipe):
    """Cartesian GP: a row of nodes, of which the outputs use some, under a (1+4) strategy with neutral drift."""

    name: Literal["cartesian"] = "cartesian"
    length: int = Field(100, ge=1, le=100_000)
    """The nodes in the row."""
    levels_back: Count | None = None
    """A node reads terminals, and so many of the nodes just before it; null for all of them."""
    gene_rate: float = Field(0.03, ge=1e-9, le=1)
    """The chance that mutation redraws each gene."""
    climb: bool = True
    children: int = Field(4, ge=1, le=100_000)
    steps: Count = 500
    max_depth: Depth | None = None
    crossover_rate: Probability = 0.0
    """It has no effect: Cartesian genomes have no crossover."""
    mutation_rate: Probability = 1.0

    problem_needs: ClassVar[Needs] = Needs(cannot_take=BEYOND_GRAPHS & ~Capability.SEVERAL_OUTPUTS)
    size_settings: ClassVar[tuple[str, ...]] = ("length",)
    operator_settings: ClassVar[set[str]] = BREEDING

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        key, genomes = ("children", self.children) if self.climb else ("population", self.largest_pool)
        if genomes * self.length > _MOST_NODES:
            raise InputError(f"engine.{key} times engine.length may be {_MOST_NODES:,} at most")
        return self

    @property
    def first_individuals(self) -> int:
        return 1 + self.children if self.climb else self.population

    def unused(self) -> set[str]:
        return super().unused() | {"families", "crossover_rate", "one_operator", "reject_crossovers"}

    def in_effect(self, problem: "BaseProblem") -> Self:
        return super().in_effect(problem).model_copy(update={"families": False, "crossover_rate": 0.0})

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        from sgp.engines.graphs.cartesian_climb import ClimbingCartesian

        return ClimbingCartesian(self, problem, rng)

    def strategy(self, problem: "BaseProblem", island: IslandContext, genotype_map: GenotypeMap) -> Strategy:
        if not self.climb:
            return super().strategy(problem, island, genotype_map)
        from sgp.engines.graphs.cartesian_climb import compiled_climb

        return HillClimber(compiled_climb(self, problem, island, genotype_map), skips_neutral=True)

    def program_rows(self, search: Search) -> list[tuple]:
        rows, population = super().program_rows(search), search.population
        if not search.problem.output_names:
            return rows
        programs, sizes = population.programs, population.sizes
        return [(at, int(sizes[at]), *rest[1:-1], search.problem.model(programs[at]).formula) for at, *rest in rows]


@register_engine
class PadoSettings(PopulationRecipe):
    """PADO: a graph of control flow that may loop, with a stack, an indexed memory and a limit on its steps."""

    name: Literal["pado"] = "pado"
    initial_nodes: Bounds[Nodes] = (4, 32)
    """[low,high]: the nodes in a first graph, up to max_nodes."""
    max_nodes: Nodes = 32
    """The most nodes in a graph."""
    visits: int | None = Field(None, ge=1, le=MOST_VISITS)
    """A run ends after so many visits to nodes. By default 100 for each row, or 10 for each step that an ant has."""
    memory: int = Field(20, ge=1, le=MOST_CELLS)
    """The cells of indexed memory. Cell 0 holds the answer."""
    max_size: ClassVar[None] = None  # type: ignore[misc]
    max_depth: ClassVar[None] = None  # type: ignore[misc]

    problem_needs: ClassVar[Needs] = Needs(
        any_of=Capability.TARGET_OUTPUTS | Capability.TRAIL,
        cannot_take=BEYOND_GRAPHS | Capability.CLASS_LABELS | Capability.FLOAT32,
        remedy="engine=tree",
    )
    size_settings: ClassVar[tuple[str, ...]] = ("initial_nodes",)

    @model_validator(mode="after")
    def _needs_no_expressions(self) -> Self:
        if any(map(is_plugin, self.functions)):
            raise InputError("engine=pado takes only built-in engine.functions")
        if self.selection == "behavioural" or is_plugin(self.selection):
            raise InputError(f"engine.selection={self.selection} reads expressions, which engine=pado has not")
        return self

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.largest_pool * self.max_nodes > _MOST_NODES:
            raise InputError(f"engine.population times engine.max_nodes may be {_MOST_NODES:,} at most")
        return self

    def notes(self, problem: "BaseProblem") -> list[str]:
        if problem.domain != "ant":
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

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Representation":
        from sgp.engines.graphs.pado import Flow

        return Flow(self, problem.machine, len(problem.input_names), rng)  # type: ignore[attr-defined]  # the engine's

    def assemble(self, problem: "BaseProblem", island: IslandContext) -> Search:
        from sgp.engines.graphs.pado_engine import machine_for, run_by

        return super().assemble(run_by(machine_for(self, problem), problem), island)
