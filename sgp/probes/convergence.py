"""The probe `convergence`: by depth, how often another program has a node's symbol in the same place."""

import numpy as np

from sgp.programs.graph import Graph
from sgp.programs.words import MAX_ARITY

_DEEPEST = 8


def rows(programs: Graph | None) -> list[tuple]:
    """Returns a row for each depth.

    Each node is compared with each other program: how often that has a node on the same path, and the same symbol.
    """
    if programs is None:
        return []
    symbols = np.unique(programs.words, return_inverse=True)[1]
    nodes, paths, found = programs.roots.astype(np.int64), np.zeros(len(programs.roots), np.int64), []
    for depth in range(_DEEPEST + 1):
        if comparisons := len(nodes) * (len(programs.roots) - 1):
            found.append((depth, comparisons, _pairs(paths), _pairs(paths * len(symbols) + symbols[nodes])))
        parents, places = np.nonzero(arguments := programs.arguments[nodes])
        nodes, paths = arguments[parents, places], MAX_ARITY * paths[parents] + places
    return found


def _pairs(keys: np.ndarray) -> int:
    counts = np.unique(keys, return_counts=True)[1]
    return int((counts * (counts - 1)).sum())
