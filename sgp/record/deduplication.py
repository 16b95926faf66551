"""Chooses one copy of the rows that were written more than once.

Copies arise when records are merged, or when locks bind only one node. A writer publishes a table's rows for one
generation, or for a run's end, together. Each such group is taken from one writer: if possible the one that finished
the run last. Copies of a run are equal, except that a time budget stops them in different places, so nothing is taken
from beyond the end of the chosen copy.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgp.record.schema import AT_THE_END, TABLES, is_per_generation
from sgp.record.segments import NO_ROWS, read_endings, read_segment, read_segments, schema_in, segments, writer_of

_GROUP_BITS = 36  # a group's key is its run's number, and then so many bits for its generation
_NO_LIMIT = 2**62


class KeptRows(NamedTuple):
    """The rows of a segment that count."""

    length: int | None = None  # later rows were published after the choice was made
    is_kept: np.ndarray | None = None

    def of(self, rows: pa.Table) -> pa.Table:
        """Returns those of the segment's rows that count."""
        rows = rows.slice(0, self.length)
        return rows if self.is_kept is None else rows.filter(self.is_kept[: len(rows)])


@dataclass
class _ChosenCopy:
    """How the copy of a run that counts has ended, as far as the record says."""

    writer: str | None = None
    evaluations: int | None = None
    last_generation: int = _NO_LIMIT
    rows: int | None = None  # in the table that is being read
    ended_elsewhere: set[str] = field(default_factory=set)  # the writers whose copies stopped at another point


def select_rows(
    out: Path, table: str, run_ids: Collection[str] | None = None, skip_damaged: bool = False
) -> dict[Path, KeptRows]:
    """Returns which rows of each segment of a table count.

    With `run_ids`, the choice is made for those runs alone, and segments that hold none of them may be left out.
    """
    paths = [path for path in segments(out, table) if path.name != NO_ROWS]
    finished = [path for path in segments(out, "runs") if path.name != NO_ROWS] if paths else []
    if len({writer_of(path) for path in [*paths, *finished]}) <= 1:
        return dict.fromkeys(paths, KeptRows())

    wanted = None if run_ids is None else pa.array(list(run_ids), pa.string())
    held = _runs_by_segment(paths, wanted, skip_damaged)
    shared = _with_several_writers(held if table == "runs" else held | _runs_by_segment(finished, wanted, True))
    selections = {path: KeptRows(length) for path, (length, _) in held.items()}
    if concerned := [path for path, (_, runs) in held.items() if pc.any(pc.is_in(runs, shared)).as_py()]:
        lengths = {path: held[path][0] for path in concerned}
        selections |= _one_copy(out, table, lengths, shared, _chosen_copies(out, table, finished, shared))
    return selections


def _runs_by_segment(
    paths: list[Path], wanted: pa.Array | None, skip_damaged: bool
) -> dict[Path, tuple[int, pa.Array]]:
    """The length and the wanted runs of each segment that has any."""
    held = {}
    for path, rows in read_segments(paths, TABLES["runs"], ["run_id"], skip_damaged):
        runs = pc.unique(rows["run_id"])
        if len(runs := runs if wanted is None else runs.filter(pc.is_in(runs, wanted))):
            held[path] = len(rows), runs
    return held


def _with_several_writers(held: dict[Path, tuple[int, pa.Array]]) -> pa.Array:
    by_writer: dict[str, list[pa.Array]] = {}
    for path, (_, runs) in held.items():
        by_writer.setdefault(writer_of(path), []).append(runs)
    once_each = [pc.unique(pa.chunked_array(parts)) for parts in by_writer.values()]
    counts = pc.value_counts(pa.chunked_array(once_each, pa.string()))
    return counts.field("values").filter(pc.greater(counts.field("counts"), 1))


