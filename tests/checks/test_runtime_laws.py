"""The predictions of the runtime checks, against published values and plain enumeration."""

import itertools
import math
from fractions import Fraction

import pytest
from pytest import approx

from analysis.checks.support import forcing_laws as laws
from analysis.checks.support.markov import hitting_time, subsets
from analysis.statistics.estimates import Estimate
from analysis.verdicts import bound, never


def table(inputs, function):
    return tuple(int(function(*case)) for case in itertools.product((0, 1), repeat=inputs))


def parity(*bits):
    return sum(bits) % 2


def test_point_mutation_on_parity_5():
    assert laws.mean_time(64, 16) == approx(216.37, abs=0.005)
    assert laws.time_variance(64, 16) ** 0.5 == approx(79.2, abs=0.05)
    assert 1 - laws.unfinished(64, 16, 10, 32)[32, 16] == approx(0.9009, abs=5e-5)
    assert laws.mean_time(64, 0) == laws.time_variance(64, 0) == 0


@pytest.mark.parametrize("bad", [0, 1, 7, 100])
def test_the_chain_equals_the_alternating_sum_in_exact_arithmetic(bad):
    done = sum((-1) ** j * math.comb(bad, j) * (1 - Fraction(j, 256)) ** 900 for j in range(bad + 1))
    assert laws.unfinished(256, 100, 300, 3)[3, bad] == approx(float(1 - done), abs=1e-12)


def test_the_chance_of_success_on_parity():
    chances = [laws.none_mixed(16, 2**v) for v in (4, 6, 8, 10, 12)]
    assert chances == approx([0.028, 0.391, 0.791, 0.943, 0.985], abs=5e-4)
    assert laws.none_mixed(512, 512**2) == approx(math.exp(-1 / 4), abs=1e-3)


def test_both_chances_by_enumeration():
    samples = list(itertools.product(itertools.product(range(4), (0, 1)), repeat=4))
    blocks = [len({block for block, _ in rows}) for rows in samples]
    pure = sum(count == len(set(rows)) for count, rows in zip(blocks, samples, strict=True))
    assert laws.none_mixed(4, 4) == approx(pure / len(samples))
    assert laws.all_apart(4, 4) == approx(blocks.count(4) / len(samples))
    assert laws.all_apart(7, 4) == 0


@pytest.mark.parametrize(
    ("target", "sets", "means"),
    [
        (table(4, lambda a, b, c, d: a & b | c & d), ((0, 1), (2, 3)), [24, 24]),
        (table(3, lambda *bits: sum(bits) > 1), subsets(3, 2), [39.684, 44]),
        (table(3, parity), subsets(3, 0, 1, 2, 3), [119.013, 133.333]),
    ],
)
def test_the_small_cases(target, sets, means):
    fates = [hitting_time(target, sets, ties) for ties in (True, False)]
    assert [one.mean for one in fates] == approx(means, abs=5e-4)
    assert [one.success for one in fates] == [1, 1]


def test_the_two_chains_agree_on_point_mutation():
    assert hitting_time(table(3, parity), subsets(3, 3), False) == approx(
        (1, laws.mean_time(16, 4), laws.time_variance(16, 4))
    )


@pytest.mark.parametrize("ties", [True, False])
def test_parity_is_out_of_reach_of_larger_blocks(ties):
    assert hitting_time(table(3, parity), subsets(3, 2), ties).success == 0


@pytest.mark.parametrize(
    ("low", "high", "above", "below"),
    [
        (0.95, 1.05, "holds", "holds"),
        (0.5, 0.8, "fails", "holds"),
        (0.8, 1.2, "inconclusive", "inconclusive"),
        (1.2, 2, "holds", "fails"),
        (math.nan, math.nan, "inconclusive", "inconclusive"),
    ],
)
def test_a_bound_has_one_side(low, high, above, below):
    assert [bound("", side, 1, Estimate(low, low, high), 0.1).verdict for side in ("above", "below")] == [above, below]


def test_one_counterexample_fails():
    assert [never("", count).verdict for count in (0, 1)] == ["holds", "fails"]
