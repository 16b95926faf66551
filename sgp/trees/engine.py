"""Tree GP, with its controls of bloat."""

import math
from typing import cast

import numpy as np

from sgp.errors import InputError
from sgp.probes import tree_rows
from sgp.problems.problem import Problem
from sgp.problems.supervised import Supervised
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.randomness import permutation, successes
from sgp.search.engine import Arrays, IslandContext, Migrants
from sgp.search.evolution import NOBODY, Evolution, Individuals
from sgp.search.footprint import Footprint
from sgp.selection.catalogue import BY_ERROR
from sgp.selection.mating import Mating
from sgp.trees import covariant, equalisation
from sgp.trees.breeder import TreeBreeder
from sgp.trees.brood import Brood
from sgp.trees.measures import Measures
from sgp.trees.settings import TreeSettings


class TreeEngine(Evolution):
    settings: TreeSettings
    form = "trees"

    def __init__(self, settings: TreeSettings, problem: Problem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        if settings.intron_deletion and not isinstance(problem, Supervised):
            raise InputError("engine.intron_deletion needs a problem with rows of inputs and a target")
        self.breeder = TreeBreeder(settings, problem, site.rng, self.selector)
        self._size_target = settings.covariant_parsimony and covariant.SizeTarget(settings.covariant_parsimony)
        self._first_mean, self._best_of_run = 0.0, math.inf
        self._compiled_births = None
        if settings.replacement == "steady_state" and type(self) is TreeEngine:
            from sgp.trees.steady import CompiledBirths

            self._compiled_births = CompiledBirths.where_possible(
                settings, problem, self.breeder.variation, site.tables
            )

    def programs_of(self, genomes: Forest) -> Forest:
        return genomes

    def next_generation(self) -> None:
        self._measures = Measures(self.settings, self._problem, self._tables, self.true_errors)
        if guide := self.breeder.guide:
            guide.begin(self.population)
        super().next_generation()
        if self._generation == 0:
            self._first_mean = self.mean_size()
        self._best_of_run = min(self._best_of_run, self.best_error())
        self._measures.close(self.rows, self.population)
        if guide and any(retries := guide.end()):
            self.rows["retries"].append(retries)
            self._charge(retries[0], self.mean_size())

    def footprint(self, is_sampled: bool) -> Footprint:
        return Footprint.of_population(self.settings.largest_pool, self.breeder.mean_early_size())

    def programs(self) -> list[tuple]:
        errors = self.true_errors()
        return tree_rows.programs(self.population, errors, self._problem.input_names) if len(errors) else []

    def state(self) -> Arrays:
        return {**super().state(), "past": np.array([self._generation, self._first_mean, self._best_of_run])}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._first_mean, self._best_of_run = state["past"][1:].tolist()

    def emigrants(self, chosen: np.ndarray) -> Migrants:
        trees = self.population.take(chosen).compact()
        return Migrants(self.form, self.true_errors(chosen), trees.sizes, {"words": trees.words})

    def refusals(self, party: Migrants) -> list[str | None]:
        return self.breeder.refusals(_trees_of(party))

    def admit(self, party: Migrants, members: np.ndarray, places: np.ndarray) -> None:
        self.settle(_trees_of(party).take(members), party.errors[members], places)

    def lift(self, program: Graph) -> np.ndarray | str:
        return self.breeder.lifted(program)

    def _first_genomes(self) -> Forest:
        return self.breeder.first_population()

    def _replace_all(self) -> None:
        if not self.settings.equalisation:
            return super()._replace_all()
        elites = self._elites()
        self.population, self.errors, self.lines = self._equalised(self._mating(elites), elites)

    def _replace_losers(self) -> None:
        if not self._compiled_births:
            return super()._replace_losers()
        price = self._measures.price(self._mating(), has_exact_odds=False)
        self._scored_lines.extend(self._compiled_births.generation(self, price.totals))

    def _mating(self, elites: np.ndarray = NOBODY) -> Mating:
        if self.settings.selection not in BY_ERROR:
            return super()._mating(elites)
        settings, sizes = self.settings, self.population.sizes
        parsimony, offset, target, is_within_reach = settings.parsimony, 0.0, None, None
        if self._size_target:
            target = self._size_target(self._generation, self._first_mean, self.mean_size())
            of_children = (target * len(sizes) - int(sizes[elites].sum())) / (len(sizes) - len(elites))
            parsimony, is_within_reach, offset = covariant.penalty(settings, self.errors, sizes, of_children)
        mating = Mating(settings, self.errors, sizes, parsimony, offset)
        if (settings.parsimony or self._size_target) and "parsimony" not in self.rows:
            self.rows["parsimony"].append((parsimony, offset, target, is_within_reach, mating.clipped))
        return mating

    def _offspring(self, mating: Mating, count: int, elites: np.ndarray = NOBODY) -> Individuals:
        settings, brood = self.settings, self._breed(mating, count, elites)
        children, lines = brood.children, self.lines[brood.parents]
        errors = self._tarpeian_errors(brood, lines) if settings.tarpeian else self._evaluate(children, lines)
        if "births" in self._tables:
            known = self.true_errors(), self._true_errors_of(children, errors, slice(None))
            self.rows["births"] += tree_rows.births(brood, self.population, *known, settings.crossover)
        if settings.reject_crossovers:
            theirs, ours = self.errors[brood.parents[brood.crossing]], errors[brood.crossing]
            rejected = brood.crossing[ours > theirs if settings.reject_crossovers == "worse" else ours >= theirs]
            children.put(rejected, self.population.take(brood.parents[rejected]))
            errors[rejected] = self.errors[brood.parents[rejected]]
        return children, errors, lines

    def _tarpeian_errors(self, brood: Brood, lines: np.ndarray) -> np.ndarray:
        """Poli (2003): some children of more than the mean size rank last, without being evaluated."""
        sizes = brood.children.sizes
        unlucky = successes(self._rng, brood.elites, len(sizes), self.settings.tarpeian)
        spared = np.delete(np.arange(len(sizes)), unlucky[sizes[unlucky] * len(sizes) > sizes.sum()])
        errors = np.full(len(sizes), np.inf)
        scored = brood.children.take(spared)
        errors[spared] = self._evaluate(scored, lines[spared])
        brood.children.put(spared, scored)
        return errors

    def _equalised(self, mating: Mating, elites: np.ndarray) -> Individuals:
        def candidates(count: int) -> tuple[Forest, np.ndarray]:
            brood, order = self._breed(mating, count), permutation(self._rng, count)
            return brood.children.take(order), self.lines[brood.parents[order]]

        places = len(self.errors) - len(elites)
        quotas = equalisation.quotas(self.settings, self.breeder.variation.symbols, mating.sizes, self.errors, places)
        bins = equalisation.Bins(quotas, self.settings.bin_width, places, self._best_of_run)
        kept = self.population.take(elites), self.errors[elites], self.lines[elites]
        generation = equalisation.filled(self.settings, bins, kept, candidates, self._evaluate)
        self.rows["equalisation"] = bins.rows()
        return generation

    def _breed(self, mating: Mating, count: int, elites: np.ndarray = NOBODY) -> Brood:
        brood = self.breeder.brood(self.population, self._matches(mating, count, elites))
        if self.settings.intron_deletion:
            self._delete_introns(brood)
        if self._tables:
            self._measures.add_brood(self.rows, self.population, mating, brood, self.breeder.variation)
        return brood

    def _delete_introns(self, brood: Brood) -> None:
        from sgp.selection.introns import without_introns

        chosen = successes(self._rng, brood.elites, len(brood.parents), self.settings.intron_deletion)
        brood.children.put(chosen, without_introns(brood.children.take(chosen), cast(Supervised, self._problem)))


def _trees_of(party: Migrants) -> Forest:
    return Forest.packed(party.arrays["words"], party.sizes)
