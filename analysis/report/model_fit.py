"""How a run's model fits: its front of error and size, and its predictions against the truth."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.figures import COLOURS, fit_axis, label, new_figure
from analysis.report.page import Parts, Picture, ReportTable
from sgp.record.reader import read
from sgp.record.score_direction import ScoreDirection

_COLUMNS = {"front": ["size", "error", "test_error", "chosen", "formula"], "predictions": None, "confusion": None}
_MOST_LABELS = 20
_UNSEEN, _UNDEFINED = "(not in training)", "(undefined)"


class ModelFits:
    """The fronts, predictions and confusion matrices of some runs."""

    def __init__(self, out: Path, run_ids: list[str]) -> None:
        self._rows = {
            table: read(out, table, columns and ["run_id", *columns], run_ids).to_pandas()
            for table, columns in _COLUMNS.items()
        }

    def parts(self, run_id: str, name: str, direction: ScoreDirection) -> Parts:
        """Returns a run's figure and table, or nothing if it has neither a front nor predictions."""
        front, predictions, confusion = (rows[rows["run_id"] == run_id] for rows in self._rows.values())
        front = front.sort_values("size")
        front[["error", "test_error"]] *= direction.sign
        panels: list[tuple[Any, pd.DataFrame]] = [
            (partial(_front, direction=direction), front),
            (_predictions, predictions),
            (_confusion, confusion),
        ]
        if not (panels := [(draw, rows) for draw, rows in panels if len(rows)]):
            return []
        figure = new_figure(3.2, 3.5 * len(panels))
        every_axes = figure.subplots(1, len(panels), squeeze=False)[0]
        captions = [draw(axes, rows) for (draw, rows), axes in zip(panels, every_axes, strict=True)]
        if len(front) and len(confusion) and direction.sign > 0:
            captions.insert(1, "Training errors are of probabilities, and test errors are shares of wrong labels.")
        picture = Picture(f"{name}-fit", "The best model's fit", " ".join([f"Run {run_id}.", *captions]), figure)
        return [picture, _front_table(front, name, direction)] if len(front) else [picture]


def _front(axes: Axes, front: pd.DataFrame, direction: ScoreDirection) -> str:
    errors = front[["error", "test_error"]].astype(float)
    errors = errors.clip(*fit_axis(axes, "y", errors))
    axes.plot(front["size"], errors["error"], "o-", drawstyle="steps-post", color=COLOURS[0], label="training")
    if errors["test_error"].notna().any():
        axes.plot(front["size"], errors["test_error"], "x", color=COLOURS[1], label="test")
    chosen = front["chosen"].to_numpy(bool)
    axes.plot(front["size"][chosen], errors["error"][chosen], "ko", markersize=9, fillstyle="none", label="chosen")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title=direction.worded("Front of error and size"), xlabel="nodes", ylabel=direction.worded("error"))
    axes.legend()
    caption = "Each model is the chosen one or fits better than all smaller ones. Test errors had no part in that."
    return direction.worded(caption)


def _predictions(axes: Axes, rows: pd.DataFrame) -> str:
    finite = rows.dropna(subset="predicted")
    values = finite[["actual", "predicted"]].to_numpy(float)
    low, high = rows["actual"].min(), rows["actual"].max()
    reach = high - low or abs(high) or 1  # a wild prediction would squeeze all the others into a dot
    shown = values.clip(low - reach, high + reach)
    limits, _ = (fit_axis(axes, which, [low, high, *shown[:, 1]]) for which in ("x", "y"))
    axes.plot(limits, limits, color="0.6", linewidth=0.8)
    axes.plot(*shown.clip(*limits).T, ".", color=COLOURS[0], alpha=0.6, markeredgewidth=0, markersize=7)
    axes.set(title="Predicted against actual", xlabel="actual", ylabel="predicted")
    caption = f"The dots are {len(rows):,} of the {_part(rows)} rows."
    if wild := np.count_nonzero(shown[:, 1] != values[:, 1]):
        caption += f" Predictions far out of range ({wild:,}) are drawn at the edge."
    return caption + f" The model is not finite on {len(rows) - len(finite):,} of them." * (len(finite) < len(rows))


def _confusion(axes: Axes, rows: pd.DataFrame) -> str:
    rows = rows.fillna({"actual": _UNSEEN, "predicted": _UNDEFINED})
    every = list(dict.fromkeys([*rows["actual"], *rows["predicted"]]))
    totals = rows.groupby("actual")["rows"].sum().reindex(every, fill_value=0)
    names = [name for name in every if name in totals.nlargest(_MOST_LABELS).index]
    counts = rows.pivot_table("rows", "actual", "predicted", "sum").reindex(index=names, columns=names).fillna(0)
    shares = counts.div(totals[names].clip(lower=1), axis=0).to_numpy()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts.to_numpy(int)):
        if count:
            style = {"color": "white" if shares[row, column] > 0.6 else "black", "size": 8 if len(names) < 9 else 5}
            axes.text(column + 0.5, row + 0.5, f"{count:,}", style, ha="center", va="center")
    places, ticks = np.arange(len(names)) + 0.5, [label(name, 18) for name in names]
    axes.set_xticks(places, ticks, rotation=90 * (sum(map(len, ticks)) > 30))
    axes.set_yticks(places, ticks)
    axes.set(title="Predicted against actual", xlabel="predicted", ylabel="actual", ylim=(len(names), 0))
    axes.grid(False)
    caption = f"The counts are of {_part(rows)} rows, shaded by their share of the actual label."
    return caption + f" These are the commonest {len(names)} of {len(every):,} labels." * (len(names) < len(every))


def _part(rows: pd.DataFrame) -> str:
    return "test" if rows["is_test"].any() else "training"


def _front_table(front: pd.DataFrame, name: str, direction: ScoreDirection) -> ReportTable:
    columns = {"size": "Size", "error": "Training error", "test_error": "Test error", "chosen": "Chosen"}
    rows = front.rename(columns=columns | {"formula": "Formula"}).drop(columns="run_id").dropna(axis=1, how="all")
    rows = rows.rename(columns=direction.worded)
    rows["Chosen"] = rows["Chosen"].map({True: "yes", False: ""})
    caption = "Any of them can be exported: sgp export OUT --run RUN_ID --size N."
    return ReportTable(f"{name}-front", "Models on the front", caption, rows, is_folded=True, code=("Formula",))
