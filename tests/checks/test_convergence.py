"""Rule C on shares whose course is known."""

import math

import numpy as np
import pytest

from analysis.checks.support.convergence import converging


def finding(share_at, programs=150_000):
    rng = np.random.default_rng(0)
    shares = {length: [0.1, share_at(length), 0.9 - share_at(length)] for length in (200, 800, 3200)}
    return converging("shares", {length: rng.multinomial(programs, each) for length, each in shares.items()}, 0.01)


@pytest.mark.parametrize(
    ("share_at", "verdict"),
    [
        (lambda length: 0.3, "holds"),
        (lambda length: 0.3 + 20 / length, "holds"),
        (lambda length: 0.6 - 5 / math.sqrt(length), "holds"),  # it still moves by 0.09 in the last step
        (lambda length: 0.05 * math.log(length, 4), "fails"),
        (lambda length: 0.8 - 0.05 * math.log(length, 4), "fails"),
        (lambda length: 0.3 + 0.1 * (length == 800), "fails"),
        (lambda length: 0.3 + 0.03 * (length == 3200), "fails"),
    ],
)
def test_shares_with_a_limit_hold_and_those_that_drift_or_swing_fail(share_at, verdict):
    assert finding(share_at).verdict == verdict


def test_too_few_programs_are_inconclusive():
    assert finding(lambda length: 0.3, programs=200).verdict == "inconclusive"


def test_the_step_is_the_greatest_change_in_a_share():
    counts = {1: np.array([500, 300, 200]), 4: np.array([300, 400, 300]), 16: np.array([330, 410, 260])}
    found = converging("shares", counts, 0.01)
    assert (found.predicted, found.measured.value) == pytest.approx((0.75 * 0.2, 0.04))
    assert found.measured.low < 0.04 < found.measured.high
