"""The semantic stochastic hill climber."""

from typing import Any, Literal, Self

from sgp.core.context import IslandContext
from sgp.core.settings import Count
from sgp.engines.geometric.recipe import GeometricRecipe
from sgp.problems.capabilities import check
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.search.footprint import Footprint
from sgp.search.hill_climber import HillClimber
from sgp.search.recipe import register_engine
from sgp.search.search import Probe, Search
from sgp.search.settings import StrategySettings
from sgp.selection.selector import Selector


@register_engine
class SshcRecipe(GeometricRecipe):
    """The semantic stochastic hill climber: one program, mutated once a step."""

    name: Literal["sshc"] = "sshc"
    accept_ties: bool = False
    """Keep a mutant that is no worse, and not only one that is better."""
    steps: Count = 1000
    """The steps in a generation. Generation 0 is the first program alone."""
    stop_when_stuck: bool = True
    """Stop a run that can never succeed, once no step could lower its error."""

    def build(self, problem: BaseProblem, island: IslandContext) -> Search:
        from sgp.engines.geometric.block_climb import BlockClimb, BlockWrites
        from sgp.engines.geometric.climb import GeometricClimb
        from sgp.engines.geometric.real_climb import real_climb
        from sgp.engines.geometric.representation import AncestryMap
        from sgp.semantic.forcing import forcing_operators

        check(self.needs_by_part(), problem.offer())
        if finite := problem.offering(FiniteValuedProblem):
            writes = BlockWrites(forcing_operators(self, finite, island, individuals=1), finite, island.island)
            climb: GeometricClimb = BlockClimb(writes, self.stop_when_stuck)
        else:
            regression = problem.require(Regression, "engine=sshc")
            climb = real_climb(self, regression, island, self.stop_when_stuck)
            problem = regression.on(regression.inputs)  # so that the founder too is scored by its outputs alone
        probes: list[Probe] = []
        if "locality" in island.tables:
            from sgp.engines.geometric.probes import ClimbLocality

            probes.append(ClimbLocality(climb.representation))
        settings = StrategySettings.model_construct(
            name=self.name, climb=True, population=1, elites=0, steps=self.steps, neutral_drift=self.accept_ties
        )
        genotype_map, selector = AncestryMap(climb.representation), Selector(settings, problem, island)
        return Search(settings, problem, island, genotype_map, selector, HillClimber(climb), probes=probes)

    @property
    def individuals(self) -> int:
        return 1

    def evaluations_in(self, generation: int) -> int:
        return self.steps if generation else 1

    @classmethod
    def paced(cls, evaluations: int) -> dict[str, Any]:
        return {"steps": evaluations}

    def footprint_of(self, search: Search, is_sampled: bool) -> Footprint:
        return Footprint()

    def for_warmup(self) -> Self:
        return self.model_copy(update={"steps": 200, "accept_ties": True})
