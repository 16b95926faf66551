"""The section on what holds over all problems. It sees ranks within a problem, never the errors themselves."""

import itertools
import math

import pandas as pd

from analysis import figures
from analysis.report import plots
from analysis.report.design import Design, as_typed
from analysis.report.page import Picture, ReportTable, Section
from analysis.report.problems import comparison_rows
from analysis.report.standings import Standings
from analysis.statistics.comparison import ALPHA, Comparison, holm
from analysis.statistics.estimates import mean
from analysis.statistics.ranks import compare_across, friedman
from analysis.tables import counted, number

_MOST_IN_DIAGRAM = 12
_MOST_FOR_ALL_PAIRS = 8
_MOST_RIVALS = 20
_FEWEST_FOR_TESTS = 6
_MOST_LEVELS = 40


def sections(design: Design, every: list[Standings]) -> list[Section]:
    """Returns the section, or none if there is nothing to compare over problems or factors."""
    newest = max(standings.problem.version for standings in every)
    current = [standings for standings in every if standings.problem.version == newest]
    compared = [standings for standings in current if len(standings.table) > 1]
    section = Section("overall", "Overall")
    if len(compared) > 1:
        _rank(design, compared, section)
    if compared and len(design.factors) > 1:
        section.parts += _effects(design, compared)
    if len(current) < len(every):
        section.paragraphs.append(f"Only results version {newest} counts here.")
    return [section] if section.parts or len(compared) > 1 else []


def _rank(design: Design, compared: list[Standings], section: Section) -> None:
    setups = pd.DataFrame([dict(zip(design.treatment_of[s.table.index], s.table.index, strict=True)) for s in compared])
    complete = setups.dropna()
    if len(complete) < 2:
        section.paragraphs.append("Fewer than two problems have runs of every set-up, so there is no overall ranking.")
        return
    blocks = [compared[place] for place in complete.index]
    places = pd.concat([standings.table["rank"] for standings in blocks])
    scores = complete.apply(lambda column: column.map(places))
    scores.columns = pd.Index(complete.iloc[0])  # a treatment goes by its set-up in the first problem
    complete = complete.set_axis(scores.columns, axis=1)
    ranks = scores.rank(axis=1).mean().sort_values(kind="stable")

    tied = (ranks == ranks.iloc[0]).sum()
    leader = f"{tied} set-ups share" if tied > 1 else f"{design.label(ranks.index[0])} has"
    finding = f"Over {len(complete)} problems, {leader} the best mean rank, {ranks.iloc[0]:.2f} of {len(ranks)}."
    if len(ranks) > 2:
        names = [figures.label(design.label(key)) for key in scores.columns]
        names = names if len(set(names)) == len(names) else [f"{name} #{at + 1}" for at, name in enumerate(names)]
        test = friedman(scores.set_axis(names, axis=1))
        verdict = "The set-ups differ" if test.p < ALPHA else "The differences could be chance"
        finding += f" {verdict} (Friedman's χ² = {number(test.statistic)}, p = {number(test.p, 2)})."
        caption = (
            "A bar joins set-ups that Friedman's and Nemenyi's tests do not tell apart at 5%. "
            f"The critical difference is {number(test.critical_difference)}."
        ) + f" These are the best {_MOST_IN_DIAGRAM} of {len(ranks):,}." * (len(ranks) > _MOST_IN_DIAGRAM)
        figure = plots.critical_difference(test, _MOST_IN_DIAGRAM)
        section.parts.append(Picture("critical-difference", "Critical differences", caption, figure))
    section.paragraphs.append(finding)
    if len(complete) < len(setups):
        section.paragraphs.append(
            f"Left out for lack of some set-up: {counted(len(setups) - len(complete), 'problem')}."
        )

    rows = design.columns(ranks.index).assign(**{"Mean rank": ranks, "First places": (scores == 1).sum()})
    caption = "Each problem counts once, with the ranking of its own section."
    section.parts.append(ReportTable("mean-ranks", "Mean ranks", caption, rows, is_folded=len(ranks) > 2))
    if len(complete) >= _FEWEST_FOR_TESTS:
        section.parts.append(_tests(design, blocks, complete[ranks.index]))
    else:
        section.paragraphs.append(f"Pairwise tests over problems take at least {_FEWEST_FOR_TESTS} of them.")


def _tests(design: Design, blocks: list[Standings], setups: pd.DataFrame) -> ReportTable:
    """`setups` has a row for each block and a column for each treatment, best first."""
    pairs = itertools.combinations(setups.columns, 2)
    count = len(setups.columns)
    rows = []
    for first, second in (
        pairs if count <= _MOST_FOR_ALL_PAIRS else itertools.islice(pairs, min(count - 1, _MOST_RIVALS))
    ):
        keys = zip(blocks, setups[first], setups[second], strict=True)
        samples = [block.values(block.measure, one, other) for block, one, other in keys]
        rows.append((first, second, *compare_across(*zip(*samples, strict=True))))
    tests = pd.DataFrame(rows, columns=["first", "second", *Comparison._fields])
    tests["p_holm"] = holm(tests["p"], math.comb(count, 2))
    caption = (
        "Wilcoxon's signed-rank test of each problem's A against 0.5. A is their mean; below 0.5 the first is better. "
        "Holm's correction covers every pair, listed or not. Unlike mean ranks, A does not depend on the other set-ups."
    )
    return ReportTable(
        "overall-tests", "Pairwise tests", caption, comparison_rows(design, tests), is_folded=len(tests) > 6
    )


def _effects(design: Design, compared: list[Standings]) -> list[Picture]:
    """Plots each factor's main effect. Set-ups share seeds, so a seed's runs together are one replicate."""
    runs = pd.concat([_percentiles(standings) for standings in compared])
    entries, estimates = list[plots.LegendEntry](), []
    is_cut = False
    for place, key in enumerate(design.factors):
        levels = runs["setup_id"].map(design.settings[key].astype(object).map(as_typed))
        if len(entries) + levels.nunique() > _MOST_LEVELS:
            is_cut = True
            continue
        for level, rows in runs.groupby(levels, sort=False):
            entries.append(plots.entry(f"{design.short_names[key]}={level}", place))
            estimates.append(mean(rows.groupby("seed")["percentile"].mean()))
    if not entries:
        return []
    caption = (
        "Where runs with each value stand among all runs of their problem, from 0 (best) to 100, averaged over the "
        "other settings. Bars are 95% intervals over seeds. Where the grid is not complete, effects are confounded."
    ) + f" Settings that would take this past {_MOST_LEVELS} rows are left out." * is_cut
    return [
        Picture("effects", "Which settings matter", caption, plots.intervals(entries, estimates, "mean percentile"))
    ]


def _percentiles(standings: Standings) -> pd.DataFrame:
    runs = standings.problem.runs
    ranks = runs[standings.measure].rank(na_option="bottom")
    return runs[["setup_id", "seed"]].assign(percentile=100 * (ranks - 0.5) / len(runs))
