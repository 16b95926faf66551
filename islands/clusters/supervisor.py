"""The process that starts a Ray node's daemons, and ends them when its standard input closes."""

import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from islands.clusters.node import NodeSpec, kill_session, token_file

_OBJECT_STORE_BYTES = 2 * 2**30  # taken only as it fills; what does not fit goes to disk
_HEAD_CONFIG: dict[str, Any] = {
    "enable_metrics_collection": False,
    "task_events_report_interval_ms": 0,
    "memory_monitor_refresh_ms": 0,  # it would kill our workers for the memory that other jobs take
}


def main(folder: Path) -> None:
    """Reads a `NodeSpec` from standard input, starts the node with its files in `folder`, and prints its address."""
    # SLURM and systemd signal each process of a job. The daemons inherit this mask, so the driver has time to save.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1})
    try:
        spec = NodeSpec(**json.loads(sys.stdin.readline()))
        token_file(folder).touch(mode=0o600)
        token_file(folder).write_text(spec.token)
    except (OSError, ValueError):
        shutil.rmtree(folder)
        raise
    threading.Thread(target=_exit_with_parent, args=(folder,), daemon=True).start()
    with os.fdopen(os.dup(1), "w") as reply:
        os.dup2(2, 1)
        node = _start(spec, folder)
        print(node.gcs_address, file=reply)
    threading.Event().wait()


def _exit_with_parent(folder: Path) -> None:
    os.read(0, 1)
    kill_session(os.getpid())
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _start(spec: NodeSpec, folder: Path) -> Any:
    # Ray is slow to import, and by now this process can already be told to exit.
    from ray._common.utils import get_system_memory
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    class NodeWithoutDashboard(Node):
        def start_api_server(self, **_: Any) -> None:
            """Even when switched off, the dashboard runs for its usage statistics, and everything waits for it."""

    # With this file in its HOME, Ray asks no cloud metadata address who hosts it. Workers get the user's HOME back.
    home = str(Path.home())
    os.environ["HOME"] = str(folder)
    (folder / "ray_bootstrap_config.yaml").write_text("{}")

    memory = get_system_memory()
    parameters = RayParams(
        gcs_address=spec.head,
        node_ip_address=spec.host,
        num_cpus=spec.cpus,
        num_gpus=0,
        memory=memory,
        object_store_memory=min(_OBJECT_STORE_BYTES, memory // 3),
        temp_dir=str(folder / "ray"),  # Ray opens this folder to everyone, so it lies inside a closed one
        env_vars={"HOME": home},
        no_monitor=True,
        include_log_monitor=False,  # type: ignore[arg-type]
        _system_config=None if spec.head else dict(_HEAD_CONFIG),
    )
    return NodeWithoutDashboard(parameters, head=spec.head is None, shutdown_at_exit=False, spawn_reaper=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
