"""Hands a Cartesian hill climber's steps to the compiled (1+λ) strategy, on the problems that it can score."""

import numpy as np

from sgp.core.simd import WIDTH as LANES
from sgp.engines.graphs.cartesian import Cartesian
from sgp.engines.graphs.cartesian_steps import CONSTANTS, STATE_ROWS, climb
from sgp.genomes.representation import Representation
from sgp.problems.problem import BaseProblem
from sgp.problems.tree_scoring import loops_for
from sgp.problems.vector_scoring import CompiledScorer
from sgp.programs.forest import Forest
from sgp.programs.primitives import primitives_in
from sgp.programs.reductions import TALLY
from sgp.search.evaluator import BATCH_OPERATIONS, BestSolution
from sgp.search.hill_climber import CompiledClimb
from sgp.search.search import Search
from sgp.trees.alphabet import functions_of

_LONGEST_STRIDE = 10_000
_NODE_COST = 100  # of finding and dispatching a node, in operations
_MOST_VALUES = 4_000_000  # 32 MB. With more rows, a step's children take far longer to run than Python to make them


class CartesianClimb(CompiledClimb):
    """Holds the memory that `cartesian_steps.climb` works in, and gives its results to the search."""

    def __init__(self, cartesian: Cartesian, scorer: CompiledScorer, vectors: int, stride: int) -> None:
        """`vectors` is the number of vectors that it needs, of which the first are the inputs."""
        (inputs, rows), nodes = scorer.inputs.shape, cartesian.row.length + cartesian.outputs
        self.stride, self._genes = stride, (cartesian.genes, cartesian.symbols, cartesian.row)
        values, padding = _aligned_zeros(vectors, rows + -rows % LANES), ((0, 0), (0, -rows % LANES))
        values[:inputs] = np.pad(scorer.inputs, padding, "edge")  # ordinary values keep spare lanes off the slow paths
        scoring = rows, *scorer.scoring, np.empty((1, TALLY))
        self._evaluation = values, loops_for(functions_of(cartesian.symbols)), scoring
        self._node_state = np.empty((STATE_ROWS, nodes), np.int64)
        changes, code = np.empty((2, len(cartesian.genes), 2), np.int64), np.zeros((1, 5), np.int64)
        self._scratch = self._node_state, np.empty((nodes, 2)), changes, code

    def __call__(self, search: Search, count: int) -> int:
        parent, evaluator, settings = search.population, search.evaluator, search.settings
        genome, totals = parent.genomes[0].copy(), evaluator.totals
        self._node_state[:] = 0
        start = genome, parent.errors[0], totals.best_error, totals.solved_at > 0
        strategy = count, settings.children, settings.neutral_drift
        error, errors, champion, solution, best, words, invalid, run = climb(
            *start, *strategy, *self._genes, *self._evaluation, self._scratch, search.rng
        )
        search.population = parent.with_genomes(Forest.of([genome]))
        search.population.errors = np.array([error])
        search.counts.add(count, invalid)
        # On a solved island, a solution counts only if it is the new champion.
        solutions = (solution, BestSolution(best, float(errors[best]))) if best >= 0 else (None, None)
        if evaluator.count(count, words, least := int(errors.argmin()), float(errors[least]), *solutions):
            evaluator.crown(parent.with_genomes(Forest.of([champion])), 0)
        return run


def compiled_climb(cartesian: Representation, problem: BaseProblem, children: int) -> CartesianClimb | None:
    """Returns the compiled steps of a (1+`children`) strategy, or None where they are impossible or gain nothing."""
    assert isinstance(cartesian, Cartesian)
    vectors = len(problem.input_names) + 2 * cartesian.row.length + CONSTANTS
    has_plugins = any(function.plugin for function in primitives_in(functions_of(cartesian.symbols)))
    if has_plugins or vectors * max(problem.cost, LANES) > _MOST_VALUES or not (scorer := problem.compiled_scorer()):
        return None
    affordable = min(_LONGEST_STRIDE, BATCH_OPERATIONS // ((problem.cost + _NODE_COST) * cartesian.row.length))
    return CartesianClimb(cartesian, scorer, vectors, stride=children * max(1, affordable // children))


def _aligned_zeros(vectors: int, values: int) -> np.ndarray:
    """Returns an array of that shape, in which each block of LANES values lies in one cache line."""
    memory = np.zeros(vectors * values + LANES)
    first = -memory.ctypes.data // 8 % LANES
    return memory[first : first + vectors * values].reshape(vectors, values)
