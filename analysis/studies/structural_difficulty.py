"""Which shapes of tree can tree GP and TAG3P find, on Daida's Lid problem?"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field

from analysis.experiments import Experiment, Grid
from analysis.figures import COLOURS, new_figure, plain_ticks
from analysis.report.page import Parts, Picture, ReportTable, Section
from analysis.statistics.success import wilson
from analysis.studies.support.study import Study
from sgp.errors import InputError
from sgp.record.frames import Record

Part = Literal["plane", "depths", "leaves", "calibration"]
Method = Literal["tree", "tag3p", "climber", "climber_no_foot"]

_DAIDAS_LOOP = {
    "engine.population": 500,
    "engine.selection": "proportionate",
    "engine.crossover_rate": 0.9,
    "engine.mutation_rate": 0,
    "engine.elites": 0,
}
_METHODS: dict[str, Grid] = {
    "tree": Grid(_DAIDAS_LOOP, {"engine": "tree"}),
    "tag3p": Grid(_DAIDAS_LOOP, {"engine": "tag3p"}),
    "climber": Grid({}, {"engine": "tag3p", "engine.climb": True, "engine.adjoin_at_foot": True}),
    "climber_no_foot": Grid({}, {"engine": "tag3p", "engine.climb": True, "engine.adjoin_at_foot": False}),
}
_EVALUATIONS, _FULL_RUNS = 100_000, 100
_RUNS = {"plane": 3, "depths": 5, "leaves": 3, "calibration": 20}
_SWEPT_LEAVES, _SWEPT_DEPTH = 256, 15
_REFERENCE_DEPTHS = [8, 9, 12, 30, 100, 200, 255]
_REFERENCE = {"climber": [20, 20, 20, 20, 20, 20, 11], "climber_no_foot": [0, 1, 20, 20, 20, 13, 0]}  # of 20 runs


class StructuralDifficulty(Study):
    parts: list[Part] = Field(["calibration", "depths", "leaves", "plane"], min_length=1)
    """The climber beside a separate implementation; the sweeps of depth at 256 leaves and of leaves at depth 15; and
    the plane of size and depth."""
    methods: list[Method] = Field(["tree", "tag3p", "climber", "climber_no_foot"], min_length=1)
    """Tree GP and TAG3P in Daida's loop, and the hill climber with and without adjunction at the foot."""
    full: bool = False
    """100 runs a target, every depth from 8 to 255, up to 32,768 leaves, and a finer plane."""

    def experiment(self) -> Experiment:
        arms = {}
        for part in self.parts:
            sizes = {"repeats": _FULL_RUNS if self.full else _RUNS[part], "budget.evaluations": _EVALUATIONS}
            for method in self.methods:
                if part != "calibration" or method in _REFERENCE:
                    arms[f"{part}, {method}"] = [_grid(method, sizes, *row) for row in self._targets(part).items()]
        if not arms:
            raise InputError("parts=calibration needs climber or climber_no_foot among the methods")
        return arms

    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        cells = pd.concat([_cells(arm, record) for arm, record in records.items()])
        makers = {
            "plane": _plane,
            "depths": lambda own: _sweep(own, "depth", f"By depth, at {_SWEPT_LEAVES} leaves"),
            "leaves": lambda own: _sweep(own, "leaves", f"By leaves, at depth {_SWEPT_DEPTH}"),
            "calibration": _calibration,
        }
        return [makers[str(part)](own) for part, own in cells.groupby("part", sort=False)]

    def _targets(self, part: Part) -> dict[int, list[int]]:
        """Depths by the number of leaves."""
        if part == "calibration":
            return {_SWEPT_LEAVES: _REFERENCE_DEPTHS}
        if part == "depths":
            return {
                _SWEPT_LEAVES: [*range(8, 256)] if self.full else [8, 9, 12, 16, 20, 30, 45, 70, 100, 150, 200, 255]
            }
        if part == "leaves":
            return {2**power: [_SWEPT_DEPTH] for power in range(4, 16 if self.full else 11)}
        sizes = _spread(8, 1024, 22) if self.full else _spread(8, 128, 5)
        return {leaves: _spread((leaves - 1).bit_length(), leaves - 1, 24 if self.full else 8) for leaves in sizes}


def _grid(method: Method, sizes: dict[str, int], leaves: int, depths: list[int]) -> Grid:
    """TAG3P bounds its genomes. A solution has as many elementary trees as leaves."""
    bound = {"engine.max_trees": 2 * leaves} if method == "tag3p" else {}
    targets = {"problem": "lid", "problem.leaves": leaves, "problem.depth": depths}
    return Grid({**_METHODS[method].defaults, **bound, **sizes}, {**_METHODS[method].fixed, **targets})


def _spread(low: int, high: int, count: int) -> list[int]:
    return sorted({round(value) for value in np.geomspace(low, high, count).tolist()})


