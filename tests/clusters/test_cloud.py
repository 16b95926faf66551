"""`cluster=ray` on nodes that share no disk, and that come and go. Each test has a network namespace of its own."""

import ctypes
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cloud import Cloud
from running import INLINE, SMALL, assert_same_record, finished, started, table_of
from waiting import wait_until

NEW_NETWORK = 0x40000000  # CLONE_NEWNET

# While the folder GATE exists, workers are slow and leave their node's and their own number in it.
PACED = """
import contextlib, os, time

def pick(population, count, rng):
    if population.generation > 2 and len(population) == 20 and "GATE" in os.environ:
        with contextlib.suppress(OSError):
            os.utime(os.environ["GATE"])
            time.sleep(0.05)
            os.mkdir(f"{os.environ['GATE']}/{os.getsid(0)} {os.getpid()}")
    return [rng.randrange(len(population)) for _ in range(count)]
"""
LONG_RUNS = [*SMALL, "engine.selection=paced.pick", "budget.generations=600", "islands.interval=2"]


@pytest.fixture(autouse=True)
def own_network():
    """Puts this thread, and so the processes that it starts, on a network that has loopback alone."""
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as before:
        if not shutil.which("ip") or libc.unshare(NEW_NETWORK):
            pytest.skip("a network namespace needs root and ip")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(before.fileno(), NEW_NETWORK) == 0


class Project:
    """A user's folder, with a plug-in that holds runs back until `finish`."""

    def __init__(self, folder):
        self.folder, self.gate = folder / "project", folder / "gate"
        for path in (self.folder, self.gate):
            path.mkdir()
        (self.folder / "paced.py").write_text(PACED)

    def start(self, *settings, out="out"):
        return started(*settings, f"out={out}", cwd=self.folder)

    def workers_on(self, node=None):
        return len(list(self.gate.glob(f"{node.supervisor.pid if node else '*'} *")))

    def wait_for(self, driver, condition):
        wait_until(lambda: condition() or driver.poll() is not None)
        assert driver.poll() is None, driver.stdout.read()

    def finish(self, driver, *settings, out="out"):
        """Checks that the record is that of an inline command. Returns what the driver printed."""
        if self.gate.exists():
            self.gate.rename(self.gate.with_name("opened"))
        output = finished(driver)
        with self.start(*settings, *INLINE, out=f"{out} inline") as inline:
            finished(inline)
        assert_same_record(self.folder / out, self.folder / f"{out} inline")
        return output


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path)
    monkeypatch.setenv("GATE", str(project.gate))
    return project


READER = """
import sqlite3
from pathlib import Path
from sgp.plugins import Problem

AT_IMPORT = float(Path(__file__).with_name("imp" + "ort.txt").read_text())

class Reader(Problem):
    inputs = ["x"]
    table: Path = Path("none")

    def __init__(self):
        self.level = float(self.table.read_text())
        [(self.slope,)] = sqlite3.connect("data/slope.db").execute("select slope from line")

    def score(self, program):
        return abs(program(2.0) - AT_IMPORT - self.level * self.slope - float(open("../" + "above.txt").read()))

def pick(population, count, rng):
    shift = 0
    if population.generation > 2 and len(population) == 20:
        shift = int(Path("late.txt").read_text()) + int(Path(f"shifts/{population.generation % 2}.txt").read_text())
    return [(rng.randrange(len(population)) + shift) % len(population) for _ in range(count)]
"""


ENGINES = "islands.engines=[{name:tree,initial_file:first.txt},{name:ge,grammar:sums.bnf}]"
BRIEF = ["engine.population=20", "budget.generations=6", "islands.count=4", "islands.interval=2"]


@pytest.fixture
def blind_node(tmp_path):
    """A project, and the overrides for a cluster of two cores, of which one is on a node that cannot see it."""
    (home := tmp_path / "home").mkdir()
    project = Project(home)
    files = {"reader.py": READER, "import.txt": "1", "data/level.txt": "2", "../above.txt": "3", "late.txt": "4"}
    files |= {"shifts/0.txt": "5", "shifts/1.txt": "6", "unread.txt": "private", "first.txt": "a * b\n"}
    files |= {"sums.bnf": "<e> ::= (<e> + <e>) | (<e> * <e>) | a | b\n"}
    for name, text in files.items():
        (project.folder / name).parent.mkdir(exist_ok=True)
        (project.folder / name).write_text(text)
    with closing(sqlite3.connect(project.folder / "data" / "slope.db")) as database:
        database.executescript("create table line (slope); insert into line values (7)")
    table = pd.DataFrame(np.random.default_rng(0).random((20_000, 3)), columns=["a", "b", "y"])
    table.to_csv(project.folder / "table.csv", index=False)

    with Cloud(tmp_path, head_cpus=1) as cloud:
        cloud.add_node(hidden=home)
        yield project, [*cloud.overrides, "cluster.workers=2"]


