"""Starts the feeder and talks to it.

The job goes down its standard input, so no credential is in an argument list. The line FINISH asks it to catch up and
leave; the end of that input, which the death of this process also causes, cancels it. It answers in lines of JSON.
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

from islands.tracking.settings import Mlflow

FINISH = "finish"

_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # by default fetched from the internet
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Job:
    task: Literal["follow", "sync", "report", "serve"]
    out: str
    uri: str | None = field(repr=False)
    experiment: str | None
    children: bool | None
    subject: str  # the plan to follow, the folder of the report, or the port to serve on
    started: float

    @classmethod
    def of(cls, task: Literal["follow", "sync", "report", "serve"], out: Path, how: Mlflow, subject: str = "") -> "Job":
        return cls(task, str(out.resolve()), how.uri, how.experiment, how.children, subject, time.time())


class Feeder:
    def __init__(self, job: Job) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "islands.tracking.feeder"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # MLflow's logs quote the URI
            bufsize=0,
            env={"MLFLOW_HTTP_REQUEST_TIMEOUT": "30", **os.environ, **_ENVIRONMENT},
            process_group=0,  # out of Ctrl-C's reach: it has runs to close afterwards
        )
        assert self._process.stdin and self._process.stdout
        self._orders, self._answers = self._process.stdin, self._process.stdout
        self.tell(json.dumps(asdict(job)))

    def tell(self, line: str) -> None:
        if not self._orders.closed:
            with suppress(BrokenPipeError):  # `wait` reports its death
                self._orders.write(f"{line}\n".encode())

    def cancel(self) -> None:
        self._orders.close()

    def wait(self, say: Callable[[str], None]) -> str | None:
        """Pass on what it says until it leaves. Returns its trouble, if any.

        One Ctrl-C cancels it, and is raised once it has left; a second kills it.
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
            self._orders.close()
            self._answers.close()

    def _listen(self, say: Callable[[str], None]) -> str | None:
        for line in self._answers:
            answer = json.loads(line)
            if "trouble" in answer:
                return answer["trouble"]
            say(answer["say"])
        return f"its feeder ended with status {self._process.wait()}"
