"""One run's islands: the flow of migrants, and the route of the champion's line."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from analysis.figures import COLOURS, new_figure
from analysis.statistics.estimates import quantiles
from analysis.tables import number
from sgp.record.score_direction import ScoreDirection

_LINE = COLOURS[1]
_MOST_NODES, _MOST_ARROWS = 36, 250
_MOST_CELLS = 256


def archipelago(
    flows: pd.DataFrame,
    errors: np.ndarray,
    span: int,
    route: pd.DataFrame,
    island: int,
    generation: int,
    direction: ScoreDirection,
) -> Figure:
    """Draws a run whose champion was born on `island` in `generation`. `errors` has a column for each `span`."""
    figure = new_figure(2.9)
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    stays = route["island"].tolist()
    (_network if _is_drawable(len(errors), flows) else _matrix)(left, len(errors), flows, stays)
    left.set_title("Flow of migrants")
    _history(right, errors, span, direction)
    if stays:
        # A migrant leaves after the generation before its first in the new place.
        times = np.r_[0, route["generation"].to_numpy()[1:] - 0.5, generation]
        outline = [withStroke(linewidth=3.5, foreground="white")]
        right.plot(times, [*stays, stays[-1]], drawstyle="steps-post", color=_LINE, linewidth=2, path_effects=outline)
        right.plot(0, stays[0], "o", color=_LINE, markersize=7, markeredgecolor="white", clip_on=False, zorder=4)
    right.plot(generation, island, "*", color=_LINE, markersize=14, markeredgecolor="white", clip_on=False, zorder=4)
    return figure


def key(count: int, flows: pd.DataFrame) -> str:
    """Returns the words that explain the figure of `archipelago`."""
    if _is_drawable(count, flows):
        flow = "Arrows widen with accepted migrants, and are dotted if none was. " * (not flows.empty)
    else:
        flow = "Darker cells mean more accepted migrants. "
    return flow + "Orange marks the line, from its founder (●) to the champion (★). White: the island had stopped."


def _is_drawable(count: int, flows: pd.DataFrame) -> bool:
    return count <= _MOST_NODES and len(flows) <= _MOST_ARROWS


def _network(axes: Axes, count: int, flows: pd.DataFrame, stays: list[int]) -> None:
    has_hub = count > 3 and len(flows) >= count and bool((flows[["source", "destination"]] == 0).any(axis=1).all())
    angles = 2 * np.pi * (np.arange(count) - has_hub) / (count - has_hub)
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    places[0] *= not has_hub
    diameter = min(17, 360 / count)
    taken, most = set(itertools.pairwise(stays)), max(1, flows["accepted"].to_numpy().max(initial=0))
    for source, destination, accepted in flows[["source", "destination", "accepted"]].to_numpy().tolist():
        is_taken = (source, destination) in taken
        arrow = FancyArrowPatch(
            places[source],
            places[destination],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=-0.12",
            mutation_scale=7,
            shrinkA=diameter / 2 + 0.5,
            shrinkB=diameter / 2 + 0.5,
            linewidth=0.4 + accepted / most * (1.4 if len(flows) <= 2 * count else 0.5),
            linestyle="-" if accepted else ":",
            color=_LINE if is_taken else "0.6",
            zorder=1 + is_taken,
        )
        axes.add_patch(arrow)
    for island, (x, y) in enumerate(places):
        is_founder, edge = stays[:1] == [island], _LINE if island in stays else "0.3"
        axes.plot(
            x, y, "o", markersize=diameter, color=edge, markerfacecolor=_LINE if is_founder else "white", zorder=3
        )
        ink = "white" if is_founder else "black"
        axes.text(x, y, str(island), ha="center", va="center_baseline", fontsize=min(8, 0.55 * diameter), color=ink)
    axes.set(xlim=(-1.17, 1.17), ylim=(-1.17, 1.17), aspect="equal")
    axes.set_axis_off()


def _matrix(axes: Axes, count: int, flows: pd.DataFrame, stays: list[int]) -> None:
    edges = (-0.5, count - 0.5)
    cells, _, _ = np.histogram2d(
        flows["source"], flows["destination"], min(count, _MOST_CELLS), [edges, edges], weights=flows["accepted"]
    )
    axes.imshow(cells, cmap="Greys", vmin=0, extent=(*edges, edges[1], edges[0]), interpolation="none")
    axes.plot(stays[1:], stays[:-1], "o", color=_LINE, markersize=3)
    axes.set(xlabel="to island", ylabel="from island")
    axes.grid(False)


def _history(axes: Axes, errors: np.ndarray, span: int, direction: ScoreDirection) -> None:
    """Shades go by rank, since errors span many decades and may be 0 or infinite."""
    levels = np.unique(errors[~np.isnan(errors)])
    shades = np.where(np.isnan(errors), np.nan, np.searchsorted(levels, errors) / max(1, len(levels) - 1))
    extent = (-0.5, errors.shape[1] * span - 0.5, len(errors) - 0.5, -0.5)
    image = axes.imshow(shades, cmap="Blues_r", vmin=0, vmax=1.15, extent=extent, aspect="auto", interpolation="none")
    axes.set(
        xlabel="generation",
        ylabel="island",
        title=direction.worded("Each island's least error, and the champion's line"),
    )
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(10, integer=True))
    axes.grid(False)
    if len(levels):
        shares = [0, 0.25, 0.5, 0.75, 1] if len(levels) > 1 else [0]
        bar = axes.figure.colorbar(image, ax=axes, pad=0.03, aspect=25)
        bar.set_ticks(shares, labels=[number(direction.sign * level) for level in quantiles(levels, shares)])
        bar.ax.set_ylim(0, 1)