@pytest.mark.long
def test_a_node_needs_neither_the_table_nor_the_grammar_nor_the_record(blind_node):
    project, cluster = blind_node
    settings = [*BRIEF, "problem=csv", "problem.path=table.csv", "problem.target=y", ENGINES]
    with project.start(*settings, *cluster) as driver:
        project.finish(driver, *settings)


@pytest.mark.long
def test_a_node_is_sent_the_plugins_and_the_files_that_they_read(blind_node, tmp_path):
    project, cluster = blind_node
    settings = [*BRIEF, "problem=reader.Reader", "problem.table=data/level.txt", "engine.selection=reader.pick"]
    with project.start(*settings, *cluster, out="unlisted") as driver:
        assert "shifts/1.txt" in finished(driver, 1)  # which shows that the node is blind
    with project.start(*settings, *cluster, "cluster.files=[shifts]") as driver:
        project.finish(driver, *settings)
    late = {"late.txt", "shifts/0.txt", "shifts/1.txt", "../above.txt"}
    assert set(table_of(project.folder / "out", "files").path) == late
    assert list(tmp_path.glob("sgp/files/**/slope.db")) and not list(tmp_path.glob("sgp/files/**/unread.txt"))


@pytest.mark.long
def test_an_autoscaler_grows_a_cluster_from_nothing_and_shrinks_it_as_the_sweep_drains(tmp_path, project):
    settings = ["-m", *LONG_RUNS, "budget.generations=100,5000"]
    with (
        Cloud(tmp_path, head_cpus=0) as cloud,
        cloud.autoscaler(most_nodes=5) as changes,
        project.start(*settings, *cloud.overrides) as driver,
    ):
        project.wait_for(driver, lambda: "-" in changes())
        assert changes() == "++-" and len(table_of(project.folder / "out", "runs")) == 1
        assert "which has no CPUs. It has been asked for 2." in project.finish(driver, *settings)
        wait_until(lambda: changes() == "++--")


def test_a_cluster_that_never_has_a_core_is_given_up(tmp_path, project):
    with Cloud(tmp_path, 0) as cloud, project.start(*SMALL, *cloud.overrides, "cluster.wait_seconds=1") as driver:
        *notices, refusal = finished(driver, 2).splitlines()
    assert any(line.startswith("Waiting for the Ray cluster") for line in notices)
    assert "has had no CPUs for 1 s" in refusal


@pytest.mark.long
def test_a_long_run_moves_onto_a_node_that_joins_and_outlives_more_nodes_than_it_would_crashes(tmp_path, project):
    settings = [*LONG_RUNS, "islands.count=2"]
    with Cloud(tmp_path, head_cpus=1) as cloud, project.start(*settings, *cloud.overrides) as driver:
        project.wait_for(driver, lambda: project.workers_on(cloud.head))
        joined = cloud.add_node()
        project.wait_for(driver, lambda: project.workers_on(joined))
        for _ in range(6):
            lost, joined = joined, cloud.add_node()
            lost.kill()
            project.wait_for(driver, lambda joined=joined: project.workers_on(joined))
        output = project.finish(driver, *settings)
    assert "goes on from a checkpoint, on 2" in output and output.count("(its node has left)") == 6


@pytest.mark.long
def test_the_hosts_of_a_run_share_a_node(tmp_path, project):
    with Cloud(tmp_path, head_cpus=2) as cloud:
        nodes = [cloud.head, cloud.add_node(cpus=4), cloud.add_node(cpus=2)]
        with project.start(*LONG_RUNS, "islands.count=4", *cloud.overrides) as driver:
            project.wait_for(driver, lambda: project.workers_on() == 4)
            assert list(map(project.workers_on, nodes)) == [0, 4, 0]
