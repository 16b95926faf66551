"""The two searches on Cartesian genomes."""

import numpy as np

from sgp.engines.graphs.bench import bench_for
from sgp.engines.graphs.cartesian import Cartesian
from sgp.engines.graphs.settings import CartesianSettings
from sgp.genomes import probes
from sgp.genomes.engine import GenomeEngine
from sgp.genomes.individuals import genomes_of, sizes_of, valid_programs
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.search.engine import IslandContext
from sgp.search.meter import BestSolution, OutOfBudget
from sgp.search.scorer import BATCH_OPERATIONS, find_solutions

_LONGEST_STRETCH = 10_000  # compiled children between looks at the clock
_NODE_COST = 100  # of finding and dispatching it, in operations


class Breeder(GenomeEngine):
    settings: CartesianSettings
    representation: Cartesian
    remedy = "lower engine.length, or raise engine.max_size or engine.max_depth"

    def champion_size(self, model: Model) -> int:
        return model.size if self.representation.outputs > 1 else super().champion_size(model)

    def programs(self) -> list[tuple]:
        rows = super().programs()
        if self.representation.outputs == 1:
            return rows
        programs, sizes = self.programs_of(self.population), self.sizes()
        return [(at, int(sizes[at]), *rest[1:-1], self._problem.model(programs[at]).formula) for at, *rest in rows]


class Climber(Breeder):
    """The (1+λ) strategy. A child with its parent's program is not run, and an invalid one cannot be: each still
    spends an evaluation.
    """

    admits_only_better = True

    def __init__(self, settings: CartesianSettings, problem: Problem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        is_probed = (probes.TABLES - {"individuals"}) & set(site.tables)
        self._bench = None if is_probed else bench_for(problem, self.representation)
        affordable = min(_LONGEST_STRETCH, BATCH_OPERATIONS // ((problem.cost + _NODE_COST) * settings.length))
        self._stretch = settings.children * (max(1, affordable // settings.children) if self._bench else 1)
        self.programs_run = 0  # by this object, after generation 0

    def line_of(self, evaluation: int) -> int:
        return int(self.lines[0]) if self._generation else super().line_of(evaluation)

    def next_generation(self) -> None:
        super().next_generation()
        if len(self.errors) > 1:  # the first parent is the best of 1 + λ random genomes
            best = np.lexsort((self.errors, self.sizes() == 0))[:1]
            self.population, self.errors, self.lines = self.population.take(best), self.errors[best], self.lines[best]

    def _replace_all(self) -> None:
        """The compiled steps make the same draws as the plain ones, and reach the same errors."""
        total = self.settings.evaluations_in(1)
        for done in range(0, total, self._stretch):
            planned = min(self._stretch, total - done)
            if count := self.meter.allowance(planned):
                (self._compiled_steps if self._bench else self._plain_step)(count)
            if count < planned:
                raise OutOfBudget

    def _compiled_steps(self, count: int) -> None:
        assert self._bench
        genome, settings = genomes_of(self.population)[0].copy(), self.settings
        error, errors, champion, solution, best, words, invalid, run = self._bench.climb(
            genome, self.errors[0], self.meter.tally, count, settings, self._rng
        )
        self.population, self.errors = self.expressed(Forest.of([genome])), np.array([error])
        # On a solved island, a solution counts only if it is the new champion.
        best_solution = BestSolution(best, float(errors[best])) if best >= 0 else None
        if self._counted(errors, words, solution if best_solution else None, best_solution, invalid, run):
            self.meter.champion = self.programs_of(self.expressed(Forest.of([champion])))[0].copy()

    def _plain_step(self, count: int) -> None:
        parents = genomes_of(self.population).take(np.zeros(count, np.int64))
        children = self.expressed(self.representation.mutated(parents))
        if self._probe:
            self._probe.add("gene", parents, genomes_of(children))
        programs, valid = valid_programs(children), np.flatnonzero(sizes_of(children))
        errors, new, solution, best_solution = np.full(count, np.inf), valid, None, None
        if self.errors[0] >= self.meter.tally.best_error:  # an immigrant that would be the champion is run
            errors[valid], own = self.errors[0], self.programs_of(self.population)[0].tobytes()
            new = valid[[programs[child].tobytes() != own for child in valid.tolist()]]
        if len(new):
            errors[new] = self._problem.errors(run := programs.take(new))
            first, least = find_solutions(self._problem.first_solution, run, errors[new], self.meter.tally)
            solution = None if first is None else int(new[first])
            best_solution = least and BestSolution(int(new[least.place]), least.error)
        if self._counted(errors, programs.nodes, solution, best_solution, count - len(valid), len(new)):
            self.meter.champion = programs[best_solution.place if best_solution else int(errors.argmin())].copy()
        if len(valid):
            best = valid[::-1][[errors[valid][::-1].argmin()]]
            if errors[best] < self.errors or (self.settings.neutral_drift and errors[best] == self.errors):
                self.population, self.errors = children.take(best), errors[best]

    def _counted(
        self,
        errors: np.ndarray,
        words: int,
        solution: int | None,
        best_solution: BestSolution | None,
        invalid: int,
        run: int,
    ) -> bool:
        """Says whether one of the children is the champion."""
        self._births, self._invalid, best = self._births + len(errors), self._invalid + invalid, int(errors.argmin())
        self.programs_run += run
        return self.meter.count(len(errors), words, best, float(errors[best]), solution, best_solution)
