"""The probe `locality`: how far an operator takes each child from its parent, and whether it changes any output."""

import numpy as np

from sgp.problems.problem import BaseProblem
from sgp.problems.supervised import SupervisedProblem
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.primitives import primitive
from sgp.programs.roots import LINK
from sgp.trees.distance import UNKNOWN, edit_distances

_LARGEST_TREE = 10_000
_BATCH_VALUES = 1 << 22


def rows(
    problem: BaseProblem,
    operator: str,
    parents: Forest,
    children: Forest,
    hidden: tuple[np.ndarray | float, np.ndarray | float] = (0.0, 0.0),
) -> list[tuple]:
    """Returns a row for each parent and its child. An invalid program is empty.

    `hidden` counts the further nodes that the parents' and the children's leaves stand for.
    """
    parent_sizes, sizes = listings.measured(parents)[0], listings.measured(children)[0]
    are_valid = (parent_sizes > 0) & (sizes > 0)
    small = np.flatnonzero(are_valid & (np.maximum(parent_sizes, sizes) <= _LARGEST_TREE))
    found = edit_distances(*(_as_compared(programs.take(small)) for programs in (parents, children)))
    distances, neutral = np.full(len(sizes), np.nan), np.full(len(sizes), None)
    distances[small] = np.where(found == UNKNOWN, np.nan, found)
    with np.errstate(invalid="ignore"):
        distances += hidden[1] - hidden[0]
    if supervised := problem.offering(SupervisedProblem):
        valid, step = np.flatnonzero(are_valid), max(1, _BATCH_VALUES // problem.train_rows)
        for batch in (valid[first : first + step] for first in range(0, len(valid), step)):
            before, after = (supervised.by_row(supervised.vectors(each.take(batch))) for each in (parents, children))
            neutral[batch] = ((before == after) | ((before != before) & (after != after))).all(axis=1).tolist()
    columns = (parent_sizes + hidden[0]).tolist(), (sizes + hidden[1]).tolist(), distances.tolist(), neutral.tolist()
    return [
        (operator, parent_size or None, size or None, distance if distance == distance else None, is_neutral)
        for parent_size, size, distance, is_neutral in zip(*columns, strict=True)
    ]


def _as_compared(programs: Forest) -> Forest:
    """Plain trees. The record's edit distances count a link between outputs as an `and` gate."""
    trees = listings.written_out(programs)
    trees.words[trees.words == LINK] = primitive("boolean", "and").word
    return trees
