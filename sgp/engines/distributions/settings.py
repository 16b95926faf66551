"""The settings of the engines that learn a distribution of programs."""

import json
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import Field, model_validator

from sgp.core.context import IslandContext
from sgp.core.settings import Count, PopulationSize, Probability
from sgp.engines.grammars.settings import GrammarLanguage, GrammarSettings
from sgp.errors import InputError
from sgp.genomes.genotype_map import GenotypeMap
from sgp.programs.forest import Forest
from sgp.search.footprint import Footprint
from sgp.search.migration import Migration
from sgp.search.recipe import register_engine
from sgp.search.search import Search, Strategy
from sgp.selection.settings import SelectionSettings

if TYPE_CHECKING:
    from sgp.engines.distributions.distribution import Distribution
    from sgp.engines.distributions.engine import Estimation
    from sgp.engines.distributions.language import Derivations
    from sgp.problems.problem import BaseProblem
    from sgp.randomness import Stream

Fraction = Annotated[float, Field(gt=0, lt=1)]
TableCount = Annotated[int, Field(ge=1, le=1_000_000)]


class SampleSettings(GrammarSettings):
    """What holds, scores and selects a distribution's samples."""

    _owner: "DistributionSettings"

    def representation(self, problem: "BaseProblem", rng: "Stream") -> "Derivations":
        from sgp.engines.distributions.language import Derivations

        return Derivations(self, problem)

    def strategy(self, problem: "BaseProblem", island: IslandContext, genotype_map: GenotypeMap) -> Strategy:
        return self._owner.learner(problem, cast("Derivations", genotype_map.representation))

    def form(self) -> str:
        """A derivation means the same whichever distribution drew it."""
        return json.dumps({**json.loads(super().form()), "name": "samples"})

    def longest_first(self, search: Search) -> int:
        return cast("Estimation", search.strategy).distribution.space.size

    def sample_genomes(self, search: Search, count: int) -> Forest:
        return cast("Estimation", search.strategy).distribution.sample(count, search.rng)


class DistributionSettings(GrammarLanguage):
    population: PopulationSize = 500
    """Programs on each island."""
    terminal_share: Fraction | None = None
    """Without a grammar: the chance of a terminal before any learning. By default just enough for trees to finish."""

    size_settings: ClassVar[tuple[str, ...]] = ("max_size", "max_tables")

    @model_validator(mode="after")
    def _samples_are_possible(self) -> Self:
        self.of_samples()
        return self

    def of_samples(self) -> SampleSettings:
        shared = {key: value for key, value in self if key in SampleSettings.model_fields and key != "grammar"}
        samples = SampleSettings(**{"elites": 0, **shared})
        samples._owner = self
        return samples

    def build(self, problem: "BaseProblem", island: IslandContext) -> Search:
        return self.of_samples().build(problem, island)

    def build_migration(self, search: Search) -> Migration:
        return self.of_samples().build_migration(search)

    def program_rows(self, search: Search) -> list[tuple]:
        return self.of_samples().program_rows(search)

    def footprint_of(self, search: Search, is_sampled: bool) -> Footprint:
        held, working = self.of_samples().footprint_of(search, is_sampled)
        return Footprint(held + cast("Estimation", search.strategy).distribution.reserved_bytes(), working)

    @abstractmethod
    def learner(self, problem: "BaseProblem", derivations: "Derivations") -> "Estimation": ...

    @abstractmethod
    def distribution(self, derivations: "Derivations") -> "Distribution": ...

    @property
    def individuals(self) -> int:
        return self.population

    def evaluations_in(self, generation: int) -> int:
        return self.population

    def unused(self) -> set[str]:
        return super().unused() | (set() if self.rules is None else {"terminal_share"})

    def for_warmup(self) -> Self:
        return self.model_copy(update={"population": 24})


class StepSettings(DistributionSettings):
    population: PopulationSize = 500
    """Programs sampled on each island in a recorded generation, which is a series of steps."""
    batch: PopulationSize = 1
    """Programs sampled in a step, after which the model learns."""
    max_tables: TableCount = 10_000
    """When the model has so many tables of probabilities, it forgets the half that it trained least recently."""

    def learner(self, problem: "BaseProblem", derivations: "Derivations") -> "Estimation":
        from sgp.engines.distributions.stepwise import Stepwise

        return Stepwise(self, problem, derivations)


@register_engine
class PipeSettings(StepSettings):
    """Probabilistic incremental program evolution: probabilities at each position of a tree, moved towards the best."""

    name: Literal["pipe"] = "pipe"
    batch: PopulationSize = 10
    terminal_share: Fraction | None = 0.8
    """Without a grammar: the chance of a terminal before any learning; null for just enough for trees to finish."""
    context: Literal["position", "parent"] = "position"
    """A node's probabilities depend on its position alone, or on its parent's symbol too."""
    learning_rate: Fraction = 0.01
    """A step makes its best program likelier by up to this share of what it lacks of certainty."""
    increment: float = Field(0.1, ge=1e-6, le=1)
    """It does so in passes, each of which moves every node by this times the learning rate."""
    error_offset: float = Field(1e-6, gt=0)
    """Added to the errors of the step's best and of the best so far, whose ratio scales the learning rate."""
    elitist_rate: float = Field(0.01, ge=0, le=0.99)
    """The chance that a step samples nothing, and learns from the best program so far."""
    mutation_chance: Probability = 0.4
    """Each probability at the best program's nodes mutates with this chance, over symbols times the root of size."""
    mutation_step: Probability = 0.4
    """A mutation raises a probability by this share of what it lacks of 1."""
    constant_threshold: Probability = 0.3
    """A position where a constant is likelier than this repeats the value that it learned."""
    prune_threshold: Probability = 0.999999
    """A position where a symbol becomes likelier than this forgets the arguments that the symbol does not take."""

    def distribution(self, derivations: "Derivations") -> "Distribution":
        from sgp.engines.distributions.incremental import Prototype

        return Prototype(self, derivations)


