"""The settings of every engine whose genomes are not trees."""

import json
from abc import abstractmethod
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from sgp.errors import InputError
from sgp.search.engine import Engine, IslandContext
from sgp.search.language import LanguageSettings
from sgp.search.loop_settings import LoopSettings

if TYPE_CHECKING:
    from sgp.genomes.representation import Representation
    from sgp.problems.problem import Problem
    from sgp.randomness import Stream


class GenomeSettings(LoopSettings, LanguageSettings):
    families: bool = False
    """With replacement=generational: two parents and their two children of crossover pass on the best of the four,
    and the best that is strictly worse."""

    @model_validator(mode="after")
    def _pairs_parents_once(self) -> Self:
        if self.families and self.selection == "semantic_mates":
            raise InputError("engine.families pairs parents itself, unlike engine.selection=semantic_mates")
        return self

    @abstractmethod
    def representation(self, problem: "Problem", rng: "Stream") -> "Representation":
        """Refuses a problem that does not fit."""

    def build(self, problem: "Problem", site: IslandContext) -> Engine:
        from sgp.genomes.engine import GenomeEngine

        return GenomeEngine(self, problem, site)

    def as_first_drawn(self) -> Self:
        """Settings whose first genomes are as large as any that these draw, including those that these discard."""
        return self

    def form(self) -> str:
        """Equal for islands on which a genome means the same, and keeps to the same limits."""
        return json.dumps({key: value for key, value in self.identity().items() if key not in BREEDING})

    def unused(self) -> set[str]:
        if self.replacement != "generational":
            return super().unused() | {"families"}
        return super().unused() - ({"parsimony"} if self.families else set())


# The settings of the loop, as opposed to those that say what a genome means.
BREEDING = GenomeSettings.model_fields.keys() - LanguageSettings.model_fields.keys() - {"name"}
