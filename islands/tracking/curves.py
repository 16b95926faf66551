"""A run's curves, thinned by a rule that does not depend on its length, so that they can be logged as it goes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sgp.record.score_direction import ScoreDirection

_SIGNIFICANT_BITS = 7  # every generation up to 128, then 64 for each doubling
_ISLANDS_SHOWN = 16


def _next_kept(generations: np.ndarray) -> np.ndarray:
    """Returns the first generation that is kept at or after each of these."""
    spacing = np.int64(1) << np.maximum(np.frexp(generations)[1] - _SIGNIFICANT_BITS, 0)
    return -(-generations // spacing) * spacing


def thin(rows: pa.Table) -> pa.Table:
    """Thins rows of `generations` to each island's last row in each stretch that ends at a kept generation.

    It adds the stretch's `least_error` and its number of `rows`. Thinned pieces can be joined and thinned again.
    """
    if "kept" not in rows.column_names:
        rows = rows.append_column("kept", pa.array(_next_kept(rows["generation"].to_numpy())))
        rows = rows.append_column("least_error", rows["best_error"])
        rows = rows.append_column("rows", pa.repeat(1, len(rows)))
    last = ["generation", "evaluations", "best_error", "mean_size"]
    stretches = rows.sort_by("generation").group_by(["run_id", "island", "kept"], use_threads=False)
    thinned = stretches.aggregate([*((name, "last") for name in last), ("least_error", "min"), ("rows", "sum")])
    totals = {"least_error_min": "least_error", "rows_sum": "rows"}
    return thinned.rename_columns({f"{name}_last": name for name in last} | totals)


@dataclass(frozen=True)
class Curve:
    """A metric's values by generation."""

    generations: np.ndarray
    values: np.ndarray


def curves(pieces: pa.Table, islands: int, finished: bool, reading: ScoreDirection) -> dict[str, Curve]:
    """Returns a run's curves by metric name, from its thinned rows of `generations`.

    They stop at lost rows, or at an unfinished run's slowest island, so that no point changes once it is logged.
    """
    rows = thin(pieces)
    column = {name: rows[name].to_numpy() for name in rows.column_names if name != "run_id"}
    present, island = np.unique(column["island"], return_inverse=True)
    if not len(present) or (not finished and len(present) < islands):
        return {}
    kept, stretch = np.unique(column["kept"], return_inverse=True)

    def grid(name: str) -> np.ndarray:
        cells = np.full((len(present), len(kept)), np.nan)
        cells[island, stretch] = column[name]
        return cells

    reached, errors, sizes = grid("generation"), grid("best_error"), grid("mean_size")
    settled = np.full(len(kept), True) if finished else kept <= np.nanmin(np.nanmax(reached, axis=1))
    settled &= ~(np.nancumsum(grid("rows"), axis=1) <= reached).any(axis=0)
    latest = np.nanmax(reached, axis=0)
    series = {
        "best_error": (latest, reading.sign * np.fmin.accumulate(np.fmin.reduce(grid("least_error")))),
        "mean_size": (latest, np.nanmean(sizes, axis=0)),
        "evaluations": (latest, np.nansum(np.fmax.accumulate(grid("evaluations"), axis=1), axis=0)),
    }
    if len(present) > 1:
        for row, number in enumerate(present[:_ISLANDS_SHOWN]):
            series[f"island_best_error/{number:02}"] = (reached[row], reading.sign * errors[row])
            series[f"island_mean_size/{number:02}"] = (reached[row], sizes[row])
    shown = {name: settled & np.isfinite(values) for name, (_, values) in series.items()}
    return {
        reading.worded(name): Curve(steps[shown[name]].astype(np.int64), values[shown[name]])
        for name, (steps, values) in series.items()
        if shown[name].any()
    }
