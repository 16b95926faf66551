"""The hosts of an estimator's run: processes on this machine, which reach each other through Unix sockets."""

import functools
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.managers import BaseManager
from typing import Any, NamedTuple

from islands.execution.host import Host
from islands.execution.host_thread import HostThread
from islands.execution.island_pool import Hosts
from islands.execution.processes import new_process
from islands.execution.worker import InProcessHosts

_own_host = functools.cache(lambda: HostThread(Host()))


class _Manager(BaseManager):
    pass


_Manager.register("host", _own_host, exposed=["deliver", "supply"])


class _SocketPeer(NamedTuple):
    path: str
    key: bytes

    def send(self, method: str, *arguments: Any) -> Future:
        sender, host = _connection_to(self)
        return sender.submit(getattr(host, method), *arguments)


class _ProcessHosts:
    """A host in each single-process executor."""

    def __init__(self, executors: list[Any], peers: list[_SocketPeer]) -> None:
        self._executors, self._peers = executors, peers

    def __len__(self) -> int:
        return len(self._executors)

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        sent = [self._executors[host].submit(_call, method, given) for host, given in arguments.items()]
        return [each.result() for each in sent]

    def peers(self) -> list[_SocketPeer]:
        return self._peers


@contextmanager
def process_hosts(count: int) -> Iterator[Hosts]:
    """Starts `count` hosts."""
    if count == 1:
        yield InProcessHosts()
        return
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))  # a socket's path must be short
        key = secrets.token_bytes()
        peers = [_SocketPeer(f"{folder}/{host}", key) for host in range(count)]
        remove_folder = functools.partial(shutil.rmtree, folder, ignore_errors=True)
        executors = [new_process(functools.partial(_serve, peer), remove_folder) for peer in peers]
        for executor in executors:
            stack.callback(executor.shutdown, kill_workers=True)
        yield _ProcessHosts(executors, peers)


def _serve(peer: _SocketPeer) -> None:
    threading.Thread(target=_Manager(*peer).get_server().serve_forever, daemon=True).start()


def _call(method: str, arguments: tuple) -> Any:
    return _own_host().call(method, arguments)


@functools.cache
def _connection_to(peer: _SocketPeer) -> tuple[ThreadPoolExecutor, Any]:
    manager: Any = _Manager(*peer)
    manager.connect()
    return ThreadPoolExecutor(1), manager.host()
