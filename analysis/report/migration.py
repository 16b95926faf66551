"""The section on islands: where migrants went, and where the champions' lines arose."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.report import island_plots
from analysis.report.curves import rows_of
from analysis.report.design import Design
from analysis.report.page import Picture, ReportTable, Section
from analysis.report.standings import Standings
from analysis.tables import counted
from sgp.record.reader import read

_MOST_PICTURES = 6
_MOST_COLUMNS = 200
_MOST_STAYS = 8


def islands(design: Design, every: list[Standings]) -> list[Section]:
    """Returns the section, or none if no run has several islands."""
    counts, runs = design.islands, design.record.runs
    runs = runs[runs["setup_id"].map(counts) > 1].reset_index(drop=True)
    if runs.empty:
        return []
    out = design.record.out
    lineage = read(out, "lineage", run_ids=runs["run_id"]).to_pandas().sort_values("generation", kind="stable")
    ranked = pd.DataFrame(
        [(key, standings) for standings in every for key in standings.table.index if counts[key] > 1],
        columns=["setup_id", "standings"],
    ).set_index("setup_id")["standings"]
    shapes = design.settings.reindex(index=ranked.index, columns=["islands.count", "islands.topology"])
    shapes = shapes.drop_duplicates()

    section = Section("islands", "Islands")
    section.paragraphs.append(
        "A run's champion is its best program. Its line follows the parent that gave each program its root, so "
        "subtrees may have come from other islands too."
    )
    if len(runs) > 1:
        section.parts.append(_table(design, ranked, runs, lineage))
    if len(ranked) > min(len(shapes), _MOST_PICTURES):
        section.paragraphs.append(
            f"Each count and topology is drawn once, up to {_MOST_PICTURES} of them, from the best set-up that has it "
            "in the first such problem."
        )
    for place, (key, (count, topology)) in enumerate(shapes.head(_MOST_PICTURES).iterrows(), 1):
        run = runs[runs["run_id"] == ranked[key].best_run(key)["run_id"]].iloc[0]
        route = lineage[lineage["run_id"] == run["run_id"]]
        flows = _flows(out, run)
        figure = island_plots.archipelago(
            flows, *_errors(out, run, count), route, run["best_island"], run["best_generation"], ranked[key].direction
        )
        title = f"{count} islands, topology {topology}"
        source = ", ".join(filter(None, [ranked[key].problem.label, design.label(key)]))
        caption = (
            f"Run {run['run_id']}"
            + f", the best of {source}" * (len(design.record.runs) > 1)
            + f". {_story(run, route)} "
            f"Of {counted(flows['sent'].sum(), 'migrant')}, {flows['accepted'].sum():,} were accepted. "
            + island_plots.key(count, flows)
        )
        section.parts.append(Picture(f"islands-{place}", title, caption, figure))
    return [section]


def _table(design: Design, ranked: pd.Series, runs: pd.DataFrame, lineage: pd.DataFrame) -> ReportTable:
    sent, accepted = np.zeros((2, len(runs)))
    for run, was_accepted in rows_of(design.record.out, "migrations", ["accepted"], runs["run_id"]):
        sent += np.bincount(run, minlength=len(runs))
        accepted += np.bincount(run, was_accepted, len(runs))
    moves = runs["run_id"].map(lineage.groupby("run_id").size() - 1).astype(float)
    per_run = pd.DataFrame({"sent": sent, "accepted": accepted, "moves": moves, "moved": moves.clip(upper=1)})
    means = per_run.groupby(runs["setup_id"]).mean()
    rows = design.columns(ranked.index).assign(
        **{
            "Migrants a run": means["sent"],
            "Accepted (%)": 100 * means["accepted"] / means["sent"],
            "Champions from immigrants (%)": 100 * means["moved"],
            "Moves of the line": means["moves"],
        }
    )
    rows.insert(0, "Problem", [standings.problem.label for standings in ranked])
    return ReportTable("migration", "Migration", "Means over runs.", rows)


def _flows(out: Path, run: pd.Series) -> pd.DataFrame:
    """Migrants `sent` and `accepted` from each `source` to each `destination`."""
    counts = [pd.DataFrame(columns=["source", "destination", "sent", "accepted"], dtype=int)]
    for _, source, destination, accepted in rows_of(
        out, "migrations", ["source", "destination", "accepted"], pd.Series([run["run_id"]])
    ):
        rows = pd.DataFrame({"source": source, "destination": destination, "sent": 1, "accepted": accepted.astype(int)})
        counts.append(rows.groupby(["source", "destination"], as_index=False).sum())
    return pd.concat(counts).groupby(["source", "destination"], as_index=False).sum()


def _errors(out: Path, run: pd.Series, count: int) -> tuple[np.ndarray, int]:
    """Each island's least error in each span of generations, NaN where it had stopped; and the span's length."""
    span = int(run["generations"]) // _MOST_COLUMNS + 1
    errors = np.full((count, int(run["generations"]) // span + 1), np.nan)
    for _, island, generation, error in rows_of(
        out, "generations", ["island", "generation", "best_error"], pd.Series([run["run_id"]])
    ):
        np.fmin.at(errors, (island, generation // span), error)
    return errors, span


def _story(run: pd.Series, route: pd.DataFrame) -> str:
    birth = f"The champion was born on island {run['best_island']} in generation {run['best_generation']}."
    stays = list(zip(route["island"], route["generation"], strict=True))
    if len(stays) < 2:
        return birth + (" Its line arose there and never left." if stays else " The record does not have its line.")
    moves = [f"{island} (generation {generation})" for island, generation in stays[1:]]
    if len(moves) > _MOST_STAYS:
        return f"{birth} Its line arose on island {stays[0][0]} and moved {len(moves)} times."
    return f"{birth} Its line arose on island {stays[0][0]} and moved to {', then '.join(moves)}."
