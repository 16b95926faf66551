"""The probe `geometry`: how far each child's outputs lie from its parents', and all of them from the target."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from sgp.jit import kernel
from sgp.problems.problem import Problem
from sgp.problems.supervised import Supervised
from sgp.programs.forest import Forest

if TYPE_CHECKING:
    from sgp.guided.probe import Semantics


def semantics_probe(problem: Problem, tables: Collection[str]) -> "Semantics | None":
    """For one generation, if it is asked for and programs have outputs."""
    if "semantics" not in tables or not isinstance(problem, Supervised):
        return None
    from sgp.guided.probe import Semantics

    return Semantics(problem)


def rows(
    problem: Supervised,
    operator: str,
    places: np.ndarray,
    children: Forest,
    first: Forest,
    second: Forest | None = None,
) -> list[tuple]:
    """A row for each child and each of the norms L1, L2 and L∞. A mutation has no second parent."""
    if not len(places):
        return []
    child, parent, donor = (
        None if programs is None else problem.by_row(problem.vectors(programs)).astype(np.float64)
        for programs in (children, first, second)
    )
    target = np.tile(problem.target.astype(np.float64), (len(places), 1))
    pairs = (parent, child), (donor, child), (parent, donor), (parent, target), (donor, target), (child, target)
    columns = [
        [None] * (3 * len(places)) if a is None or b is None else _distances(a, b, problem.domain != "real").tolist()
        for a, b in pairs
    ]
    keys = [(place, operator, norm) for place in places.tolist() for norm in (1.0, 2.0, np.inf)]
    return [(*key, *distances) for key, *distances in zip(keys, *columns, strict=True)]


@kernel
def _distances(a: np.ndarray, b: np.ndarray, are_symbols: bool) -> np.ndarray:
    """Symbols are 1 apart if they differ. Outputs that are not finite are infinitely far from any."""
    distances = np.empty(3 * len(a))
    for pair in range(len(a)):
        summed = squares = largest = 0.0
        for row in range(a.shape[1]):
            gap = 1.0 * (a[pair, row] != b[pair, row]) if are_symbols else abs(a[pair, row] - b[pair, row])
            gap = gap if gap < np.inf else np.inf
            summed, squares, largest = summed + gap, squares + gap * gap, max(largest, gap)
        distances[3 * pair], distances[3 * pair + 1], distances[3 * pair + 2] = summed, np.sqrt(squares), largest
    return distances
