"""What MLflow shows of records with repeated rows, and of models that are undefined on a test row."""

import math

import pytest
from tracking_records import Sweep
from tracking_stores import View, sync_here


def test_runs_that_were_written_twice_are_shown_once(tmp_path):
    once, twice = tmp_path / "once", tmp_path / "twice"
    Sweep(once, seeds=range(2)).complete()
    for _ in range(2):
        Sweep(twice, seeds=range(2)).complete()
    unfinished = Sweep(twice, seeds=range(2))  # a copy that went further before its time was up
    unfinished.evolve(range(9))
    unfinished.writer.publish()
    assert sync_here(once) == sync_here(twice) == 3
    assert View(twice).everything() == View(once).everything()


@pytest.mark.parametrize("seeds", [1, 2])
def test_the_model_of_a_set_up_is_defined_on_every_row(tmp_path, seeds):
    sweep = Sweep(tmp_path / "out", seeds=range(seeds))
    sweep.add("front", [{"size": 3, "error": 99, "test_error": 1, "chosen": False, "formula": "front", "model": "{}"}])
    for seed in range(seeds):
        sweep.finish(3, seed, formula=f"seed {seed}", test_error=1 if seed else math.inf)
    sweep.writer.publish()
    sync_here(sweep.out)
    view = View(sweep.out)
    (top,) = [run for run in view.runs() if "mlflow.parentRunId" not in run.data.tags]
    assert view.text(top, "formula.txt", tmp_path) == ("front\n" if seeds == 1 else "seed 1\n")
    assert "is undefined on a row" in top.data.tags["mlflow.note.content"]


@pytest.mark.parametrize("table", ["generations", "models"])
def test_a_run_that_was_synced_without_some_rows_is_completed_once_they_are_remade(tmp_path, table):
    whole, out = tmp_path / "whole", tmp_path / "out"
    Sweep(whole, seeds=range(2)).complete(9)
    sweep = Sweep(out, seeds=range(2))
    for seed in range(2):
        sweep.evolve([0, 1, 2, 5, 6, 7, 8] if table == "generations" else range(9), seed)
        sweep.finish(9, seed)
    sweep.writer.publish()
    if table == "models":
        (out / "models").rename(out / "lost")
    sync_here(out)
    if table == "models":
        (out / "lost").rename(out / "models")
    else:
        for seed in range(2):
            sweep.evolve([3, 4], seed)
        sweep.writer.publish()
    assert sync_here(out) == sync_here(whole) == 3

    def shown(folder):  # a result that came before its curve is there twice
        runs = View(folder).everything()
        return [(*run[:4], {metric: set(points) for metric, points in run[4].items()}, run[5]) for run in runs]

    assert shown(out) == shown(whole)
