"""Tournament selection."""

import numpy as np

from sgp.selection.mating import Mating
from sgp.selection.selector import ByError
from sgp.selection.settings import SELECTIONS, SelectionSettings


@SELECTIONS.register("tournament")
class Tournament(ByError):
    """A parent is the entrant with the least error + parsimony * size."""

    settings_read = ("tournament_size", "parsimony")

    @staticmethod
    def penalised(
        settings: SelectionSettings, errors: np.ndarray, sizes: np.ndarray, parsimony: float, offset: float
    ) -> Mating:
        return Mating(settings, errors + parsimony * sizes if parsimony else errors, sizes)