def _chosen_copies(out: Path, table: str, finished: list[Path], shared: pa.Array) -> list[_ChosenCopy]:
    chosen = {run_id: _ChosenCopy() for run_id in shared.to_pylist()}
    endings = read_endings(out, chosen).to_pylist()
    ends = [(ending["run_id"], ending["writer"], ending["evaluations"], _NO_LIMIT) for ending in endings]
    for path, rows in read_segments(finished, TABLES["runs"], ["run_id", "evaluations", "generations"], True):
        columns = rows.filter(pc.is_in(rows["run_id"], shared)).to_pydict().values()
        ends += [(run_id, writer_of(path), made, last) for run_id, made, last in zip(*columns, strict=True)]
    for run_id, writer, evaluations, generation in ends:  # the last one stands
        chosen[run_id] = _ChosenCopy(writer, evaluations, _NO_LIMIT if generation is None else generation)
    for run_id, writer, evaluations, _ in ends:
        if evaluations != chosen[run_id].evaluations:
            chosen[run_id].ended_elsewhere.add(writer)
    for ending in endings:
        copy = chosen[ending["run_id"]]
        if ending["evaluations"] == copy.evaluations and table in ending["tables"]:
            copy.rows = max(copy.rows or 0, ending["rows"][ending["tables"].index(table)])
    return list(chosen.values())


def _one_copy(
    out: Path, table: str, lengths: dict[Path, int], shared: pa.Array, chosen: list[_ChosenCopy]
) -> dict[Path, KeptRows]:
    writers = sorted({writer_of(path) for path in lengths})
    keys = _group_keys(out, table, lengths, shared)
    offers = [_candidate_groups(table, own, writer_of(path), writers, chosen) for path, own in keys.items()]
    key, preference, writer, size = np.concatenate(offers, axis=1)
    order = np.lexsort((-preference, key))
    groups, first, group_of = np.unique(key[order], return_index=True, return_inverse=True)
    source = writer[order][first]
    if is_per_generation(table):
        # An unfinished copy may have made the whole of the generation in which the chosen one was cut short.
        sizes = np.bincount(group_of, size[order] * (writer[order] == source[group_of])).astype(np.int64)
        runs, before = groups >> _GROUP_BITS, np.cumsum(sizes) - sizes
        limits = np.array([_NO_LIMIT if copy.rows is None else copy.rows for copy in chosen])
        source[before - before[np.searchsorted(runs, runs)] >= limits[runs]] = -1
    groups, source = np.append(groups, _NO_LIMIT), np.append(source, -1)  # so that every key finds a place
    selections = {}
    for path, own in keys.items():
        places = np.searchsorted(groups, own)
        is_source = (groups[places] == own) & (source[places] == writers.index(writer_of(path)))
        selections[path] = KeptRows(len(own), (own < 0) | is_source)
    return selections


def _group_keys(out: Path, table: str, lengths: dict[Path, int], shared: pa.Array) -> dict[Path, np.ndarray]:
    """For each row of each segment, a number for its run and its group, or -1 if its run has one writer."""
    schema, keys, numbers = schema_in(out, table), {}, dict[tuple, int]()
    columns = ["run_id", "generation"] if is_per_generation(table) else ["run_id"] if table in AT_THE_END else None
    for path, length in lengths.items():
        rows = read_segment(path, schema, columns).slice(0, length)
        runs = pc.index_in(rows["run_id"], shared).fill_null(-1).to_numpy().astype(np.int64)
        if columns is None:  # each row is a group of its own
            distinct = zip(*rows.to_pydict().values(), strict=True)
            groups = np.array([numbers.setdefault(row, len(numbers)) for row in distinct], np.int64)
        else:
            groups = rows["generation"].to_numpy() if is_per_generation(table) else np.zeros_like(runs)
        keys[path] = np.where(runs < 0, -1, runs << _GROUP_BITS | groups)
    return keys


def _candidate_groups(
    table: str, keys: np.ndarray, writer: str, writers: list[str], chosen: list[_ChosenCopy]
) -> np.ndarray:
    """Returns the groups of one segment that may count, as four rows: key, preference, writer and size."""
    groups, sizes = np.unique(keys[keys >= 0], return_counts=True)
    runs, run_of = np.unique(groups >> _GROUP_BITS, return_inverse=True)
    copies = [chosen[run] for run in runs.tolist()]
    is_chosen = np.array([copy.writer == writer for copy in copies], bool)[run_of]
    is_rival = np.array([writer in copy.ended_elsewhere for copy in copies], bool)[run_of] & ~is_chosen
    if is_per_generation(table):
        last = np.array([copy.last_generation for copy in copies], np.int64)[run_of] - (table == "migrations")
        may_count = groups % (1 << _GROUP_BITS) <= last - is_rival
    else:
        may_count = ~is_rival | (table in ("files", "failures"))
    number = np.full(len(groups), writers.index(writer))
    return np.stack([groups, np.where(is_chosen, len(writers), number), number, sizes])[:, may_count]
