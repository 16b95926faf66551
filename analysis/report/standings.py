"""How each set-up did on one problem, and which of them differ."""

import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.report.design import ProblemBlock
from analysis.statistics import success
from analysis.statistics.comparison import (
    ALPHA,
    Evidence,
    HittingTimes,
    holm,
    rank_test,
    running_time_test,
    success_test,
)
from analysis.statistics.estimates import Estimate, median
from sgp.record.best_run import best_run
from sgp.record.score_direction import ScoreDirection

MEASURES = {
    "test_error": "test error",
    "best_error": "training error",
    "solved_at": "evaluations to success",
    "best_size": "size",
}
_NAMES = MEASURES | {"solved_at": "expected running time", "success": "success rate"}
_OF_CLASSIFIERS = _NAMES | {"test_error": "test accuracy", "best_error": "training loss"}
_RESAMPLES = 1000
_MOST_FOR_ALL_PAIRS = 8
_ROUNDING = 1e-10  # a solution's error is rounding alone below this


class PairTest(NamedTuple):
    """A test of two set-ups on one measure. In the table of results, `first` does at least as well as `second`."""

    first: str
    second: str
    evidence: Evidence
    p: float  # with Holm's correction
    is_tie: bool  # in that table

    @property
    def is_significant(self) -> bool:
        """Whether the first is better, both by the table and by the test."""
        return self.p < ALPHA and self.evidence.side < 0 and not self.is_tie

    @property
    def is_mixed(self) -> bool:
        """Whether the test finds a difference that the table does not show, as when two distributions cross."""
        return self.p < ALPHA and not self.is_significant


