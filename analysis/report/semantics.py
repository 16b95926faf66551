"""The section on semantics: what operators do to programs' outputs, and how diverse those stay."""

import pandas as pd
from matplotlib.figure import Figure

from analysis import semantics
from analysis.figures import COLOURS, fit_axis, label, new_figure
from analysis.report.design import Design
from analysis.report.page import Picture, ReportTable, Section
from sgp.record.reader import read
from sgp.record.schema import TABLES

_MOST_PICTURES = 6
_RUNS_WITH_CENTRES = 5  # of each set-up: a centre takes 2 kB
_SPREADS = {"spread": "spread within islands", "between": "spread between islands"}
_STATES = {
    "distinct": "distinct (%)",
    **_SPREADS,
    "fitness_distance": "fitness–distance correlation",
    "hull_holds_target": "hull holds the target (%)",
}
_OPERATORS = (
    "Of all crossovers: a clone has the outputs of a parent, and an unchanged child those of the parent that gave its "
    "root. A geometric child lies between its parents on every row. In a fixed Boolean context no graft can change an "
    "output. Children are taken before the limits on size and depth."
)
_POPULATIONS = (
    "Means over islands and runs, in each run's last generation. Distinct: the programs with different outputs. Within "
    "an island, the spread is the median distance of programs from their centre; between islands, the distance of "
    f"centres from their mean, in the first {_RUNS_WITH_CENTRES} runs. The correlation is Spearman's, of a program's "
    "error and the distance of its outputs from the best program's. Geometric crossover never leaves the hull."
)


def sections(design: Design) -> list[Section]:
    """The report's section on the probe `semantics`, if it was taken."""
    rows = _rows(design)
    if rows.empty:
        return []
    last = rows[rows["generation"] == rows.groupby("run_id")["generation"].transform("max")]
    operators, states = 100 * semantics.shares(rows, "setup_id"), _states(last, "setup_id")
    first_runs = last[last["run_id"] == last.groupby("setup_id")["run_id"].transform("first")]
    islands = _states(first_runs, ["setup_id", "island"]).drop(columns=_SPREADS["between"]).reset_index("island")
    section = Section("semantics", "Semantics")
    section.parts += [
        ReportTable("semantic-operators", "Children (%)", _OPERATORS, _named(design, operators)),
        ReportTable("semantic-diversity", "Populations", _POPULATIONS, _named(design, states)),
    ]
    if rows["island"].any():
        caption = "In the last generation of each set-up's first run."
        section.parts.append(
            ReportTable("semantic-islands", "By island", caption, _named(design, islands), is_folded=True)
        )
    probed = [problem for problem in design.problems if problem.settings.index.isin(states.index).any()]
    for place, problem in enumerate(probed[:_MOST_PICTURES], 1):
        keys = [key for key in problem.settings.index if key in states.index][: len(COLOURS)]
        figure = _curves({design.label(key): rows[rows["setup_id"] == key] for key in keys})
        caption = f"Over islands and the runs that reached each generation, for up to {len(COLOURS)} set-ups."
        section.parts.append(Picture(f"semantics-{place}", f"Semantics: {problem.label}", caption, figure))
    return [section]


def _rows(design: Design) -> pd.DataFrame:
    out, runs = design.record.out, design.record.runs
    rows = read(out, "semantics", [name for name in TABLES["semantics"].names if name != "centre"], runs["run_id"])
    rows = rows.to_pandas().merge(runs[["run_id", "setup_id", "seed"]]).sort_values("seed", kind="stable")
    several = rows[rows["island"] > 0].drop_duplicates("run_id").groupby("setup_id").head(_RUNS_WITH_CENTRES)
    if several.empty:
        return rows.assign(between=float("nan"))
    centres = read(out, "semantics", ["run_id", "generation", "centre"], several["run_id"]).to_pandas()
    return rows.join(semantics.between_islands(centres).rename("between"), on=["run_id", "generation"])


def _states(rows: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    rows = rows.assign(
        distinct=100 * rows["distinct"] / rows["programs"], hull_holds_target=100.0 * rows["hull_holds_target"]
    )
    return rows.groupby(by)[list(_STATES)].mean().rename(columns=_STATES)


def _named(design: Design, table: pd.DataFrame) -> pd.DataFrame:
    """Returns the table in the order of the design, with each set-up's problem and factors in front."""
    table = table.loc[[key for key in design.problem_labels if key in table.index]].dropna(axis=1, how="all")
    names = design.columns(table.index).reset_index(drop=True)
    names.insert(0, "problem", table.index.map(design.problem_labels))
    return pd.concat([names, table.reset_index(drop=True)], axis=1)


def _curves(rows_of: dict[str, pd.DataFrame]) -> Figure:
    curves = {}
    for name, rows in rows_of.items():
        shares = 100 * semantics.shares(rows, "generation")[["clones", "geometric without clones", "fixed contexts"]]
        curves[name] = shares.add_suffix(" (%)").join(_states(rows, "generation")).sort_index()
    every = pd.concat(curves.values()).dropna(axis=1, how="all")
    lines = -(-len(every.columns) // 3)
    figure = new_figure(1.8 * lines + 0.1 * len(curves))
    for place, quantity in enumerate(every.columns, 1):
        axes = figure.add_subplot(lines, 3, place, title=quantity, xlabel="generation")
        limits = fit_axis(axes, "y", [0, 100] if quantity.endswith("(%)") else every[quantity])
        for name, curve in curves.items():
            axes.plot(curve[quantity].clip(*limits), label=label(name))
    if len(curves) > 1:
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
