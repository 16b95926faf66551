"""What a part is told about its island, and the form in which it saves its state."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

# State for a checkpoint. An array of program words has a name that ends in "words", so that loading can renumber it.
Arrays = dict[str, np.ndarray]


class IslandContext(NamedTuple):
    """Where a search runs."""

    seed: int  # the run's, for whatever all of its islands must agree on
    island: int
    rng: np.ndarray  # the island's random stream
    tables: Collection[str] = ()  # the measurements to take, none of which changes the search
