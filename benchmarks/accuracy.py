"""The default run on a table against pyoperon with constant fitting: test R², size, and exact formulas found."""

import math
import sys
from typing import Any

import numpy as np

import islands
from benchmarks.support import operon_fit, ours
from benchmarks.support.accuracy_tables import show_formulas, show_tables
from benchmarks.support.clocks import stopwatch
from benchmarks.support.options import Options
from benchmarks.support.trials import UNSTANDARDISED, AccuracyTrial, FinishedTrials, Fit, digest_of, planned, table_of
from sgp.problems.built_in.tabular import CsvSettings
from sgp.tables.dataset import Dataset

_LEAST_SHARE_OF_A_CORE = 0.85  # the budgets are by the wall clock, so a run that other work crowded out is repeated
_ATTEMPTS = 3


def main(options: Options) -> None:
    trials = planned(options)
    with ours.scratch() as scratch:
        results = FinishedTrials(options.results or scratch)
        missing = [trial for trial in trials if trial not in results.rows and not options.finished]
        if first := next((trial for trial in missing if trial.side == "sgp"), None):
            _run(first._replace(budget=1), table_of(first, options.data, scratch))  # compiles or loads the kernels
        for done, trial in enumerate(missing, 1):
            table = table_of(trial, options.data, scratch)
            split = CsvSettings(name="csv", **table).load().split(trial.seed)
            results.check_split(trial, digest := digest_of(split))
            figures = _fair_fit(trial, table, split)._asdict()
            score = r_squared(figures.pop("predictions"), split.test_target)
            results.add(trial, split=digest, r2=score, **figures)
            print(f"{done} of {len(missing)}:", *trial, f"R² {score:.4f}", file=sys.stderr, flush=True)
        # Whichever side ran, the tables show every side that has run the same cases.
        asked = {(trial.suite, trial.case, trial.seed) for trial in trials}
        rows = [row for trial, row in results.rows.items() if (trial.suite, trial.case, trial.seed) in asked]
        if of_tables := [row for row in rows if row["suite"] == "tables"]:
            show_tables(of_tables)
        if of_formulas := [row for row in rows if row["suite"] != "tables"]:
            show_formulas(of_formulas, options.results or scratch)


def r_squared(predictions: np.ndarray, target: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        score = float(1 - np.mean((predictions - target) ** 2) / np.var(target))
    return -math.inf if math.isnan(score) else score


def _fair_fit(trial: AccuracyTrial, table: dict[str, Any], split: Dataset) -> Fit:
    for _ in range(_ATTEMPTS):
        if trial.side == "sgp":
            fit = _own_fit(trial, table, split)
        else:
            fit = operon_fit.fit(split, trial.budget, trial.seed, standardises=trial.side != UNSTANDARDISED)
        if fit.seconds < trial.budget or fit.cpu_seconds >= _LEAST_SHARE_OF_A_CORE * fit.seconds:
            break
    return fit


def _own_fit(trial: AccuracyTrial, table: dict[str, Any], split: Dataset) -> Fit:
    model, test_error, elapsed = _run(trial, table)
    predictions = model.predict(split.test_inputs.T)
    error = math.sqrt(np.mean((predictions - split.test_target) ** 2))
    if math.isfinite(error) and not math.isclose(error, test_error, rel_tol=1e-6, abs_tol=1e-12):
        raise RuntimeError(f"{trial} was tested on other rows than the peer: its RMSE is {test_error}, not {error}")
    return Fit(predictions, model.formula, model.size, model.size, elapsed.wall, elapsed.cpu)


def _run(trial: AccuracyTrial, table: dict[str, Any]) -> tuple[Any, float, Any]:
    """Every setting of the search is at its default."""
    config = {"problem": {"name": "csv", **table}, "budget": {"seconds": trial.budget}}
    with ours.scratch() as out:
        with stopwatch() as elapsed:
            record = islands.run(config, seed=trial.seed, out=str(out), cluster="inline", tracking="off", quiet=True)
        return record.model(record.runs["run_id"].iloc[0]), float(record.runs["test_error"].iloc[0]), elapsed
