"""Serves MLflow's UI on the embedded store."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from islands.tracking.process import TrackingProcess, TrackingRequest
from islands.tracking.settings import Mlflow
from sgp.errors import InputError
from sgp.record.reader import require_record


def serve(out: Path, port: int | None, say: Callable[[str], None]) -> None:
    """Syncs, and then serves on loopback until Ctrl-C. Without a port, it takes 5000 or else any free one."""
    if port is not None and not 0 <= port < 2**16:
        raise InputError(f"there is no port {port}; give --port a number up to 65535")
    request = TrackingRequest.of("serve", require_record(out), Mlflow(), "" if port is None else str(port))
    with suppress(KeyboardInterrupt):
        if problem := TrackingProcess(request).wait(say):
            raise InputError(f"cannot serve MLflow ({problem})")
