"""Runs a recorded run again from its seed, and compares the two."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pyarrow as pa

import sgp
from islands.execution.jobs import Job
from islands.execution.plugin_files import refuse_edited
from islands.execution.resume import recorded_stops
from islands.execution.worker import Worker
from islands.releases import release_of
from islands.settings import Recording
from islands.setup import SetupSettings
from islands.sweep import Sweep
from sgp.errors import InputError
from sgp.record.reader import read
from sgp.record.schema import TABLES

# Columns that may differ: how long the run took, on what machine, and by which path its data was found
_INCIDENTAL = ("seconds", "environment", "config")


def sweep_of(run: dict[str, Any], changes: dict[str, Any], recording: Recording) -> Sweep:
    """Returns a sweep of the one run that this row of `runs` describes, or raises `InputError` if it cannot repeat.

    `changes` are problem settings that say where its data is now.
    """
    if run["results_version"] != sgp.RESULTS_VERSION:
        release = release_of(run["results_version"], json.loads(run["environment"] or "{}").get("sgp"))
        raise InputError(
            f"run {run['run_id']} has results version {run['results_version']} and this sgp has {sgp.RESULTS_VERSION}, "
            f"so their numbers differ; replay it with {release}"
        )
    if run["origin"]:
        raise InputError(f"run {run['run_id']} began from a checkpoint of run {run['origin']}, not from its seed")
    config = json.loads(run["config"])
    config["problem"].update(changes)
    sweep = Sweep([(SetupSettings.from_config(config, is_stored=True), [run["seed"]])], [], recording)
    if sweep.plan.setups[0].setup_id != run["setup_id"]:
        raise InputError(f"the data or settings differ from those of run {run['run_id']}, so it cannot be replayed")
    return sweep


def replayed(out: Path, run: dict[str, Any], sweep: Sweep) -> dict[str, pa.Table]:
    """Executes the run again in this process, up to where it stopped, and returns its rows by table."""
    stops = recorded_stops(out, [run["run_id"]]).get(run["run_id"])
    job = Job(run["run_id"], run["seed"], sweep.tasks()[run["setup_id"]], stops=stops)
    refuse_edited(out, [job.task])
    worker, parts = Worker("{}"), defaultdict(list)
    report = worker.work([job])
    while True:
        for table, rows in report.tables.items():
            parts[table].append(rows)
        if report.failed:
            raise InputError(f"the replay failed: {report.failed[job.run_id]}")
        if report.finished:
            return {table: pa.concat_tables(rows) for table, rows in parts.items()}
        report = worker.work([])


def differences(out: Path, run_id: str, tables: dict[str, pa.Table], compared: list[str]) -> list[str]:
    """Compares the replay's `tables` with the record. Returns a line for each of the `compared` tables that differs."""
    found = []
    for table in compared:
        keys = [
            (name, "ascending")
            for name in ("run_id", "generation", "island", "destination")
            if name in TABLES[table].names
        ]
        recorded = read(out, table, run_ids=[run_id]).sort_by(keys)
        again = tables.get(table, TABLES[table].empty_table()).sort_by(keys)
        if len(recorded) != len(again):
            found.append(f"{table}: {len(recorded):,} rows are recorded, and the replay gives {len(again):,}")
        elif columns := [
            name for name in again.column_names if name not in _INCIDENTAL and again[name] != recorded[name]
        ]:
            found.append(f"{table}: {', '.join(columns)} differ")
    return found
