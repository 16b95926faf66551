"""A Ray cluster over the nodes of a SLURM allocation.

The batch process holds the head, and starts `serve_as_member` on each other node with srun. They talk over srun's
pipes: a member says at which address it sees the first node, is sent the head's port and the token, and says when it
has joined. So no name is looked up, no port is fixed, and the token reaches no shared disk.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from islands.clusters.cores import granted_cores
from islands.clusters.node import NodeSpec, encode, ray_node
from islands.clusters.settings import Local, Ray

_TAG = "sgp-member "  # marks our lines, since a site's task prolog may print too


@contextmanager
def allocation_cluster(member_command: list[str]) -> Iterator[Local | Ray]:
    """Starts Ray on every node of this job, and yields the cluster settings with which to join it.

    `member_command` is the command line that calls `serve_as_member`.
    """
    members = int(os.environ["SLURM_JOB_NUM_NODES"]) - 1
    if not members:
        yield Local()
        return
    srun = [
        "srun",
        f"--nodes={members}",
        f"--ntasks={members}",
        f"--exclude={os.environ['SLURMD_NODENAME']}",
        "--cpu-bind=none",
        "--export=ALL",
        "--mpi=none",
        "--kill-on-bad-exit",
    ]
    with subprocess.Popen([*srun, *member_command], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as step:
        assert step.stdin and step.stdout
        host = _replies(step.stdout, members)[0]
        with ray_node(NodeSpec(granted_cores(), host)) as head:
            step.stdin.write(encode(replace(head.spec, head=head.address)))
            step.stdin.flush()
            cores = head.spec.cpus + sum(map(int, _replies(step.stdout, members)))
            print(f"Ray has {cores} cores on {members + 1} nodes, with its head at {head.address}.", flush=True)
            yield head.settings.model_copy(update={"workers": cores})


def serve_as_member() -> None:
    """Keeps a Ray node running on this machine until the batch process closes our standard input."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the batch process gets it too, and saves first
    print(_TAG + os.environ["SLURM_LAUNCH_NODE_IPADDR"], flush=True)
    head_spec = NodeSpec(**json.loads(sys.stdin.readline()))
    assert head_spec.head
    with socket.create_connection((head_spec.host, int(head_spec.head.rpartition(":")[2]))) as route:
        host = route.getsockname()[0]
    with ray_node(replace(head_spec, cpus=granted_cores(), host=host)) as node:
        node.address  # noqa: B018 - waits until the node has joined
        print(f"{_TAG}{node.spec.cpus}", flush=True)
        sys.stdin.read()


def _replies(pipe: IO[bytes], count: int) -> list[str]:
    """Reads one reply from each of `count` members."""
    replies = []
    for line in pipe:
        _, tag, reply = line.decode(errors="replace").partition(_TAG)
        if tag:
            replies.append(reply.strip())
        if len(replies) == count:
            return replies
    raise RuntimeError("a node of the allocation did not join Ray; its error is above")
