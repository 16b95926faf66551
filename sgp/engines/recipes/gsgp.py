"""Geometric semantic GP."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sgp.core.context import IslandContext
from sgp.core.settings import Probability
from sgp.engines.geometric.recipe import GeometricRecipe
from sgp.errors import InputError
from sgp.problems.capabilities import check
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.problems.problem import BaseProblem
from sgp.problems.supervised import SupervisedProblem
from sgp.search.footprint import Footprint
from sgp.search.recipe import register_engine
from sgp.search.search import Search, Stage
from sgp.search.settings import BloatSettings, StrategySettings
from sgp.search.stages import Tarpeian
from sgp.selection.selector import selector_for


@register_engine
class GsgpRecipe(BloatSettings, GeometricRecipe):
    """Geometric semantic GP (Moraglio, Krawiec and Johnson 2012), with a population."""

    name: Literal["gsgp"] = "gsgp"
    population: int = Field(100, ge=1, le=100_000)
    """Programs on each island."""
    crossover_rate: Probability = 0.5
    """The chance that a child comes from crossover, and is not a copy of its parent."""
    mutation_rate: Probability = 1.0
    """The chance that a child is then mutated."""
    mask: Literal["tree", "minterm"] = "tree"
    """What chooses between parents in Boolean crossover: a random tree, or a conjunction of a random set of inputs."""

    @model_validator(mode="after")
    def _selection_fits(self) -> Self:
        if self.elites >= self.population:
            raise InputError(f"engine.elites={self.elites} leaves no place for children in {self.population} programs")
        if self.method.keeps_programs:
            raise InputError(f"engine.selection={self.selection} needs programs, and engine=gsgp keeps only outputs")
        if self.screens:
            raise InputError("engine=gsgp keeps every program's outputs on every case; set engine.case_share=1")
        return self

    def build(self, problem: BaseProblem, island: IslandContext) -> Search:
        from sgp.engines.geometric.generational import GeometricGenerational, ParentsAsInputs
        from sgp.engines.geometric.representation import AncestryMap
        from sgp.semantic.forcing import forcing_operators
        from sgp.semantic.real import real_operators

        check(self.needs_by_part(), problem.offer())
        problem = problem.require(SupervisedProblem, "engine=gsgp")
        finite = problem.offering(FiniteValuedProblem)
        operators = (
            forcing_operators(self, finite, island, self.population, has_minterm_masks=self.mask == "minterm")
            if finite
            else real_operators(self, problem, island)
        )
        representation, probes = ParentsAsInputs(operators, problem, island.island, self.population), []
        if not {"locality", "geometry", "semantics"}.isdisjoint(island.tables):
            from sgp.engines.geometric.probes import template_probes

            probes = template_probes(representation, island.tables)
        settings = StrategySettings.model_construct(**self.model_dump(include=set(StrategySettings.model_fields)))
        selector, strategy = (
            selector_for(self, representation.with_parents, island),
            GeometricGenerational(representation),
        )
        return Search(settings, problem, island, AncestryMap(representation), selector, strategy, self.stages(), probes)

    def stages(self) -> list[Stage]:
        """Returns the stages in the order in which children meet them."""
        from sgp.search.parsimony import ParsimonyPressure

        stages: list[Stage] = [ParsimonyPressure(self.covariant_parsimony)] if self.covariant_parsimony else []
        return [*stages, Tarpeian(self.tarpeian)] if self.tarpeian else stages

    @property
    def individuals(self) -> int:
        return self.population

    def evaluations_in(self, generation: int) -> int:
        return self.population

    def footprint_of(self, search: Search, is_sampled: bool) -> Footprint:
        from sgp.engines.geometric.generational import ParentsAsInputs

        assert isinstance(search.representation, ParentsAsInputs)
        return search.representation.footprint(is_sampled)

    def for_warmup(self) -> Self:
        return self.model_copy(update={"population": 24, "elites": 1, "crossover_rate": 0.5, "mutation_rate": 0.5})
