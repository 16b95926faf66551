"""The settings of every engine that breeds a population, whatever its genomes are."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from sgp.engines.engine import EngineSettings, Population
from sgp.errors import InputError, unknown
from sgp.plugins.code import is_plugin, load
from sgp.selectors.catalogue import BY_ERROR, METHODS
from sgp.settings import Count, Natural, Probability


class LoopSettings(EngineSettings):
    population: Population = 500
    """Programs on each island."""

    selection: str = "tournament"
    """How parents are drawn: tournament, proportionate, truncation, uniform (which ignores fitness) or nsga2."""
    tournament_size: int = Field(5, ge=1, le=1_000_000)
    """Entrants in a tournament, drawn with replacement."""
    truncation: float = Field(0.5, gt=0, le=1)
    """The share of the population that truncation selection draws from."""

    crossover_rate: Probability = 0.9
    """The chance that a child comes from crossover, and is not a copy of its parent."""
    mutation_rate: Probability = 0.25
    """The chance that a child is then mutated."""

    replacement: Literal["generational", "steady_state", "plus"] = "generational"
    """Children replace all but the elites; or the losers of tournaments; or compete with their parents, as (μ+λ)."""
    elites: Natural = 1
    """The best programs, which survive unchanged."""
    offspring: Population | None = None
    """Children in a step: by default 1 for steady_state, and the population for plus."""

    parsimony: float = 0.0
    """A penalty for each node: added to the error in selection, or in proportionate selection taken from fitness."""

    @field_validator("selection")
    @classmethod
    def _selection_exists(cls, name: str) -> str:
        if is_plugin(name):
            load(name)
        elif name not in BY_ERROR and name not in METHODS:
            raise unknown("engine.selection", name, [*BY_ERROR, *METHODS])
        return name

    @model_validator(mode="after")
    def _has_room_for_children(self) -> Self:
        if self.replacement != "plus" and self.elites >= self.population:
            raise InputError(f"engine.elites={self.elites} leaves no place for children in {self.population} programs")
        if self.replacement == "steady_state" and (self.offspring or 1) > self.population - self.elites:
            raise InputError(f"engine.offspring={self.offspring} is more than the population less its elites")
        if self.replacement == "generational" and self.offspring is not None:
            raise InputError("engine.offspring needs engine.replacement=steady_state or plus")
        return self

    def unused(self) -> set[str]:
        matters = {
            "tournament_size": self.selection in ("tournament", "nsga2") or self.replacement == "steady_state",
            "truncation": self.selection == "truncation",
            "parsimony": self.selection in BY_ERROR,
            "elites": self.replacement != "plus",
        }
        return super().unused() | {key for key, is_used in matters.items() if not is_used}

    @property
    def individuals(self) -> int:
        return self.population

    def rehearsal(self) -> Self:
        return self.model_copy(update={"population": 24, "elites": 1, "offspring": None, "mutation_rate": 1.0})

    def evaluations_in(self, generation: int) -> Count:
        return self.offspring or self.population if generation and self.replacement == "plus" else self.population
