"""sgp replay"""

import sys
from argparse import Namespace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from islands.config.checking import checked
from islands.config.overrides import split_override, values_of
from islands.replay import differences, replayed, sweep_of
from islands.settings import Recording
from sgp.errors import InputError
from sgp.plugins.code import user_request
from sgp.record.claims import open_claims
from sgp.record.lost_rows import lost_rows
from sgp.record.models import find_run
from sgp.record.reader import read
from sgp.record.schema import ENDINGS, PROBES, TABLES, is_per_generation, is_recorded, schema_of
from sgp.record.writer import SegmentWriter


def main(options: Namespace) -> int:
    out, run = options.out, find_run(options.out, options.run_id)
    run_id = run["run_id"]
    given = {key: values_of(key, text, may_sweep=False)[0] for key, text in map(split_override, options.overrides)}
    asked = given.pop("probes", [])
    if others := [key for key in given if not key.startswith("problem.")]:
        raise InputError(f"a replay takes probes=[...] and the problem's paths, not {others[0]}")
    with user_request():
        recording = checked(
            "", Recording, {"probes": asked if isinstance(asked, list) else [asked], "checkpoint_seconds": 1e18}
        )
    changes = {key.removeprefix("problem."): value for key, value in given.items()}
    sweep = sweep_of(run, changes, recording)
    if lost := lost_rows(out, [run_id], lambda table: is_recorded(table, [])):
        raise InputError(f"run {run_id} has lost rows of {', '.join(lost[run_id])}; its `sgp run` command remakes them")
    tables = replayed(out, run, sweep)

    if found := differences(
        out, run_id, tables, [name for name in TABLES if name not in (*PROBES, "files", "probes", "failures")]
    ):
        print(f"Run {run_id} does NOT match its replay.", *found, sep="\n  ", file=sys.stderr)
        return 1
    print(f"Run {run_id} matches its replay, bit for bit.")
    if not recording.probes:
        return 0
    with open_claims(out) as claims:
        if not claims.hold([run_id]):
            raise InputError(f"another command is writing run {run_id}; try again when it has finished")
        claims.announce([run_id])
        taken = read(out, "probes", run_ids=[run_id])["probe"].to_pylist()
        writer = SegmentWriter(out)
        for probe in dict.fromkeys(recording.probes):
            rows = _not_yet_recorded(out, run_id, probe, tables.get(probe, schema_of(probe).empty_table()))
            if probe in taken and not len(rows):
                continue
            writer.add({probe: rows, ENDINGS: tables[ENDINGS]})
            if probe not in taken:
                writer.add({"probes": tables["probes"].filter(pc.field("probe") == probe)[:1]})
            if "files" in tables:
                known = read(out, "files", run_ids=[run_id]).to_pylist()
                fresh = [row["probe"] == probe and row not in known for row in tables["files"].to_pylist()]
                writer.add({"files": tables["files"].filter(fresh)})
            print(f"Recorded {len(rows):,} rows in {out / probe}.")
        writer.publish()
    return 0


def _not_yet_recorded(out: Path, run_id: str, probe: str, rows: pa.Table) -> pa.Table:
    key = "generation" if is_per_generation(probe) else "run_id"
    return rows.filter(pc.invert(pc.is_in(rows[key], read(out, probe, [key], [run_id])[key])))
