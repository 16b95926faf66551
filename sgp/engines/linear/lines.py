"""Writes listings, a line at a time."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper
from sgp.programs.graph import reference
from sgp.programs.listings import WIDTH


@helper
def write_line(listing: np.ndarray, line: int, function: int, a: int, b: int, c: int) -> int:
    """Returns the word that stands for its result."""
    at = WIDTH * line
    listing[uint64(at)], listing[uint64(at + 1)], listing[uint64(at + 2)], listing[uint64(at + 3)] = function, a, b, c
    return reference(line)
