"""The Pareto front of error against size, over all programs that were ever scored."""

from collections.abc import Sequence

import numpy as np

from sgp.core.context import Arrays
from sgp.programs.forest import Forest
from sgp.selection import pareto


class FrontArchive:
    """Keeps each program that no other dominates. Of equal programs, the first to come stays."""

    def __init__(self, states: Sequence[Arrays] = ()) -> None:
        """Starts as the union of the archives whose `state` is given."""
        self.programs, self.errors = Forest.of([]), np.empty(0)
        for state in states:
            self.add(Forest.packed(state["front_words"], state["front_sizes"]), state["front_errors"])

    def add(self, programs: Forest, errors: np.ndarray) -> None:
        known, everyone = len(self.errors), np.concatenate([self.errors, errors])
        best = np.sort(pareto.front(everyone, np.concatenate([self.programs.sizes, programs.sizes])))
        if len(new := best[best >= known]):
            self.programs = Forest.joined([self.programs.take(best[best < known]), programs.take(new - known)])
            self.errors = everyone[best]

    def state(self) -> Arrays:
        return {"front_words": self.programs.words, "front_sizes": self.programs.sizes, "front_errors": self.errors}
