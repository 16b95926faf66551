"""The rules that turn a measurement into a verdict. docs/theory.md calls the main ones E, A and D.

Each rule returns a `Finding`. `quantity` says in words what was measured, and `tolerance` is the largest departure from
the prediction that does not matter. `among` is the number of findings that are judged together, which share the error
rate equally (Bonferroni).
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from analysis.statistics.estimates import LEVEL, Estimate, mean, z_score

__all__ = [
    "Finding",
    "Verdict",
    "approximate",
    "approximate_over_runs",
    "bound",
    "deciding",
    "direction",
    "exact",
    "exact_mean",
    "exact_share",
    "level_among",
    "never",
    "overall",
]

Verdict = Literal["holds", "fails", "inconclusive"]
FALSE_ALARMS = 0.001  # of an exact theorem that is true
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Finding:
    """One quantity, predicted and measured."""

    quantity: str
    rule: Literal["exact", "approximate", "above", "below"]
    predicted: float  # for a direction, the value to be above or below
    measured: Estimate
    tolerance: float
    verdict: Verdict
    p_value: float = math.nan


def overall(findings: Iterable[Finding]) -> Verdict:
    """Returns "fails" if any finding fails, "holds" if all hold, and otherwise "inconclusive"."""
    verdicts = {finding.verdict for finding in findings}
    return "fails" if "fails" in verdicts else "holds" if verdicts == {"holds"} else "inconclusive"


def deciding(findings: Iterable[Finding]) -> Finding:
    """Returns one finding to stand for many: of those with the overall verdict, the furthest from its prediction."""
    verdict = overall(findings := list(findings))
    alike = (finding for finding in findings if finding.verdict == verdict)
    return max(alike, key=lambda finding: abs(finding.measured.value - finding.predicted))


def level_among(among: int) -> float:
    """Returns the confidence level at which so many intervals all hold together at 95%."""
    return 1 - (1 - LEVEL) / among


def exact(
    quantity: str, predicted: float, measured: Estimate, p_value: float, tolerance: float, among: int = 1
) -> Finding:
    """Rule E, for a theorem: any significant departure fails, and it holds only if the interval is narrow too."""
    is_close = _lies_within(measured, predicted, tolerance)
    verdict: Verdict = "fails" if p_value < FALSE_ALARMS / among else "holds" if is_close else "inconclusive"
    return Finding(quantity, "exact", predicted, measured, tolerance, verdict, p_value)


def exact_mean(
    quantity: str, predicted: float, measured: float, standard_error: float, tolerance: float, among: int = 1
) -> Finding:
    """Rule E for a mean that is about normal. Without any variance it must equal the prediction."""
    gap, half = abs(measured - predicted), z_score() * standard_error
    p_value = 1.0 if gap < _ROUNDING else 2 * float(stats.norm.sf(gap / standard_error)) if standard_error else 0.0
    return exact(quantity, predicted, Estimate(measured, measured - half, measured + half), p_value, tolerance, among)


def exact_share(quantity: str, predicted: float, count: int, trials: int, tolerance: float, among: int = 1) -> Finding:
    """Rule E for `count` successes in independent `trials`, each with the chance `predicted`."""
    test = stats.binomtest(count, trials, min(max(predicted, 0.0), 1.0))
    low, high = test.proportion_ci(LEVEL, "wilson")
    measured = Estimate(count / trials, float(low), float(high))
    return exact(quantity, predicted, measured, float(test.pvalue), tolerance, among)


def approximate(quantity: str, predicted: float, measured: Estimate, tolerance: float) -> Finding:
    """Rule A, for a limit or an approximation: the interval lies wholly inside the tolerance, or wholly outside."""
    is_close = _lies_within(measured, predicted, tolerance)
    is_far = measured.low > predicted + tolerance or measured.high < predicted - tolerance
    verdict: Verdict = "holds" if is_close else "fails" if is_far else "inconclusive"
    return Finding(quantity, "approximate", predicted, measured, tolerance, verdict)


def approximate_over_runs(
    quantity: str, predicted: ArrayLike, measured: ArrayLike, tolerance: float, among: int = 1
) -> Finding:
    """Rule A on one measurement a run. Each run may have a prediction of its own; the interval is that of the gaps."""
    predictions = np.asarray(predicted, float)
    centre, gap = float(predictions.mean()), mean(np.asarray(measured, float) - predictions, level_among(among))
    return approximate(quantity, centre, Estimate(*(centre + value for value in gap)), tolerance)


def direction(quantity: str, side: Literal["above", "below"], measured: Estimate, tolerance: float) -> Finding:
    """Rule D: the interval lies on one side of 0. An effect that is surely within the tolerance fails."""
    low, high = (measured.low, measured.high) if side == "above" else (-measured.high, -measured.low)
    is_absent = high < 0 or _lies_within(measured, 0.0, tolerance)
    verdict: Verdict = "fails" if is_absent else "holds" if low > 0 else "inconclusive"
    return Finding(quantity, side, 0.0, measured, tolerance, verdict)


def bound(
    quantity: str, side: Literal["above", "below"], limit: float, measured: Estimate, tolerance: float
) -> Finding:
    """Judges a claim that the quantity is on that side of `limit`, or misses it by no more than the tolerance.

    It holds if that is so for the whole interval, and fails if it is so for none of it.
    """
    least, most = sorted((limit - end if side == "above" else end - limit) for end in measured[1:])
    verdict: Verdict = "holds" if most <= tolerance else "fails" if least > tolerance else "inconclusive"
    return Finding(quantity, side, limit, measured, tolerance, verdict)


def never(quantity: str, count: int) -> Finding:
    """Judges a count of events that the theory rules out: it holds only if there are none."""
    return exact(quantity, 0, Estimate.certain(count), float(count == 0), 0)


def _lies_within(measured: Estimate, centre: float, tolerance: float) -> bool:
    return centre - tolerance <= measured.low and measured.high <= centre + tolerance
