"""The probe `convergence`: by depth, how often two programs with a node in one place have the same symbol there."""

import numpy as np

from sgp.programs.graph import Graph
from sgp.programs.words import MAX_ARITY

_DEEPEST = 8


def rows(programs: Graph | None) -> list[tuple]:
    """By depth: the nodes, the pairs of them that share a path from the root, and the pairs that match."""
    if programs is None:
        return []
    symbols = np.unique(programs.words, return_inverse=True)[1]
    nodes, paths, found = programs.roots.astype(np.int64), np.zeros(len(programs.roots), np.int64), []
    for depth in range(_DEEPEST + 1):
        if pairs := _pairs(paths):
            found.append((depth, len(nodes), pairs, _pairs(paths * len(symbols) + symbols[nodes])))
        parents, places = np.nonzero(arguments := programs.arguments[nodes])
        nodes, paths = arguments[parents, places], MAX_ARITY * paths[parents] + places
    return found


def _pairs(keys: np.ndarray) -> int:
    counts = np.unique(keys, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())
