"""Ray workers whose sgp is not the driver's are refused. Each odd node is real, with its own environment."""

import os
import shutil
from pathlib import Path

import pytest
from running import SMALL, finished, rows_in, started
from waiting import wait_until

import islands
import sgp

pytestmark = pytest.mark.long

# Python runs this file as it starts. Ray's workers get the driver's path only later, so what it imports stays.
START_UP = "import sys\nif sys.argv[0].endswith('default_worker.py'):\n    {}\n"


def add_odd_node(cluster, folder, monkeypatch, statement):
    (folder / "sitecustomize.py").write_text(START_UP.format(statement))
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        return cluster.add_node()


@pytest.mark.parametrize("difference", ["release", "results version", "source", "no sgp"])
def test_a_node_with_another_sgp_is_refused_in_one_line(tmp_path, own_ray, monkeypatch, difference):
    node = tmp_path / "node"
    for package in (sgp, islands):
        shutil.copytree(Path(package.__file__).parent, node / package.__name__, ignore=shutil.ignore_patterns("__py*"))
    statement, message = "import sgp, islands", "source"
    if difference == "release":
        statement, message = "import importlib.metadata as m; m.version = lambda name: '0.0.9'", "has sgp 0.0.9"
    elif difference == "results version":
        statement, message = "import sgp; sgp.RESULTS_VERSION = 1", "results version 1,"
    elif difference == "no sgp":
        statement, message = "sys.modules.update(sgp=None, islands=None)", "cannot import sgp"
    else:
        with (node / "sgp" / "randomness.py").open("a") as file:
            file.write("# another commit\n")
    add_odd_node(own_ray, node, monkeypatch, statement)
    settings = [*SMALL, "islands.count=2", "cluster.workers=2", "tracking=off", f"out={tmp_path / 'out'}"]
    with started(*settings, *own_ray.overrides) as driver:
        *_, line = output = finished(driver, 2).splitlines()
    assert line.startswith("sgp: the Ray node ") and message in line and "Traceback" not in str(output)
    assert not rows_in(tmp_path / "out", "generations")


def test_a_node_that_replaces_a_lost_one_is_checked_too(tmp_path, own_ray, monkeypatch):
    first, out = own_ray.add_node(), tmp_path / "out"
    settings = [*SMALL, "islands.count=2", "budget.seconds=600", "checkpoint_seconds=0.2", "cluster.workers=2"]
    with started(*settings, *own_ray.overrides, "tracking=off", f"out={out}") as driver:
        wait_until(lambda: rows_in(out, "generations") or driver.poll() is not None, 600)
        add_odd_node(own_ray, tmp_path, monkeypatch, "import sgp; sgp.RESULTS_VERSION = 1")
        first.kill()
        output = finished(driver, 2)
    assert "A worker was lost" in output and "results version 1," in output.splitlines()[-1]