def _cells(arm: str, record: Record) -> pd.DataFrame:
    """Successes by target."""
    targets = record.setups[["problem.leaves", "problem.depth"]].astype(int).set_axis(["leaves", "depth"], axis=1)
    if targets.duplicated().any():
        raise InputError(f"this study cannot pool a sweep of other settings; `sgp report {record.out}` shows it")
    runs = record.runs[["setup_id", "solved", "solved_at"]].join(targets, on="setup_id")
    cells = runs.groupby(["leaves", "depth"]).agg(
        runs=("solved", "size"), solved=("solved", "sum"), evaluations=("solved_at", "median")
    )
    part, method = arm.split(", ")
    return cells.reset_index().assign(part=part, method=method)


def _by_method(cells: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    cells = cells.assign(count=cells["solved"].astype(str) + "/" + cells["runs"].astype(str))
    table = cells.pivot(index=keys, columns="method", values="count")
    return table[cells["method"].unique()].rename_axis(columns=None).reset_index()


def _plane(cells: pd.DataFrame) -> Section:
    totals = [
        {"Method": method, "Targets": len(own), "Never found": int((own["solved"] == 0).sum())}
        | {"Always found": int((own["solved"] == own["runs"]).sum())}
        for method, own in cells.groupby("method", sort=False)
    ]
    caption = "No tree lies outside the lines: a full tree is on the lower one, and a chain on the upper."
    parts: Parts = [
        ReportTable(
            "plane", "Targets in the plane", "A target is a depth and a number of leaves.", pd.DataFrame(totals)
        ),
        Picture("map", "The share of runs that find each shape", caption, _map(cells)),
        ReportTable("targets", "By target", "Runs solved.", _by_method(cells, ["leaves", "depth"]), is_folded=True),
    ]
    return Section("plane", "The plane of size and depth", parts=parts)


def _map(cells: pd.DataFrame) -> Figure:
    figure, methods = new_figure(2.4), cells.groupby("method", sort=False)
    panels = figure.subplots(1, len(methods), squeeze=False, sharex=True, sharey=True).ravel()
    leaves = np.geomspace(cells["leaves"].min(), cells["leaves"].max())
    for axes, (method, own) in zip(panels, methods, strict=True):
        axes.plot(leaves, np.log2(leaves), leaves, leaves - 1, color="0.6", linewidth=0.8, zorder=1)
        dots = axes.scatter(own["leaves"], own["depth"], 22, own["solved"] / own["runs"], marker="s", vmin=0, vmax=1)
        axes.set(title=str(method), xlabel="leaves", xscale="log", yscale="log")
        plain_ticks(axes.xaxis)
        plain_ticks(axes.yaxis)
    panels[0].set(ylabel="depth")
    figure.colorbar(dots, ax=panels, label="share solved")
    return figure


def _sweep(cells: pd.DataFrame, key: str, title: str) -> Section:
    figure = new_figure(2.6)
    shares, costs = figure.subplots(1, 2, sharex=True)
    for method, own in cells.groupby("method", sort=False):
        style: dict[str, Any] = {"color": COLOURS[list(_METHODS).index(str(method))], "marker": ".", "label": method}
        shares.plot(own[key], own["solved"] / own["runs"], **style)
        costs.plot(own[key], own["evaluations"].astype(float), **style)
    shares.set(xlabel=key, ylabel="share of runs solved", xscale="log", ylim=(-0.03, 1.03))
    costs.set(xlabel=key, ylabel="median evaluations if solved")
    plain_ticks(shares.xaxis)
    plain_ticks(costs.yaxis)
    figure.legend(handles=shares.get_lines(), loc="outside upper center", ncols=len(_METHODS))
    table = ReportTable(
        f"by-{key}", "Runs solved", "Each has the same budget of evaluations.", _by_method(cells, [key])
    )
    return Section(
        f"by-{key}", title, parts=[table, Picture(f"success-by-{key}", title, "Success and its cost.", figure)]
    )


def _calibration(cells: pd.DataFrame) -> Section:
    rows = [
        {
            "Method": cell["method"],
            "Depth": cell["depth"],
            "Solved": f"{cell['solved']}/{cell['runs']}",
            "Share": wilson(cell["solved"], cell["runs"]),
            "Reference": f"{_REFERENCE[cell['method']][_REFERENCE_DEPTHS.index(cell['depth'])]}/20",
            "Median steps": float(np.nan if pd.isna(cell["evaluations"]) else cell["evaluations"]),
        }
        for cell in cells.to_dict("records")
    ]
    caption = (
        f"At {_SWEPT_LEAVES} leaves. The reference is an unpublished, separate implementation of the same climber, "
        f"given {_EVALUATIONS:,} steps. The median is over the solved runs."
    )
    table = ReportTable("calibration", "The climber beside a reference", caption, pd.DataFrame(rows))
    return Section("calibration", "Adjunction at the foot", parts=[table])
