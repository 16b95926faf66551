"""The figures against a problem's size."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.figures import COLOURS, fit_axis, label, plain_ticks
from analysis.report import plots
from analysis.report.series import SizeSeries

_MOST_DOTS = 100  # for each size of a series
_MOST_TICKS = 8


def times(every: Sequence[SizeSeries], key: str) -> Figure:
    """Draws hitting times against the size, log-log and semi-log."""
    figure, (logarithmic, linear) = _panels(every, key, ["log", "linear"])
    for axes, title in (
        (logarithmic, "Log-log: a power is straight"),
        (linear, "Semi-log: an exponential is straight"),
    ):
        axes.set(title=title, yscale="log")
        plain_ticks(axes.yaxis)
        for series, colour in zip(every, COLOURS, strict=False):
            runs = series.not_stuck.groupby("size").head(_MOST_DOTS)
            solved, censored = runs[runs["solved"]], runs[~runs["solved"]].drop_duplicates(["size", "time"])
            axes.plot(solved["size"], solved["time"], ".", color=colour, alpha=0.3, markeredgewidth=0)
            axes.plot(censored["size"], censored["time"], "^", color=colour, markerfacecolor="none")
            axes.plot(series.by_size["median"].replace(np.inf, np.nan), "o-", color=colour)
            if series.exponent and np.isfinite(series.exponent.b.value):
                sizes = np.geomspace(series.by_size.index[0], series.by_size.index[-1])
                fitted = np.exp(series.exponent.intercept + series.exponent.b.value * np.log(sizes))
                axes.plot(sizes, fitted, "--", color=colour, linewidth=0.8)
    logarithmic.set_ylabel("evaluations until success")
    return figure


def outcomes(every: Sequence[SizeSeries], key: str, has_test_error: bool) -> Figure:
    """Draws the success rate against the size, and the test error if there is one."""
    figure, (shares, *others) = _panels(every, key, ["log"] * (1 + has_test_error))
    shares.set(title="Runs solved (%)", ylim=(-3, 103))
    for series, colour in zip(every, COLOURS, strict=False):
        _intervals(shares, series.by_size["success"], colour, 100, (0, 100))
    for axes in others:
        axes.set_title("Median test error")
        limits = fit_axis(axes, "y", [error for series in every for error in series.by_size["test_error"]])
        for series, colour in zip(every, COLOURS, strict=False):
            _intervals(axes, series.by_size["test_error"], colour, 1, limits)
    return figure


def _panels(every: Sequence[SizeSeries], key: str, scales: list[str]) -> tuple[Figure, list[Axes]]:
    figure = plots.figure_with_legend(2.7, [plots.entry(series.label, place) for place, series in enumerate(every)])
    sizes = np.unique(np.concatenate([series.by_size.index.to_numpy(float) for series in every]))
    all_axes = list(figure.subplots(1, len(scales), squeeze=False)[0])
    for axes, scale in zip(all_axes, scales, strict=True):
        axes.set(xscale=scale, xlabel=label(key))
        if scale == "log":
            axes.set_xticks(sizes[:: -(-len(sizes) // _MOST_TICKS)])
            axes.set_xticks([], minor=True)
        plain_ticks(axes.xaxis)
    return figure, all_axes


def _intervals(axes: Axes, estimates: pd.Series, colour: str, scale: float, limits: tuple[float, float]) -> None:
    values, lows, highs = np.clip(scale * np.transpose(estimates.tolist()), *limits)
    axes.vlines(estimates.index, lows, highs, colour, linewidth=0.8)
    axes.plot(estimates.index, values, "o-", color=colour)
