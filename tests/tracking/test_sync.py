import base64
import http.client
import http.server
import itertools
import shutil
import threading

import pytest
from tracking_records import Sweep
from tracking_stores import MlflowClient, View, dying, sync_here, tracking_processes
from waiting import wait_until

from islands.tracking.follow import follow
from islands.tracking.settings import Mlflow
from islands.tracking.sync import log_report, sync
from sgp.errors import InputError
from sgp.record.claims import open_claims

SYNC = """
import pathlib, sys
from islands.tracking.settings import Mlflow
from islands.tracking.sync import sync
sync(pathlib.Path(sys.argv[1]), Mlflow(), print)
"""


@pytest.fixture
def guarded(server):
    """The server behind a proxy that wants a password. `guarded.delay` slows it."""

    class Proxy(http.server.BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"ann:hunter@2").decode():
                return self.send_error(401)
            threading.Event().wait(proxy.delay)
            connection = http.client.HTTPConnection(server.removeprefix("http://"))
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            self.send_response(response.status)
            self.end_headers()
            self.wfile.write(response.read())
            connection.close()

        do_GET = do_POST = do_PUT = forward

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.delay, proxy.uri = 0, f"http://ann:hunter%402@127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy
        proxy.shutdown()


def test_a_server_gets_what_the_embedded_store_gets(out, server, guarded, monkeypatch):
    formula = "".join(f"x{number:03}+" for number in range(2000))
    Sweep(out, seeds=range(2), formula=formula).complete(generations=200)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", guarded.uri)
    said = []
    sync(out, Mlflow(experiment="alike"), said.append)
    assert said == [f"MLflow is up to date: http://127.0.0.1:{guarded.server_port}"]
    assert not (out / "mlflow.db").exists()
    assert sync_here(out, server, experiment="alike") == 0
    sync_here(out)
    assert View(server, "alike").everything() == View(out).everything()
    params = View(server, "alike").runs()[1].data.params
    assert params["problem.formula"] + params["problem.formula.part2"] == formula


@pytest.mark.long
def test_a_wrong_password_is_one_line_without_it(out, guarded):
    Sweep(out).complete()
    with pytest.raises(InputError, match="cannot update MLflow") as refusal:
        sync(out, Mlflow(uri=guarded.uri.replace("hunter", "gatherer")), print)
    assert "gatherer" not in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.long
def test_sync_finishes_what_a_slow_server_did_not(out, server, guarded):
    sweep, said = Sweep(out, seeds=range(5)).complete(), []
    settings = Mlflow(uri=guarded.uri, experiment="slow")
    guarded.delay = 1
    with follow(out, sweep.plan.plan_id, settings, said.append):
        pass
    assert "slow to answer" in said[-1]
    guarded.delay = 0
    sync(out, Mlflow(uri=guarded.uri), print)
    assert View(server, "slow").statuses() == ["FINISHED"] * 6


@pytest.mark.parametrize("place", ["embedded", pytest.param("server", marks=pytest.mark.long)])
def test_a_sync_cut_short_after_any_write_is_completed_without_duplicates(tmp_path, request, monkeypatch, place):
    uri = request.getfixturevalue("server") if place == "server" else None
    record = Sweep(tmp_path / "record", seeds=range(2), islands=1).complete().out
    whole = shutil.copytree(record, tmp_path / "whole")
    sync_here(whole)

    for cut in range(12):  # four writes for each of three runs
        out, writes_left = shutil.copytree(record, tmp_path / str(cut)), itertools.count(cut, -1)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            for name in ("create_run", "log_artifacts", "log_batch", "set_terminated"):
                patch.setattr(MlflowClient, name, dying(getattr(MlflowClient, name), writes_left))
            sync_here(out, uri, experiment=f"cut {cut}")
        sync_here(out, uri, experiment=f"cut {cut}")
        assert View(uri or out, f"cut {cut}").everything() == View(whole).everything()


def test_a_run_created_twice_is_kept_once(out):
    Sweep(out).complete()
    sync_here(out)
    view = View(out)
    (run,) = view.runs()
    view.client.create_run(
        run.info.experiment_id, tags={key: run.data.tags[key] for key in ("sgp.setup_id", "sgp.run_id")}
    )
    sync_here(out)
    assert [kept.info.run_id for kept in view.runs()] == [run.info.run_id]


@pytest.mark.long
def test_a_killed_sync_is_completed(out, tmp_path, start):
    Sweep(out, seeds=range(40)).complete()
    whole = shutil.copytree(out, tmp_path / "whole")
    driver = start(SYNC, out)
    wait_until(lambda: (out / "mlflow.db").exists() and len(View(out).runs()) > 3)
    tracking_processes(driver.pid)[0].kill()
    assert driver.wait() != 0
    sync(out, Mlflow(), print)
    sync_here(whole)
    assert View(out).everything() == View(whole).everything()


@pytest.mark.long
def test_a_damaged_store_is_named_and_a_deleted_one_rebuilt(out):
    Sweep(out, seeds=range(2)).complete()
    (out / "mlflow.db").write_bytes(b"rubbish" * 1000)
    with pytest.raises(InputError, match="is damaged; delete it"):
        sync(out, Mlflow(), print)
    (out / "mlflow.db").unlink()
    sync(out, Mlflow(), print)
    assert View(out).statuses() == ["FINISHED"] * 3


@pytest.mark.long
def test_sync_shows_a_claimed_run_as_running(out):
    sweep = Sweep(out)
    sweep.evolve(range(2))
    sweep.writer.publish()
    with open_claims(out) as claims:
        claims.hold([sweep.run_id()])
        sync(out, Mlflow(), print)
    assert View(out).statuses() == ["RUNNING"]
    sync(out, Mlflow(), print)
    assert View(out).statuses() == ["KILLED"]


@pytest.mark.long
def test_a_later_report_replaces_the_earlier(out, tmp_path):
    Sweep(out).complete()
    (folder := tmp_path / "report").mkdir()
    for text in ("first", "second"):
        (folder / "index.html").write_text(text)
        log_report(out, Mlflow(), folder)
    view = View(out)
    assert view.statuses() == ["FINISHED"]
    assert view.text(view.named("report"), "index.html", tmp_path) == "second"


def test_a_folder_without_a_record_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no record"):
        sync(tmp_path, Mlflow(), print)
