"""The settings of every engine that breeds a population, whatever its genomes are."""

from typing import Literal, Self

from pydantic import model_validator

from sgp.core.settings import Count, Probability
from sgp.errors import InputError
from sgp.search.engine import Population
from sgp.selection.settings import SelectionSettings

_COMPARE_ERRORS = ("tarpeian", "equalisation", "reject_crossovers", "families")  # in the engines that have them


class LoopSettings(SelectionSettings):
    population: Population = 500
    """Programs on each island."""

    crossover_rate: Probability = 0.9
    """The chance that a child comes from crossover, and is not a copy of its parent."""
    mutation_rate: Probability = 0.25
    """The chance that a child is then mutated."""
    one_operator: bool = False
    """A child comes from crossover or from mutation, never both: the two rates are then shares of all children."""

    replacement: Literal["generational", "steady_state", "plus"] = "generational"
    """Children replace all but the elites; or the losers of tournaments; or compete with their parents, as (μ+λ)."""
    offspring: Population | None = None
    """Children in a step: by default 1 for steady_state, and the population for plus."""

    @model_validator(mode="after")
    def _has_room_for_children(self) -> Self:
        if self.replacement != "plus" and self.elites >= self.population:
            raise InputError(f"engine.elites={self.elites} leaves no place for children in {self.population} programs")
        if self.replacement == "steady_state" and (self.offspring or 1) > self.population - self.elites:
            raise InputError(f"engine.offspring={self.offspring} is more than the population less its elites")
        if self.replacement == "generational" and self.offspring is not None:
            raise InputError("engine.offspring needs engine.replacement=steady_state or plus")
        return self

    @model_validator(mode="after")
    def _has_the_errors_it_needs(self) -> Self:
        needing = [key for key in _COMPARE_ERRORS if getattr(self, key, None)]
        needing += ["replacement=steady_state"] * (self.replacement == "steady_state")
        if self.screens and needing:
            raise InputError(
                f"engine.{needing[0]} needs every program run on every case; do without it, or set engine.case_share=1"
            )
        return self

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.one_operator and self.crossover_rate + self.mutation_rate > 1 + 1e-9:
            raise InputError(
                f"engine.crossover_rate={self.crossover_rate} and engine.mutation_rate={self.mutation_rate} add up to "
                "more than 1; lower one, or set engine.one_operator=false"
            )
        return self

    def unused(self) -> set[str]:
        """Elites count even under plus, since no immigrant displaces them."""
        return super().unused() - ({"tournament_size"} if self.replacement == "steady_state" else set())

    @property
    def individuals(self) -> int:
        return self.population

    @property
    def mutation_chance(self) -> float:
        """For a child that may be mutated."""
        rate = self.mutation_rate
        return rate / max(rate, 1 - self.crossover_rate) if self.one_operator and rate else rate

    @property
    def largest_pool(self) -> int:
        return self.population + (self.evaluations_in(1) if self.replacement == "plus" else 0)

    @property
    def most_protected(self) -> int:
        return self.population - (self.offspring or 1) if self.replacement == "steady_state" else self.population // 2

    def for_warmup(self) -> Self:
        # One child a step beside one elite is a loop of its own, which only the runs that use it should compile.
        step = 2 if self.replacement == "steady_state" and max(self.offspring or 1, self.elites) > 1 else None
        operators = {"mutation_rate": 1.0, "one_operator": False}
        return self.model_copy(update={"population": 24, "elites": 1, "offspring": step, **operators})

    def evaluations_in(self, generation: int) -> Count:
        return self.offspring or self.population if generation and self.replacement == "plus" else self.population
