"""The settings of the engines whose genomes are graphs."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sgp.core.settings import Count, Probability
from sgp.errors import InputError
from sgp.genomes.climbing import MayClimb
from sgp.genomes.settings import BREEDING, GenomeSettings
from sgp.search.engine import Engine, IslandContext
from sgp.search.language import Bounds, Depth

if TYPE_CHECKING:
    from sgp.genomes.representation import Representation
    from sgp.problems.problem import Problem
    from sgp.randomness import Stream

MOST_VISITS, MOST_CELLS = 1_000_000, 1024
_MOST_NODES = 20_000_000  # on an island
_CLIMBING = {"children", "neutral_drift", "steps"}
Nodes = Annotated[int, Field(ge=1, le=10_000)]


class CartesianSettings(MayClimb, GenomeSettings):
    """Cartesian GP: a row of nodes, of which the outputs use some, under a (1+4) strategy with neutral drift."""

    name: Literal["cartesian"] = "cartesian"
    length: int = Field(100, ge=1, le=100_000)
    """The nodes in the row."""
    levels_back: Count | None = None
    """A node reads terminals, and so many of the nodes just before it; null for all of them."""
    gene_rate: float = Field(0.03, ge=1e-9, le=1)
    """The chance that mutation redraws each gene."""
    climb: bool = True
    """Keep one parent, as a (1+λ) strategy. Otherwise select and mutate a whole population."""
    children: int = Field(4, ge=1, le=100_000)
    """λ: the mutants of one parent, of which the best may replace it."""
    neutral_drift: bool = True
    """A child that ties with its parent replaces it."""
    steps: Count = 500
    """The (1+λ) strategy's children in a generation, rounded up to a multiple of λ."""
    max_depth: Depth | None = None
    crossover_rate: Probability = 0.0
    """It has no effect: Cartesian genomes have no crossover."""
    mutation_rate: Probability = 1.0

    size_settings: ClassVar[tuple[str, ...]] = ("length",)

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        key, genomes = ("children", self.children) if self.climb else ("population", self.largest_pool)
        if genomes * self.length > _MOST_NODES:
            raise InputError(f"engine.{key} times engine.length may be {_MOST_NODES:,} at most")
        return self

    def evaluations_in(self, generation: int) -> Count:
        if not self.climb:
            return super().evaluations_in(generation)
        return self.steps + -self.steps % self.children if generation else 1 + self.children

    def unused(self) -> set[str]:
        return super().unused() | (
            BREEDING if self.climb else _CLIMBING | {"families", "crossover_rate", "one_operator"}
        )

    def for_warmup(self) -> Self:
        return super().for_warmup().model_copy(update={"steps": 24, "children": 4})

    def representation(self, problem: "Problem", rng: "Stream") -> "Representation":
        from sgp.engines.graphs.cartesian import Cartesian

        return Cartesian(self, problem, rng)

    def build(self, problem: "Problem", site: IslandContext) -> Engine:
        from sgp.engines.graphs.cartesian_engines import Breeder, Climber

        if not self.climb:
            return Breeder(self.model_copy(update={"families": False, "crossover_rate": 0.0}), problem, site)
        loop = {key: CartesianSettings.model_fields[key].default for key in BREEDING}
        return Climber(self.model_copy(update=loop | {"population": 1 + self.children, "elites": 0}), problem, site)


class PadoSettings(GenomeSettings):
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

    size_settings: ClassVar[tuple[str, ...]] = ("initial_nodes",)

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.largest_pool * self.max_nodes > _MOST_NODES:
            raise InputError(f"engine.population times engine.max_nodes may be {_MOST_NODES:,} at most")
        return self

    def notes(self, problem: "Problem") -> list[str]:
        if problem.domain != "ant":
            return []
        from sgp.problems.santa_fe import SantaFe

        usual = PadoSettings(**SantaFe.model_validate({"name": "ant"}).engine_defaults())
        return [
            f"engine.{key} has no effect on a PADO ant, whose nodes only move, turn and look ahead."
            for key in ("functions", "memory")
            if getattr(self, key) != getattr(usual, key)
        ]

    def for_warmup(self) -> Self:
        return super().for_warmup().model_copy(update={"visits": 1})

    def representation(self, problem: "Problem", rng: "Stream") -> "Representation":
        from sgp.engines.graphs.pado import Flow

        return Flow(self, problem.machine, len(problem.input_names), rng)  # type: ignore[attr-defined]  # the engine's

    def build(self, problem: "Problem", site: IslandContext) -> Engine:
        from sgp.engines.graphs.pado_engine import PadoEngine

        return PadoEngine(self, problem, site)
