"""The settings that all engines that learn a distribution share."""

from typing import Annotated

from pydantic import Field

from sgp.core.settings import PopulationSize, Probability
from sgp.engines.grammars.settings import GrammarSettings

Fraction = Annotated[float, Field(gt=0, lt=1)]


class DistributionSettings(GrammarSettings):
    """How many programs are sampled, and from what language."""

    population: PopulationSize = 500
    """Programs on each island."""
    terminal_share: Fraction | None = None
    """Without a grammar: the chance of a terminal before any learning. By default just enough for trees to finish."""
    tarpeian: Probability = 0.0
    """The chance that a sample of more than the mean size ranks last without being evaluated."""

    def unused(self) -> set[str]:
        return super().unused() | (set() if self.rules is None else {"terminal_share"})
