"""The probes `locality`, `geometry` and `semantics`, for children that are templates over their parents' outputs."""

from collections.abc import Collection

import numpy as np

from sgp.engines.geometric.generational import ParentsAsInputs
from sgp.engines.geometric.representation import GeometricRepresentation, records_of
from sgp.probes import geometry, locality
from sgp.probes.semantics import SemanticsTally
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.leaves import input_leaves
from sgp.search.search import Probe, Search
from sgp.search.variation import Offspring

_PROBED_MUTANTS = 100  # of a climber, in a generation


class _TemplateProbe(Probe):
    def __init__(self, representation: ParentsAsInputs) -> None:
        self._representation, self._problem = representation, representation.with_parents

    def _crossovers(self, search: Search, offspring: Offspring) -> tuple[Forest, Forest, Forest]:
        """Returns the children of crossover, before their mutation, and then their root parents and their donors."""
        _, parents, crossing, donors = offspring.matches
        first, second = (self._representation.operands(search.population, each) for each in (parents[crossing], donors))
        assert offspring.crossed is not None
        return offspring.crossed, first, second


class TemplateLocality(_TemplateProbe):
    """Measures whole programs: a leaf that stands for a parent counts as all of that parent's nodes."""

    def after_variation(self, search: Search, offspring: Offspring) -> None:
        (_, parents, crossing, donors), ((_, mutating, originals, mutants),) = offspring.matches, offspring.mutations
        crossed, first, _ = self._crossovers(search, offspring)
        beyond_leaf = (search.population.sizes - 1) * self._representation.operators.points_at_parents
        hidden, rows = beyond_leaf[parents], search.rows["locality"]
        mixed = hidden[crossing] + beyond_leaf[donors]
        rows += locality.rows(self._problem, "geometric crossover", first, crossed, (hidden[crossing], mixed))
        hidden[crossing] = mixed
        rows += locality.rows(self._problem, "geometric mutation", originals, mutants, (hidden[mutating],) * 2)


class TemplateGeometry(_TemplateProbe):
    """Measures mutation as well as crossover."""

    def after_variation(self, search: Search, offspring: Offspring) -> None:
        ((_, mutating, originals, mutants),), rows = offspring.mutations, search.rows["geometry"]
        rows += geometry.rows(
            self._problem, "crossover", offspring.matches.crossing, *self._crossovers(search, offspring)
        )
        rows += geometry.rows(self._problem, "mutation", mutating, mutants, originals)


class TemplateSemantics(_TemplateProbe):
    """Samples the parents' outputs before the children's take their place, and the children's afterwards."""

    def after_variation(self, search: Search, offspring: Offspring) -> None:
        ((_, _, originals, mutants),), self._semantics = offspring.mutations, SemanticsTally(self._problem)
        self._semantics.add_crossovers(*self._crossovers(search, offspring))
        self._semantics.add_mutations(mutants, originals)

    def end_generation(self, search: Search) -> None:
        semantics, population = (
            self._semantics if search.generation else SemanticsTally(self._problem),
            search.population,
        )
        search.rows["semantics"].append(semantics.row(population.programs, population.errors, self._problem))


def template_probes(representation: ParentsAsInputs, tables: Collection[str]) -> list[Probe]:
    """Returns the probes of `gsgp` that write these tables."""
    kinds = {"locality": TemplateLocality, "geometry": TemplateGeometry, "semantics": TemplateSemantics}
    return [kind(representation) for table, kind in kinds.items() if table in tables]


class ClimbLocality(Probe):
    """A climber's steps are compiled, so this measures mutants of its own, and then puts the random stream back."""

    def __init__(self, representation: GeometricRepresentation) -> None:
        self._representation = representation

    def begin_generation(self, search: Search) -> None:
        if not search.generation:
            return
        representation, stream = self._representation, search.rng.copy()
        problem, parent, hidden = representation.problem, search.population.programs, 0.0
        if representation.operators.points_at_parents:
            program = Forest.of([listings.program_of(representation.graph(records_of(search.population)[0]))])
            problem = problem.on(np.concatenate([problem.inputs, problem.vectors(program)]))
            parent, hidden = input_leaves(np.array([representation.inputs])), listings.measured(program)[0][0] - 1
        parents = parent.take(np.zeros(min(search.settings.steps, _PROBED_MUTANTS), np.int64))
        mutants = representation.operators.mutated(parents)
        search.rows["locality"] = locality.rows(problem, "geometric mutation", parents, mutants, (hidden, hidden))
        search.rng[:] = stream
