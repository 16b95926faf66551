import os
import signal

import psutil
import pytest
from running import INLINE, assert_same_record, finished, is_alive, rows_in, run, sgp, started
from waiting import wait_until
from workloads import lasting

from sgp import load

ENDLESS = ["islands.count=2", "engine.population=100", "budget.generations=100000000"]


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.long)])
def test_a_signal_to_a_default_run_leaves_a_readable_record_and_no_process(tmp_path, number):
    with started(*ENDLESS, f"out={tmp_path}") as process:
        wait_until(lambda: rows_in(tmp_path, "generations"), 600)
        descendants = psutil.Process(process.pid).children(recursive=True)
        assert "raylet" in [child.name() for child in descendants if is_alive(child)]
        os.killpg(process.pid, number)
        output = finished(process, 128 + number)
    assert "The same command takes them up" in output and "Traceback" not in output
    assert not [child for child in descendants if is_alive(child)]
    generations = load(tmp_path).generations
    assert len(generations) == 2 * (generations.generation.max() + 1)
    assert sgp("status", tmp_path).out.startswith("0 done, 0 running, 0 failed, 1 missing")


def test_a_terminated_run_is_taken_up_again(tmp_path):
    out, settings = tmp_path / "out", [*lasting(2), "checkpoint_seconds=0.1"]
    with started(*INLINE, *settings, f"out={out}") as process:
        wait_until(lambda: rows_in(out, "generations"))
        process.terminate()
        finished(process, 128 + signal.SIGTERM)
    assert not rows_in(out, "runs")
    run(out, *settings)
    run(tmp_path / "reference", *settings)
    assert_same_record(out, tmp_path / "reference")