@dataclass(frozen=True)
class Standings:
    """The ranking of one problem's set-ups, by `asked_measure` if its runs have that.

    A measure is a key of `MEASURES`, or "success". Set-ups are tested against the `baseline`, if there is one.
    """

    problem: ProblemBlock
    asked_measure: str | None = None
    baseline: str | None = None
    is_contest: bool = False  # competitive coevolution
    _tests: dict[str, list[PairTest]] = field(default_factory=dict)

    @cached_property
    def runs(self) -> dict[str, pd.DataFrame]:
        """Each set-up's runs, by seed. A size too large to record counts as infinite, so as not to flatter."""
        table = self.problem.runs[["seed", "run_id", "solved", "evaluations", *MEASURES]]
        table = table.fillna({"best_size": math.inf}).set_index("seed")
        runs = table.groupby(self.problem.runs["setup_id"].array, sort=False)
        return {str(setup_id): rows for setup_id, rows in runs}

    @cached_property
    def _arrays(self) -> dict[str, dict[str, np.ndarray]]:
        """Each set-up's columns of `runs`, and its hitting `times`. Thousands of data frames would be slow."""
        runs = self.problem.runs.fillna({"best_size": math.inf})
        columns = {name: runs[name].to_numpy(float) for name in ("evaluations", *MEASURES)}
        columns["times"], columns["solved"] = success.hitting_times(runs)
        columns["seed"] = runs["seed"].to_numpy()
        places = runs.groupby("setup_id", sort=False).indices
        return {str(key): {name: column[own] for name, column in columns.items()} for key, own in places.items()}

    @cached_property
    def error(self) -> str:
        return "test_error" if self.has("test_error") else "best_error"

    @cached_property
    def measure(self) -> str:
        """The column that ranks the set-ups. Where most runs succeed, their errors differ by rounding alone."""
        if self.asked_measure and self.has(self.asked_measure):
            return self.asked_measure
        solved = self.problem.runs["solved"]
        mostly_solved = solved.groupby(self.problem.runs["setup_id"].array).mean() > 0.5
        return "solved_at" if solved.mean() >= 0.5 or mostly_solved.sum() > 1 else self.error

    @cached_property
    def tested(self) -> list[str]:
        """The measures on which set-ups are compared, starting with the one that ranks them."""
        return list(dict.fromkeys([self.measure, self.error, *["success", "solved_at"] * self.has("solved_at")]))

    def statistic_name(self, measure: str) -> str:
        """What a set-up's value of the measure is called."""
        return "median " * (measure not in ("solved_at", "success") and self.has_repeats) + self.name_of(measure)

    @cached_property
    def has_repeats(self) -> bool:
        return len(self.problem.runs) > len(self.problem.settings)

    @property
    def can_have_winner(self) -> bool:
        """False where the ranking rests on errors against each run's own rivals, which may just be weak."""
        return not (self.is_contest and self.measure == "best_error")

    @property
    def is_solvable(self) -> bool:
        """Whether a run may be expected to solve the problem. Measured data has no exact formula."""
        return self.problem.settings["problem"].iloc[0] not in ("csv", "diabetes", "ode")

    @cached_property
    def direction(self) -> ScoreDirection:
        return ScoreDirection.of(self.problem.runs["config"].iloc[0])

    def direction_of(self, measure: str) -> ScoreDirection:
        if measure == "success" or self.is_accuracy(measure):
            return ScoreDirection(-1)
        return self.direction if measure.endswith("error") else ScoreDirection()

    def is_accuracy(self, measure: str) -> bool:
        return measure == "test_error" and self.problem.counts_wrong_labels

    def name_of(self, measure: str) -> str:
        names = _OF_CLASSIFIERS if self.problem.counts_wrong_labels else _NAMES
        return self.direction.worded(names[measure])

    def as_shown(self, measure: str, value: Any) -> Any:
        """Turns a recorded number or its estimate into what `name_of` says: an error, a score or an accuracy."""
        if self.direction_of(measure).sign > 0 or measure == "success":
            return value
        top = int(self.is_accuracy(measure))
        return (
            Estimate(top - value.value, top - value.high, top - value.low)
            if isinstance(value, Estimate)
            else top - value
        )

    def value(self, measure: str, setup_id: str) -> float:
        """The set-up's value as the table of results shows it. A success rate is in percent."""
        value = self.table.at[setup_id, measure].value
        return 100 * value if measure == "success" else self.as_shown(measure, value)

    def has(self, measure: str) -> bool:
        return bool(self.problem.runs[measure].notna().any())

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each set-up's estimates and rank, best first. Equal scores share a rank."""
        any_solved = self.has("solved_at")
        rows = [_summary(runs, any_solved) for runs in self._arrays.values()]
        table = pd.DataFrame(rows, index=list(self._arrays))
        table["score"] = [estimate.value for estimate in table[self.measure]]
        table["tie_break"] = [estimate.value for estimate in table[self.error]]
        # Set-ups that never succeed all take forever, so their errors rank them.
        keys = _ranks(table["score"], table["tie_break"].where(table["score"] == math.inf, 0))
        table["rank"] = keys.rank(method="min").astype(int)
        return table.sort_values(["rank", "tie_break"], kind="stable")

    @cached_property
    def other_times(self) -> pd.DataFrame:
        """Each set-up's `median_time` to success and Koza's `effort`, which rank nothing."""
        samples = [(runs["times"], runs["solved"]) for runs in self._arrays.values()]
        medians = [success.median_time(times, solved) if solved.any() else math.inf for times, solved in samples]
        efforts = [success.koza_effort(*sample, resamples=_RESAMPLES) for sample in samples]
        return pd.DataFrame({"median_time": medians, "effort": efforts}, list(self._arrays))

    def order(self, measure: str) -> pd.Series:
        """Each set-up's value of the measure, best first and signed so that less is better."""
        values = pd.Series([estimate.value for estimate in self.table[measure]], self.table.index)
        return (-values if measure == "success" else values).dropna().sort_values(kind="stable")

    @cached_property
    def run_ranks(self) -> pd.Series:
        """Orders all the problem's runs by the ranking's measure. By time, failures come last, in order of error."""
        runs = self.problem.runs.fillna({"best_size": math.inf})
        if self.measure != "solved_at":
            values = _without_rounding(runs[self.measure].to_numpy(float), runs["solved"].to_numpy(bool))
            return pd.Series(values, runs.index).rank()
        return _ranks(runs["solved_at"], runs[self.error].where(~runs["solved"], 0))

    def sample(self, measure: str, setup_id: str) -> pd.Series:
        """The set-up's errors or sizes by seed, as they are tested."""
        runs = self._arrays[setup_id]
        return pd.Series(_without_rounding(runs[measure], runs["solved"]), runs["seed"])

    def tests(self, measure: str) -> list[PairTest]:
        """Tests each set-up against the baseline; without one, all pairs or, among many, the best against the rest."""
        if measure not in self._tests:
            values = self.order(measure).to_dict()
            pairs = self._pairs(list(values))
            found = [self._evidence(measure, *pair) for pair in pairs]
            corrected = holm([evidence.p for evidence in found], self.family)
            self._tests[measure] = [
                PairTest(first, second, evidence, float(p), values[first] == values[second])
                for (first, second), evidence, p in zip(pairs, found, corrected, strict=True)
            ]
        return self._tests[measure]

    def test_of(self, measure: str, one: str, other: str) -> PairTest | None:
        return next((test for test in self.tests(measure) if {test.first, test.second} == {one, other}), None)

    @property
    def family(self) -> int:
        """The tests that Holm's correction counts. The data chose the best, so any pair might have been tested."""
        return len(self.table) - 1 if self.baseline else math.comb(len(self.table), 2)

    @property
    def fewest_seeds(self) -> int:
        """What a paired test needs to be significant at all. Winning on each of n seeds gives p = 2 / 2^n."""
        return math.floor(math.log2(2 * self.family / ALPHA)) + 1

    def lacks_seeds(self, test: PairTest) -> bool:
        """Whether no result could have made the test significant."""
        return test.evidence.is_paired and test.evidence.runs < self.fewest_seeds

    def _pairs(self, best_first: list[str]) -> list[tuple[str, str]]:
        if self.baseline in best_first:
            return pairs_with(self.baseline, best_first)
        count = None if len(best_first) <= _MOST_FOR_ALL_PAIRS else len(best_first) - 1
        return list(itertools.islice(itertools.combinations(best_first, 2), count))

    def _evidence(self, measure: str, first: str, second: str) -> Evidence:
        samples = self._arrays[first], self._arrays[second]
        one, other = (HittingTimes(runs["seed"], runs["times"], runs["solved"]) for runs in samples)
        if measure == "success":
            return success_test(*one.counts, *other.counts)
        if measure == "solved_at":
            return running_time_test(one, other)
        return rank_test(self.sample(measure, first), self.sample(measure, second))

    def best_run(self, setup_id: str) -> pd.Series:
        """Returns the set-up's best run, by the rule that every view shares."""
        return pd.Series(best_run(self.runs[setup_id].reset_index().to_dict("records")))


