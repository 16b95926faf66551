"""Uniform selection, which is no selection at all."""

import numpy as np

from sgp.selection.mating import Mating
from sgp.selection.selector import ByError
from sgp.selection.settings import SELECTIONS, SelectionSettings


@SELECTIONS.register("uniform")
class UniformSelection(ByError):
    """Anyone may be a parent. Survival still goes by error + parsimony * size."""

    settings_read = ("parsimony",)

    @staticmethod
    def penalised(
        settings: SelectionSettings, errors: np.ndarray, sizes: np.ndarray, parsimony: float, offset: float
    ) -> Mating:
        mating = Mating(settings, errors + parsimony * sizes if parsimony else errors, sizes)
        mating.entrants = 1
        return mating
