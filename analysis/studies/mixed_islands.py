"""At equal evaluations, does an archipelago of unlike engines beat the best of its members, chosen on other seeds?"""

from collections.abc import Mapping
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from analysis.experiments import Experiment, Grid
from analysis.report.page import ReportTable, Section
from analysis.statistics.comparison import ALPHA, compare, holm
from analysis.statistics.estimates import median
from analysis.statistics.success import success_rate
from analysis.studies.support.engine_comparison import engine_keys, only_setup, outcomes
from analysis.studies.support.names import among
from analysis.studies.support.study import Study
from sgp.core.settings import Count
from sgp.engines.suitability import suits
from sgp.errors import InputError
from sgp.record.frames import Record
from sgp.search.recipe import ENGINES

_MIXED, _APART = "mixed", "mixed, no migration"
_PROBLEMS: dict[str, dict[str, Any]] = {"sextic": {}, "slp_f4": {}, "parity": {"bits": 5}, "ant": {}}
_DEFAULTS = {"islands.topology": "complete", "budget.evaluations": 50_000, "repeats": 24}


class MixedIslands(Study):
    members: Annotated[list[str], among("members", ENGINES)] = Field(
        ["tree", "gsgp", "slp", "ge", "tag3p"], min_length=2
    )
    """An island each, on the problems that they suit. Each also runs alone, on as many islands."""
    problems: Annotated[list[str], among("problems", _PROBLEMS)] = Field(list(_PROBLEMS), min_length=1)
    """Some of these; parity has 5 bits."""
    pace: Count = 100
    """Each island's evaluations in a generation."""

    def experiment(self) -> Experiment:
        arms = {}
        for problem in self.problems:
            if len(members := [member for member in self.members if suits(member, problem, **_PROBLEMS[problem])]) < 2:
                raise InputError(f"fewer than two of these members suit {problem}; leave it out of problems")
            own = {f"problem.{key}": value for key, value in _PROBLEMS[problem].items()}
            common = Grid(_DEFAULTS, {"problem": problem, **own, "islands.count": len(members)})
            for member in members:
                pace = engine_keys(member, ENGINES[member].paced(self.pace))
                arms[f"{member} on {problem}"] = [common.having({"engine": member, **pace})]
            mixed = arms[f"{members[0]} on {problem}"][0].having({"islands.engines": members})
            arms[f"{_MIXED} on {problem}"] = [mixed]
            arms[f"{_APART} on {problem}"] = [mixed.having({"islands.topology": "none"})]
        return arms

    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        by_problem: dict[str, dict[str, pd.DataFrame]] = {}
        for arm, record in records.items():
            name, _, problem = arm.partition(" on ")
            by_problem.setdefault(problem, {})[name] = only_setup(record)
        sections, verdicts = zip(*(_contest(problem, runs) for problem, runs in by_problem.items()), strict=True)
        rows = pd.DataFrame(verdicts)
        rows["Holm p"] = holm(rows.pop("p"))
        rows["Mixing is"] = rows["A"].lt(0.5).map({True: "better", False: "worse"})
        rows.loc[~(rows["Holm p"] < ALPHA), "Mixing is"] = "not told apart"
        caption = (
            "The best member has the best mean rank on the first half of the seeds, and is compared on the second. "
            "A is the chance that a mixed run does worse: with a larger error, or a later success. "
            "p is from Wilcoxon's test on runs paired by seed."
        )
        return [
            *sections,
            Section("summary", "Summary", parts=[ReportTable("summary", "Against the best member", caption, rows)]),
        ]


def _contest(problem: str, runs: dict[str, pd.DataFrame]) -> tuple[Section, dict[str, Any]]:
    seeds = sorted(set.intersection(*(set(own.index) for own in runs.values())))
    members = [name for name in runs if name not in (_MIXED, _APART)]
    if len(seeds) < 2 or not members or _MIXED not in runs:
        raise InputError(
            "this study needs 2 finished runs of each arm: one to choose the best member, and one to judge"
        )
    choosing, judging = seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]
    earlier = outcomes({member: runs[member].loc[choosing] for member in members})
    best = min(members, key=lambda member: earlier[member].mean())
    runs = {name: own.loc[judging] for name, own in runs.items()}
    ranks = outcomes(runs)
    rows = [
        {
            "Islands": name,
            "Solved": success_rate(own),
            "Best error": median(own["best_error"]),
            "Mean rank": ranks[name].mean(),
        }
        for name, own in runs.items()
    ]
    caption = f"On the {len(judging)} seeds that judge. Errors are medians, and intervals 95%."
    test = compare(ranks[_MIXED], ranks[best])
    section = Section(
        problem, problem, parts=[ReportTable(f"islands-{problem}", "Archipelagos", caption, pd.DataFrame(rows))]
    )
    return section, {"Problem": problem, "Best member": best, "A": test.a, "p": test.p}
