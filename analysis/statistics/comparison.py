"""Whether set-ups differ on one problem, and by how much."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

__all__ = ["ALPHA", "Comparison", "compare", "holm", "magnitude", "pairwise", "signed_rank", "vargha_delaney"]

ALPHA = 0.05
_MOST_EXACT_PAIRS = 50
_MAGNITUDES = [(0.71, "large"), (0.64, "medium"), (0.56, "small"), (0.0, "negligible")]


class Comparison(NamedTuple):
    """The effect size and the two-sided p-value of a difference between two set-ups."""

    a: float  # Vargha and Delaney's, over the runs that the test used
    p: float
    paired: bool
    runs: int  # pairs, or else the runs of the smaller sample


def vargha_delaney(first: ArrayLike, second: ArrayLike) -> float:
    """Returns the effect size A = P(first > second) + P(first = second) / 2, for two samples."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    return float(stats.mannwhitneyu(first, second, method="asymptotic").statistic / (len(first) * len(second)))


def magnitude(a: float) -> str:
    """Returns the usual word for an effect size A: negligible, small, medium or large."""
    return next(name for least, name in _MAGNITUDES if max(a, 1 - a) >= least - 1e-12)


def holm(p_values: ArrayLike, family: int = 0) -> np.ndarray:
    """Returns Holm's adjusted p-values. If the tests were picked from a larger `family`, the rest count as p = 1."""
    p_values = np.asarray(p_values, float)
    order = np.argsort(p_values, kind="stable")
    stepped = p_values[order] * (max(family, len(order)) - np.arange(len(order)))
    return np.maximum.accumulate(stepped).clip(max=1)[np.argsort(order)]


def signed_rank(differences: ArrayLike) -> float:
    """Returns Wilcoxon's two-sided p-value, without the zeros. It is exact for up to 50 differences, tied or not."""
    differences = np.asarray(differences, float)
    differences = differences[differences != 0]
    if len(differences) > _MOST_EXACT_PAIRS:
        return float(stats.wilcoxon(differences).pvalue)
    # With ties, SciPy tries each of the 2^n signings in turn, which takes seconds a test.
    doubled_ranks = (2 * stats.rankdata(np.abs(differences))).astype(int)
    chances = np.r_[1.0, np.zeros(doubled_ranks.sum())]
    for rank in doubled_ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    smaller_sum = min(doubled_ranks[differences > 0].sum(), doubled_ranks[differences < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_sum + 1].sum()))


def compare(first: pd.Series, second: pd.Series) -> Comparison:
    """Tests two samples of one value a run, indexed by seed. Nulls are left out, and infinities tie.

    If at least half of the smaller sample has a partner with its seed, Wilcoxon's signed-rank test takes those pairs.
    Otherwise Mann and Whitney's test takes all runs.
    """
    first, second = first.dropna().astype(float), second.dropna().astype(float)
    if not (first.index.is_unique and second.index.is_unique):
        raise ValueError("a seed occurs twice in one sample, so it pools several set-ups")
    fewest = min(len(first), len(second))
    if fewest == 0:
        return Comparison(np.nan, 1.0, False, 0)
    x, y = (sample.to_numpy() for sample in first.align(second, join="inner"))
    if 2 * len(x) >= fewest:
        return Comparison(vargha_delaney(x, y), signed_rank(x[x != y] - y[x != y]), True, len(x))
    p = np.nan_to_num(stats.mannwhitneyu(first, second).pvalue, nan=1.0)
    return Comparison(vargha_delaney(first, second), float(p), False, fewest)


def pairwise(
    samples: Mapping[Any, pd.Series], pairs: Iterable[tuple[Hashable, Hashable]] | None = None
) -> pd.DataFrame:
    """Applies `compare` to pairs of named samples, by default all.

    Returns a row for each pair, with the columns `first`, `second`, those of `Comparison`, and `p_holm`.
    """
    pairs = itertools.combinations(samples, 2) if pairs is None else pairs
    rows = [(first, second, *compare(samples[first], samples[second])) for first, second in pairs]
    table = pd.DataFrame(rows, columns=["first", "second", *Comparison._fields])
    return table.assign(p_holm=holm(table["p"]))
