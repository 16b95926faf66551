"""The settings of the geometric semantic engines."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field, model_validator

from sgp.core.context import IslandContext
from sgp.core.settings import Count, Probability
from sgp.errors import InputError
from sgp.genomes.language import Bounds
from sgp.problems.capabilities import BEYOND_GRAPHS, Capability, Needs, check
from sgp.search.footprint import Footprint
from sgp.search.recipe import Recipe, register_engine
from sgp.selection.settings import SelectionSettings

if TYPE_CHECKING:
    from sgp.problems.problem import BaseProblem

Depth = Annotated[int, Field(ge=0, le=12)]


class SemanticSettings(Recipe):
    functions: list[str] = Field(min_length=1)
    """The functions of random real and Boolean trees. The problem supplies the default."""
    constants: list[float] = []
    """Fixed constants of random trees, each a terminal."""
    random_constants: Bounds[float] | None = None
    """[low,high]: one more terminal, which takes a uniform value when it is drawn. The problem may supply a default."""
    random_depth: Depth = 3
    """The greatest depth of the random trees that operators grow."""

    founders: Literal["trees", "constant", "table"] = "trees"
    """The first programs: random trees; the constant 0, false or class 1; or uniformly random tables of outputs."""
    initial_depth: Bounds[Depth] = (2, 6)
    """[low,high]: the depths over which first trees are spread."""

    variant: Literal["bounded", "manhattan", "euclidean", "polynomial"] = "bounded"
    """Real programs. euclidean mixes parents by one random weight, and manhattan by a random function into [0, 1].
    bounded is manhattan whose mutation moves no output by more than the step. polynomial is euclidean on coefficients.
    """
    degree: int = Field(10, ge=1, le=100)
    """With variant=polynomial: the degree of every program and random function."""
    step: float = Field(1.0, gt=0)
    """Real mutation adds a step times the difference of two random functions."""
    random_step: bool = True
    """Draw each mutation's step uniformly from 0 to `step`."""

    block: Literal["point", "fixed", "alternative", "varying", "multiple_size"] = "point"
    """Boolean and classifier mutation forces the output wherever some variables have random values. They are: all;
    a set chosen once a run; one of several disjoint sets; a new set each time; or a new set of a new size.
    """
    block_variables: Count | None = None
    """The size of that set, which must be less than the number of inputs. By default 2 log2(rows) + 4, if that is."""

    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth", "random_depth", "degree")

    problem_needs: ClassVar[Needs] = Needs(
        Capability.TARGET_OUTPUTS, BEYOND_GRAPHS | Capability.FLOAT32, remedy="engine=tree"
    )

    def build_migration(self, search: Any) -> Any:
        return search

    def footprint_of(self, search: Any, is_sampled: bool) -> Footprint:
        return search.footprint(is_sampled)

    def unused(self) -> set[str]:
        matters = {
            "initial_depth": self.founders == "trees",
            "degree": self.variant == "polynomial",
            "block_variables": self.block not in ("point", "multiple_size"),
        }
        return {key for key, is_used in matters.items() if not is_used}


@register_engine
class GsgpSettings(SelectionSettings, SemanticSettings):
    """Geometric semantic GP (Moraglio, Krawiec and Johnson 2012), with a population."""

    name: Literal["gsgp"] = "gsgp"
    population: int = Field(100, ge=1, le=100_000)
    """Programs on each island."""
    crossover_rate: Probability = 0.5
    """The chance that a child comes from crossover, and is not a copy of its parent."""
    mutation_rate: Probability = 1.0
    """The chance that a child is then mutated."""
    mask: Literal["tree", "minterm"] = "tree"
    """What chooses between parents in Boolean crossover: a random tree, or a conjunction of a random set of inputs."""

    @model_validator(mode="after")
    def _has_room_for_children(self) -> "GsgpSettings":
        if self.elites >= self.population:
            raise InputError(f"engine.elites={self.elites} leaves no place for children in {self.population} programs")
        if self.method.keeps_programs:
            raise InputError(f"engine.selection={self.selection} needs programs, and engine=gsgp keeps only outputs")
        if self.screens:
            raise InputError("engine=gsgp keeps every program's outputs on every case; set engine.case_share=1")
        return self

    @property
    def individuals(self) -> int:
        return self.population

    def build(self, problem: "BaseProblem", site: IslandContext) -> Any:
        check(self.needs(), problem.offer())
        from sgp.semantic.population import Gsgp

        return Gsgp(self, problem, site)

    def evaluations_in(self, generation: int) -> int:
        return self.population

    def for_warmup(self) -> "GsgpSettings":
        return self.model_copy(update={"population": 24, "elites": 1, "crossover_rate": 0.5, "mutation_rate": 0.5})


@register_engine
class ClimberSettings(SemanticSettings):
    """The semantic stochastic hill climber: one program, mutated once a step."""

    name: Literal["sshc"] = "sshc"
    accept_ties: bool = False
    """Keep a mutant that is no worse, and not only one that is better."""
    steps: Count = 1000
    """The steps in a generation. Generation 0 is the first program alone."""
    stop_when_stuck: bool = True
    """Stop a run that can never succeed, once no step could lower its error."""

    @classmethod
    def paced(cls, evaluations: int) -> dict[str, Any]:
        return {"steps": evaluations}

    @property
    def individuals(self) -> int:
        return 1

    def build(self, problem: "BaseProblem", site: IslandContext) -> Any:
        check(self.needs(), problem.offer())
        from sgp.semantic.block_climber import BlockClimber
        from sgp.semantic.real_climber import RealClimber

        return RealClimber(self, problem, site) if problem.domain == "real" else BlockClimber(self, problem, site)

    def evaluations_in(self, generation: int) -> int:
        return self.steps if generation else 1

    def for_warmup(self) -> "ClimberSettings":
        return self.model_copy(update={"steps": 200, "accept_ties": True})
