"""Starts the tracking process and communicates with it.

The request is sent to its standard input, so that no credential is in an argument list. The line FINISH asks it to
catch up and exit. The end of that input, which the death of this process also causes, cancels it. It replies in lines
of JSON.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from islands.clusters.cores import ONE_THREAD
from islands.tracking.layout import RunLayout
from islands.tracking.settings import Mlflow

FINISH = "finish"
TaskName = Literal["follow", "sync", "report", "serve"]

_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # by default fetched from the internet
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    **ONE_THREAD,
}


@dataclass(frozen=True)
class TrackingRequest:
    """What the tracking process is to do, for the record in `out`. A `uri` of None means the embedded store."""

    task: TaskName
    out: str
    uri: str | None = field(repr=False)
    experiment: str | None
    children: bool | None
    subject: str  # the plan to follow, the folder of the report, or the port to serve on
    started: float  # a Unix time

    @classmethod
    def of(cls, task: TaskName, out: Path, settings: Mlflow, subject: str = "") -> "TrackingRequest":
        return cls(task, str(out.resolve()), settings.uri, settings.experiment, settings.children, subject, time.time())

    @property
    def layout(self) -> RunLayout:
        return RunLayout(self.experiment, self.children)


class TrackingProcess:
    """A tracking process that has been started on a request."""

    def __init__(self, request: TrackingRequest) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "islands.tracking"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # MLflow's logs quote the URI
            bufsize=0,
            env={"MLFLOW_HTTP_REQUEST_TIMEOUT": "30", **os.environ, **_ENVIRONMENT},
            process_group=0,  # out of Ctrl-C's reach: it has runs to close afterwards
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self.send(json.dumps(asdict(request)))

    def send(self, line: str) -> None:
        """Sends a line to the process, unless it has been cancelled."""
        if not self._stdin.closed:
            with suppress(BrokenPipeError):  # `wait` reports its death
                self._stdin.write(f"{line}\n".encode())

    def cancel(self) -> None:
        """Asks the process to close its open runs and exit, without logging any backlog."""
        self._stdin.close()

    def wait(self, say: Callable[[str], None]) -> str | None:
        """Passes the process's messages to `say` until it exits. Returns its problem, or None.

        The first Ctrl-C cancels the process, and is raised once it has exited. A second one kills it.
        """
        try:
            return self._listen(say)
        except KeyboardInterrupt:
            self.cancel()
            self._listen(say)
            raise
        finally:
            self._process.kill()
            self._process.wait()
            self._stdin.close()
            self._stdout.close()

    def _listen(self, say: Callable[[str], None]) -> str | None:
        for line in self._stdout:
            reply = json.loads(line)
            if "problem" in reply:
                return reply["problem"]
            say(reply["say"])
        return f"its process ended with status {self._process.wait()}"
