"""How often do six crossovers give a semantic clone of a parent, beside the table of Moraglio and Krawiec (2016)?"""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis import semantics
from analysis.experiments import Experiment, Grid
from analysis.report.page import ReportTable, Section
from analysis.statistics.estimates import Estimate, mean
from analysis.studies.support import pawlak
from analysis.studies.support.study import Study
from sgp.record.frames import Record

_LIBRARIES: dict[str, dict[str, Any]] = {
    "AGX": {"engine.library": "static"},
    "LGX": {"engine.library": "static", "engine.library_neighbours": 8},
}
_CROSSOVERS = {"AGX": "agx", "LGX": "lgx", "KLX": "klx", "SAC": "sac", "Subtree": "subtree"}
_PUBLISHED = {
    "regression": {"SGX": 0.679, "AGX": 0.131, "LGX": 0.067, "KLX": 0.866, "SAC": 0.067, "Subtree": 0.103},
    "boolean": {"SGX": 0.719, "AGX": 0.935, "LGX": 0.724, "KLX": 0.895, "SAC": 0.649, "Subtree": 0.518},
}
_ALONE = {"engine.crossover_rate": 1, "engine.mutation_rate": 0, "probes": ["semantics"]}
_RUNS = 2


class Neutrality(Study):
    problems: pawlak.ProblemNames = list(pawlak.KINDS)
    """Whole kinds, or problems such as F03, PAR5, MUX11, MAJ7 and CMP8."""

    def experiment(self) -> Experiment:
        return {arm: [_grid(arm, problem) for problem in self.problems] for arm in _PUBLISHED["boolean"]}

    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        runs = pd.concat([_shares(record).assign(crossover=arm) for arm, record in records.items()])
        problems = runs.groupby(["crossover", "problem"], sort=False).mean().dropna(subset="clones").reset_index()
        section = Section("neutrality", "Against the published table")
        section.paragraphs.append("The published table does not give its problems or settings, so ours may differ.")
        for kind, published in _PUBLISHED.items():
            if len(own := problems[problems["problem"].isin(pawlak.KINDS[kind])]):
                table = _table(own, published)
                caption = "Shares of all crossovers, as means over the problems, with a 95% interval for the first."
                section.parts.append(ReportTable(kind, f"{kind.title()} problems", caption, table.reset_index()))
                ours = table["clones"].map(lambda estimate: estimate.value)
                if ours.nunique() > 1:
                    agreement = ours.corr(table["published"], "spearman")
                    section.paragraphs.append(f"The rank correlation on {kind} problems is {agreement:.2f}.")
        section.parts.append(ReportTable("problems", "By problem", "Means over its runs.", problems, is_folded=True))
        return [section]


def _grid(arm: str, problem: str) -> Grid:
    defaults: dict[str, Any] = {**pawlak.SETTINGS, "repeats": _RUNS}
    fixed = {**pawlak.PROBLEMS[problem], **_ALONE}
    del defaults["engine.mutation_depth"]
    if arm in _CROSSOVERS:
        defaults |= _LIBRARIES.get(arm, {})
        return Grid(defaults, {**fixed, "engine": "tree", "engine.crossover": _CROSSOVERS[arm]})
    defaults = {key: value for key, value in defaults.items() if key not in pawlak.ECJ_TREES}
    defaults |= {"engine.variant": "euclidean"} if problem in pawlak.REGRESSION else {}
    return Grid(defaults, {**fixed, "engine": "gsgp"})


def _shares(record: Record) -> pd.DataFrame:
    shares = semantics.shares(record["semantics"], "run_id")[["clones", "geometric", "geometric without clones"]]
    configs = record.runs.set_index("run_id")["config"]
    return shares.assign(problem=[pawlak.name_of(json.loads(configs[run_id])) for run_id in shares.index])


def _table(problems: pd.DataFrame, published: dict[str, float]) -> pd.DataFrame:
    by_crossover = problems.groupby("crossover", sort=False)
    table = by_crossover[["geometric", "geometric without clones"]].mean()
    clones = [Estimate(*(min(max(end, 0), 1) for end in mean(shares))) for _, shares in by_crossover["clones"]]
    table.insert(0, "clones", pd.Series(clones, table.index))
    table.insert(1, "published", table.index.map(published))
    return table
