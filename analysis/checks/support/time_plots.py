"""Measurements against a size, as dots with their intervals, and what was predicted, as lines."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from analysis.figures import label, plain_ticks
from analysis.statistics.estimates import Estimate


def draw_means(
    axes: Axes, sizes: Sequence[float], means: Sequence[Estimate], predicted: ArrayLike | None, name: str, place: int
) -> None:
    """Draws one series on a logarithmic axis, in the colour of that `place`."""
    _draw(axes, sizes, np.transpose(means), predicted, name, place)
    axes.set_yscale("log")
    plain_ticks(axes.yaxis)


def draw_shares(
    axes: Axes, sizes: Sequence[float], shares: Sequence[Estimate], predicted: ArrayLike, name: str, place: int
) -> None:
    """Draws one series in percent, in the colour of that `place`."""
    _draw(axes, sizes, 100 * np.transpose(shares), 100 * np.asarray(predicted), name, place)


def size_axis(axes: Axes, sizes: Sequence[float], name: str, is_logarithmic: bool) -> None:
    """Gives the x axis a tick at each size."""
    axes.set(xscale="log" if is_logarithmic else "linear", xlabel=name, xticks=sorted(set(sizes)))
    axes.set_xticks([], minor=True)
    plain_ticks(axes.xaxis)


def _draw(
    axes: Axes, sizes: Sequence[float], estimates: np.ndarray, predicted: ArrayLike | None, name: str, place: int
) -> None:
    """Without a prediction, a dashed line joins the dots."""
    values, lows, highs = estimates
    axes.vlines(sizes, lows, highs, f"C{place}", linewidth=0.8)
    axes.plot(sizes, values, "o--" if predicted is None else "o", color=f"C{place}", linewidth=0.8, label=label(name))
    if predicted is not None:
        axes.plot(sizes, predicted, color=f"C{place}", linewidth=0.8)
