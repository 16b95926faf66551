"""The settings of the representations whose genomes are graphs."""

from typing import Annotated

from pydantic import Field

from sgp.core.settings import Count
from sgp.genomes.language import Bounds, LanguageSettings

MOST_VISITS, MOST_CELLS = 1_000_000, 1024
MOST_NODES = 20_000_000  # in all the genomes of an island
NodeCount = Annotated[int, Field(ge=1, le=10_000)]


class CartesianSettings(LanguageSettings):
    """The settings that Cartesian genomes read."""

    length: int = Field(100, ge=1, le=100_000)
    """The nodes in the row."""
    levels_back: Count | None = None
    """A node reads terminals, and so many of the nodes just before it; null for all of them."""
    gene_rate: float = Field(0.03, ge=1e-9, le=1)
    """The chance that mutation redraws each gene."""


class PadoSettings(LanguageSettings):
    """The settings that PADO graphs read."""

    initial_nodes: Bounds[NodeCount] = (4, 32)
    """[low,high]: the nodes in a first graph, up to max_nodes."""
    max_nodes: NodeCount = 32
    """The most nodes in a graph."""
    visits: int | None = Field(None, ge=1, le=MOST_VISITS)
    """A run ends after so many visits to nodes. By default 100 for each row, or 10 for each step that an ant has."""
    memory: int = Field(20, ge=1, le=MOST_CELLS)
    """The cells of indexed memory. Cell 0 holds the answer."""
