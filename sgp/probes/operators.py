"""The probes that compare children with their parents, as parts of a search: `locality`, `geometry` and `semantics`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgp.probes import geometry, locality
from sgp.probes.semantics import SemanticsTally
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest
from sgp.search.search import Probe, Search
from sgp.search.variation import Offspring
from sgp.trees.representation import Trees


class OperatorUse(NamedTuple):
    """The programs that one operator took and gave. An invalid one is empty."""

    operator: str
    parents: Forest
    children: Forest
    donors: Forest | None = None  # of a crossover


def operator_uses(search: Search, offspring: Offspring) -> Iterator[OperatorUse]:
    """Yields what each operator did to a batch. A mutation after crossover is measured against the crossed child."""
    genotype_map, (_, parents, crossing, donors) = search.population.genotype_map, offspring.matches

    def programs(genomes: Forest) -> Forest:
        return genotype_map.valid_programs(genotype_map.express(genomes))

    if (crossover := search.representation.crossover) and offspring.crossed:
        roots, mates = (programs(search.population.take(places).genomes) for places in (parents[crossing], donors))
        yield OperatorUse(f"{crossover[0]} crossover", roots, programs(offspring.crossed), mates)
    for operator, _, originals, mutants in offspring.mutations:
        yield OperatorUse(f"{operator} mutation", programs(originals), programs(mutants))


class LocalityProbe(Probe):
    """Writes the table `locality`."""

    def after_variation(self, search: Search, offspring: Offspring) -> None:
        for operator, parents, children, _ in operator_uses(search, offspring):
            search.rows["locality"] += locality.rows(search.problem, operator, parents, children)


class GeometryProbe(Probe):
    """Writes the table `geometry`, for crossover in tree GP."""

    def __init__(self, problem: SupervisedProblem) -> None:
        self._problem = problem

    def after_variation(self, search: Search, offspring: Offspring) -> None:
        for _, parents, children, donors in operator_uses(search, offspring):
            if donors:
                crossing = offspring.matches.crossing
                search.rows["geometry"] += geometry.rows(
                    self._problem, "crossover", crossing, children, parents, donors
                )


class SemanticsProbe(Probe):
    """Writes the table `semantics`."""

    def __init__(self, problem: SupervisedProblem) -> None:
        self._problem = problem

    def begin_generation(self, search: Search) -> None:
        self._semantics = SemanticsTally(self._problem)

    def after_variation(self, search: Search, offspring: Offspring) -> None:
        if isinstance(trees := search.representation, Trees) and offspring.mating:
            self._semantics.add_edits(search.population.stored, offspring, trees)
            return
        for _, parents, children, donors in operator_uses(search, offspring):
            family = [children, parents] if donors is None else [children, parents, donors]
            valid = np.flatnonzero(np.all([programs.sizes for programs in family], axis=0))
            add = self._semantics.add_mutations if donors is None else self._semantics.add_crossovers
            add(*(programs.take(valid) for programs in family))

    def end_generation(self, search: Search) -> None:
        population = search.population
        if len(valid := np.flatnonzero(population.sizes)):
            row = self._semantics.row(population.programs.take(valid), search.true_errors(population)[valid])
            search.rows["semantics"].append(row)
