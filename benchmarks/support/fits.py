"""What either side of a comparison of accuracy returns."""

from typing import NamedTuple

import numpy as np


class Fit(NamedTuple):
    predictions: np.ndarray  # for the test rows
    formula: str  # over the table's own columns
    size: int  # the nodes of a plain formula
    own_size: int  # as that side counts them
    seconds: float
    cpu_seconds: float
