"""The default run on five real tables against pyoperon with constant fitting: test R² and size."""

import hashlib
import math
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.support import operon_fit, ours
from benchmarks.support.accuracy_tables import show_tables
from benchmarks.support.fits import Fit
from benchmarks.support.options import Options
from benchmarks.support.trials import Row, grouped, r_squared, results_of, selected
from sgp.errors import InputError
from sgp.problems.built_in.tabular import CsvSettings
from sgp.tables.dataset import Dataset

TABLES: dict[str, dict[str, Any]] = {
    "airfoil": {"path": "airfoil_self_noise.dat"},
    "concrete": {"path": "Concrete.csv"},
    "energy": {"path": "ENB2012_data.csv", "target": "y1", "exclude": ["y2"]},
    "yacht": {"path": "yacht_hydrodynamics.data"},
    "wine": {"path": "winequality-red.csv"},
}
_UNSTANDARDISED = "operon-raw"  # run only when asked for
_LEAST_SHARE_OF_A_CORE = 0.85  # the budgets are by the wall clock, so a run that other work crowded out is repeated
_ATTEMPTS = 3


class AccuracyTrial(NamedTuple):
    side: str
    case: str
    budget: int
    seed: int


def main(options: Options) -> None:
    if not options.data:
        print("\nNo runs. The tables need --data.")
        return
    # A seed at a time, so that an unfinished benchmark shows every table.
    planned = [
        AccuracyTrial(side, case, budget, seed)
        for seed, case in product(range(options.pick(20, 1)), options.pick(list(TABLES), ["airfoil"]))
        for budget, side in product(options.pick([2, 8], [1]), ["sgp", "operon", _UNSTANDARDISED])
    ]
    trials, run = selected(planned, options, side="sgp,operon"), partial(_run, options.data)
    rows = results_of("accuracy", trials, run, options, partial(run, planned[0]._replace(budget=1)))
    for (case, seed), runs in grouped(rows, "case", "seed").items():
        if len({row["split"] for row in runs}) > 1:
            raise InputError(f"{options.results} has runs on different splits of {case} for seed {seed}; remove them")
    if rows:
        show_tables(rows)


def _run(data: Path, trial: AccuracyTrial) -> Row:
    table = {"name": "csv", **TABLES[trial.case], "path": str(data / TABLES[trial.case]["path"])}
    split = CsvSettings(**table).load().split(trial.seed)
    figures = _fair_fit(trial, table, split)._asdict()
    return {"split": _digest_of(split), "r2": r_squared(figures.pop("predictions"), split.test_target), **figures}


def _digest_of(split: Dataset) -> str:
    """Names the rows on each side, in whatever order they come."""
    digest = hashlib.sha256()
    for inputs, target in ((split.train_inputs, split.train_target), (split.test_inputs, split.test_target)):
        columns = np.vstack([inputs, target])
        digest.update(columns[:, np.lexsort(columns)].tobytes())
    return digest.hexdigest()[:16]


def _fair_fit(trial: AccuracyTrial, table: dict[str, Any], split: Dataset) -> Fit:
    for _ in range(_ATTEMPTS):
        if trial.side == "sgp":
            fit = _own_fit(trial, table, split)
        else:
            fit = operon_fit.fit(split, trial.budget, trial.seed, standardises=trial.side != _UNSTANDARDISED)
        if fit.seconds < trial.budget or fit.cpu_seconds >= _LEAST_SHARE_OF_A_CORE * fit.seconds:
            break
    return fit


def _own_fit(trial: AccuracyTrial, table: dict[str, Any], split: Dataset) -> Fit:
    model, run, elapsed = ours.default_run(table, [f"budget.seconds={trial.budget}"], trial.seed)
    predictions, recorded = model.predict(split.test_inputs.T), run["test_error"]
    error = math.sqrt(np.mean((predictions - split.test_target) ** 2))
    if math.isfinite(error) and not math.isclose(error, recorded, rel_tol=1e-6, abs_tol=1e-12):
        raise RuntimeError(f"{trial} was tested on other rows than the peer: its RMSE is {recorded}, not {error}")
    return Fit(predictions, model.formula, model.size, model.size, elapsed.wall, elapsed.cpu)
