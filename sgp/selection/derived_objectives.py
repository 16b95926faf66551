"""Selection by NSGA-II's order over objectives that scikit-learn derives from the passes and failures."""

import functools
import warnings
from abc import ABC, abstractmethod

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from sgp.randomness import uniforms
from sgp.selection import pareto
from sgp.selection.by_cases import ByCases
from sgp.selection.selector import Pool

_threads = functools.cache(ThreadpoolController)


class DerivedObjectives(ByCases, ABC):
    """A subclass says how the objectives are derived."""

    calls_sklearn = True

    @abstractmethod
    def _merits(self, passes: np.ndarray, seed: int) -> np.ndarray:
        """Returns objectives of shape (objectives, programs), where more is better."""

    def keys(self, pool: Pool) -> np.ndarray:
        passes, seed = self.passes(pool), int(uniforms(self.rng, 1)[0] * 2**32)
        # The number of threads would change the order of sums.
        with _threads().limit(limits=1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            merits = self._merits(passes, seed)
        return pareto.keys(np.where(self.is_unfit(pool), np.inf, -merits))
