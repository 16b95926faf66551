"""The loop of one population, whatever its genomes are: select, vary, evaluate, replace."""

from abc import abstractmethod
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, lower
from sgp.programs.model import Model
from sgp.programs.words import MAX_ARITY, arity_of
from sgp.randomness import Stream, successes
from sgp.search.engine import Arrays, Engine, IslandContext
from sgp.search.loop_settings import LoopSettings
from sgp.search.meter import OutOfBudget
from sgp.search.scorer import Scorer
from sgp.selection import by_key
from sgp.selection.mating import Mating
from sgp.selection.selector import GenomePool, Pool

NOBODY = np.empty(0, np.int64)
_PROBED_NODES = 500_000
# glibc hands freed memory back, to be faulted in again each generation, beyond twice the largest block yet freed.
np.empty(16_000_000, np.uint8)

Individuals = tuple[Forest, np.ndarray, np.ndarray]  # genomes, errors and lines


class Matches(NamedTuple):
    """The parents of one batch of children, as places in the population. The first `elites` are plain copies."""

    elites: int
    parents: np.ndarray  # each child's root parent
    crossing: np.ndarray  # the children that have a donor
    donors: np.ndarray

    def mutants(self, settings: LoopSettings, rng: Stream) -> np.ndarray:
        """Draws the children that are to be mutated."""
        chosen = successes(rng, self.elites, len(self.parents), settings.mutation_chance)
        return chosen[~np.isin(chosen, self.crossing, kind="table")] if settings.one_operator else chosen


