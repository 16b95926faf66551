"""The ways to draw parents from one population."""

from collections.abc import Callable

import numpy as np

from sgp.randomness import Stream
from sgp.selection import by_key, probabilities
from sgp.selection.settings import SelectionSettings


class Mating:
    """Draws parents by tournaments on a key for each individual, where less is better. Subclasses draw otherwise."""

    has_exact_probabilities = True  # otherwise `weights` means nothing
    clipped = 0  # the individuals whose weight a penalty on size would have made negative

    def __init__(self, settings: SelectionSettings, keys: np.ndarray, sizes: np.ndarray) -> None:
        self.keys, self.sizes, self.entrants = keys, sizes, settings.tournament_size

    def draw(self, count: int, rng: Stream) -> np.ndarray:
        """Returns the places of `count` parents."""
        return by_key.tournament(self.keys, count, self.entrants, rng)

    def mates(self, parents: np.ndarray, drawn: np.ndarray, rng: Stream) -> np.ndarray:
        """Returns a donor for each of these parents. Those in `drawn` were chosen without regard to them."""
        return drawn

    def weights(self) -> np.ndarray:
        """Returns numbers in proportion to each individual's chance of being drawn. All 0 stands for equal chances."""
        return probabilities.tournament_probabilities(self.keys, self.entrants)

    def expected_size(self) -> float:
        """Returns the mean size of a drawn parent."""
        return probabilities.moments(self.weights(), self.sizes)[0]


class RouletteMating(Mating):
    """Draws parents in proportion to their weights."""

    def __init__(self, settings: SelectionSettings, keys: np.ndarray, sizes: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(settings, keys, sizes)
        self._weights = weights

    def draw(self, count: int, rng: Stream) -> np.ndarray:
        return by_key.weighted(self._weights, count, rng)

    def weights(self) -> np.ndarray:
        return self._weights


class FunctionMating(Mating):
    """Draws parents by a function of their count and the random stream, so that their chances are not known."""

    has_exact_probabilities = False

    def __init__(
        self,
        settings: SelectionSettings,
        keys: np.ndarray,
        sizes: np.ndarray,
        draw: Callable[[int, Stream], np.ndarray],
    ) -> None:
        super().__init__(settings, keys, sizes)
        self._draw = draw

    def draw(self, count: int, rng: Stream) -> np.ndarray:
        return self._draw(count, rng)
