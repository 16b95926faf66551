"""At equal evaluations, do islands beat one large population, and do topology and migration interval matter?"""

import json
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from analysis.experiments import Experiment, Grid
from analysis.report.page import Picture, ReportTable, Section
from analysis.statistics.comparison import ALPHA
from analysis.statistics.estimates import median
from analysis.statistics.ranks import friedman
from analysis.statistics.success import expected_running_time, hitting_times, success_rate
from analysis.studies.support.cases import Case, cases_of
from analysis.studies.support.study import Study
from sgp.core.settings import Count
from sgp.errors import InputError
from sgp.record.frames import Record

_ONE, _ISOLATED = "one population", "isolated islands"
_DEFAULTS: dict[str, Any] = {
    "problem": ["ant", "sextic", "parity"],
    "problem.bits": 5,
    "budget.evaluations": 50_000,
    "budget.stop_on_success": False,
    "repeats": 20,
}
_PUBLISHED = (
    "Fernández, Tomassini and Vanneschi (2003), An Empirical Study of Multipopulation Genetic Programming, found "
    "islands better than one population in all their cases, no marked influence of the topology, and a suitable range "
    "for the frequency and number of migrants. Their settings differ from these. Better and worse count the "
    f"archipelagos with a Holm p below {ALPHA}. The last two columns are Friedman's tests with seeds as blocks, on "
    "each seed's median error over the other factor; they need three levels."
)


class Islands(Study):
    population: int = Field(1000, ge=4)
    """Programs in all: in the one population, or shared equally among the islands."""
    count: int = Field(8, ge=2)
    """Islands."""
    topologies: list[Literal["ring", "two_way_ring", "torus", "star", "complete", "random_regular"]] = Field(
        ["ring", "torus", "star", "complete"], min_length=1
    )
    """Each is run with every interval."""
    intervals: list[Count] = Field([1, 5, 20], min_length=1)
    """Generations between migrations."""

    @model_validator(mode="after")
    def _shares_are_equal(self) -> "Islands":
        if self.population % self.count:
            raise InputError(f"population={self.population} must be a multiple of count={self.count}")
        return self

    def experiment(self) -> Experiment:
        def arm(count: int, topology: str = "none", interval: int = 10) -> list[Grid]:
            archipelago = {"islands.count": count, "islands.topology": topology, "islands.interval": interval}
            return [Grid(_DEFAULTS, {**archipelago, "engine.population": self.population // count})]

        connected = {
            f"{topology}, every {interval}": arm(self.count, topology, interval)
            for topology in self.topologies
            for interval in self.intervals
        }
        return {_ONE: arm(1), _ISOLATED: arm(self.count), **connected}

    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        cases = cases_of(records, _ONE)
        rows = pd.DataFrame(map(_summary, cases))
        summary = Section(
            "summary", "Summary", parts=[ReportTable("summary", "Beside published work", _PUBLISHED, rows)]
        )
        return [*(_section(case, place) for place, case in enumerate(cases, 1)), summary]


def _section(case: Case, place: int) -> Section:
    tests = case.against_baseline("best_error")
    rows = [
        {
            "Set-up": arm,
            "Evaluations": median(runs["evaluations"]).value,
            "Best error": median(runs["best_error"]),
            "A": tests.at[arm, "a"],
            "Holm p": tests.at[arm, "p_holm"],
            "Solved": success_rate(runs),
            "Evaluations a success": expected_running_time(*hitting_times(runs)),
        }
        for arm, runs in case.runs.items()
    ]
    caption = (
        "Medians over runs, with 95% intervals. A is the chance that a run ends with a larger error than one of the "
        "single population, ties counting half; p is from Wilcoxon's test on runs paired by seed."
    )
    boxes = case.box_plots({"best error": "best_error", "size of the best program": "best_size"}, colours=3)
    table = ReportTable(f"archipelagos-{place}", "Against one population", caption, pd.DataFrame(rows))
    return Section(f"case-{place}", case.label, parts=[table, Picture(f"runs-{place}", "All runs", "", boxes)])


def _summary(case: Case) -> dict[str, Any]:
    islands = {arm: json.loads(runs["config"].iloc[0])["islands"] for arm, runs in case.runs.items()}
    connected = [arm for arm in islands if islands[arm]["topology"] != "none"]
    tests = case.against_baseline("best_error").loc[connected]
    differing = tests.loc[tests["p_holm"] < ALPHA, "a"]

    def influence(factor: str) -> float:
        errors = pd.DataFrame({arm: case.runs[arm]["best_error"] for arm in connected}).dropna()
        levels = errors.T.groupby({arm: islands[arm][factor] for arm in connected}).median().T
        return friedman(levels).p if len(levels) >= 2 and len(levels.columns) >= 3 else np.nan

    return {
        "Problem": case.label,
        "Archipelagos with migration": len(connected),
        "Better": int((differing < 0.5).sum()),
        "Worse": int((differing > 0.5).sum()),
        "p, topology": influence("topology"),
        "p, interval": influence("interval"),
    }
