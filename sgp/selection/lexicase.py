"""The compiled core of lexicase and ε-lexicase: cases in random order each keep the best of the candidates left."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.core.simd import from_bits, to_bits
from sgp.randomness import Stream, below
from sgp.selection import sum_tree
from sgp.selection.matrices import RowGroups, by_case, group_rows
from sgp.selection.medians import deviation, epsilons, within_epsilon


def select(errors: np.ndarray, weights: np.ndarray, epsilon: str | None, count: int, rng: Stream) -> np.ndarray:
    """Returns the places of `count` parents, given `errors[programs, cases]` that are finite and at least 0.

    A case comes next with a chance in proportion to its weight. `epsilon` is a value of engine.epsilon, or None.
    Programs with equal errors are one candidate, or they would tie through every case.
    """
    if epsilon == "static":
        errors = 1.0 - within_epsilon(errors)
    groups = group_rows(errors)
    return select_grouped(groups, by_case(errors, groups.firsts), weights, epsilon, count, rng)


def select_grouped(
    groups: RowGroups, errors: np.ndarray, weights: np.ndarray, epsilon: str | None, count: int, rng: Stream
) -> np.ndarray:
    """Like `select`, for programs that are already grouped, with `errors[cases, groups]`."""
    slack = epsilons(errors, groups.counts) if epsilon == "semi_dynamic" else np.zeros(len(errors))
    uneven = weights if weights.min() < weights.max() else weights[:0]
    places = _select(errors, groups.counts, slack, epsilon == "dynamic", uneven, count, rng)
    return np.argsort(groups.of_row, kind="stable")[places]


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
    """Returns places in a list of the programs by group. `weights` is empty where they are equal."""
    cases, groups = errors.shape
    before = np.zeros(groups + 1, np.int64)
    for group in range(groups):
        before[group + 1] = before[group] + counts[group]
    order, candidates = np.arange(cases), np.empty(groups, np.int64)
    chosen, scratch, unseen = np.empty(count, np.int64), np.empty(before[groups] + 1), sum_tree.filled(weights)
    # Candidates that came through every case together would do so again, and so would any part of them.
    ties, tie = np.zeros(groups, np.int64), 1  # each of the latest such sets has a bit
    # Those whom a case keeps when it comes first are listed once, which spares most parents a pass over everyone.
    lists, spans, listed = np.empty(min(cases, count) * groups, np.int32), np.zeros((cases, 2), np.int64), 0
    for parent in range(count):
        left, seen, candidates[0] = groups, 0, 0
        while left > 1 and seen < cases:
            if len(weights):
                order[seen] = sum_tree.take(unseen, rng)
            else:
                other = seen + below(rng, cases - seen)
                order[seen], order[other] = order[other], order[seen]
            case, earlier = uint64(order[seen]), left
            if seen == 0 and spans[case, 1]:
                left = spans[case, 1]
                _copy(candidates, 0, lists, spans[case, 0], left)
            else:
                for group in range(0 if seen else groups):
                    candidates[group] = group
                epsilon = deviation(errors[case], candidates, left, counts, scratch) if is_dynamic else slack[case]
                left = _keep_the_best(errors[case], candidates, left, epsilon)
                if seen == 0:
                    _copy(lists, listed, candidates, 0, left)
                    spans[case, 0], spans[case, 1], listed = listed, left, listed + left
            seen += 1
            if left < earlier and _common_bits(ties, candidates, left):
                break
        if seen == cases and not is_dynamic:
            for group in range(groups):
                ties[group] &= ~tie
            for place in range(left):
                ties[candidates[place]] |= tie
            tie = tie << 1 or 1
        for place in range(seen if len(weights) else 0):
            sum_tree.put(unseen, order[place], weights[order[place]])
        chosen[parent] = _anyone(candidates, left, before, rng)
    return chosen


@helper
def _copy(target: np.ndarray, at: int, source: np.ndarray, start: int, count: int) -> None:
    for place in range(count):
        target[uint64(at + place)] = source[uint64(start + place)]


@helper
def _keep_the_best(errors: np.ndarray, candidates: np.ndarray, left: int, epsilon: float) -> int:
    """Moves those within ε of the least error to the front of the first `left` candidates, and counts them."""
    bits = errors.view(np.int64)  # they order as the errors do, and their minimum is quicker
    least, most = bits[uint64(candidates[0])], 0
    for place in range(left):
        least, most = min(least, bits[uint64(candidates[place])]), max(most, bits[uint64(candidates[place])])
    limit, kept = to_bits(from_bits(least) + epsilon), 0
    if most <= limit:
        return left
    for place in range(left):
        group = candidates[uint64(kept)] = candidates[place]
        kept += bits[uint64(group)] <= limit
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
    """Draws a program evenly from the first `left` candidate groups. `before` has where each group starts."""
    total = 0
    for place in range(left):
        total += before[candidates[place] + 1] - before[candidates[place]]
    skipped = below(rng, total)
    for place in range(left):
        group = candidates[place]
        if skipped < before[group + 1] - before[group]:
            break
        skipped -= before[group + 1] - before[group]
    return before[group] + skipped
