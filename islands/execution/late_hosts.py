"""The hosts of a free-running run that begins at once in this process, while further processes start."""

import functools
import math
import signal
import time
from collections import defaultdict
from concurrent.futures import Future
from typing import Any, NamedTuple

from islands.execution.host import Host, IslandSpec, RunSpec
from islands.execution.host_thread import HostThread
from islands.execution.peers import Placement
from islands.execution.scheduler import HostReport
from islands.island import Status

_SECONDS_ALONE = 0.3  # a run that ends sooner starts no process
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}  # a terminal sends them to all, but the driver ends its workers itself
_UNSTARTED = Status(-1, True, 0, 0, math.inf, -1, 0, -1, False, False, "")
_OF_AN_UNSTARTED_HOST: dict[str, Any] = {
    "release": ({}, {}),
    "evaluations_before": 0,
    "fronts": [],
    "last_states": [],
    "closing_rows": {},
    "files": set(),
}

Messages = list[tuple[int, bytes]]  # each with the host that it is for


class LateHosts:
    """Host 0 is in this process. Until another is ready, its islands count as not having begun, as if time were up.

    Messages between hosts travel with the coordinator's calls, which is soon enough for islands that wait for none.
    """

    def __init__(self, count: int) -> None:
        self._count, self._own = count, _RelayedHost()
        self._processes: dict[int, Any] = {}
        self._late: dict[int, tuple] = {}  # the arguments of `start`, for each host that has yet to answer it
        self._starting: dict[int, Future] = {}
        self._mail: dict[int, list[bytes]] = defaultdict(list)
        self._began = math.inf

    def __len__(self) -> int:
        return self._count

    def peers(self) -> list[Any]:
        return [None] * self._count  # each host makes its own

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        if method == "start":
            return self._start(arguments)
        if method == "halt":
            self._end_processes()
            return [self._own.call(method, (), [])[0]]
        if method == "advance":
            self._take_in_ready()
        results = self._call_ready(method, {host: given for host, given in arguments.items() if host not in self._late})
        return [results[host] if host in results else self._unstarted(method, host) for host in arguments]

    def close(self) -> None:
        self._end_processes()
        self._own.thread.close()

    def _start(self, arguments: dict[int, tuple[RunSpec, list[IslandSpec], Placement]]) -> list[HostReport]:
        run, specs, _ = arguments[0]
        self._mail.clear()
        if run.is_replay or run.published_generations or specs[0].state:  # then every island has a past
            self._late = {}
            return list(self._call_ready("start", dict(arguments)).values())
        self._late = {host: given for host, given in arguments.items() if host}
        first, self._began = self._call_ready("start", {0: arguments[0]})[0], time.monotonic()
        return [first, *(self._unstarted("start", host) for host in self._late)]

    def _take_in_ready(self) -> None:
        if not self._starting and time.monotonic() > self._began + _SECONDS_ALONE:
            self._starting = {host: self._submit(host, "start", given, []) for host, given in self._late.items()}
        for host in [host for host, reply in self._starting.items() if reply.done()]:
            self._starting.pop(host).result()
            del self._late[host]

    def _call_ready(self, method: str, arguments: dict[int, tuple]) -> dict[int, Any]:
        mail = {host: self._mail.pop(host, []) for host in arguments}
        sent = {host: self._submit(host, method, given, mail[host]) for host, given in arguments.items() if host}
        replies = {0: self._own.call(method, arguments[0], mail[0])} if 0 in arguments else {}
        replies |= {host: reply.result() for host, reply in sent.items()}
        for _, messages in replies.values():
            for host, message in messages:
                self._mail[host].append(message)
        return {host: result for host, (result, _) in replies.items()}

    def _submit(self, host: int, *call: Any) -> Future:
        if host in self._processes:
            return self._processes[host].submit(_call, *call)
        from islands.execution.processes import new_process  # joblib is slow to import

        process = self._processes[host] = new_process(_ignore_stop_signals)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)  # which it inherits for as long as it imports
        try:
            return process.submit(_call, *call)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _unstarted(self, method: str, host: int) -> Any:
        if method not in ("start", "advance", "cut_back"):
            return _OF_AN_UNSTARTED_HOST[method]
        islands = len(self._late[host][1])
        return HostReport([_UNSTARTED] * islands, [0.0] * islands, -1, True, {}, None, -1)

    def _end_processes(self) -> None:
        self._starting.clear()
        while self._processes:
            self._processes.popitem()[1].shutdown(kill_workers=True)


class _RelayedHost:
    """A host that gets its messages with each call, and returns those that it sends."""

    def __init__(self) -> None:
        self.thread = HostThread(Host())
        self._sent: Messages = []

    def call(self, method: str, arguments: tuple, received: list[bytes]) -> tuple[Any, Messages]:
        if method == "start":
            *others, placement = arguments
            peers = [_Relay(host, self._sent) for host in range(len(placement.peers))]
            arguments = *others, placement._replace(peers=peers)
        for message in received:
            self.thread.deliver(message)
        result = self.thread.call(method, arguments)
        return result, [self._sent.pop(0) for _ in range(len(self._sent))]


class _Relay(NamedTuple):
    """The `Peer` that only notes a message."""

    host: int
    sent: Messages

    def send(self, method: str, *arguments: Any) -> Future:
        self.sent.append((self.host, arguments[0]))
        reply: Future = Future()
        reply.set_result(None)
        return reply


_own_host = functools.cache(_RelayedHost)


def _call(method: str, arguments: tuple, received: list[bytes]) -> tuple[Any, Messages]:
    return _own_host().call(method, arguments, received)


def _ignore_stop_signals() -> None:
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
