"""Compares each method of bloat control with runs that have none."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.figures import fit_axis, label, new_figure
from analysis.report import plots
from analysis.report.page import Parts, Picture, ReportTable, Section
from analysis.statistics.estimates import Estimate, mean, median
from analysis.statistics.success import hitting_times, koza_effort, success_rate
from analysis.studies.support.cases import Case
from analysis.verdicts import direction

_TOLERANCE = 0.1  # in ln(mean size)
_PANELS_IN_A_ROW = 5
_OUTCOME = (
    "Medians over runs, with 95% intervals. The ratio is the geometric mean, over seeds, of the last mean size to that "
    "without control; smaller holds if its interval is below 1 and not within 10%. A is the chance of a larger error "
    "than without control, ties counting half, and p is from Wilcoxon's test on runs paired by seed."
)
_GROWTH = (
    "Medians over runs. The slopes and the selection term, which is the expected size of a parent less the mean size, "
    "are for a generation in the second half of a run. Bloat is growth in size without a fall in error."
)
_PUBLISHED_EFFORT = (
    " For the ant, Langdon (report CSRP-98-08) gives an effort of 189,000 with 500 programs of at most 100 nodes, "
    "about two thirds of that without a limit. His other settings differ."
)


def sections(cases: list[Case], sizes: pd.Series) -> list[Section]:
    """The study's comparison of the controls on each case, and its curves of size."""
    curves = Picture("sizes", "Mean size by generation", "Medians over runs.", _curves(cases, sizes))
    return [*(_section(case, place) for place, case in enumerate(cases, 1)), Section("sizes", "Growth", parts=[curves])]


def _section(case: Case, place: int) -> Section:
    tests, outcomes, growth = case.against_baseline("best_error"), [], []
    for arm, runs in case.runs.items():
        gaps = np.log(runs["final_size"] / case.baseline["final_size"]).dropna()
        gap = mean(gaps) if len(gaps) and runs is not case.baseline else None
        outcomes.append(
            {
                "Control": arm,
                "Last mean size": median(runs["final_size"]),
                "Ratio": gap and Estimate(*np.exp(gap).tolist()),
                "Smaller": gap and direction(arm, "below", gap, _TOLERANCE).verdict,
                "Best error": median(runs["best_error"]),
                "A": tests.at[arm, "a"],
                "Holm p": tests.at[arm, "p_holm"],
            }
        )
        growth.append(
            {
                "Control": arm,
                "Size slope": median(runs["size_slope"].dropna()).value,
                "Error slope": median(runs["error_slope"].dropna()).value,
                "Selection term": median(runs["selection"].dropna()).value,
                "Evaluations": median(runs["evaluations"]).value,
                "Solved": success_rate(runs),
                "Koza's effort": koza_effort(*hitting_times(runs)),
            }
        )
    boxes = case.box_plots({"last mean size": "final_size", "best error": "best_error"}, colours=2)
    caption = _GROWTH + _PUBLISHED_EFFORT * (case.config["problem"]["name"] == "ant")
    parts: Parts = [
        ReportTable(f"controls-{place}", "Size and error", _OUTCOME, pd.DataFrame(outcomes)),
        ReportTable(f"growth-{place}", "Growth and cost", caption, pd.DataFrame(growth)),
        Picture(f"runs-{place}", "All runs", "", boxes),
    ]
    return Section(f"case-{place}", case.label, parts=parts)


def _curves(cases: list[Case], sizes: pd.Series) -> Figure:
    arms = list(dict.fromkeys(arm for case in cases for arm in case.runs))
    rows = -(-len(arms) // _PANELS_IN_A_ROW)
    figure = new_figure(0.6 + 1.3 * rows)
    panels = figure.subplots(rows, _PANELS_IN_A_ROW, squeeze=False, sharey=True).ravel()
    for axes in panels[len(arms) :]:
        axes.remove()
    for arm, axes in zip(arms, panels, strict=False):
        axes.set_title(label(arm, 24))
        for place, case in enumerate(cases):
            if arm in case.runs:
                # A run that stopped early keeps its last size, or the worst runs alone would make the curve's end.
                curve = sizes.loc[case.runs[arm]["run_id"]].unstack("run_id").ffill().median(axis=1)
                axes.plot(curve, color=plots.entry("", place).colour, label=label(case.label))
    fit_axis(panels[0], "y", np.concatenate([line.get_ydata() for axes in figure.axes for line in axes.lines]), 4)
    figure.legend(handles=list(panels[0].lines), loc="outside upper center", ncols=3)
    figure.supxlabel("generation", fontsize="medium")
    return figure
