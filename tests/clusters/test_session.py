import json
import os
import signal
import socket
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import ray
from running import is_alive
from waiting import wait_until

from islands.clusters.session import ray_session
from islands.clusters.settings import Local, Ray
from sgp.errors import InputError

DRIVER = """
import json, os, signal, sys
from islands.clusters.session import ray_session
from islands.clusters.settings import Local

caught = []
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda number, frame: caught.append(number))

with ray_session(Local(), 1):
    import ray

    @ray.remote(num_cpus=1)
    class Worker:
        def describe(self):
            import analysis, islands, plugin
            return {"pid": os.getpid(), "files": [islands.__file__, analysis.__file__], "environment": dict(os.environ)}

    worker = Worker.remote()
    print(json.dumps(ray.get(worker.describe.remote())), flush=True)
    if sys.stdin.readline() == "raise\\n":
        raise ValueError("a bug")
    print(json.dumps({"caught": caught, **ray.get(worker.describe.remote())}), flush=True)
signal.raise_signal(signal.SIGTERM)
"""


@contextmanager
def driver(folder):
    """A driver with one actor, in a folder that sets traps. Afterwards, nothing of its Ray may be left."""
    for name in ("islands.py", "analysis.py", "json.py"):
        (folder / name).write_text("raise ImportError('shadowed')")
    (folder / "plugin.py").touch()
    long_temp = folder / ("t" * 120)
    long_temp.mkdir()
    with subprocess.Popen(
        [sys.executable, "-P", "-c", DRIVER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=folder,
        env={**os.environ, "TMPDIR": str(long_temp), "OMP_NUM_THREADS": "8", "RAY_AUTH_TOKEN": "another cluster's"},
        start_new_session=True,
    ) as process:
        worker = json.loads(process.stdout.readline() or pytest.fail(process.stderr.read()))
        descendants = psutil.Process(process.pid).children(recursive=True)
        token = Path(worker["environment"]["RAY_AUTH_TOKEN_PATH"])
        assert stat.S_IMODE(token.stat().st_mode) == 0o600
        assert stat.S_IMODE(token.parent.stat().st_mode) == 0o700
        assert worker["pid"] in [child.pid for child in descendants]
        yield process, worker, descendants
    wait_until(lambda: not token.parent.exists() and not any(map(is_alive, descendants)))
    assert not list(long_temp.iterdir())


def test_workers_outlive_signals_and_the_driver_keeps_its_handlers(tmp_path):
    with driver(tmp_path) as (process, before, descendants):
        os.killpg(process.pid, signal.SIGINT)
        os.killpg(process.pid, signal.SIGTERM)
        for child in descendants:  # as SLURM does when it pre-empts
            child.terminate()
        output, errors = process.communicate("\n")
        assert not any(map(is_alive, descendants))
    after = json.loads(output)
    assert (process.returncode, errors) == (0, "")
    assert after["pid"] == before["pid"]
    assert sorted(after["caught"]) == [signal.SIGINT, signal.SIGTERM]
    assert [Path(file).name for file in after["files"]] == ["__init__.py"] * 2
    assert after["environment"]["HOME"] == str(Path.home())
    assert after["environment"]["OMP_NUM_THREADS"] == "1"


def test_nothing_is_left_after_an_exception(tmp_path):
    with driver(tmp_path) as (process, _, _):
        assert "a bug" in process.communicate("raise\n")[1]


def test_nothing_is_left_after_sigkill(tmp_path):
    with driver(tmp_path) as (process, _, _):
        process.kill()


def test_sessions_follow_one_another_and_leave_the_environment_as_it_was(shared_head):
    environment, handler = dict(os.environ), signal.getsignal(signal.SIGTERM)
    workers = os.cpu_count() + 1 if os.cpu_count() <= 4 else 3
    with ray_session(Local(workers=workers), 100) as actors:
        assert actors == workers == ray.cluster_resources()["CPU"]
    with ray_session(shared_head.settings, 1) as actors:
        assert actors == 1
        with ray_session(Local(workers=5), 100) as actors:
            assert actors == 2
        assert ray.get(ray.put(7)) == 7
    assert not ray.is_initialized()
    assert (dict(os.environ), signal.getsignal(signal.SIGTERM)) == (environment, handler)


def test_a_client_without_the_token_is_refused(shared_head, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "wrong").write_text("0" * 64)
    for token_file in (None, str(tmp_path / "wrong")):
        settings = Ray(address=shared_head.address, token_file=token_file)
        with pytest.raises(InputError, match="refused the token"), ray_session(settings, 1):
            pass
    with ray_session(shared_head.settings, 1) as actors:
        assert actors == 1


def test_a_cluster_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    (tmp_path / "empty").touch()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        for settings, message in [
            (Ray(), "set cluster.address"),
            (Ray(address="head"), "must be the head's HOST:PORT"),
            (Ray(address=f"ray://{address}"), "must be the head's HOST:PORT"),
            (Ray(address=address), "no Ray cluster answers"),
            (Ray(address=address, token_file=str(tmp_path / "absent")), "cannot read cluster.token_file"),
            (Ray(address=address, token_file=str(tmp_path / "empty")), "is empty"),
        ]:
            with pytest.raises(InputError, match=message), ray_session(settings, 1):
                pass


def test_a_lost_node_takes_its_actors_alone(own_ray):
    @ray.remote(num_cpus=1)
    class Worker:
        def session(self):
            return os.getsid(0)

    second = own_ray.add_node()
    with ray_session(own_ray.head.settings.model_copy(update={"workers": 2}), 5) as actors:
        workers = {ray.get(worker.session.remote()): worker for worker in [Worker.remote() for _ in range(actors)]}
        second.kill()
        with pytest.raises(ray.exceptions.RayActorError):
            ray.get(workers[second.supervisor.pid].session.remote())
        assert ray.get(workers[own_ray.head.supervisor.pid].session.remote()) == own_ray.head.supervisor.pid


@pytest.mark.long
def test_a_table_of_a_gigabyte_reaches_a_worker():
    import numpy as np

    with ray_session(Local(), 1):
        table = ray.put(np.ones(2**27))
        assert ray.get(ray.remote(lambda table: table.sum()).remote(table)) == 2**27
