"""Pairs each method's runs with plain runs of equal evaluations, and of about equal time."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.studies.support.cases import Case

PLAIN = "plain"
_SAME = 1e-9  # errors this close, as a share of plain GP's largest, differ only by rounding


class PairedErrors(NamedTuple):
    """A method's errors and plain GP's on one problem, by seed, with the median seconds of each."""

    errors: pd.Series
    plain_errors: pd.Series
    seconds: float
    plain_seconds: float
    tolerance: float

    @property
    def signs(self) -> np.ndarray:
        """1 for each seed that the method wins, -1 for each that it loses, and 0 for a tie."""
        ours, theirs = (side.to_numpy() for side in self.errors.align(self.plain_errors, join="inner"))
        return 1 * (ours + self.tolerance < theirs) - (theirs + self.tolerance < ours)


def longer(factor: int) -> str:
    """Returns the name of the arm in which plain GP has `factor` times the budget."""
    return PLAIN if factor == 1 else f"{PLAIN}, {factor} times as long"


def contests(case: Case, seconds: pd.Series, methods: list[str]) -> dict[str, tuple[PairedErrors, PairedErrors]]:
    """Returns each method's pairing at equal evaluations, and at equal time. `seconds` has each run's CPU time."""
    column = "test_error" if (case.baseline["test_rows"] > 0).all() else "best_error"
    errors = {arm: runs[column].astype(float).fillna(np.inf) for arm, runs in case.runs.items()}
    times = {arm: float(seconds.reindex(runs["run_id"]).median()) for arm, runs in case.runs.items()}
    lengths = [arm for arm in case.runs if arm.startswith(PLAIN)]
    tolerance = _SAME * float(np.nan_to_num(errors[PLAIN].abs(), posinf=0).max())

    def contest(method: str, plain: str) -> PairedErrors:
        return PairedErrors(errors[method], errors[plain], times[method], times[plain], tolerance)

    def nearest(method: str) -> str:
        return min(lengths, key=lambda arm: abs(math.log(times[arm] / times[method])))

    return {name: (contest(name, PLAIN), contest(name, nearest(name))) for name in methods if name in case.runs}