class Evolution(Engine):
    """A genome is a run of words in a forest: a program's own words, or whole numbers from 0 up."""

    meter: Scorer

    def __init__(self, settings: LoopSettings, problem: Problem, site: IslandContext) -> None:
        self.settings, self._problem, self._rng, self._tables = settings, problem, site.rng, site.tables
        self.selector = settings.selector(problem, site)
        self.meter, self.elites = Scorer(self.selector.scored, owes_a_champion=site.island == 0), settings.elites
        self.population, self.errors, self.lines = Forest.of([]), np.empty(0), NOBODY
        self._generation = -1
        self._scored_lines: list[np.ndarray] = []
        self.rows = {}

    @abstractmethod
    def programs_of(self, genomes: Forest) -> Forest:
        """What each genome computes."""

    @abstractmethod
    def _first_genomes(self) -> Forest: ...

    @abstractmethod
    def _offspring(self, mating: Mating, count: int, elites: np.ndarray = NOBODY) -> Individuals:
        """Copies of the elites and then `count` children."""

    def next_generation(self) -> None:
        self.rows, self._scored_lines = defaultdict(list), []
        self._generation += 1
        self.selector.begin(self._generation)
        self._advance()

    def sizes(self) -> np.ndarray:
        return self._sizes_of(self.population)

    def true_errors(self, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self._true_errors_of(self.population, self.errors, chosen)

    def mean_size(self) -> float:
        return self.programs_of(self.population).nodes / len(self.errors)

    def line_of(self, evaluation: int) -> int:
        return int(np.concatenate(self._scored_lines)[evaluation])

    def model(self) -> Model:
        return self._problem.model(self.meter.champion)

    def champion_size(self, model: Model) -> int:
        return len(self.meter.champion)

    def state(self) -> Arrays:
        population = self.population.compact()
        individuals = {"words": population.words, "sizes": population.sizes, "errors": self.errors.copy()}
        own = {"lines": self.lines.copy(), "past": np.array([self._generation], float)}
        return {**individuals, **own, **self.selector.state(), "champion_words": self.meter.champion}

    def restore(self, state: Arrays) -> None:
        self.population = Forest.packed(state["words"].copy(), state["sizes"])
        self.errors, self.lines = state["errors"].copy(), state["lines"].copy()
        self._generation, self.meter.champion = int(state["past"][0]), state["champion_words"].copy()
        self.selector.restore(state)

    def graphs(self) -> Graph | None:
        programs = self.programs_of(self.population).take(np.flatnonzero(self.sizes()))
        sample = programs.take(slice(None, None, programs.nodes // _PROBED_NODES + 1))
        sample = next(sample.batches(_PROBED_NODES), sample)
        return None if _is_too_wide(sample) else lower(sample)

    def graph_of(self, individual: int) -> Graph | str:
        program = self.programs_of(self.population.take(np.array([individual])))
        return "too wide for a graph" if _is_too_wide(program) else lower(program)

    def settle(self, lifted: Forest, errors: np.ndarray, places: np.ndarray) -> None:
        self.population.put(places, lifted)
        self.errors[places] = errors

    def _advance(self) -> None:
        if self._generation == 0:
            population, lines = self._first_genomes(), np.zeros(self.settings.population, np.int64)
            self.population, self.errors, self.lines = population, self._evaluate(population, lines), lines
        elif self.settings.replacement == "generational":
            self._replace_all()
        elif self.settings.replacement == "plus":
            self._keep_the_best()
        else:
            self._replace_losers()

    def _replace_all(self) -> None:
        elites = self._elites()
        count = len(self.errors) - len(elites)
        self.population, self.errors, self.lines = self._offspring(self._mating(elites), count, elites)

    def _keep_the_best(self) -> None:
        self._survive(*self._offspring(self._mating(), self.settings.offspring or self.settings.population))

    def _survive(self, children: Forest, errors: np.ndarray, lines: np.ndarray) -> None:
        """The best of the population and these children make the next population."""
        everyone, errors = Forest.joined([self.population, children]), np.concatenate([self.errors, errors])
        survivors = self.selector.survivors(self._pool(everyone, errors), len(self.errors))
        self.population, self.errors = everyone.take(survivors), errors[survivors]
        self.lines = np.concatenate([self.lines, lines])[survivors]

    def _replace_losers(self) -> None:
        """A generation is as many births as there are programs."""
        settings = self.settings
        step = settings.offspring or 1
        for born in range(0, settings.population, step):
            mating = self._mating()
            children, errors, lines = self._offspring(mating, min(step, settings.population - born))
            elites = self._elites()
            losers = by_key.losers(mating.keys, elites, len(errors), settings.tournament_size, self._rng)
            self.population.put(losers, children)
            self.errors[losers], self.lines[losers] = errors, lines

    def _true_errors_of(self, genomes: Forest, errors: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
        return self.selector.true_errors(self._pool(genomes, errors), chosen)

    def _pool(self, genomes: Forest, errors: np.ndarray) -> Pool:
        return GenomePool(genomes, errors, self.programs_of, self._sizes_of)

    def _elites(self) -> np.ndarray:
        return self.selector.elites(self._pool(self.population, self.errors))

    def _mating(self, elites: np.ndarray = NOBODY) -> Mating:
        return self.selector.mating(self._pool(self.population, self.errors))

    def _matches(self, mating: Mating, count: int, elites: np.ndarray = NOBODY) -> Matches:
        crossing = successes(self._rng, len(elites), len(elites) + count, self.settings.crossover_rate)
        chosen = mating.draw(count + len(crossing), self._rng)
        parents = by_key.in_order(chosen[:count], len(self.errors)) if count > 1 else chosen[:count]
        parents = np.concatenate([elites, parents]) if len(elites) else parents
        return Matches(len(elites), parents, crossing, mating.mates(parents[crossing], chosen[count:], self._rng))

    def _sizes_of(self, genomes: Forest) -> np.ndarray:
        return self.programs_of(genomes).sizes

    def _charge(self, evaluations: int, size: float) -> None:
        """Counts work on programs that were not scored, as so many of that size. It comes after those that were."""
        allowed = self.meter.allowance(evaluations)
        self.meter.tally.evaluations += allowed
        self.meter.tally.nodes += round(allowed * size)
        if allowed < evaluations:
            raise OutOfBudget

    def _evaluate(self, genomes: Forest, lines: np.ndarray) -> np.ndarray:
        """Their errors. An engine that improves genomes as it scores them `put`s the new ones in their places."""
        self._scored_lines.append(lines)
        return self.meter(self.programs_of(genomes))


def _is_too_wide(programs: Forest) -> bool:
    return bool((arity_of(programs.compact().words) > MAX_ARITY).any())
