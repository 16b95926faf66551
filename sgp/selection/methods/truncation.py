"""Truncation selection."""

import numpy as np

from sgp.selection.by_key import truncation_weights
from sgp.selection.mating import Mating, RouletteMating
from sgp.selection.selector import ByError
from sgp.selection.settings import SELECTIONS, SelectionSettings


@SELECTIONS.register("truncation")
class Truncation(ByError):
    """A parent is any of the share engine.truncation that have the least error + parsimony * size."""

    settings_read = ("truncation", "parsimony")

    @staticmethod
    def penalised(
        settings: SelectionSettings, errors: np.ndarray, sizes: np.ndarray, parsimony: float, offset: float
    ) -> Mating:
        keys = errors + parsimony * sizes if parsimony else errors
        weights = truncation_weights(keys, max(1, round(settings.truncation * len(keys))))
        return RouletteMating(settings, keys, sizes, weights)
