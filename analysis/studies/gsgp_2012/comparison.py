"""Our figures beside those of Moraglio, Krawiec and Johnson (2012)."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import stats

from analysis.report.design import label
from analysis.report.page import Parts, ReportTable, Section
from analysis.statistics.comparison import ALPHA
from analysis.studies.gsgp_2012.measures import measured
from analysis.studies.gsgp_2012.rows import METHODS, PUBLISHED_RUNS, Method, PaperRow
from sgp.record.frames import Record

_LENGTH_TOLERANCE = 0.5
_DECIMALS = {"boolean": 1, "polynomial": 1, "classifier": 2}  # as published
_TITLES = {"boolean": "Boolean functions", "polynomial": "Polynomials", "classifier": "Classifiers"}
_CREDIT = (
    "Figures in parentheses are from Moraglio, Krawiec and Johnson (2012), Geometric Semantic Genetic Programming. "
    "GPt is GP with {factor} times the evaluations; the paper gave it the CPU time of the slower of SSHC and SGP."
)
_HITS = (
    "The percentage of cases that a run's best program gets right: mean±sd. * marks a mean that is more than "
    f"{{tolerance:g}} points from the published one, and ** one that also has p < {ALPHA} in Welch's test."
)
_RANDOM = " Our Random targets are fair coin flips. The paper's GP scores suggest heavily biased ones."
_LENGTH = (
    "The mean log10 of the nodes in a run's best program: as evolved for GP and GPt, and simplified for SSHC and SGP. "
    "The paper measured the largest program of a run, and simplified by other means. * marks a gap of more than "
    f"{_LENGTH_TOLERANCE}."
)
_SUMMARY = "A gap is our mean hits less the published mean. Seconds are those of the search alone, on the clock."


def published() -> pd.DataFrame:
    """Returns the paper's `hits`, `sd` and `length`, by problem and method."""
    return pd.read_csv(Path(__file__).with_name("published.csv"), comment="#", index_col=["problem", "method"])


def sections(records: Iterable[tuple[PaperRow, Method, Record]], tolerance: float, gpt_factor: int) -> list[Section]:
    """The study's tables of our results beside the paper's."""
    cells = pd.DataFrame(_cells(records, tolerance))
    tables = [_section(str(name), own, tolerance) for name, own in cells.groupby("Table", sort=False)]
    parts: Parts = [
        ReportTable("summary", "Agreement in hits", _SUMMARY, _summary(cells, tolerance)),
        ReportTable("cells", "Every cell, as numbers", "", cells, is_folded=True),
    ]
    return [*tables, Section("summary", "Summary", [_CREDIT.format(factor=gpt_factor)], parts)]


def compared(hits: pd.Series, theirs: pd.Series, tolerance: float) -> dict[str, Any]:
    """Returns one cell's hits beside the published ones, with Welch's test and the mark for a large gap."""
    mean, sd = hits.mean(), hits.std()
    gap = round(mean - theirs["hits"], 9)  # so that a gap of exactly the tolerance is within it
    test = stats.ttest_ind_from_stats(
        mean, sd, len(hits), theirs["hits"], theirs["sd"], PUBLISHED_RUNS, equal_var=False
    )
    mark = "" if abs(gap) <= tolerance else "**" if test.pvalue < ALPHA else "*"
    figures = {"Hits": mean, "sd": sd, "Published hits": theirs["hits"], "Published sd": theirs["sd"]}
    return {**figures, "Gap": gap, "p": test.pvalue, "Mark": mark}


def _cells(records: Iterable[tuple[PaperRow, Method, Record]], tolerance: float) -> Iterator[dict[str, Any]]:
    """A sweep of the user's gives a cell for each of its set-ups."""
    paper = published()
    for row, method, record in records:
        theirs = paper.loc[row.name, method]
        for _, own in record.runs.groupby("setup_id", sort=False):
            runs = measured(record.out, own, row, method)
            swept = label({key: own[key].iloc[0] for key in record.factors})
            yield {
                "Table": row.table,
                "Problem": f"{row.name} ({swept})" if swept else row.name,
                "Method": method,
                "Runs": len(runs),
                **compared(runs["hits"], theirs, tolerance),
                "Length": runs["length"].mean(),
                "Published length": theirs["length"],
                "Evaluations": int(runs["evaluations"].sum()),
                "Seconds": runs["seconds"].sum(),
            }


def _section(name: str, cells: pd.DataFrame, tolerance: float) -> Section:
    caption = _HITS.format(tolerance=tolerance) + _RANDOM * bool(cells["Problem"].str.startswith("Random").any())
    parts: Parts = [ReportTable(f"{name}-hits", "Hits", caption, _by_method(cells, _hits))]
    if cells["Published length"].notna().any():
        parts.append(ReportTable(f"{name}-length", "Length", _LENGTH, _by_method(cells, _length)))
    return Section(name, _TITLES[name], parts=parts)


def _by_method(cells: pd.DataFrame, text: Callable[[pd.Series], str]) -> pd.DataFrame:
    texts = cells.assign(text=cells.apply(text, axis=1)).pivot(index="Problem", columns="Method", values="text")
    methods = [method for method in METHODS if method in texts]
    return texts.loc[cells["Problem"].unique(), methods].rename_axis(columns=None).reset_index()


def _hits(cell: pd.Series) -> str:
    def spread(mean: float, sd: float) -> str:
        digits = _DECIMALS[cell["Table"]]
        return f"{mean:.{digits}f}" + ("" if math.isnan(sd) else f"±{sd:.{digits}f}")

    ours, theirs = spread(cell["Hits"], cell["sd"]), spread(cell["Published hits"], cell["Published sd"])
    return f"{cell['Mark']} {ours} ({theirs})".lstrip()


def _length(cell: pd.Series) -> str:
    ours, theirs = cell["Length"], cell["Published length"]
    return "* " * (abs(ours - theirs) > _LENGTH_TOLERANCE) + f"{ours:.1f} ({theirs:.1f})"


def _summary(cells: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    rows = []
    for (table, method), own in cells.groupby(["Table", "Method"], sort=False):
        worst = own.iloc[own["Gap"].abs().argmax()]
        rows.append(
            {
                "Table": table,
                "Method": method,
                "Cells": len(own),
                f"Within {tolerance:g} points": int((own["Mark"] == "").sum()),
                "Mean gap": own["Gap"].mean(),
                "Largest gap": worst["Gap"],
                "At": worst["Problem"],
                "Evaluations": own["Evaluations"].sum(),
                "Seconds": own["Seconds"].sum(),
            }
        )
    return pd.DataFrame(rows)
