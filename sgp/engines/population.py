"""The recipes that most engines start from. They choose every part but the representation from the settings."""

import json
from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from sgp.core.context import IslandContext
from sgp.fitting.settings import FittingSettings
from sgp.genomes.genotype_map import GenotypeMap, IndirectMap
from sgp.genomes.language import LanguageSettings
from sgp.genomes.representation import Representation
from sgp.probes.individuals import IndividualsProbe, ValidityProbe, program_rows
from sgp.problems.capabilities import Needs, check
from sgp.problems.problem import BaseProblem
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest
from sgp.randomness import Stream
from sgp.search.families import FamilyCompetition
from sgp.search.footprint import SAMPLED_INDIVIDUALS, Footprint
from sgp.search.hill_climber import HillClimber
from sgp.search.migration import Migration
from sgp.search.parsimony import ParsimonyPressure
from sgp.search.recipe import Recipe
from sgp.search.search import LocalSearch, Probe, Search, Stage, Strategy
from sgp.search.settings import BREEDING, CLIMBING, StrategySettings
from sgp.search.stages import RejectCrossovers, Tarpeian
from sgp.search.strategies import Generational, MuPlusLambda, SteadyState
from sgp.selection.selector import Selector, selector_for

_USUAL_LENGTH = 2000  # no first genome has more nodes or instructions, unless a setting asks for it
_MOST_WORDS_IN_A_NODE = 10  # with its part of the program
_SAMPLED_WORDS = 20_000_000
_LARGEST_REFINED = 1000  # nodes: a genome that reuses results can stand for a tree far too large to fit


