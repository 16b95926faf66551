"""`islands.run`"""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from running import INLINE, SMALL, assert_same_record, rows_in, run, sgp
from waiting import wait_until

import islands
from islands.execution import checkpoints
from sgp import load
from sgp.errors import InputError

SHORT = [*SMALL, "budget.generations=2"]


def test_strings_dictionaries_and_keywords_mean_what_the_command_line_does():
    sgp("run", "-m", *INLINE, "problem=parity", "problem.bits=2,3", "engine.functions=[and,xor]", "seed=4,5", "out=a")
    record = islands.run(
        INLINE,
        {"engine.functions": ["and", "xor"]},
        problem={"name": "parity", "bits": np.arange(2, 4)},
        seed=range(4, 6),
        out=Path("b"),
    )
    assert_same_record(Path("b"), Path("a"))
    assert record.runs[["problem.bits", "seed"]].values.tolist() == [[2, 4], [2, 5], [3, 4], [3, 5]]
    assert set(record.generations["problem.bits"]) == {2, 3}


def test_it_returns_its_own_runs_and_load_returns_all(capsys):
    first, second = (run("out", *SHORT, f"engine.elites={elites}") for elites in (0, 1))
    assert load("out").runs.run_id.tolist() == [*first.runs.run_id, *second.runs.run_id]
    assert second.model().formula == second.models.formula[0]
    assert capsys.readouterr() == ("", "")


def test_text_in_a_dictionary_is_taken_whole():
    Path("a, b.csv").write_text('x,"mass, kg"\n1,2\n2,4\n3,7\n4,8\n')
    record = run("out", *SHORT, {"problem": {"name": "csv", "path": Path("a, b.csv"), "target": "mass, kg"}})
    assert record.model().target_name == "mass, kg"


def test_a_mistake_raises():
    with pytest.raises(InputError, match="did you mean 'repeats'"):
        islands.run(INLINE, repeat=3)


def test_calls_from_other_threads_may_share_a_folder():
    with ThreadPoolExecutor(2) as threads:
        records = list(threads.map(lambda repeats: run("out", *SHORT, f"repeats={repeats}"), [30, 50]))
    assert [len(record.runs) for record in records] == [30, 50]
    run("reference", *SHORT, "repeats=50")
    assert_same_record(Path("out"), Path("reference"))


def test_a_private_ray_serves_one_call_after_another_and_off_the_main_thread():
    settings = [*SHORT, "cluster=local", "cluster.workers=1", "islands.count=2"]
    run("first", *settings)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run, "second", *settings).result()
    assert_same_record(Path("second"), Path("first"))


def test_an_interrupt_is_raised_once_the_run_is_saved(monkeypatch):
    monkeypatch.setattr("islands.execution.worker.MIN_UNSAVED_SECONDS", 0)

    def interrupt():
        wait_until(lambda: rows_in(Path("out"), "generations"))
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ThreadPoolExecutor(1) as thread, pytest.raises(KeyboardInterrupt):
            thread.submit(interrupt)
            run("out", *SMALL, "budget.seconds=600")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    (saved,) = Path("out/_checkpoints").iterdir()
    assert checkpoints.read(saved).generation == load("out").generations.generation.max()
