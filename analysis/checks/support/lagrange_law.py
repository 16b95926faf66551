"""The distribution of trees that subtree crossover leaves unchanged, for any mix of arities."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike
from scipy.optimize import brentq


@dataclass(frozen=True)
class LagrangeLaw:
    """A shape has the chance (1 - m) · size · Π chances[arity of each node], where m is the mean arity.

    With one arity this is the Lagrange distribution of the second kind (Poli, Langdon and Dignum 2007).
    """

    chances: np.ndarray  # by arity, from 0

    @classmethod
    def fitted(cls, counts: ArrayLike) -> "LagrangeLaw":
        """Returns the law for these mean numbers of nodes of each arity in a tree, which crossover conserves."""
        counts = np.asarray(counts, float)
        arities = np.arange(len(counts))

        def chances(shift: float) -> np.ndarray:
            weights = counts / (arities + shift)
            return weights / weights.sum()

        def excess(shift: float) -> float:
            return float((shift - 1) * (1 - chances(shift) @ arities) - chances(shift) @ (arities * (arities - 1)))

        # The mean arity is below 1 - 1 / size at any shift, which bounds the root.
        return cls(chances(brentq(excess, 1, 2 + len(counts) ** 2 * counts.sum())))

    @property
    def _slack(self) -> float:
        return 1 - float(self.chances @ np.arange(len(self.chances)))

    def of_size(self, size: int) -> float:
        """Returns the chance that a tree has that size."""
        coefficients = polynomial.polypow(self.chances, size, maxpower=size)
        return self._slack * float(coefficients[size - 1]) if size <= len(coefficients) else 0.0

    def of_shape(self, arities: ArrayLike) -> float:
        """Returns the chance of one shape, given the arity of each of its nodes."""
        factors = self.chances[np.asarray(arities)]
        return self._slack * len(factors) * float(factors.prod())

    def of_root(self, arity: int) -> float:
        """Returns the chance that the root has that arity."""
        return float(self.chances[arity]) * (self._slack + arity)
