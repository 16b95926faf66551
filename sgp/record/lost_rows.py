"""Finds the finished runs that have lost rows, as when a file was deleted or a copy was cut short."""

from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgp.record.reader import read, scan
from sgp.record.segments import read_endings


def lost_rows(
    out: Path, run_ids: Collection[str] | None = None, is_checked: Callable[[str], bool] = lambda table: True
) -> dict[str, list[str]]:
    """By finished run, the tables that hold fewer of its rows than it made. A damaged file counts as absent."""
    runs = read(out, "runs", ["run_id", "evaluations"], run_ids, skip_damaged=True).combine_chunks()
    lost = defaultdict(list)
    for table, expected in _expected_rows(out, runs, run_ids).items() if len(runs) else ():
        if is_checked(table):
            parts = [pc.value_counts(rows["run_id"]) for rows in scan(out, table, ["run_id"], run_ids, True)]
            held = pa.concat_arrays([pc.value_counts(pa.array([], pa.string())), *parts])
            counts = _summed_by_run(held.field("values"), held.field("counts").to_numpy(), runs)
            for run_id in runs["run_id"].filter(counts < expected).to_pylist():
                lost[run_id].append(table)
    return dict(lost)


def _expected_rows(out: Path, runs: pa.Table, run_ids: Collection[str] | None) -> dict[str, np.ndarray]:
    """Returns, by table, how many rows each run made. For a run with no ending, only three tables are known."""
    expected = {table: np.ones(len(runs), np.int64) for table in ("models", "islands")}
    islands = read(out, "islands", ["run_id", "generations"], run_ids, skip_damaged=True)
    generations = islands["generations"].fill_null(0).to_numpy() + 1
    expected["generations"] = _summed_by_run(islands["run_id"], generations, runs)

    endings = read_endings(out, run_ids).combine_chunks()
    owners = pc.index_in(endings["run_id"], runs["run_id"])
    endings = endings.filter(pc.equal(endings["evaluations"], runs["evaluations"].take(owners)))  # of this copy
    places = _places(endings["run_id"], runs)[pc.list_parent_indices(endings["tables"]).to_numpy()]
    tables, rows = pc.list_flatten(endings["tables"]), pc.list_flatten(endings["rows"]).to_numpy()
    for table in pc.unique(tables).to_pylist():
        is_own, least = pc.equal(tables, table).to_numpy(), np.full(len(runs), np.inf)
        np.minimum.at(least, places[is_own], rows[is_own])  # copies differ only if a plug-in does not repeat
        expected[table] = np.where(least < np.inf, least, expected.get(table, 0))
    return expected


def _summed_by_run(run_ids: pa.Array, numbers: np.ndarray, runs: pa.Table) -> np.ndarray:
    places = _places(run_ids, runs)
    return np.bincount(places[places >= 0], numbers[places >= 0], len(runs))


def _places(run_ids: pa.Array, runs: pa.Table) -> np.ndarray:
    """Returns each run's index among `runs`, or -1."""
    return pc.index_in(run_ids, runs["run_id"]).fill_null(-1).to_numpy()
