"""Semantics in selection (Galván-López et al. 2013): a second parent must differ from the first in its outputs."""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.randomness import Stream, below
from sgp.selection.by_cases import ByCases
from sgp.selection.mating import Mating
from sgp.selection.selector import Pool
from sgp.selection.settings import SELECTIONS

_SAME = 1e-9  # of the target's range


@SELECTIONS.register("semantic_mates")
class SemanticMates(ByCases):
    """Tournaments go by error, but a donor's tournament passes over the entrants that compute what its mate does."""

    def mating(self, pool: Pool) -> Mating:
        return _DifferentMates(self, pool)


class _DifferentMates(Mating):
    """First parents have a tournament's odds, but their mates do not."""

    has_exact_probabilities = False

    def __init__(self, selector: SemanticMates, pool: Pool) -> None:
        super().__init__(selector.settings, selector.keys(pool), pool.sizes)
        self._outputs, self._tolerance = selector.outputs(pool), _SAME * float(np.ptp(selector.cases.target))

    def mates(self, parents: np.ndarray, drawn: np.ndarray, rng: Stream) -> np.ndarray:
        return different_mates(parents, self.keys, self._outputs, self._tolerance, self.entrants, rng)


@kernel
def different_mates(
    parents: np.ndarray, keys: np.ndarray, outputs: np.ndarray, tolerance: float, entrants: int, rng: Stream
) -> np.ndarray:
    """The best entrant of a tournament that differs from the parent, or a random one if none does."""
    mates = np.empty(len(parents), np.int64)
    for pair in range(len(parents)):
        best = entrant = -1
        for _ in range(entrants):
            entrant = below(rng, len(keys))
            is_better = best < 0 or keys[entrant] < keys[best]
            if is_better and _differ(outputs[entrant], outputs[parents[pair]], tolerance):
                best = entrant
        mates[pair] = entrant if best < 0 else best
    return mates


@helper
def _differ(first: np.ndarray, second: np.ndarray, tolerance: float) -> bool:
    """NaN differs from nothing, so an unfit entrant is never preferred to a clone."""
    case = 0
    while case < len(first) and not abs(first[case] - second[case]) > tolerance:
        case += 1
    return case < len(first)
