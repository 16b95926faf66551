"""Programs of a single node."""

import numpy as np

from sgp.programs.forest import Forest
from sgp.programs.words import symbol


def leaves(words: np.ndarray) -> Forest:
    """A program for each of these words."""
    places = np.arange(len(words) + 1)
    return Forest(words, places[:-1], places[1:].copy())


def input_leaves(indices: np.ndarray) -> Forest:
    """A program for each of these inputs."""
    return leaves(symbol(indices, 0))  # type: ignore[arg-type]


def constant_leaves(values: np.ndarray) -> Forest:
    """A program for each of these constants."""
    return leaves(np.ascontiguousarray(values, np.float64).view(np.int64))
