"""The settings of the representation whose genomes are sets of clauses."""

from pydantic import Field

from sgp.core.settings import Probability
from sgp.genomes.language import LanguageSettings
from sgp.search.settings import StrategySettings


class LogicSettings(StrategySettings, LanguageSettings):
    """The settings that sets of clauses read."""

    clauses: int = Field(16, ge=1, le=10_000)
    """The most clauses in a set."""
    generality: Probability | None = None
    """The chance that a new clause allows each value of each attribute. By default 0.75, or with more than 12 values
    in all, so that it rules out 3 on average."""
    functions: list[str] = Field(min_length=1)
    """They only decide how Boolean clauses spell negation for other islands: with not, or else with nand or nor."""
