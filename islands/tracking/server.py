"""MLflow's UI on loopback, served by this process alone."""

import os
import re
import socket

from flask import Response, request
from werkzeug.serving import make_server

from islands.tracking import embedded, tasks
from islands.tracking.ownership import VIEW, is_ours
from islands.tracking.parent import ParentProcess
from islands.tracking.process import TrackingRequest
from islands.tracking.store import TrackingStore
from sgp.errors import InputError

_HOST, _USUAL_PORT = "127.0.0.1", 5000
# Everyone on a shared machine reaches loopback, and whoever may create an experiment or a model can point its
# artifacts at any of the user's files. So the UI may search, and rename, tag and delete runs, but create nothing.
_ALLOWED_POSTS = re.compile(
    r"/graphql|/(ajax-)?api/\d\.0/mlflow/"
    r"([\w/-]+/search(-datasets)?|runs/(update|delete|restore|set-tag|delete-tag)|experiments/set-experiment-tag"
    r"|artifacts/presigned-download-url)"
)
# On a first visit the UI would open on its pages for language models, beside an assistant that is not served.
_PREFERENCES = b"""<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = "true";
</script></head>"""


def serve(tracking_request: TrackingRequest, store: TrackingStore, parent: ParentProcess) -> str | None:
    """Syncs, and then serves the UI until this process is cancelled. Returns the problem if the sync fails."""
    listener = _listen(tracking_request.subject)
    problem = tasks.sync(tracking_request, store, parent)
    parent.may_have_open_runs = False
    if problem:
        return problem
    os.environ["_MLFLOW_SERVER_FILE_STORE"] = store.uri
    os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = embedded.artifact_root(store.out)
    # `mlflow server` would add job runners, and an assistant that runs shell commands for any local caller.
    from mlflow.server import app  # reads the environment as it loads

    app.before_request(_refuse_creation)
    app.after_request(_add_preferences)
    port = listener.getsockname()[1]
    server = make_server(_HOST, port, app, threaded=True, fd=listener.fileno())
    experiments = [found.experiment_id for found in store.client.search_experiments() if is_ours(found)]
    page = f"#/experiments/{experiments[0]}/runs?viewStateShareKey={VIEW}" if len(experiments) == 1 else "#/experiments"
    parent.say(f"MLflow is at http://{_HOST}:{port}/{page} (Ctrl-C stops it)")
    server.serve_forever()
    return None


def _listen(port: str) -> socket.socket:
    try:
        return socket.create_server((_HOST, int(port or _USUAL_PORT)))
    except OSError as error:
        if port:
            raise InputError(f"port {port}: {os.strerror(error.errno or 0)}; give another --port") from error
        return socket.create_server((_HOST, 0))


def _refuse_creation() -> Response | None:
    if request.method in ("GET", "HEAD") or _ALLOWED_POSTS.fullmatch(request.path):
        return None
    refusal = '{"error_code": "PERMISSION_DENIED", "message": "sgp ui shows a record, and creates nothing"}'
    return Response(refusal, 403, mimetype="application/json")


def _add_preferences(response: Response) -> Response:
    if request.path == "/" and response.status_code == 200:
        response.direct_passthrough = False
        response.set_data(response.get_data().replace(b"</head>", _PREFERENCES))
    return response
