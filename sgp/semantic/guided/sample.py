"""The rows on which programs' outputs are compared, and the comparisons."""

import math
from collections.abc import Iterator

import numpy as np

from sgp.core.simd import WIDTH
from sgp.problems.supervised import SupervisedProblem
from sgp.programs import bits
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.scaling import LinearScaler
from sgp.programs.value_types import BOOLEAN, DISCRETE
from sgp.randomness import Stream, permutation
from sgp.semantic.guided import comparisons

_BATCH_VALUES = 1 << 24
_BATCH_NODES = 200_000
GRAPH_NODES = 1_500_000  # one graph takes this many, and no batch has more
_VECTORS_PER_TREE = 8  # what an operator may hold for a tree, besides a vector for each node


class RowSample:
    """Up to `most` of a problem's lanes, in random order. A lane is a row, or 64 rows of a Boolean problem.

    Vectors are in the evaluator's form, and in whole blocks. The spare lanes repeat a row and have no weight.
    """

    def __init__(self, problem: SupervisedProblem, most: int, rng: Stream) -> None:
        self.domain, lanes = problem.domain, permutation(rng, problem.inputs.shape[1])[:most]
        self.width = len(lanes) + -len(lanes) % WIDTH
        self.lanes, is_used = np.resize(lanes, self.width), np.arange(self.width) < len(lanes)
        self.inputs = np.ascontiguousarray(problem.inputs[:, self.lanes])
        self._scaler = None
        if self.domain == BOOLEAN:
            self.mask = bits.packed(np.ones(problem.train_rows)).view(np.int64)[self.lanes] * is_used
            self.rows = int(np.bitwise_count(self.mask.view(np.uint64)).sum())
            self.target, self.weights = self.masked(bits.packed(problem.target)[self.lanes]), is_used / self.rows
        else:
            given = getattr(problem, "weights", None)
            weights = is_used * (1.0 if given is None else given[self.lanes])
            self.rows, self.target = len(lanes), problem.target[self.lanes].astype(np.float64)
            self.weights = weights / math.fsum(weights.tolist())
            if problem.is_scaled:
                self._scaler = LinearScaler(self.target, self.weights * self.width)

    def batches(self, trees: Forest, mates: Forest | None = None) -> Iterator[slice]:
        """Splits trees into runs for which, with any mates, a vector for each node fits in memory."""
        costs = trees.sizes + _VECTORS_PER_TREE + (0 if mates is None else mates.sizes)
        most = max(1, min(_BATCH_NODES, _BATCH_VALUES // self.width))
        firsts = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // most, prepend=-1)).tolist()
        return map(slice, firsts, [*firsts[1:], len(trees)])

    def vectors(self, programs: Forest) -> np.ndarray:
        """Returns the unscaled outputs, by which subtrees are compared."""
        if len(programs) > 1 and programs.nodes > GRAPH_NODES:
            return np.concatenate([self.vectors(programs.take(batch)) for batch in self.batches(programs)])
        return self.masked(Batch(lower(programs), self.inputs).outputs())

    def masked(self, vectors: np.ndarray) -> np.ndarray:
        """Clears the bits that are no row's, in place."""
        if self.domain == BOOLEAN:
            vectors.view(np.int64)[:] &= self.mask
        return vectors

    def semantics(self, programs: Forest) -> np.ndarray:
        """Returns the outputs after any linear scaling, by which whole programs are compared."""
        if not self._scaler:
            return self.vectors(programs)
        if len(programs) > 1 and programs.nodes > GRAPH_NODES:
            return np.concatenate([self.semantics(programs.take(batch)) for batch in self.batches(programs)])
        batch = Batch(lower(programs), self.inputs)
        scalings = self._scaler.fit(batch)[0]
        with np.errstate(all="ignore"):
            return batch.outputs() * scalings[:, :1] + scalings[:, 1:]

    def unscaled(self, goals: np.ndarray, programs: Forest) -> np.ndarray:
        """Returns the outputs that each program's present scaling would take to its goal."""
        if not self._scaler:
            return goals
        slopes, intercepts = self._scaler.fit(Batch(lower(programs), self.inputs))[0].T[:, :, None]
        with np.errstate(all="ignore"):
            return np.where(slopes == 0, goals, (goals - intercepts) / slopes)

    def targets(self, count: int) -> np.ndarray:
        return np.tile(self.target, (count, 1))

    def distances(self, first: np.ndarray, second: np.ndarray, is_euclidean: bool = False) -> np.ndarray:
        """Returns the weighted mean difference, or the root of its mean square; for symbols, the share that differ."""
        if self.domain == BOOLEAN:
            return np.bitwise_count(first.view(np.uint64) ^ second.view(np.uint64)).sum(axis=1) / self.rows
        if self.domain == DISCRETE:
            return comparisons.distances((first != second) * 1.0, np.zeros_like(first), self.weights, False)
        return comparisons.distances(first, second, self.weights, is_euclidean)

    def fingerprints(self, vectors: np.ndarray) -> np.ndarray:
        """Returns hashes that are equal for vectors that agree to about 11 digits, and 0 for one that is not finite."""
        return comparisons.fingerprints(vectors, self.domain == BOOLEAN)

    def are_constant(self, vectors: np.ndarray) -> np.ndarray:
        if self.domain == BOOLEAN:
            return ~vectors.view(np.int64).any(axis=1) | (vectors.view(np.int64) == self.mask).all(axis=1)
        return comparisons.are_constant(vectors)

    def midpoints(self, first: np.ndarray, second: np.ndarray, rng: Stream) -> np.ndarray:
        """Returns the vectors halfway between. A Boolean one takes a random half of the differing bits from each."""
        if self.domain == BOOLEAN:
            return comparisons.halfway(first.view(np.int64), second.view(np.int64), rng).view(np.float64)
        with np.errstate(all="ignore"):
            return first / 2 + second / 2

    def by_row(self, vectors: np.ndarray) -> np.ndarray:
        """Returns the vectors with a number for each row, and without the spare lanes."""
        if self.domain != BOOLEAN:
            return vectors[..., : self.rows]
        is_row = bits.unpacked(self.mask.view(np.float64), 64 * self.width) == 1
        return bits.unpacked(vectors, 64 * self.width)[..., is_row]
