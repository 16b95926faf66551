"""The accuracy benchmark's judge of exact formulas, and its file of results."""

import pytest

from benchmarks.support.exactness import is_exact
from benchmarks.support.feynman import HELD_OUT, LAWS
from benchmarks.support.options import Options
from benchmarks.support.trials import AccuracyTrial, FinishedTrials, planned
from sgp.errors import InputError


@pytest.mark.parametrize(
    ("law", "formula", "verdict"),
    [
        ("I.12.1", "3 + 1.0001 * mu * Nn", True),
        ("I.12.1", "(0.5 * ((mu - 3) / 1.1) + 1.363636) * Nn", True),
        ("I.12.1", "3 + 2 * mu * Nn", False),
        ("I.12.1", "mu * Nn + 0.002 * mu", False),
        ("I.18.12", "r * F * cos(theta - 1.5708)", True),
        ("I.18.12", "r * F * cos(theta - 1.572)", False),
        ("I.10.7", "m0 * c / psqrt(v * v - c * c)", True),
        ("I.10.7", "pdiv(m0, psqrt(1 - pdiv(v * v, c * c)))", True),
        ("I.10.7", "m0 * (1 + 0.5 * square(v / c))", False),
        ("I.27.6", "d1 * d2 / (d2 + n * d1)", True),
    ],
)
def test_verdicts(law, formula, verdict):
    assert is_exact(formula, LAWS[law]) is verdict


def test_tuning_leaves_out_half_of_the_formulas():
    trials = planned(Options(False, None, only=("side=sgp", "seed=1-2"), tuning=True))
    assert {trial.case for trial in trials} == set(LAWS) - HELD_OUT
    assert len(trials) == 10 * 2 * 2 * 2


def test_results_resume_and_refuse_another_split(tmp_path):
    trial = AccuracyTrial("operon", "tables", "yacht", 2, 0)
    FinishedTrials(tmp_path).add(trial, split="abc", r2=float("-inf"))
    again = FinishedTrials(tmp_path)
    assert again.rows[trial]["r2"] == float("-inf")
    with pytest.raises(InputError, match="another split of yacht"):
        again.check_split(trial._replace(side="sgp", budget=8), "abd")
