import os
import re
import signal
import socket
import sys

import psutil
import pytest
import requests
from network_watch import watch
from tracking_records import Sweep
from tracking_stores import sync_here, tracking_processes

from islands.tracking.ui import serve
from sgp.errors import InputError

SERVE = """
import pathlib, sys
from islands.tracking.ui import serve
serve(pathlib.Path(sys.argv[1]), 0, print)
"""
FOLLOW_AND_BROWSE = """
import pathlib, sys, urllib.request
from islands.tracking.follow import follow
from islands.tracking.settings import Mlflow
from islands.tracking.ui import serve

def browse(line):
    if "http" in line:
        for page in ("", "ajax-api/3.0/mlflow/ui-telemetry", "api/2.0/mlflow/experiments/get?experiment_id=1"):
            print(urllib.request.urlopen("http://127.0.0.1:5000/" + page).status)
        raise KeyboardInterrupt

out = pathlib.Path(sys.argv[1])
with follow(out, sys.argv[2], Mlflow(), print):
    pass
serve(out, None, browse)
"""


def test_a_moved_folder_is_synced_and_served_until_ctrl_c(out, tmp_path, start):
    Sweep(tmp_path / "cluster").complete()
    sync_here(tmp_path / "cluster")
    (tmp_path / "cluster").rename(out)
    Sweep(out, populations=[20]).complete()
    driver = start(SERVE, out)
    address = next(found[0] for line in driver.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
    api = f"{address}/ajax-api/2.0/mlflow"
    assert "machine_learning" in requests.get(address).text
    experiment = requests.get(f"{api}/experiments/get-by-name", {"experiment_name": "sgp"}).json()["experiment"]
    runs = requests.post(f"{api}/runs/search", json={"experiment_ids": [experiment["experiment_id"]]}).json()["runs"]
    files = [{"path": "formula.txt", "run_uuid": run["info"]["run_id"]} for run in runs]
    assert [requests.get(f"{address}/get-artifact", file).text for file in files] == ["x * x + x\n"] * 2
    assert requests.post(f"{api}/experiments/create", json={"name": "new"}).status_code == 403
    (server,) = tracking_processes(driver.pid)
    assert server.children() == []
    os.killpg(driver.pid, signal.SIGINT)
    assert driver.wait() == 0
    assert not psutil.pid_exists(server.pid)


@pytest.mark.long
def test_a_port_in_use_is_refused(out):
    Sweep(out)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="give another --port"):
        serve(out, taken.getsockname()[1], print)


@pytest.mark.long
def test_tracking_and_the_ui_keep_to_loopback(out):
    plan = Sweep(out).complete().plan
    # MLflow also keeps quiet when it sees pytest, CI or the tests' own settings, and users have none of them.
    environment = {name: os.environ[name] for name in ("PATH", "HOME")}
    watched = watch([sys.executable, "-c", FOLLOW_AND_BROWSE, out, plan.plan_id], env=environment)
    assert watched.process.stdout.split() == ["200"] * 3, watched.process.stderr
    assert watched.loopback_ports and not watched.beyond_loopback