class PopulationRecipe(StrategySettings, LanguageSettings, Recipe):
    """Breeds a population, or climbs, on any representation. Override a method to change one kind of part."""

    # Settings that change no genome's meaning, so that islands that differ only in these exchange genomes as they are.
    operator_settings: ClassVar[set[str]] = BREEDING | CLIMBING | {"climb"}

    @abstractmethod
    def representation(self, problem: BaseProblem, rng: Stream) -> Representation:
        """Returns the representation, whose operators draw from `rng`."""

    def build(self, problem: BaseProblem, island: IslandContext) -> Search:
        check(self.needs(), problem.offer())
        return self.in_effect(problem).assemble(problem, island)

    def assemble(self, problem: BaseProblem, island: IslandContext) -> Search:
        """Puts the parts together."""
        local_search = self.local_search(problem, island)
        problem = local_search.problem if local_search else problem
        selector = self.selector(problem, island)
        genotype_map = self.genotype_map(problem, island, selector, local_search)
        probes = self.probes(problem, island, genotype_map)
        strategy = self.strategy(problem, island, genotype_map)
        stages = [*(local_search.stages if local_search else ()), *self.stages(genotype_map)]
        scoring = local_search.scoring(selector.scored) if local_search else None
        return Search(self, problem, island, genotype_map, selector, strategy, stages, probes, local_search, scoring)

    def selector(self, problem: BaseProblem, island: IslandContext) -> Selector:
        return selector_for(self, problem, island)

    def genotype_map(
        self, problem: BaseProblem, island: IslandContext, selector: Selector, local_search: LocalSearch | None
    ) -> GenotypeMap:
        representation = self.representation(problem, island.rng)
        return IndirectMap(representation, self, needs_trees=problem.needs_trees or local_search is not None)

    def strategy(self, problem: BaseProblem, island: IslandContext, genotype_map: GenotypeMap) -> Strategy:
        if self.climb:
            return HillClimber()
        if self.replacement == "plus":
            return MuPlusLambda(self.offspring or self.population)
        if self.replacement == "steady_state":
            return SteadyState(self.offspring or 1, self.tournament_size)
        return FamilyCompetition() if self.families else Generational()

    def stages(self, genotype_map: GenotypeMap) -> list[Stage]:
        """Returns the stages in the order in which children meet them, after those of any local search."""
        stages: list[Stage] = []
        if self.covariant_parsimony or (self.parsimony and "parsimony" in self.method.settings):
            stages.append(ParsimonyPressure(self.covariant_parsimony))
        if self.tarpeian:
            stages.append(Tarpeian(self.tarpeian))
        if self.reject_crossovers:
            stages.append(RejectCrossovers(rejects_ties=self.reject_crossovers == "not_better"))
        return stages

    def local_search(self, problem: BaseProblem, island: IslandContext) -> LocalSearch | None:
        return None

    def probes(self, problem: BaseProblem, island: IslandContext, genotype_map: GenotypeMap) -> list[Probe]:
        """Returns those that `island.tables` asks for."""
        probes: list[Probe] = [ValidityProbe()] if genotype_map.can_fail else []
        wanted = set(island.tables) if genotype_map.representation.has_programs else set()
        if "individuals" in wanted:
            probes.append(IndividualsProbe())
        if wanted & {"locality", "semantics"}:
            from sgp.probes.operators import LocalityProbe, SemanticsProbe

            probes += [LocalityProbe()] if "locality" in wanted else []
            if "semantics" in wanted and (rows := problem.offering(SupervisedProblem)):
                probes.append(SemanticsProbe(rows))
        return probes

    def build_migration(self, search: Search) -> Migration:
        return Migration(search, self.in_effect(search.problem).form(), lifts_own_engine=True)

    def program_rows(self, search: Search) -> list[tuple]:
        return program_rows(search)

    def in_effect(self, problem: BaseProblem) -> Self:
        """Returns the settings that the parts are given. A climber's have no trace of the settings of breeding."""
        if not self.climb:
            return self
        neutral = {key: StrategySettings.model_fields[key].default for key in BREEDING}
        return self.model_copy(update=neutral | {"population": self.first_individuals, "elites": 0})

    def form(self) -> str:
        """Returns a text that is equal for islands on which a genome means the same, and keeps to the same limits."""
        return json.dumps({key: value for key, value in self.identity().items() if key not in self.operator_settings})

    @property
    def individuals(self) -> int:
        return 1 if self.climb else self.population

    @classmethod
    def paced(cls, evaluations: int) -> dict[str, Any]:
        return {"population": evaluations, "steps": evaluations}

    def for_warmup(self) -> Self:
        # One child a step beside one elite is a loop of its own, which only the runs that use it should compile.
        step = 2 if self.replacement == "steady_state" and max(self.offspring or 1, self.elites) > 1 else None
        small = {"population": 24, "elites": 1, "offspring": step, "steps": 24, "children": min(self.children, 4)}
        return self.model_copy(update=small | {"mutation_rate": 1.0, "one_operator": False})

    def footprint_of(self, search: Search, is_sampled: bool) -> Footprint:
        settings, words = self.in_effect(search.problem), float(_MOST_WORDS_IN_A_NODE * self.longest_first(search))
        if is_sampled:
            count = min(settings.population, SAMPLED_INDIVIDUALS, int(_SAMPLED_WORDS // words) + 1)
            words = search.population.genotype_map.express(settings.sample_genomes(search, count)).nodes / count
        return Footprint.of_population(max(settings.largest_pool, self.children * self.climb), words)

    def longest_first(self, search: Search) -> int:
        """Returns a bound on the nodes or instructions of a first genome."""
        return int(max([_USUAL_LENGTH, *(np.max(getattr(self, key) or 0) for key in self.size_settings)]))

    def sample_genomes(self, search: Search, count: int) -> Forest:
        """Returns genomes as large as any that generation 0 draws, including those that it discards."""
        return search.representation.first_genomes(count)


class ExpressionRecipe(FittingSettings, PopulationRecipe):
    """For representations whose programs are expressions, which can also be simplified and have constants fitted."""

    def needs(self) -> dict[str, Needs]:
        return super().needs() | self.fitting_needs()

    def in_effect(self, problem: BaseProblem) -> Self:
        settings = super().in_effect(problem)
        if self.refines and self.max_size is None:
            return settings.model_copy(update={"max_size": _LARGEST_REFINED})
        return settings

    def local_search(self, problem: BaseProblem, island: IslandContext) -> LocalSearch | None:
        if not self.refines:
            return None
        from sgp.fitting.constant_fitting import ConstantFitting

        return ConstantFitting(self, problem, island.seed, self.given_programs(problem))

    def given_programs(self, problem: BaseProblem) -> Forest:
        """Returns the programs that the user wrote for generation 0."""
        return Forest.of([])

    def selector(self, problem: BaseProblem, island: IslandContext) -> Selector:
        if self.selection == "nsga2" and self.replacement == "plus" and self.fit_steps:
            from sgp.fitting.nsga2 import FittedNsga2

            return FittedNsga2(self, problem, island)
        return super().selector(problem, island)
