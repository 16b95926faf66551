"""A real server behind a proxy that fails the first request to each endpoint."""

import http.client
import http.server
import threading

import pytest
from tracking_records import Sweep
from tracking_stores import View, sync_here

from islands.tracking.settings import Mlflow
from islands.tracking.sync import sync
from sgp.errors import InputError

pytestmark = pytest.mark.long


@pytest.fixture
def flaky(server, monkeypatch):
    """`flaky.status` is the failure, or None for a dropped connection.

    `flaky.passed_on` says whether the server still gets the request: never, at once, or late, after the next one.
    """
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_JITTER", "0")
    failed, held_back = set(), []

    def send(method, path, body, headers):
        connection = http.client.HTTPConnection(server.removeprefix("http://"))
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read(), connection.close()

    class Proxy(http.server.BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = (self.command, self.path, body, dict(self.headers))
            endpoint = "upload" if self.command == "PUT" else self.path.partition("?")[0]
            if endpoint not in failed:
                failed.add(endpoint)
                if proxy.passed_on == "at once":
                    send(*request)
                elif proxy.passed_on == "late" and endpoint.endswith("runs/create"):
                    held_back.append(request)
                return proxy.status and self.send_error(proxy.status)
            status, reply, _ = send(*request)
            if held_back and endpoint.endswith("runs/create"):
                send(*held_back.pop())
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_POST = do_PUT = forward

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.uri = f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.mark.parametrize(
    ("status", "passed_on"), [(429, "never"), (503, "never"), (503, "at once"), (None, "at once"), (504, "late")]
)
def test_a_sync_outlasts_a_failed_request_and_creates_no_run_twice(out, tmp_path, server, flaky, status, passed_on):
    Sweep(out, seeds=range(2)).complete()
    flaky.status, flaky.passed_on, name = status, passed_on, f"{status} {passed_on}"
    sync(out, Mlflow(uri=flaky.uri, experiment=name), print)
    sync_here(out)
    view = View(server, name)
    assert view.everything() == View(out).everything()
    assert {view.text(run, "config.json", tmp_path) for run in view.runs()} == {
        View(out).text(run, "config.json", tmp_path) for run in View(out).runs()
    }


def test_an_address_where_nothing_listens_is_not_retried(out, flaky, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "100")  # retries would take a quarter of an hour
    Sweep(out).complete()
    flaky.shutdown()
    flaky.server_close()
    with pytest.raises(InputError, match="Connection refused"):
        sync(out, Mlflow(uri=flaky.uri), print)
