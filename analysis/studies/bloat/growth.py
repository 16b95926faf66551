"""How each run's size and error moved over the generations."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.studies.support.cases import Case
from sgp.record.reader import read

KEYS = ["run_id", "generation"]


def measured(out: Path, cases: list[Case]) -> tuple[list[Case], pd.Series]:
    """The cases with further columns for their runs, and mean size by run and generation. Islands are pooled."""
    run_ids = {run_id for case in cases for runs in case.runs.values() for run_id in runs["run_id"]}
    generations = read(out, "generations", [*KEYS, "mean_size", "best_error"], run_ids).to_pandas().groupby(KEYS)
    sizes, errors = generations["mean_size"].mean(), generations["best_error"].min().groupby("run_id").cummin()
    breeding = read(out, "breeding", [*KEYS, "expected_size", "population_nodes", "population"], run_ids).to_pandas()
    breeding["selection"] = breeding["expected_size"] - breeding["population_nodes"] / breeding["population"]
    late = second_half(sizes)
    logs = np.log(late[late.index.get_level_values("generation") > 0])
    columns = {
        "final_size": sizes.groupby("run_id").last(),
        "size_slope": slopes(late),
        "error_slope": slopes(second_half(errors)),
        "exponent": slopes(logs, np.log(logs.index.get_level_values("generation"))),
        "selection": second_half(breeding.groupby(KEYS)["selection"].mean()).groupby("run_id").mean(),
    }
    frame = pd.DataFrame(columns)
    joined = [{arm: runs.join(frame, on="run_id") for arm, runs in case.runs.items()} for case in cases]
    return [Case(case.label, runs) for case, runs in zip(cases, joined, strict=True)], sizes


def second_half(values: pd.Series) -> pd.Series:
    """Returns the values from each run's middle generation on."""
    generation = pd.Series(values.index.get_level_values("generation"), values.index)
    return values[2 * generation >= generation.groupby("run_id").transform("max")]


def slopes(values: pd.Series, against: pd.Index | None = None) -> pd.Series:
    """Each run's least-squares slope, by default against the generation. NaN for one point, or an infinite one."""
    x = pd.Series(values.index.get_level_values("generation") if against is None else against, values.index, float)
    x -= x.groupby("run_id").transform("mean")
    rises = values - values.groupby("run_id").transform("first")  # so that a level line has a slope of exactly 0
    is_finite = np.isfinite(values).groupby("run_id").all()
    return ((x * rises).groupby("run_id").sum() / (x * x).groupby("run_id").sum()).where(is_finite)
