"""Simulated against observed trajectories, from the rows of the table `trajectories`."""

import pandas as pd

from analysis.figures import COLOURS, axis_scale
from analysis.report.charts import GREY, Chart, Curve, Panel
from analysis.report.design import Design
from analysis.report.page import Parts, Section
from analysis.report.standings import Standings
from sgp.record.reader import read


def sections(design: Design, detailed: list[Standings]) -> list[Section]:
    """The section on each problem's best run, if that has differential equations."""
    best = [standings.best_run(standings.table.index[0])["run_id"] for standings in detailed]
    rows = read(design.record.out, "trajectories", run_ids=best).to_pandas()
    parts: Parts = []
    for number, (standings, run_id) in enumerate(zip(detailed, best, strict=True), 1):
        parts += _charts(rows[rows["run_id"] == run_id], f"problem-{number}", standings.problem.label)
    paragraph = (
        "Each line is one simulation of the best run's equations, from a start that is fitted to that trajectory. A "
        "chaotic system drifts off even when its equations are right."
    )
    return [Section("trajectories", "Trajectories", [paragraph], parts)] if parts else []


def _charts(rows: pd.DataFrame, name: str, label: str) -> list[Chart]:
    """Returns a chart for the training rows and one for any test rows, each with a panel for each state."""
    found = []
    for is_test, own in rows.groupby("is_test"):
        part = "test" if is_test else "training"
        panels = [_panel(str(state), each) for state, each in own.groupby("state", sort=False)]
        caption = f"Simulated against observed states. The record keeps the first few {part} trajectories."
        caption += " A line ends where the solution blows up or is undefined." * bool(own["simulated"].isna().any())
        found.append(Chart(f"{name}-{part}-trajectories", f"{part.capitalize()} rows of {label}", caption, panels))
    return found


def _panel(state: str, rows: pd.DataFrame) -> Panel:
    curves = [Curve("observed", rows["time"], rows["observed"], "dots", colour=GREY)]
    for _, own in rows.dropna(subset="simulated").groupby("trajectory"):
        curves.append(Curve("simulated", own["time"], own["simulated"], "line", colour=COLOURS[0]))
    low, high = rows["observed"].min(), rows["observed"].max()
    reach = high - low or abs(high) or 1  # a wild simulation would squeeze the observations into a line
    tamed = rows["simulated"].dropna().astype(float).clip(low - reach, high + reach)
    return Panel(state, "time", state, curves, y_scale=axis_scale([low, high, *tamed], may_be_log=False))
