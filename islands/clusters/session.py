"""Chooses the Ray to use: the one already connected, a private node, or a cluster that is already running."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from islands.clusters.cores import granted_cores
from islands.clusters.node import NodeSpec, ray_node
from islands.clusters.settings import Local, Ray


@contextmanager
def ray_session(settings: Local | Ray, wanted: int) -> Iterator[int]:
    """Connects to Ray, and yields how many one-CPU actors to create, which is at most `wanted`.

    If this process is already connected, that connection is used and left open.
    """
    is_connected = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    with ExitStack() as stack:
        node = None
        if isinstance(settings, Local) and not is_connected:
            node = stack.enter_context(ray_node(NodeSpec(min(wanted, settings.workers or granted_cores()))))
        from islands.clusters.connection import actor_count, connection  # Ray is imported while the node starts

        if node:
            stack.enter_context(connection(node.settings))
        elif isinstance(settings, Ray) and not is_connected:
            stack.enter_context(connection(settings))
        yield node.spec.cpus if node else actor_count(settings, wanted)
