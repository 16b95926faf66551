"""SRBench's black-box tables: the default run's test R², beside those published for 22 other methods."""

import shlex
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.support import ours
from benchmarks.support.options import Options
from benchmarks.support.tables import show
from benchmarks.support.trials import Row, r_squared, results_of, selected

SPLIT_SEEDS = (23654, 15795, 860, 5390, 16850, 29910, 4426, 21962, 14423, 28020)  # SRBench's (La Cava and others 2021)
_TRAIN_SHARE, _MOST_ROWS = 0.75, 10_000
_NEAR_BEST, _BEHIND_LINEAR = 0.01, 0.05


class TableTrial(NamedTuple):
    kind: str  # "friedman" for the synthetic tables, or "other"
    role: str
    name: str
    seed: int  # the place of the split's seed, and the run's seed
    settings: str  # any overrides, as on a command line


def main(options: Options) -> None:
    if not options.data or not (options.data / "pmlb.csv").exists():
        print("\nNo runs. The black-box tables need --data, with pmlb.csv in it.")
        return
    trials = selected(planned(options.data, options), options, seed="0-2")
    trials = options.pick(trials, trials[:1])
    if rows := results_of("black_box", trials, partial(run, options.data), options, _warm_up):
        _show(beside_published(rows, pd.read_csv(options.data / "pmlb_published.csv")))


def planned(suites: Path, options: Options) -> list[TableTrial]:
    """Every trial, a seed at a time, so that an unfinished benchmark shows every table."""
    budget = [f"budget.seconds={options.seconds:g}"] if options.seconds else []
    settings, tables = shlex.join([*budget, *options.overrides]), pd.read_csv(suites / "pmlb.csv").to_dict("records")
    return [
        TableTrial("friedman" if table["friedman"] else "other", table["role"], table["dataset"], seed, settings)
        for seed in range(len(SPLIT_SEEDS))
        for table in tables
    ]


def run(suites: Path, trial: TableTrial) -> Row:
    """Fits the training rows of SRBench's split, and scores the model on its test rows."""
    table = pd.read_csv(suites / "pmlb" / f"{trial.name}.tsv.gz", sep="\t")
    train, test = train_test_split(table, train_size=_TRAIN_SHARE, random_state=SPLIT_SEEDS[trial.seed])
    model, _, elapsed = _fit(train[:_MOST_ROWS], shlex.split(trial.settings), trial.seed)
    predictions = model.predict(test.rename(columns=_plain_names(test))[model.input_names].to_numpy(np.float64))
    r2 = r_squared(predictions, test["target"].to_numpy(np.float64))
    return {"r2": r2, "size": model.size, "seconds": elapsed.wall, "cpu_seconds": elapsed.cpu, "formula": model.formula}


def _plain_names(table: pd.DataFrame) -> dict[str, str]:
    return {name: f"x{place}" for place, name in enumerate(table.columns.drop("target"), 1)}


def _fit(train: pd.DataFrame, overrides: list[str], seed: int) -> ours.FinishedRun:
    """The run is given a table of the training rows, and never sees the test rows."""
    with ours.scratch() as scratch:
        train.rename(columns=_plain_names(train)).to_parquet(path := scratch / "train.parquet", index=False)
        problem = {"name": "csv", "path": str(path), "target": "target", "test_fraction": 0}
        return ours.default_run(problem, overrides, seed)


def _warm_up() -> None:
    """Compiles or loads the kernels."""
    _fit(pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=["a", "b", "target"]), [], 0)


def beside_published(rows: list[Row], published: pd.DataFrame) -> pd.DataFrame:
    """Returns each table's medians over seeds, with the best published method and the published linear model."""
    medians = pd.DataFrame(rows).groupby(["kind", "role", "name"])[["r2", "size", "seconds"]].median().reset_index()
    best = published.loc[published.groupby("dataset")["r2_test"].idxmax()].set_index("dataset")
    linear = published[published["algorithm"] == "Linear"].set_index("dataset")
    names = medians["name"]
    return medians.assign(
        best=names.map(best["r2_test"]), method=names.map(best["algorithm"]), linear=names.map(linear["r2_test"])
    )


def summary(tables: pd.DataFrame) -> Row:
    """Returns the medians over these tables, and how many are near the best method or far behind the linear one."""
    return {
        "Tables": len(tables),
        "Median R²": f"{tables['r2'].median():.3f}",
        "Of the best on each": f"{tables['best'].median():.3f}",
        "Of linear": f"{tables['linear'].median():.3f}",
        f"Within {_NEAR_BEST} of the best": int((tables["r2"] >= tables["best"] - _NEAR_BEST).sum()),
        f"Over {_BEHIND_LINEAR} behind linear": int((tables["r2"] < tables["linear"] - _BEHIND_LINEAR).sum()),
        "Median size": f"{tables['size'].median():g}",
        "Median s": float(tables["seconds"].median()),
    }


def _show(tables: pd.DataFrame) -> None:
    parts = list(tables.groupby(["kind", "role"]))
    for (kind, role), part in parts:
        lines = [
            {
                "Table": table["name"],
                "R²": f"{table['r2']:.3f}",
                "Best published": f"{table['best']:.3f} ({table['method']})",
                "Linear": f"{table['linear']:.3f}",
                "Size": f"{table['size']:g}",
                "Seconds": table["seconds"],
            }
            for table in part.to_dict("records")
        ]
        show(f"Medians over seeds, for kind={kind} role={role}. The published ones are over all ten seeds.", lines)
    summaries = [{"Kind": kind, "Part": role} | summary(part) for (kind, role), part in parts]
    show("Medians and counts over tables.", [*summaries, {"Kind": "all", "Part": "all"} | summary(tables)])