def pairs_with(baseline: str, best_first: list[str]) -> list[tuple[str, str]]:
    """Pairs the baseline with each other set-up. The better of the two comes first."""
    place = best_first.index(baseline)
    return [(key, baseline) for key in best_first[:place]] + [(baseline, key) for key in best_first[place + 1 :]]


def _ranks(keys: pd.Series, tie_breaks: pd.Series) -> pd.Series:
    """Numbers that sort as the pairs do, with nulls last."""
    first, second = (each.astype(float).rank(method="dense", na_option="bottom") for each in (keys, tie_breaks))
    return first * len(keys) + second


def _without_rounding(values: np.ndarray, solved: np.ndarray) -> np.ndarray:
    """Makes exact solutions tie, so that no test finds 1e-16 better than 2e-16."""
    return np.where(solved & (np.abs(values) < _ROUNDING), 0, values)


def _summary(runs: dict[str, np.ndarray], with_success: bool) -> dict[str, object]:
    times, solved = runs["times"], runs["solved"]
    row: dict[str, object] = {"runs": len(times), "evaluations": round(np.median(runs["evaluations"]))}
    for measure in ("best_error", "test_error", "best_size"):
        row[measure] = median(runs[measure][~np.isnan(runs[measure])])
    row |= {"solved": int(solved.sum()), "success": success.wilson(int(solved.sum()), len(solved))}
    if with_success:
        row["solved_at"] = success.expected_running_time(times, solved, resamples=_RESAMPLES)
    return row
