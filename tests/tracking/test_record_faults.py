"""What MLflow shows of records with repeated rows, and of models that are undefined on a test row."""

import math

import pytest
from tracking_records import Sweep
from tracking_stores import View, feed


def test_runs_that_were_written_twice_are_shown_once(tmp_path):
    once, twice = tmp_path / "once", tmp_path / "twice"
    Sweep(once, seeds=range(2)).complete()
    for _ in range(2):
        Sweep(twice, seeds=range(2)).complete()
    unfinished = Sweep(twice, seeds=range(2))  # a copy that went further before its time was up
    unfinished.evolve(range(9))
    unfinished.writer.publish()
    assert feed(once) == feed(twice) == 3
    assert View(twice).everything() == View(once).everything()


@pytest.mark.parametrize("seeds", [1, 2])
def test_the_model_of_a_set_up_is_defined_on_every_row(tmp_path, seeds):
    sweep = Sweep(tmp_path / "out", seeds=range(seeds))
    sweep.add("front", [{"size": 3, "error": 99, "test_error": 1, "chosen": False, "formula": "front", "model": "{}"}])
    for seed in range(seeds):
        sweep.finish(3, seed, formula=f"seed {seed}", test_error=1 if seed else math.inf)
    sweep.writer.publish()
    feed(sweep.out)
    view = View(sweep.out)
    (top,) = [run for run in view.runs() if "mlflow.parentRunId" not in run.data.tags]
    assert view.text(top, "formula.txt", tmp_path) == ("front\n" if seeds == 1 else "seed 1\n")
    assert "is undefined on a row" in top.data.tags["mlflow.note.content"]
