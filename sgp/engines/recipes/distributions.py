"""The engines that learn a distribution of programs."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sgp.core.settings import Count, PopulationSize, Probability
from sgp.engines.distributions.recipe import SelectingRecipe, StepwiseRecipe, TableCount
from sgp.engines.distributions.settings import Fraction
from sgp.errors import InputError
from sgp.search.recipe import register_engine

if TYPE_CHECKING:
    from sgp.engines.distributions.distribution import Distribution
    from sgp.engines.distributions.language import SampledLanguage


@register_engine
class PipeRecipe(StepwiseRecipe):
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

    def distribution(self, language: "SampledLanguage") -> "Distribution":
        from sgp.engines.distributions.incremental import PrototypeTree
        from sgp.engines.distributions.pipe import PipeRates

        rates = PipeRates(*(getattr(self, name) for name in PipeRates._fields))
        return PrototypeTree(language, self.max_tables, rates, self.context == "parent", self.constant_threshold)


@register_engine
class AntsRecipe(StepwiseRecipe):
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

    def distribution(self, language: "SampledLanguage") -> "Distribution":
        from sgp.engines.distributions.incremental import Pheromone

        by_place, follows_the_best = self.context == "position", self.deposit == "best"
        return Pheromone(language, self.max_tables, by_place, follows_the_best, self.evaporation, self.pheromone)


class FrequencyRecipe(SelectingRecipe):
    """Moves a stochastic grammar towards the frequencies of the training samples' choices."""

    learning_rate: float = Field(0.3, gt=0, le=1)
    """How far probabilities move, each generation, towards the frequencies in the training samples."""
    exploration: Probability = 0.02
    """How far they then move back towards those before any learning."""


@register_engine
class ScfgRecipe(FrequencyRecipe):
    """A stochastic context-free grammar, which learns how often the best programs use each alternative."""

    name: Literal["scfg"] = "scfg"
    context: Literal["none", "depth"] = "depth"
    """A rule has one table of probabilities, or one for each depth."""

    def distribution(self, language: "SampledLanguage") -> "Distribution":
        from sgp.engines.distributions.frequencies import Frequencies

        return Frequencies(language, self.learning_rate, self.exploration, by_depth=self.context == "depth")


@register_engine
class PeelRecipe(FrequencyRecipe):
    """After PEEL: a stochastic grammar whose tables are split, as it learns, by depth and then by position."""

    name: Literal["peel"] = "peel"
    split_interval: Count = 5
    """The generations between splits."""
    max_tables: TableCount = 200
    """No split makes more tables than this."""

    def distribution(self, language: "SampledLanguage") -> "Distribution":
        from sgp.engines.distributions.splitting import SplittingFrequencies

        return SplittingFrequencies(
            language, self.learning_rate, self.exploration, self.split_interval, self.max_tables
        )

    def for_warmup(self) -> Self:
        return super().for_warmup().model_copy(update={"split_interval": 1})


@register_engine
class GmpeRecipe(SelectingRecipe):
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

    def distribution(self, language: "SampledLanguage") -> "Distribution":
        from sgp.engines.distributions.induction import Induction

        return Induction(language, self.sample_weight, self.patience, self.exploration)
