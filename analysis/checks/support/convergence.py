"""Rule C: whether a distribution converges as programs grow.

A step is the greatest change in any class's share when the length is quadrupled. Steps that keep shrinking by a fixed
factor have a finite sum, so the shares have a limit, however far off it still is at any one length.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from statsmodels.stats.proportion import confint_proportions_2indep

from analysis.statistics.estimates import Estimate
from analysis.verdicts import Finding, Verdict, level_among

# Of a step, to the one before. It is 1 for a steady drift, and 1/2 for a gap that closes as one over the square root
# of the length, which is how the depth of a uniform tree grows. This lies halfway.
GREATEST_RATIO = 0.75


def converging(name: str, counts: Mapping[int, np.ndarray], tolerance: float) -> Finding:
    """Judges whether the second step is at most `GREATEST_RATIO` times the first, or else within the tolerance.

    `counts` has the programs in each class at three lengths, each about four times the last. The finding holds if that
    is so throughout both steps' intervals, and fails if it is so nowhere in them.
    """
    short, middle, long = counts
    first, second = _step(counts[short], counts[middle]), _step(counts[middle], counts[long])
    allowed = Estimate(*(max(GREATEST_RATIO * step, tolerance) for step in first))
    verdict: Verdict = (
        "holds" if second.high <= allowed.low else "fails" if second.low > allowed.high else "inconclusive"
    )
    quantity = (
        f"{name}: greatest change in a share from length {middle} to {long}, "
        f"after {first.value:.4f} [{first.low:.4f} to {first.high:.4f}] from {short} to {middle}"
    )
    return Finding(quantity, "below", allowed.value, second, tolerance, verdict)


def changes(before: np.ndarray, after: np.ndarray, comparisons: int = 1) -> Iterator[Estimate]:
    """Yields the change in each class's share, with Newcombe's intervals. They hold together over `comparisons`."""
    alpha = 1 - level_among(comparisons * max(1, int(np.count_nonzero(before + after))))
    for old, new in zip(before, after, strict=True):
        low, high = confint_proportions_2indep(new, after.sum(), old, before.sum(), "newcomb", alpha=alpha)
        yield Estimate(float(new / after.sum() - old / before.sum()), float(low), float(high))


def _step(before: np.ndarray, after: np.ndarray) -> Estimate:
    """The greatest absolute change, with the least and the most that the classes' intervals allow."""
    values, lows, highs = np.array(list(changes(before, after, comparisons=2))).T
    least, most = np.maximum(lows, -highs).max(initial=0), np.maximum(-lows, highs).max()
    return Estimate(float(np.abs(values).max()), float(least), float(most))
