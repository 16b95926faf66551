"""Plug-ins on Ray workers."""

import os
import shutil

import pytest
from running import SMALL, assert_same_record, run

from islands import RunsFailed, launch
from islands.clusters.session import ray_session

EVERYTHING = [
    "problem=simulator.Cart",
    "problem.steps=5",
    "engine.functions=[add,primitive.ramp,primitive.softplus]",
    "engine.mutation=[operators.Cooling]",
    "engine.selection=mine.pick",
    "islands.topology=topology.ladder",
    "probes=[probe.depths]",
    *["engine.population=20", "islands.count=4", "islands.interval=2", "checkpoint_seconds=0"],
]
MINE = """
import os

def double(x):
    return x + x

def pick(population, count, rng):
    import selection
    assert population.generation < 8, os.getpid()
    return selection.pick(population, count, rng)
"""


def test_workers_without_the_folder_give_the_same_record_and_the_users_traceback(
    write, folder, shared_head, shared_ray, monkeypatch
):
    write(MINE)
    run("first", *SMALL, "engine.functions=[mine.double]", "budget.generations=0")  # which shifts the others' numbers
    run("inline", *EVERYTHING, "budget.generations=6")
    execute, hidden = launch.execute, folder.with_name("hidden")

    def without_sources(*arguments):
        hidden.mkdir()
        for path in folder.glob("*.py"):
            path.rename(hidden / path.name)
        for name in ("islands", "analysis"):
            write("raise ImportError", f"{name}.py")
        try:
            return execute(*arguments)
        finally:
            shutil.copytree(hidden, folder, dirs_exist_ok=True)
            shutil.rmtree(hidden)

    monkeypatch.setattr(launch, "execute", without_sources)
    with ray_session(shared_head.settings, 2):
        run("ray", *EVERYTHING, *shared_ray, "budget.generations=6")
        assert_same_record(folder / "ray", folder / "inline")
        with pytest.raises(RunsFailed) as raised:
            run("ray", *EVERYTHING, *shared_ray, "budget.generations=9")
    assert "mine.pick failed: AssertionError" in str(raised.value) and str(os.getpid()) not in str(raised.value)
    assert 'mine.py", line 9, in pick\n    assert population.generation < 8' in raised.value.__notes__[0]
