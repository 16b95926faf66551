"""Evolution on the genomes of any representation."""

import math

import numpy as np

from sgp.errors import InputError
from sgp.genomes import families, individuals, probes
from sgp.genomes.individuals import genomes_of, sizes_of
from sgp.genomes.settings import GenomeSettings
from sgp.problems.problem import Problem
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, is_reference
from sgp.programs.model import Model
from sgp.programs.words import MAX_NODES
from sgp.search.engine import Arrays, IslandContext, Migrants
from sgp.search.evolution import NOBODY, Evolution, Individuals, Matches
from sgp.search.footprint import SAMPLED_INDIVIDUALS, Footprint
from sgp.selection.by_key import weighted
from sgp.selection.mating import Mating

_FIRST_ATTEMPTS = 50
_USUAL_LENGTH = 2000  # no first genome has more nodes or instructions, unless a setting asks for it
_MOST_WORDS_IN_A_NODE = 10  # with its part of the program
_SAMPLED_WORDS = 20_000_000


class GenomeEngine(Evolution):
    """Its population holds `individuals`. An invalid one ranks last and is never run, but spends an evaluation."""

    settings: GenomeSettings
    lifts_own_kind = True
    remedy = "raise engine.max_size, engine.max_depth or engine.population"  # for a start without a valid program

    def __init__(self, settings: GenomeSettings, problem: Problem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        self.representation = settings.representation(problem, site.rng)
        self.form = settings.form()
        self._max_size = settings.max_size or (MAX_NODES if problem.needs_trees else math.inf)
        self._max_depth = math.inf if settings.max_depth is None else settings.max_depth
        self._has_families = settings.families and settings.replacement == "generational"
        self._births = self._invalid = 0
        self._scored_sizes: list[np.ndarray] = []

    def programs_of(self, genomes: Forest) -> Forest:
        return individuals.programs_of(genomes)

    def expressed(self, genomes: Forest) -> Forest:
        """The individuals that these genomes make. A program over the limits is invalid."""
        programs, kept, sizes = self.representation.express(genomes)
        if sizes is None:
            sizes, depths = listings.measured(programs)
            sizes[(sizes > self._max_size) | (depths > self._max_depth)] = 0
            if self._problem.needs_trees and is_reference(programs.words).any():
                ends = np.where(sizes > 0, programs.ends, programs.starts)
                programs = listings.written_out(Forest(programs.words, programs.starts, ends))
        return individuals.packed(genomes if kept is None else kept, programs, sizes.astype(np.float64, copy=False))

    def next_generation(self) -> None:
        self._births, self._invalid, self._scored_sizes = 0, 0, []
        is_probed = self.representation.has_programs and not probes.TABLES.isdisjoint(self._tables)
        self._probe = probes.Generation(self._problem, self._tables, self.expressed) if is_probed else None
        super().next_generation()
        self.rows["validity"].append((self._births, self._invalid))
        if self._probe:
            self.rows.update(self._probe.rows(self.population, self.true_errors()))

    def programs(self) -> list[tuple]:
        if not self.representation.has_programs:
            return []
        return probes.programs(self.population, self.true_errors(), self._problem.input_names)

    def mean_size(self) -> float:
        return _mean_of_valid(self.sizes())

    def mean_size_when_cut(self, evaluations: int, nodes: int) -> float:
        """`nodes` are what was run, in which a reused result is one. A climber's size is that of its one program."""
        if self.admits_only_better and len(self.errors):
            return self.mean_size()
        return _mean_of_valid(np.concatenate(self._scored_sizes)[:evaluations])

    def footprint(self, is_sampled: bool) -> Footprint:
        words: float = _MOST_WORDS_IN_A_NODE * self._longest_first()
        if is_sampled:
            count = min(self.settings.population, SAMPLED_INDIVIDUALS, int(_SAMPLED_WORDS // words) + 1)
            words = self.expressed(self._sample_genomes(count)).nodes / count
        return Footprint.of_population(self.settings.largest_pool, words)

    def champion_size(self, model: Model) -> int:
        champion = Forest.of([self.meter.champion])
        return int(listings.measured(champion)[0][0]) if self.representation.has_programs else champion.nodes

    def state(self) -> Arrays:
        return {**super().state(), **self.representation.state()}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.representation.restore(state)

    def emigrants(self, chosen: np.ndarray) -> Migrants:
        leaving = self.population.take(chosen).compact()
        arrays = {"words": leaving.words, "lengths": leaving.sizes}
        return Migrants(self.form, self.true_errors(chosen), sizes_of(leaving), arrays)

    def refusals(self, party: Migrants) -> list[str | None]:
        return [None] * len(party.errors)

    def admit(self, party: Migrants, members: np.ndarray, places: np.ndarray) -> None:
        arrivals = Forest.packed(party.arrays["words"], party.arrays["lengths"])
        self.settle(arrivals.take(members), party.errors[members], places)

    def graphs(self) -> Graph | None:
        return super().graphs() if self.representation.has_programs else None

    def graph_of(self, individual: int) -> Graph | str:
        if not self.representation.has_programs:
            return "has no graph to travel as"
        return super().graph_of(individual) if sizes_of(self.population)[individual] else "invalid"

    def lift(self, program: Graph) -> np.ndarray | str:
        if not self.representation.has_programs:
            return "its genomes are not programs"
        sizes, depths = listings.measured(Forest.of([listings.program_of(program)]))
        if sizes[0] > self._max_size or depths[0] > self._max_depth:
            return "over engine.max_size" if sizes[0] > self._max_size else "over engine.max_depth"
        if isinstance(genome := self.representation.lift(program), str):
            return genome
        lifted = self.expressed(Forest.of([genome]))
        return lifted[0] if sizes_of(lifted)[0] else "invalid here"

    def _longest_first(self) -> int:
        asked = (np.max(getattr(self.settings, key) or 0) for key in self.settings.size_settings)
        return int(max([_USUAL_LENGTH, *asked]))

    def _sample_genomes(self, count: int) -> Forest:
        return self.settings.as_first_drawn().representation(self._problem, self._rng).first_genomes(count)

    def _first_genomes(self) -> Forest:
        for _ in range(_FIRST_ATTEMPTS):
            first = self.expressed(self.representation.first_genomes(self.settings.population))
            if sizes_of(first).any():
                return first
        raise InputError(
            f"engine={self.settings.name} made no valid program in {_FIRST_ATTEMPTS} first populations; {self.remedy}"
        )

    def _offspring(self, mating: Mating, count: int, elites: np.ndarray = NOBODY) -> Individuals:
        if self._has_families:
            drawn = mating.draw(count + count % 2, self._rng)
            matches = families.matches(drawn, count, elites, self.settings.crossover_rate, self._rng)
        else:
            matches = self._matches(mating, count, elites)
        children, lines = self._children(matches), self.lines[matches.parents]
        errors = self._evaluate(children, lines)
        if not self._has_families:
            return children, errors, lines
        errors, lines = np.concatenate([self.errors, errors]), np.concatenate([self.lines, lines])
        keys = errors + self.settings.parsimony * np.concatenate([self.sizes(), sizes_of(children)])
        chosen = families.survivors(keys, matches.elites, matches.parents, matches.crossing)
        return families.gathered(self.population, children, chosen), errors[chosen], lines[chosen]

    def _children(self, matches: Matches) -> Forest:
        """A plain copy is not expressed again."""
        _, parents, crossing, donors = matches
        crossover, mutations = self.representation.crossover, self.representation.mutations
        children = self.population.take(parents)
        genomes, is_new = genomes_of(children), np.zeros(len(parents), bool)
        if crossover and len(crossing):
            crossed = crossover[1](genomes.take(crossing), genomes_of(self.population.take(donors)))
            if self._probe:
                self._probe.add(crossover[0], genomes.take(crossing), crossed, self.population.take(donors))
            genomes = _replaced(genomes, crossing, crossed)
            is_new[crossing] = True
        if mutations and len(mutating := matches.mutants(self.settings, self._rng)):
            kinds = weighted(np.ones(len(mutations)), len(mutating), self._rng)
            for kind, (name, mutation) in enumerate(mutations):
                if len(chosen := mutating[kinds == kind]):
                    mutants = mutation(genomes.take(chosen))
                    if self._probe:
                        self._probe.add(name, genomes.take(chosen), mutants)
                    genomes.put(chosen, mutants)
            is_new[mutating] = True
        if len(new := np.flatnonzero(is_new)):
            children = _replaced(children, new, self.expressed(genomes.take(new)))
        return children

    def _sizes_of(self, genomes: Forest) -> np.ndarray:
        return sizes_of(genomes)

    def _evaluate(self, genomes: Forest, lines: np.ndarray) -> np.ndarray:
        valid = np.flatnonzero(sizes := sizes_of(genomes))
        invalid = len(genomes) - len(valid)
        self._scored_sizes += [sizes[valid], np.zeros(invalid)] if invalid else [sizes]
        self._births, self._invalid = self._births + len(genomes), self._invalid + invalid
        if not invalid:
            return super()._evaluate(genomes, lines)
        errors = np.full(len(genomes), np.inf)
        if len(valid):
            errors[valid] = super()._evaluate(genomes.take(valid), lines[valid])
        self._scored_lines.append(np.zeros(invalid, np.int64))
        self._charge(invalid, size=0)
        return errors


def _mean_of_valid(sizes: np.ndarray) -> float:
    return float(np.cumsum(sizes)[-1]) / max(1, int(np.count_nonzero(sizes)))


def _replaced(forest: Forest, positions: np.ndarray, runs: Forest) -> Forest:
    """Unlike `put`, it does not first copy those that it replaces, which are most. It leaves room for mutants."""
    kept = forest.take(slice(None))
    kept.ends[positions] = kept.starts[positions]
    kept = kept.compact(spare=runs.nodes * 3 // 2)
    kept.put(positions, runs)
    return kept
