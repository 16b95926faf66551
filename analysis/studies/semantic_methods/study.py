"""The runs of the study, and its tables."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from analysis.experiments import Experiment, Grid
from analysis.report.page import Parts, ReportTable, Section
from analysis.statistics.comparison import holm, signed_rank
from analysis.studies.semantic_methods.methods import METHODS
from analysis.studies.semantic_methods.pairing import PLAIN, PairedErrors, contests, longer
from analysis.studies.support.cases import cases_of
from analysis.studies.support.study import Study
from sgp.core.settings import Count
from sgp.record.frames import Record

_DEFAULTS: dict[str, Any] = {
    "problem": ["parity", "multiplexer", "comparator", "sextic", "friedman1", "diabetes"],
    "engine.preset": "plain",
    "engine.population": 200,
    "engine.max_size": 100,
    "budget.stop_on_success": False,
    "repeats": 8,
}
_SLOW = ("behavioural", "lti")
_FEWEST_LTI_NODES = 25
_SCORES = (
    "Under each problem is the share of seeds on which the method ends with the smaller error, ties counting half. "
    "The error is on test rows, where a problem has some. Wins and losses are over all problems, and p is from the "
    "sign test on them, with Holm's correction among the methods. "
)
_TIME = "Time is the CPU time of a run over that of a plain one: the geometric mean over problems of their medians."
_EQUAL_TIME = (
    "Plain GP also runs for 2, 4, 8 and so on times the evaluations. On each problem a method meets the length whose "
    "median CPU time is nearest to its own. Time is the method's over that length's; where it is well above 1, the "
    "longest plain runs were too short, and the comparison favours the method."
)
_MEDIANS = "Medians over runs. The last two columns are of the plain runs whose time is nearest."


class SemanticMethods(Study):
    methods: list[Literal[*METHODS]] = Field(list(METHODS), min_length=1)  # type: ignore[valid-type]
    """Those to compare with plain tree GP."""
    evaluations: Count = 5000
    """The budget of each method. Candidates that an operator rejects count too."""
    doublings: int = Field(5, ge=0, le=20)
    """Plain GP also runs with the budget doubled up to so many times, to match the methods' time."""
    slow_repeats: Count = 2
    """The seeds for behavioural and lti, which would otherwise take longer than all the rest."""

    def experiment(self) -> Experiment:
        def arm(engine: dict[str, Any], factor: int = 1) -> Grid:
            own = {f"engine.{key}": value for key, value in engine.items()}
            return Grid(_DEFAULTS, {**own, "budget.evaluations": factor * self.evaluations, "probes": "cpu"})

        plain = {longer(2**step): [arm({}, 2**step)] for step in range(self.doublings + 1)}
        fewer = {name: {"repeats": self.slow_repeats} for name in _SLOW}
        # Stuck on a tiny tree, lti searches its whole library for each evaluation.
        fewer["lti"]["budget.generations"] = max(1, self.evaluations // _FEWEST_LTI_NODES)
        return plain | {name: [arm(METHODS[name]).having(fewer.get(name, {}))] for name in self.methods}

    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        seconds = pd.concat(record["cpu"].groupby("run_id", observed=True).seconds.sum() for record in records.values())
        seconds = seconds[~seconds.index.duplicated()]
        found = {case.label: contests(case, seconds, self.methods) for case in cases_of(records, PLAIN)}
        equal_work, equal_time = (
            {label: {method: pair[side] for method, pair in own.items()} for label, own in found.items()}
            for side in (0, 1)
        )
        parts: Parts = [
            ReportTable("equal-evaluations", "At equal evaluations", _SCORES + _TIME, _scores(equal_work)),
            ReportTable("equal-time", "At equal time", _EQUAL_TIME, _scores(equal_time)),
        ]
        details: Parts = [
            ReportTable(f"medians-{place}", label, _MEDIANS, _medians(own), is_folded=True)
            for place, (label, own) in enumerate(found.items(), 1)
        ]
        return [
            Section("summary", "Against plain tree GP", parts=parts),
            Section("problems", "Each problem", parts=details),
        ]


def _scores(by_problem: dict[str, dict[str, PairedErrors]]) -> pd.DataFrame:
    rows, p_values = [], []
    for method in dict.fromkeys(method for own in by_problem.values() for method in own):
        met = {label: own[method] for label, own in by_problem.items() if method in own}
        signs = np.concatenate([contest.signs for contest in met.values()])
        times = np.log([contest.seconds / contest.plain_seconds for contest in met.values()])
        shares = {label: (1 + contest.signs.mean()) / 2 for label, contest in met.items()}
        counts = {"Wins": int((signs > 0).sum()), "Losses": int((signs < 0).sum())}
        rows.append({"Method": method, "Time": np.exp(times.mean()), **shares, **counts})
        p_values.append(signed_rank(signs))
    return pd.DataFrame(rows).assign(**{"Holm p": holm(p_values)})


def _medians(own: dict[str, tuple[PairedErrors, PairedErrors]]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Method": method,
            "Error": work.errors.median(),
            "Seconds": work.seconds,
            "Plain error": work.plain_errors.median(),
            "Plain error in like time": time.plain_errors.median(),
            "Its seconds": time.plain_seconds,
        }
        for method, (work, time) in own.items()
    )
