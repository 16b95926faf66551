"""How parents are drawn from one population, with any penalty on size."""

import numpy as np

from sgp.randomness import Stream
from sgp.selection import by_key, probabilities
from sgp.selection.settings import SelectionSettings


class Mating:
    """Selects on error + parsimony * size; proportionate selection, on 1 / (1 + error) - parsimony * size."""

    has_exact_odds = True  # otherwise `weights` means nothing

    def __init__(
        self,
        settings: SelectionSettings,
        errors: np.ndarray,
        sizes: np.ndarray,
        parsimony: float = 0.0,
        offset: float = 0.0,
    ) -> None:
        self.sizes, self.clipped = sizes, 0
        self._entrants = 1 if settings.selection == "uniform" else settings.tournament_size
        self._weights: np.ndarray | None = None
        if settings.selection == "proportionate":
            fitness = by_key.adjusted_fitness(errors) + offset - (parsimony * sizes if parsimony else 0)
            self.keys, self._weights, self.clipped = (
                -fitness,
                np.maximum(fitness, 0),
                int(np.count_nonzero(fitness < 0)),
            )
        else:
            self.keys = errors + parsimony * sizes if parsimony else errors
        if settings.selection == "truncation":
            self._weights = by_key.truncation_weights(self.keys, max(1, round(settings.truncation * len(errors))))

    def draw(self, count: int, rng: Stream) -> np.ndarray:
        if self._weights is None:
            return by_key.tournament(self.keys, count, self._entrants, rng)
        return by_key.weighted(self._weights, count, rng)

    def mates(self, parents: np.ndarray, drawn: np.ndarray, rng: Stream) -> np.ndarray:
        """A second parent for each of these. Those `drawn` were chosen without regard to the first."""
        return drawn

    def weights(self) -> np.ndarray:
        """In proportion to each individual's exact chance of being drawn; all 0 stands for equal chances."""
        return probabilities.tournament_odds(self.keys, self._entrants) if self._weights is None else self._weights

    def expected_size(self) -> float:
        return probabilities.moments(self.weights(), self.sizes)[0]