@register_engine
class AntsSettings(StepSettings):
    """Ant colony search: good programs lay pheromone on their choices, which later programs follow."""

    name: Literal["ants"] = "ants"
    context: Literal["position", "depth"] = "position"
    """Pheromone lies on each choice at each position of a tree, or at each depth."""
    deposit: Literal["best", "each"] = "best"
    """After each program, the best so far lays 1 on its choices; or that program lays 1 / (1 + its error)."""
    evaporation: float = Field(0.01, ge=0, lt=1)
    """The share of all pheromone that is lost after each program."""
    pheromone: tuple[Annotated[float, Field(gt=0, le=1)], Annotated[float, Field(ge=1, le=1e100)]] = (1.0, 100.0)
    """[low,high]: the limits of the pheromone on a choice, which starts at 1."""

    def distribution(self, derivations: "Derivations") -> "Distribution":
        from sgp.engines.distributions.incremental import Pheromone

        return Pheromone(self, derivations)


class SelectingSettings(SelectionSettings, DistributionSettings):
    selection: str = "truncation"
    """How the training samples are chosen: the best, with truncation, or drawn by any selection of engine=tree."""
    truncation: float = Field(0.2, gt=0, le=1)
    """The number of training samples, as a share of the population."""

    keeps_training_samples: ClassVar[bool] = False

    @property
    def training_samples(self) -> int:
        return max(1, round(self.truncation * self.population))

    def unused(self) -> set[str]:
        return super().unused() - {"truncation"}

    def for_warmup(self) -> Self:
        return super().for_warmup().model_copy(update={"elites": 1, "truncation": 0.5})

    def learner(self, problem: "BaseProblem", derivations: "Derivations") -> "Estimation":
        from sgp.engines.distributions.generational import SelectAndLearn

        return SelectAndLearn(self, derivations)


class FrequencySettings(SelectingSettings):
    learning_rate: float = Field(0.3, gt=0, le=1)
    """How far probabilities move, each generation, towards the frequencies in the training samples."""
    exploration: Probability = 0.02
    """How far they then move back towards those before any learning."""


@register_engine
class ScfgSettings(FrequencySettings):
    """A stochastic context-free grammar, which learns how often the best programs use each alternative."""

    name: Literal["scfg"] = "scfg"
    context: Literal["none", "depth"] = "depth"
    """A rule has one table of probabilities, or one for each depth."""

    def distribution(self, derivations: "Derivations") -> "Distribution":
        from sgp.engines.distributions.frequencies import Frequencies

        return Frequencies(self, derivations, by_depth=self.context == "depth")


@register_engine
class PeelSettings(FrequencySettings):
    """After PEEL: a stochastic grammar whose tables are split, as it learns, by depth and then by position."""

    name: Literal["peel"] = "peel"
    split_interval: Count = 5
    """The generations between splits."""
    max_tables: TableCount = 200
    """No split makes more tables than this."""

    def distribution(self, derivations: "Derivations") -> "Distribution":
        from sgp.engines.distributions.splitting import Splitting

        return Splitting(self, derivations)

    def for_warmup(self) -> Self:
        return super().for_warmup().model_copy(update={"split_interval": 1})


@register_engine
class GmpeSettings(SelectingSettings):
    """After GMPE: a grammar of just the best programs, generalised by merges that shorten its description."""

    name: Literal["gmpe"] = "gmpe"
    population: PopulationSize = 60
    truncation: float = Field(0.5, gt=0, le=1)
    """The share of the population that trains the grammar, and survives. New samples replace the rest."""
    sample_weight: int = Field(2, ge=1, le=20)
    """How often each training sample counts in the description. More keeps the grammar closer to the samples."""
    patience: int = Field(200, ge=0, le=1_000_000)
    """Learning ends when so many random merges in a row have failed."""
    exploration: Probability = 0.05
    """The chance, at each node of a sample, that its subtree comes from the original grammar."""

    keeps_training_samples: ClassVar[bool] = True

    @model_validator(mode="after")
    def _has_room_for_samples(self) -> Self:
        if self.training_samples >= self.population:
            raise InputError(f"engine.truncation={self.truncation} leaves no place for samples; lower it")
        if self.elites > self.training_samples:
            raise InputError(
                f"engine.elites={self.elites} is more than the {self.training_samples} training samples, "
                "which alone survive; lower it, or raise engine.truncation"
            )
        return self

    @classmethod
    def paced(cls, evaluations: int) -> dict[str, Any]:
        return {"population": 2 * evaluations}

    def evaluations_in(self, generation: int) -> int:
        return self.population - self.training_samples * (generation > 0)

    def distribution(self, derivations: "Derivations") -> "Distribution":
        from sgp.engines.distributions.induction import Induction

        return Induction(self, derivations)
