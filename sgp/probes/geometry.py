"""The probe `geometry`: how far each child's outputs lie from its parents', and all of them from the target."""

import numpy as np

from sgp.core.jit import kernel
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest
from sgp.programs.value_types import value_type

_BATCH_VALUES = 1 << 18


def rows(
    problem: SupervisedProblem,
    operator: str,
    places: np.ndarray,
    children: Forest,
    first: Forest,
    second: Forest | None = None,
) -> list[tuple]:
    """A row for each child and each of the norms L1, L2 and L∞. A mutation has no second parent."""
    target, step = problem.target.astype(np.float64)[None], max(1, _BATCH_VALUES // problem.train_rows)
    are_symbols = not value_type(problem.domain).is_continuous
    columns: list[list] = [[] for _ in range(6)]
    for batch in (slice(start, start + step) for start in range(0, len(places), step)):
        child, parent, donor = (
            None
            if each is None
            else np.ascontiguousarray(problem.by_row(problem.vectors(each.take(batch))), np.float64)
            for each in (children, first, second)
        )
        pairs = (parent, child), (donor, child), (parent, donor), (parent, target), (donor, target), (child, target)
        for column, (a, b) in zip(columns, pairs, strict=True):
            is_known = a is not None and b is not None
            column += _distances(a, b, are_symbols).tolist() if is_known else [None] * 3 * len(places[batch])
    keys = np.repeat(places, 3).tolist(), [operator] * 3 * len(places), [1.0, 2.0, np.inf] * len(places)
    return list(zip(*keys, *columns, strict=True))


@kernel
def _distances(a: np.ndarray, b: np.ndarray, are_symbols: bool) -> np.ndarray:
    """Returns the three distances of each pair of rows. `b` may be one row.

    Symbols are 1 apart if they differ. What is not finite is infinitely far from everything.
    """
    distances = np.empty(3 * len(a))
    for pair in range(len(a)):
        ours, theirs = a[pair], b[min(pair, len(b) - 1)]
        summed = squares = largest = 0.0
        for row in range(len(ours)):
            gap = 1.0 * (ours[row] != theirs[row]) if are_symbols else abs(ours[row] - theirs[row])
            gap = gap if gap < np.inf else np.inf
            summed, squares, largest = summed + gap, squares + gap * gap, max(largest, gap)
        distances[3 * pair], distances[3 * pair + 1], distances[3 * pair + 2] = summed, np.sqrt(squares), largest
    return distances
