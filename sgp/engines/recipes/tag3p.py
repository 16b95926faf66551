"""TAG3P and its hill climber."""

from typing import ClassVar, Literal

from sgp.core.context import IslandContext
from sgp.engines.grammars.recipe import GrammarPopulationRecipe
from sgp.engines.population import PopulationRecipe
from sgp.engines.tag.settings import Mutation, TagSettings
from sgp.genomes.genotype_map import GenotypeMap
from sgp.genomes.representation import Representation
from sgp.problems.capabilities import Capability
from sgp.problems.problem import BaseProblem
from sgp.randomness import Stream
from sgp.search.hill_climber import HillClimber, is_probed
from sgp.search.recipe import register_engine
from sgp.search.search import Stage, Strategy
from sgp.search.stages import RejectInvalid


@register_engine
class Tag3pRecipe(TagSettings, GrammarPopulationRecipe):
    """TAG3P: trees of adjunctions in a tree-adjoining grammar, bred or hill-climbed."""

    name: Literal["tag3p"] = "tag3p"

    size_settings: ClassVar[tuple[str, ...]] = ("initial_trees", "min_trees")
    operator_settings: ClassVar[set[str]] = PopulationRecipe.operator_settings | {
        *("initial_trees", "mutation", "mutation_trees", "attempts")
    }

    @property
    def mutations(self) -> list[Mutation]:
        """engine.mutation, or its default."""
        return self.mutation or (
            ["insertion", "deletion"] if self.climb else ["subtree", "insertion", "deletion", "lexeme"]
        )

    def unused(self) -> set[str]:
        mutations = self.mutations if self.mutates else []
        matters = {"initial_depth": False, "mutation": bool(mutations), "mutation_trees": "subtree" in mutations}
        return super().unused() | {key for key, is_used in matters.items() if not is_used}

    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        from sgp.engines.tag.representation import Adjunctions

        first_trees = self.initial_trees or ((1, 1) if self.climb else (2, 40))
        return Adjunctions(self, problem, rng, self.mutations, first_trees)

    def strategy(self, problem: BaseProblem, island: IslandContext, genotype_map: GenotypeMap) -> Strategy:
        if not self.climb:
            return super().strategy(problem, island, genotype_map)
        is_usual = self.rules is None and not self.max_derivation_depth and self.children == 1 and self.neutral_drift
        if is_usual and not is_probed(island) and Capability.TARGET_SHAPE in problem.capabilities:
            from sgp.engines.tag.lid_climb import LidClimb

            return HillClimber(LidClimb(problem, self.mutations, self.max_depth))
        return HillClimber()

    def stages(self, genotype_map: GenotypeMap) -> list[Stage]:
        """Operators know only the bounds on size, so a child may be invalid in other ways."""
        return ([] if self.climb else [RejectInvalid()]) + super().stages(genotype_map)
