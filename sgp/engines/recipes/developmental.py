"""The engines whose genomes grow their programs: L-systems and cellular encoding."""

from typing import ClassVar, Literal

from sgp.engines.developmental.settings import CellularSettings, LSystemSettings
from sgp.engines.population import ExpressionRecipe
from sgp.genomes.representation import Representation
from sgp.problems.capabilities import BEYOND_TREES, Needs
from sgp.problems.problem import BaseProblem
from sgp.randomness import Stream
from sgp.search.recipe import register_engine


@register_engine
class LSystemRecipe(LSystemSettings, ExpressionRecipe):
    """L-systems: an axiom tree, whose symbols are all rewritten by evolved rules some number of times."""

    name: Literal["lsystem"] = "lsystem"

    problem_needs: ClassVar[Needs] = Needs(cannot_take=BEYOND_TREES)
    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth", "max_length")

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.developmental.lsystem import LSystems

        return LSystems(self, problem, rng)


@register_engine
class CellularRecipe(CellularSettings, ExpressionRecipe):
    """Cellular encoding: a tree of edits that divide one cell into a circuit of gates."""

    name: Literal["cellular"] = "cellular"

    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth", "max_length")

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.developmental.cellular import CellularEncoding

        return CellularEncoding(self, problem, rng)
