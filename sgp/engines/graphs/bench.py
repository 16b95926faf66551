"""What the compiled (1+λ) strategy needs of a problem, for the problems that it can score."""

import numpy as np

from sgp.core import simd
from sgp.engines.graphs.cartesian import Cartesian
from sgp.engines.graphs.cartesian_steps import CONSTANTS, NOTES, climb
from sgp.engines.graphs.settings import CartesianSettings
from sgp.problems.circuits import Circuit
from sgp.problems.finite_valued import BooleanProblem
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.problems.tree_scoring import loops_for
from sgp.problems.vector_scoring import VectorScoring
from sgp.programs import bits
from sgp.programs.primitives import primitive_at
from sgp.programs.reductions import TALLY
from sgp.randomness import Stream
from sgp.search.evaluator import EvaluationTotals
from sgp.trees.alphabet import functions_of

_MOST_VALUES = 4_000_000  # 32 MB. With more rows, a brood takes far longer to run than Python does to make it


class Bench:
    def __init__(self, genomes: Cartesian, inputs: np.ndarray, scoring: VectorScoring) -> None:
        self._genomes = genomes
        self._scoring = inputs.shape[1], *scoring, np.empty((1, TALLY))
        self._loops = loops_for(functions_of(genomes.symbols))
        self._vectors = _aligned(_vectors_for(genomes, len(inputs)), inputs.shape[1] + -inputs.shape[1] % simd.WIDTH)
        self._vectors[: len(inputs)] = _padded(inputs, "edge")  # ordinary values keep spare lanes off the slow paths

    def climb(
        self,
        genome: np.ndarray,
        error: float,
        tally: EvaluationTotals,
        count: int,
        settings: CartesianSettings,
        rng: Stream,
    ) -> tuple:
        genomes, nodes = self._genomes, self._genomes.row.length + self._genomes.outputs
        changes, code = np.empty((2, len(genomes.genes), 2), np.int64), np.zeros((1, 5), np.int64)
        scratch = np.zeros((NOTES, nodes), np.int64), np.empty((nodes, 2)), changes, code
        strategy = count, settings.children, settings.neutral_drift, genomes.genes, genomes.symbols, genomes.row
        champion = tally.best_error, tally.solved_at > 0
        return climb(genome, error, *champion, *strategy, self._vectors, self._loops, self._scoring, scratch, rng)


def bench_for(problem: BaseProblem, genomes: Cartesian) -> Bench | None:
    if any(primitive_at(word).plugin for word in functions_of(genomes.symbols).tolist()):
        return None
    if _vectors_for(genomes, len(problem.input_names)) * max(problem.cost, simd.WIDTH) > _MOST_VALUES:
        return None
    if isinstance(problem, Regression):
        scoring = None if problem.scores_terms else problem.vector_scoring()
        return scoring and Bench(genomes, problem.inputs, scoring)
    if not isinstance(problem, Circuit | BooleanProblem):
        return None
    cases, wanted = (problem.cases, problem.wanted) if isinstance(problem, Circuit) else problem.train
    targets = _padded(bits.packed(np.vstack([wanted, np.ones(problem.train_rows, np.uint8)])), "constant")
    return Bench(genomes, bits.packed(cases), VectorScoring(np.empty(0, np.int64), np.empty(0), targets))


def _vectors_for(genomes: Cartesian, inputs: int) -> int:
    return inputs + 2 * genomes.row.length + CONSTANTS


def _padded(vectors: np.ndarray, mode: str) -> np.ndarray:
    return np.ascontiguousarray(np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % simd.WIDTH)), mode))  # type: ignore[call-overload]


def _aligned(vectors: int, values: int) -> np.ndarray:
    """Each block lies in one cache line."""
    memory = np.zeros(vectors * values + simd.WIDTH)
    first = -memory.ctypes.data // 8 % simd.WIDTH
    return memory[first : first + vectors * values].reshape(vectors, values)
