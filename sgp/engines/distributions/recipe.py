"""The bases of the recipes that learn a distribution. A subclass has only to say which distribution."""

import json
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, Self, cast

from pydantic import Field, model_validator

from sgp.core.context import IslandContext
from sgp.core.settings import PopulationSize
from sgp.engines.distributions.settings import DistributionSettings
from sgp.engines.grammars.recipe import GrammarRecipe
from sgp.genomes.genotype_map import GenotypeMap
from sgp.genomes.representation import Representation
from sgp.problems.problem import BaseProblem
from sgp.randomness import Stream
from sgp.search.footprint import Footprint
from sgp.search.search import Search, Stage, Strategy
from sgp.search.settings import BloatSettings, StrategySettings
from sgp.search.stages import Tarpeian

if TYPE_CHECKING:
    from sgp.engines.distributions.distribution import Distribution
    from sgp.engines.distributions.language import SampledLanguage
    from sgp.engines.distributions.representation import Samples

TableCount = Annotated[int, Field(ge=1, le=1_000_000)]


class DistributionRecipe(DistributionSettings, GrammarRecipe):
    """Samples programs from a distribution over derivations, instead of breeding them."""

    size_settings: ClassVar[tuple[str, ...]] = ("max_size", "max_tables")

    @abstractmethod
    def distribution(self, language: "SampledLanguage") -> "Distribution":
        """Returns the distribution before it has learned anything."""

    @model_validator(mode="after")
    def _strategy_is_possible(self) -> Self:
        self.strategy_settings()
        return self

    def strategy_settings(self) -> StrategySettings:
        shared = {key: value for key, value in self if key in StrategySettings.model_fields}
        return StrategySettings(**{"elites": 0, **shared})

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.distributions.language import SampledLanguage
        from sgp.engines.distributions.representation import Samples

        return Samples(self.distribution(SampledLanguage(self, problem)), rng)

    def form(self) -> str:
        """A derivation means the same whichever distribution drew it."""
        language = {key: value for key, value in self.identity().items() if key in GrammarRecipe.model_fields}
        return json.dumps(language | {"name": "samples"}, sort_keys=True)

    @property
    def individuals(self) -> int:
        return self.population

    def evaluations_in(self, generation: int) -> int:
        return self.population

    def for_warmup(self) -> Self:
        return self.model_copy(update={"population": 24})

    def footprint_of(self, search: Search, is_sampled: bool) -> Footprint:
        held, working = super().footprint_of(search, is_sampled)
        return Footprint(held + _distribution_of(search.representation).reserved_bytes(), working)

    def longest_first(self, search: Search) -> int:
        return _distribution_of(search.representation).space.size


class StepwiseRecipe(DistributionRecipe):
    """Learns after every few samples."""

    population: PopulationSize = 500
    """Programs sampled on each island in a recorded generation, which is a series of steps."""
    batch: PopulationSize = 1
    """Programs sampled in a step, after which the model learns."""
    max_tables: TableCount = 10_000
    """When the model has so many tables of probabilities, it forgets the half that it trained least recently."""

    def strategy(self, problem: BaseProblem, island: IslandContext, genotype_map: GenotypeMap) -> Strategy:
        from sgp.engines.distributions.stepwise import Stepwise

        distribution = _distribution_of(genotype_map.representation)
        return Stepwise(distribution, problem, min(self.batch, self.population), self.reject_undefined)

    def stages(self, genotype_map: GenotypeMap) -> list[Stage]:
        return [Tarpeian(self.tarpeian, by_last_generation=True)] if self.tarpeian else []


class SelectingRecipe(BloatSettings, DistributionRecipe):
    """Learns once a generation, from the training samples that selection chooses."""

    selection: str = "truncation"
    """How the training samples are chosen: the best, with truncation, or drawn by any selection of engine=tree."""
    truncation: float = Field(0.2, gt=0, le=1)
    """The number of training samples, as a share of the population."""

    keeps_training_samples: ClassVar[bool] = False

    def strategy(self, problem: BaseProblem, island: IslandContext, genotype_map: GenotypeMap) -> Strategy:
        from sgp.engines.distributions.strategies import SelectAndLearn

        distribution = _distribution_of(genotype_map.representation)
        return SelectAndLearn(distribution, self.training_samples, self.keeps_training_samples)

    @property
    def training_samples(self) -> int:
        return max(1, round(self.truncation * self.population))

    def unused(self) -> set[str]:
        return super().unused() - {"truncation"}

    def for_warmup(self) -> Self:
        return super().for_warmup().model_copy(update={"elites": 1, "truncation": 0.5})


def _distribution_of(representation: Representation) -> "Distribution":
    return cast("Samples", representation).distribution
