"""Lexicase selection (Spector 2012) and ε-lexicase: cases in random order each keep the best of the candidates left."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.core.simd import from_bits, to_bits
from sgp.problems.finite_valued import BooleanProblem
from sgp.randomness import Stream, below
from sgp.selection import urn
from sgp.selection.by_cases import ByCases
from sgp.selection.mating import Mating
from sgp.selection.matrices import Kinds, by_case, kinds_of
from sgp.selection.medians import deviation, epsilons, within_epsilon
from sgp.selection.misses import misses_by_case
from sgp.selection.selector import Pool


class Lexicase(ByCases):
    def mating(self, pool: Pool) -> Mating:
        cases = self.cases
        if isinstance(cases.problem, BooleanProblem) and not self.samples:
            misses = misses_by_case(cases.problem, pool.programs, self.is_unfit(pool))
            return _Drawing(self, pool, partial(_select_kinds, *misses, cases.weights, None))
        return _Drawing(self, pool, partial(select, cases.errors(self.outputs(pool)), cases.weights, self._epsilon()))

    def _epsilon(self) -> str | None:
        return None


class EpsilonLexicase(Lexicase):
    def _epsilon(self) -> str | None:
        """Among errors of 0 and 1, ε is less than 1 and changes nothing."""
        return None if self.cases.counts_misses else self.settings.epsilon


class _Drawing(Mating):
    has_exact_odds = False

    def __init__(self, selector: Lexicase, pool: Pool, draw: Callable[[int, Stream], np.ndarray]) -> None:
        super().__init__(selector.settings, pool.errors, pool.sizes)
        self._draw = draw

    def draw(self, count: int, rng: Stream) -> np.ndarray:
        return self._draw(count, rng)


def select(errors: np.ndarray, weights: np.ndarray, epsilon: str | None, count: int, rng: Stream) -> np.ndarray:
    """From finite `errors[programs, cases]` of at least 0. A case comes next with a chance in proportion to its weight.

    Programs with equal errors are one candidate, or they would tie through every case.
    """
    if epsilon == "static":
        errors = 1.0 - within_epsilon(errors)
    kinds = kinds_of(errors)
    return _select_kinds(kinds, by_case(errors, kinds.firsts), weights, epsilon, count, rng)


def _select_kinds(
    kinds: Kinds, turned: np.ndarray, weights: np.ndarray, epsilon: str | None, count: int, rng: Stream
) -> np.ndarray:
    slack = epsilons(turned, kinds.counts) if epsilon == "semi_dynamic" else np.zeros(len(turned))
    uneven = weights if weights.min() < weights.max() else weights[:0]
    places = _select(turned, kinds.counts, slack, epsilon == "dynamic", uneven, count, rng)
    return np.argsort(kinds.of_row, kind="stable")[places]


@kernel
def _select(
    errors: np.ndarray,
    counts: np.ndarray,
    slack: np.ndarray,
    is_dynamic: bool,
    weights: np.ndarray,
    count: int,
    rng: Stream,
) -> np.ndarray:
    """Places in a list of the programs by kind. `weights` is empty where they are equal."""
    cases, kinds = errors.shape
    before = np.zeros(kinds + 1, np.int64)
    for kind in range(kinds):
        before[kind + 1] = before[kind] + counts[kind]
    order, candidates = np.arange(cases), np.empty(kinds, np.int64)
    chosen, scratch, unseen = np.empty(count, np.int64), np.empty(before[kinds] + 1), urn.filled(weights)
    # Candidates that came through every case together would do so again, and so would any part of them.
    ties, tie = np.zeros(kinds, np.int64), 1  # each of the latest such sets has a bit
    # Those whom a case keeps when it comes first are listed once, which spares most parents a pass over everyone.
    lists, spans, listed = np.empty(min(cases, count) * kinds, np.int32), np.zeros((cases, 2), np.int64), 0
    for parent in range(count):
        left, seen, candidates[0] = kinds, 0, 0
        while left > 1 and seen < cases:
            if len(weights):
                order[seen] = urn.take(unseen, rng)
            else:
                other = seen + below(rng, cases - seen)
                order[seen], order[other] = order[other], order[seen]
            case, earlier = uint64(order[seen]), left
            if seen == 0 and spans[case, 1]:
                left = spans[case, 1]
                _copy(candidates, 0, lists, spans[case, 0], left)
            else:
                for kind in range(0 if seen else kinds):
                    candidates[kind] = kind
                epsilon = deviation(errors[case], candidates, left, counts, scratch) if is_dynamic else slack[case]
                left = _keep_the_best(errors[case], candidates, left, epsilon)
                if seen == 0:
                    _copy(lists, listed, candidates, 0, left)
                    spans[case, 0], spans[case, 1], listed = listed, left, listed + left
            seen += 1
            if left < earlier and _common_bits(ties, candidates, left):
                break
        if seen == cases and not is_dynamic:
            for kind in range(kinds):
                ties[kind] &= ~tie
            for place in range(left):
                ties[candidates[place]] |= tie
            tie = tie << 1 or 1
        for place in range(seen if len(weights) else 0):
            urn.put(unseen, order[place], weights[order[place]])
        chosen[parent] = _anyone(candidates, left, before, rng)
    return chosen


@helper
def _copy(target: np.ndarray, at: int, source: np.ndarray, start: int, count: int) -> None:
    for place in range(count):
        target[uint64(at + place)] = source[uint64(start + place)]


@helper
def _keep_the_best(errors: np.ndarray, candidates: np.ndarray, left: int, epsilon: float) -> int:
    bits = errors.view(np.int64)  # they order as the errors do, and their minimum is quicker
    least, most = bits[uint64(candidates[0])], 0
    for place in range(left):
        least, most = min(least, bits[uint64(candidates[place])]), max(most, bits[uint64(candidates[place])])
    limit, kept = to_bits(from_bits(least) + epsilon), 0
    if most <= limit:
        return left
    for place in range(left):
        kind = candidates[uint64(kept)] = candidates[place]
        kept += bits[uint64(kind)] <= limit
    return kept


@helper
def _common_bits(bits: np.ndarray, candidates: np.ndarray, left: int) -> int:
    common = -1
    while left and common:
        left -= 1
        common &= bits[uint64(candidates[uint64(left)])]
    return common


@helper
def _anyone(candidates: np.ndarray, left: int, before: np.ndarray, rng: Stream) -> int:
    total = 0
    for place in range(left):
        total += before[candidates[place] + 1] - before[candidates[place]]
    skipped = below(rng, total)
    for place in range(left):
        kind = candidates[place]
        if skipped < before[kind + 1] - before[kind]:
            break
        skipped -= before[kind + 1] - before[kind]
    return before[kind] + skipped
