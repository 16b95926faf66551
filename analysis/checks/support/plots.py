"""What the checks' plots share."""

import textwrap
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from analysis.checks.support.samples import RunSample
from analysis.figures import WIDTH, label
from analysis.verdicts import Finding

_MOST_PANELS, _COLUMNS = 12, 3
_MOST_RUNS = 30


def panels(
    samples: list[RunSample], figure: FigureBase, x_label: str, y_label: str
) -> Iterator[tuple[RunSample, Axes]]:
    """Yields the first samples, each with a panel of its own. The first panel gets a legend once it is drawn on."""
    shown = samples[:_MOST_PANELS]
    rows, columns = -(-len(shown) // _COLUMNS), min(len(shown), _COLUMNS)
    whole = figure.get_figure(root=True)
    assert whole is not None
    whole.set_size_inches(WIDTH, 2.6 * rows)
    for place, sample in enumerate(shown):
        axes = figure.add_subplot(rows, columns, place + 1, xlabel=x_label, ylabel=y_label * (place % columns == 0))
        settings = [label(part.removeprefix("engine.")) for part in sample.label.split()]
        axes.set_title("\n".join(textwrap.fill(setting, 84 // columns) for setting in settings))
        yield sample, axes
        if place == 0:
            axes.legend()


def draw_runs(axes: Axes, runs: pd.DataFrame, name: str, colour: str) -> None:
    """Draws a faint line for each of the first runs, which are columns, and a full one for the mean of all."""
    axes.plot(runs.iloc[:, :_MOST_RUNS], color=colour, alpha=0.25, linewidth=0.6)
    axes.plot(runs.mean(axis=1), color=colour, label=name)


def draw_changes(axes: Axes, terms: pd.DataFrame) -> None:
    """Draws the predicted and the measured change from the parents' mean to the children's, in each generation."""
    changes = terms[["predicted", "measured"]].sub(terms["before"], axis=0).groupby(terms["generation"]).mean()
    axes.plot(changes["predicted"], label="predicted")
    axes.plot(changes["measured"], ".", label="measured")


def draw_findings(findings: list[Finding], figure: Figure) -> None:
    """Draws each finding's interval beside its prediction and tolerance."""
    figure.set_size_inches(WIDTH, 0.8 + 0.32 * len(findings))
    axes, places = figure.subplots(), range(len(findings))
    predicted, tolerances = ([getattr(one, key) for one in findings] for key in ("predicted", "tolerance"))
    values, lows, highs = zip(*(finding.measured for finding in findings), strict=True)
    axes.errorbar(
        predicted, places, xerr=tolerances, fmt="none", elinewidth=9, alpha=0.3, label="predicted ± tolerance"
    )
    axes.hlines(places, lows, highs, "C1")
    axes.plot(values, places, "C1.", label="measured, with its interval")
    names = [textwrap.fill(label(finding.quantity, 130), 70) for finding in findings]
    axes.set_yticks(places, names, fontsize="small")
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=2)
