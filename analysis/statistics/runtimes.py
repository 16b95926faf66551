"""The fits of `scaling`, allowing for what real hitting times do: their spread changes, and they have log factors."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from analysis.statistics.estimates import LEVEL
from analysis.statistics.scaling import TEST_LEVEL, Exponent, Growth, exponent, growth

__all__ = ["fitted_exponent", "fitted_growth"]

_FEWEST_RUNS = 10  # at each size, for resampling within sizes to mean something


def fitted_exponent(sizes: ArrayLike, times: ArrayLike, solved: ArrayLike, level: float = LEVEL) -> Exponent:
    """Returns `exponent`, with a varying spread if the Brown–Forsythe test finds one among the uncensored sizes."""
    runs = pd.DataFrame({"size": np.asarray(sizes), "log": np.log(times), "solved": np.asarray(solved, bool)})
    groups = [group for _, group in runs.groupby("size")]
    whole = [group["log"] for group in groups if group["solved"].all()]
    is_testable = len(whole) > 1 and min(map(len, groups)) >= _FEWEST_RUNS and any(np.ptp(logs) for logs in whole)
    varies = is_testable and stats.levene(*whole).pvalue < TEST_LEVEL
    return exponent(sizes, times, solved, varying_spread=bool(varies), level=level)


def fitted_growth(sizes: ArrayLike, times: ArrayLike, solved: ArrayLike) -> Growth:
    """Returns `growth`, where each family may have its own logarithm as a factor, as in n³·log n and 2^n·n.

    Collecting coupons brings that factor. Without it, 2^n·n is rejected as an exponential and can pass for a power.
    """
    plain = growth(sizes, times, solved)
    if np.isnan(plain.polynomial_p):
        return plain
    polynomial = max(plain.polynomial_p, growth(sizes, np.divide(times, np.log1p(sizes)), solved).polynomial_p)
    exponential = plain.exponential_p
    # The factor n must be the lesser part of the growth, or n·exp(0·n) would make linear times exponential.
    if exponent(sizes, times, solved).b.value > 2:
        exponential = max(exponential, growth(sizes, np.divide(times, sizes), solved).exponential_p)
    return replace(plain, polynomial_p=polynomial, exponential_p=exponential)
