"""The paper's two measures of a run's champion: hits and length."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.studies.gsgp_2012.rows import Method, PaperRow
from sgp.problems.built_in.polynomial import Polynomial
from sgp.programs.model import Model
from sgp.record.reader import read
from sgp.semantic.simplification import simplified

_HIT = {"error": "hits", "tolerance": 0.01}


def measured(out: Path, runs: pd.DataFrame, row: PaperRow, method: Method) -> pd.DataFrame:
    """One set-up's runs with `hits`, in percent, and `length`, the log10 of a size. Polynomials have no length."""
    misses, sizes = runs["best_error"].to_numpy(float), runs["best_size"].to_numpy(float)
    if row.table == "polynomial":
        settings = Polynomial(**json.loads(runs["config"].iloc[0])["problem"] | _HIT)
        problems = (settings.build(None, settings.data_seed_of(seed)) for seed in runs["seed"].tolist())
        pairs = zip(problems, _champions(out, runs), strict=True)
        misses, sizes = np.array([problem.train_error(model) for problem, model in pairs]), np.full(len(runs), math.nan)
    elif method in ("SSHC", "SGP"):
        sizes = np.array([simplified(model).size for model in _champions(out, runs)], float)
    return runs.assign(hits=100 - 100 * misses / runs["train_rows"], length=np.log10(sizes))


def _champions(out: Path, runs: pd.DataFrame) -> Iterator[Model]:
    texts = read(out, "models", ["run_id", "model"], runs["run_id"].tolist()).to_pandas().set_index("run_id")["model"]
    return map(Model.from_json, texts[runs["run_id"]])
