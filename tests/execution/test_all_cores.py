import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
from running import finished, refusal, run, sgp, started
from waiting import wait_until

from islands import SymbolicRegressor, all_cores
from islands.api import settings_in
from islands.config.grid import request
from islands.execution import late_hosts, worker

TIMED = ["problem=csv", "problem.path=t.csv", "budget.seconds=60", "cluster=local", "tracking=off"]
NEVER_SOLVED = ["problem.target=noise", "budget.stop_on_success=false", "engine.population=50", "cluster.workers=2"]


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b, noise = np.random.default_rng(0).uniform(1, 3, (3, 100))
    frame = pd.DataFrame({"a": a, "b": b, "noise": noise, "y": a * b})
    frame.to_csv("t.csv", index=False)
    return frame


def islands_of(*given):
    asked = request({setting.key: setting.values() for setting in settings_in([*TIMED, *given])}, [])
    return {settings.islands.count for settings in asked.sweep.settings.values()}


@pytest.mark.parametrize(
    ("given", "count"),
    [
        ("seed=0", 6),
        ("cluster.workers=3", 3),
        ("repeats=3", 2),
        ("repeats=7", 1),
        ("engine.max_size=10,20,30,40", 1),
        ("islands.count=1", 1),
        ("islands.count=4", 4),
        ("islands=single", 1),
        ("cluster=inline", 1),
        ("budget.evaluations=1000", 1),
        ("budget.generations=10", 1),
        ("engine.preset=plain", 1),
    ],
)
def test_only_a_timed_default_fit_gets_an_island_for_each_spare_core(monkeypatch, given, count):
    monkeypatch.setattr(all_cores, "granted_cores", lambda: 6)
    assert islands_of(given) == {count}


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_pinned_process_and_a_pools_thread_keep_to_one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert islands_of() == {1}
    finally:
        os.sched_setaffinity(0, cores)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(islands_of).result() == {1}


def test_a_quick_solution_needs_only_the_first_island_and_replays(frame):
    record = run("out", *TIMED, "cluster.workers=3")
    assert record.runs.solved[0] and (record.islands.evaluations > 0).tolist() == [True, False, False]
    assert "bit for bit" in sgp("replay", "out", record.runs.run_id[0]).out
    estimator = SymbolicRegressor(seconds=60, n_jobs=3).fit(frame[["a", "b"]], frame.y)
    assert json.loads(estimator.run_["config"])["islands"]["count"] == 3 and set(estimator.history_.island) == {0}


def test_progress_is_shown_before_the_second_island_has_begun(monkeypatch):
    progress = worker.Progress

    def ending_the_run(run_id, generation, evaluations, *others):
        if evaluations > 5000:  # which generation 0 alone does not make
            raise LookupError(generation)
        return progress(run_id, generation, evaluations, *others)

    monkeypatch.setattr(late_hosts, "_SECONDS_ALONE", np.inf)
    monkeypatch.setattr(worker, "Progress", ending_the_run)
    with pytest.raises(LookupError, match=r"^[1-9]"):
        run("out", *TIMED, *NEVER_SOLVED, "engine.laws=false")


def test_the_first_island_that_asks_to_stop_ends_the_run(tmp_path):
    (tmp_path / "patience.py").write_text("def enough(population):\n    return population.generation >= 3\n")
    record = run("out", *TIMED, *NEVER_SOLVED, "engine.stop=patience.enough", "engine.laws=false")
    assert record.runs.generations[0] == 3 and "patience" in record.runs.stop_reason[0]
    assert "bit for bit" in sgp("replay", "out", record.runs.run_id[0]).out
    assert "islands.lag=free" in refusal("run", "islands.count=2", "islands.stop=any")


@pytest.mark.long
def test_an_interrupted_run_on_two_processes_resumes_and_replays(tmp_path):
    rule = "def enough(population):\n    return population.island == 1 and population.generation >= 2000\n"
    (tmp_path / "second.py").write_text(rule)
    given = [*TIMED, *NEVER_SOLVED, "budget.seconds=600", "engine.stop=second.enough", "engine.laws=false"]
    given += ["checkpoint_seconds=0", "out=out"]
    with started(*given) as process:
        wait_until(lambda: list(tmp_path.glob("out/_checkpoints/*.npz")))
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in finished(process, 128 + signal.SIGINT)
    assert workers and not psutil.wait_procs(workers, timeout=20)[1]
    record = run("out", *given[:-1])
    assert record.islands.sort_values("island").generations.iloc[1] == 2000 and len(record.arrivals)
    assert "bit for bit" in sgp("replay", "out", record.runs.run_id[0]).out
