"""Grammar-guided GP."""

from typing import Literal

from sgp.engines.grammars.recipe import GrammarPopulationRecipe
from sgp.engines.grammars.settings import GggpSettings
from sgp.genomes.representation import Representation
from sgp.problems.problem import BaseProblem
from sgp.randomness import Stream
from sgp.search.recipe import register_engine


@register_engine
class GggpRecipe(GggpSettings, GrammarPopulationRecipe):
    """Grammar-guided GP: derivation trees, with weighted alternatives and a meaning for each."""

    name: Literal["gggp"] = "gggp"

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.grammars.gggp import DerivationTrees

        return DerivationTrees(self, problem, rng)
