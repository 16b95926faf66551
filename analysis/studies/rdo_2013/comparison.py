"""Our mean ranks beside the published ones."""

import json
from collections.abc import Mapping

import pandas as pd

from analysis.figures import new_figure
from analysis.report.page import Parts, Picture, ReportTable, Section
from analysis.studies.rdo_2013.setups import SETUPS
from analysis.studies.support import pawlak
from sgp.record.frames import Record

_NEARLY_EXACT = 1e-9
_MEASURES = ("success", "error")
_SOLVED = "A regression is solved if every row is within 1.11e-15, and to 1e-9 if the summed error is within that."


def sections(records: Mapping[str, Record]) -> list[Section]:
    """The study's tables of our results beside the paper's."""
    runs = pd.concat([_runs(arm, record) for arm, record in records.items()], ignore_index=True)
    cells = runs.groupby(["problem", "set-up"], sort=False)[["solved", "nearly", "error", "seconds"]].mean()
    ranks = mean_ranks(cells["solved"].unstack(sort=False), cells["error"].unstack(sort=False))
    caption = "Among the set-ups, averaged over the problems that all have finished; 1 is best. Ties share a rank."
    parts: Parts = [ReportTable("ranks", "Mean ranks", caption, ranks.rename_axis("set-up").reset_index())]
    every_cell = cells.rename(columns={"nearly": "solved to 1e-9", "error": "mean error"}).reset_index()
    return [
        Section("ranks", "Against the published ranks", _verdicts(ranks), [*parts, _picture(ranks)]),
        Section(
            "problems",
            "By problem",
            parts=[
                ReportTable("problems", "Runs solved (%)", _SOLVED, _by_problem(runs)),
                ReportTable(
                    "cells", "Every set-up on every problem", "Means over its runs.", every_cell, is_folded=True
                ),
            ],
        ),
    ]


def mean_ranks(success: pd.DataFrame, error: pd.DataFrame) -> pd.DataFrame:
    """Returns our mean ranks and the published ones, from a row for each problem and a column for each set-up."""
    ranks = pd.DataFrame(index=success.columns)
    for measure, scores in zip(_MEASURES, (-success, error), strict=True):
        ranks[f"by {measure}"] = scores.dropna().rank(axis=1).mean()
        ranks[f"published by {measure}"] = [getattr(SETUPS[name], f"by_{measure}") for name in ranks.index]
    return ranks


def _runs(arm: str, record: Record) -> pd.DataFrame:
    runs = record.runs
    names = {config: pawlak.name_of(json.loads(config)) for config in runs["config"].unique()}
    errors = runs["best_error"].where(~runs["solved"], 0.0)  # rounding does not rank solutions
    columns = {"solved": runs["solved"], "nearly": errors <= _NEARLY_EXACT, "error": errors, "seconds": runs["seconds"]}
    return pd.DataFrame({"problem": runs["config"].map(names).astype(str), "set-up": arm, **columns})


def _verdicts(ranks: pd.DataFrame) -> list[str]:
    has_rdo, lines = ranks.index.str.contains("RDO"), []
    if has_rdo.all() or not has_rdo.any() or ranks.isna().any(axis=None):
        return ["Too few set-ups have finished a problem to compare them."]
    for measure in _MEASURES:
        ours = ranks[f"by {measure}"]
        worst, best = ours[has_rdo].max(), ours[~has_rdo].min()
        agreement = f"{ours.corr(ranks[f'published by {measure}'], 'spearman'):.2f}" if ours.nunique() > 1 else "none"
        lines.append(
            f"By {measure}, the rank correlation with the published ranks is {agreement}. "
            f"{'All' if worst < best else 'Not all'} {has_rdo.sum()} set-ups with RDO beat all {(~has_rdo).sum()} "
            f"without: the worst with it has {worst:.2f}, and the best without {best:.2f}."
        )
    return lines


def _by_problem(runs: pd.DataFrame) -> pd.DataFrame:
    kinds = runs["set-up"].str.contains("RDO").map({True: "with RDO", False: "without"})
    shares = 100 * runs.groupby(["problem", kinds], sort=False)[["solved", "nearly"]].mean().unstack(sort=False)
    shares.columns = [kind + ", to 1e-9" * (measure == "nearly") for measure, kind in shares.columns]
    return shares.reset_index()


def _picture(ranks: pd.DataFrame) -> Picture:
    figure, has_rdo = new_figure(), ranks.index.str.contains("RDO")
    for axes, measure in zip(figure.subplots(1, 2), _MEASURES, strict=True):
        axes.axline((15, 15), slope=1, color="0.7", linewidth=0.8)
        for chosen, name in ((has_rdo, "with RDO"), (~has_rdo, "without")):
            axes.plot(ranks[f"published by {measure}"][chosen], ranks[f"by {measure}"][chosen], "o", label=name)
        axes.set(title=f"By {measure}", xlabel="published mean rank", ylabel="our mean rank")
        axes.legend()
    return Picture("ranks", "Our ranks against the published ones", "A dot is a set-up.", figure)
