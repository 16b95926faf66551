"""What the (1+λ) strategy needs of Cartesian genomes, and its compiled steps."""

from typing import cast

import numpy as np

from sgp.core.context import IslandContext
from sgp.engines.graphs.bench import Bench, bench_for
from sgp.engines.graphs.cartesian import Cartesian
from sgp.engines.graphs.settings import CartesianSettings
from sgp.genomes.genotype_map import GenotypeMap
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.randomness import Stream
from sgp.search.evaluator import BATCH_OPERATIONS, BestSolution
from sgp.search.hill_climber import CompiledClimb, is_probed
from sgp.search.search import Search

_LONGEST_STRIDE = 10_000
_NODE_COST = 100  # of finding and dispatching it, in operations


class ClimbingCartesian(Cartesian):
    remedy = "lower engine.length, or raise engine.max_size or engine.max_depth"

    def neighbours(self, genomes: Forest, rng: Stream) -> tuple[str, Forest]:
        """There is one mutation, so none is drawn."""
        return "gene", self.mutated(genomes)

    def champion_size(self, program: np.ndarray, model: Model) -> float:
        return model.size if self.outputs > 1 else super().champion_size(program, model)


class CartesianClimb(CompiledClimb):
    def __init__(self, settings: CartesianSettings, problem: BaseProblem, bench: Bench) -> None:
        affordable = min(_LONGEST_STRIDE, BATCH_OPERATIONS // ((problem.cost + _NODE_COST) * settings.length))
        self.stride = settings.children * max(1, affordable // settings.children)
        self._settings, self._bench = settings, bench

    def __call__(self, search: Search, count: int) -> int:
        parent, evaluator = search.population, search.evaluator
        genome = parent.genomes[0].copy()
        error, errors, champion, solution, best, words, invalid, run = self._bench.climb(
            genome, parent.errors[0], evaluator.totals, count, self._settings, search.rng
        )
        search.population = parent.with_genomes(Forest.of([genome]))
        search.population.errors = np.array([error])
        search.counts.births += count
        search.counts.invalid += invalid
        # On a solved island, a solution counts only if it is the new champion.
        solutions = (solution, BestSolution(best, float(errors[best]))) if best >= 0 else (None, None)
        if evaluator.count(count, words, least := int(errors.argmin()), float(errors[least]), *solutions):
            evaluator.crown(parent.with_genomes(Forest.of([champion])), 0)
        return run


def compiled_climb(
    settings: CartesianSettings, problem: BaseProblem, island: IslandContext, genotype_map: GenotypeMap
) -> CartesianClimb | None:
    bench = None if is_probed(island) else bench_for(problem, cast(Cartesian, genotype_map.representation))
    return CartesianClimb(settings, problem, bench) if bench else None
