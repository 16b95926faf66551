"""Generational geometric semantic GP. A child's vector comes from its parents' vectors, never from their ancestry."""

from typing import TYPE_CHECKING

import numpy as np

from sgp.core.context import IslandContext
from sgp.errors import InputError
from sgp.probes import geometry, locality
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.programs.leaves import input_leaves
from sgp.randomness import successes
from sgp.search.evaluator import find_solutions
from sgp.search.footprint import SAMPLED_INDIVIDUALS, Footprint
from sgp.selection.selector import Candidates, selector_for
from sgp.selection.survival import Survival
from sgp.semantic.ancestry import FIRST, NOBODY, SECOND, linked
from sgp.semantic.engine import SemanticEngine
from sgp.semantic.forcing import forcing_operators
from sgp.semantic.operators import LARGEST_RANDOM_TREE, Operators
from sgp.semantic.real import real_operators
from sgp.semantic.settings import GsgpSettings

if TYPE_CHECKING:
    from sgp.semantic.guided.probe import Semantics

_BATCH_PROGRAMS = 1024
_BATCH_VALUES = 1 << 21  # between looks at the clock
_MOST_VALUES = 1 << 29


class Gsgp(SemanticEngine):
    def __init__(self, settings: GsgpSettings, problem: BaseProblem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        self._settings, self.elite_count, self._has_probe = settings, settings.elites, "geometry" in site.tables
        self._tables = site.tables
        self._probes_locality = "locality" in site.tables
        self._operators: Operators = (
            forcing_operators(settings, problem, site)
            if isinstance(problem, FiniteValuedProblem)
            else real_operators(settings, self._problem, site)
        )
        self.form, length = self._operators.form, self._problem.inputs.shape[1]
        if settings.population * length > _MOST_VALUES:
            most = _MOST_VALUES // length
            raise InputError(f"engine=gsgp keeps every program's outputs; here engine.population can be {most} at most")
        # To the evaluator, the individuals are further inputs.
        known = np.empty((self._inputs + settings.population, length))
        known[: self._inputs], self.vectors = self._problem.inputs, known[self._inputs :]
        self._with_parents = self._problem.on(known)
        self._selector = selector_for(settings, self._with_parents, site)
        self._batch = max(1, min(_BATCH_PROGRAMS, _BATCH_VALUES // length))

    def footprint(self, is_sampled: bool) -> Footprint:
        """Of the founders and one generation of ancestry, in which a child has up to four random trees."""
        words: float = 5 * LARGEST_RANDOM_TREE
        if is_sampled:
            operators, count = self._operators, min(len(self.errors), SAMPLED_INDIVIDUALS)
            founders = operators.founders(count)
            parents = input_leaves(np.zeros(count, np.int64)) if operators.points_at_parents else founders
            words = (founders.nodes + operators.mutated(operators.crossed(parents, parents)).nodes) / count
        held, working = Footprint.of_population(len(self.errors), words)
        return Footprint(held + self._with_parents.inputs.nbytes, working + self.vectors.nbytes)

    def sample_graph(self) -> Graph:
        records = self.ancestry.records
        templates = self.ancestry.contents(np.arange(len(records))).compact()
        everyone = linked(records[:, FIRST : SECOND + 1], templates, self._inputs)
        return everyone._replace(roots=everyone.roots[self.records])

    def _found(self) -> None:
        founders = self._operators.founders(len(self.errors))
        self._be_replaced_by(founders, np.full((len(founders), 2), NOBODY))
        self._measure(geometry.semantics_probe(self._with_parents, self._tables))

    def _advance(self) -> None:
        settings, rng, count = self._settings, self._rng, len(self.errors)
        pool = Candidates(input_leaves(self._inputs + np.arange(count)), self.errors, self._sizes)
        elites, mating = Survival(self._selector).elites(pool), self._selector.mating(pool)
        crossing = successes(rng, len(elites), count, settings.crossover_rate)
        mutating = successes(rng, len(elites), count, settings.mutation_rate)
        chosen = mating.draw(count - len(elites) + len(crossing), rng)
        parents = np.concatenate([elites, chosen[len(crossing) :]])
        donors = mating.mates(parents[crossing], chosen[: len(crossing)], rng)
        children = self._stand_ins(parents)
        if len(crossing):
            children.put(crossing, self._operators.crossed(children.take(crossing), self._stand_ins(donors)))
        originals = children.take(mutating)
        crossed = children.take(crossing)
        if len(mutating):
            children.put(mutating, self._operators.mutated(originals))
        if self._probes_locality:
            hidden = self._hidden(parents)
            mixed = hidden[crossing] + self._hidden(donors)
            step = self._stand_ins(parents[crossing]), crossed, (hidden[crossing], mixed)
            self.rows["locality"] += locality.rows(self._with_parents, "geometric crossover", *step)
            hidden[crossing] = mixed
            step = originals, children.take(mutating), (hidden[mutating], hidden[mutating])
            self.rows["locality"] += locality.rows(self._with_parents, "geometric mutation", *step)
        if self._has_probe:
            mates = self._stand_ins(parents[crossing]), self._stand_ins(donors)
            self.rows["geometry"] += geometry.rows(self._with_parents, "crossover", crossing, crossed, *mates)
            mutants = children.take(mutating)
            self.rows["geometry"] += geometry.rows(self._with_parents, "mutation", mutating, mutants, originals)
        if semantics := geometry.semantics_probe(self._with_parents, self._tables):
            semantics.add_crossovers(crossed, self._stand_ins(parents[crossing]), self._stand_ins(donors))
            semantics.add_mutations(children.take(mutating), originals)
        pairs = np.full((count, 2), NOBODY)
        if self._operators.points_at_parents:
            pairs[:, 0], pairs[crossing, 1] = parents, donors
        self.lineage_ids = self.lineage_ids[parents]
        self._be_replaced_by(children, pairs)
        self._measure(semantics)

    def _measure(self, semantics: "Semantics | None") -> None:
        if semantics:
            individuals = input_leaves(self._inputs + np.arange(len(self.errors)))
            self.rows["semantics"].append(semantics.row(individuals, self.errors, self._with_parents))

    def _hidden(self, individuals: np.ndarray) -> np.ndarray:
        """Their nodes beyond those of their stand-ins."""
        return (self._sizes[individuals] - 1) * self._operators.points_at_parents

    def _stand_ins(self, individuals: np.ndarray) -> Forest:
        if self._operators.points_at_parents:
            return input_leaves(self._inputs + individuals)
        return self.ancestry.contents(self.records[individuals])

    def _be_replaced_by(self, children: Forest, parents: np.ndarray) -> None:
        """`parents` has two individuals for each child, or NOBODY."""
        is_parent, sizes = parents != NOBODY, children.sizes
        pointers = np.where(is_parent, self.records[parents], NOBODY)
        inherited = np.where(is_parent, self._sizes[parents] - 1, 0)
        with np.errstate(over="ignore"):
            self._sizes = sizes + inherited[:, 0] + inherited[:, 1]
        new = np.flatnonzero(~is_parent[:, 0] | (sizes > 1))  # a copy shares its parent's record
        self.records = pointers[:, 0].copy()
        self.records[new] = self.ancestry.add(pointers[new], children.take(new))
        batches, done = [], 0
        for allowed in self.evaluator.instalments(len(children), self._batch):
            batches.append((done, self._evaluated(children.take(slice(done, done + allowed)), done)))
            done += allowed
        for first, vectors in batches:
            self.vectors[first : first + len(vectors)] = vectors

    def _evaluated(self, children: Forest, first: int) -> np.ndarray:
        vectors = self._with_parents.vectors(children)
        problem, programs = self._problem.on(vectors), input_leaves(np.arange(len(children)))
        errors = self.errors[first : first + len(children)] = problem.errors(programs)
        best = int(errors.argmin())
        solution, best_solution = find_solutions(problem, programs, errors, self.evaluator.totals)
        if self.evaluator.count(len(children), children.nodes, best, float(errors[best]), solution, best_solution):
            place = first + (best_solution.place if best_solution else best)
            self._champion, self.evaluator.champion_lineage_id = int(self.records[place]), int(self.lineage_ids[place])
        return vectors
