"""The islands of one run, spread over hosts."""

import itertools
import secrets
from collections.abc import Sequence
from typing import Any, Protocol

from islands.execution.host import IslandSpec, RunSpec
from islands.execution.jobs import Job
from islands.execution.load_balancer import LoadBalancer, neighbours_together
from islands.execution.mailbox import RecordedArrivals
from islands.execution.peers import Peer, Placement
from islands.execution.scheduler import HostReport
from islands.island import State, Stop


class Hosts(Protocol):
    """One or more `Host` objects, numbered from 0, in this process or in others."""

    def __len__(self) -> int: ...

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        """Calls a method in parallel on the hosts that `arguments` has keys for. Returns results in that order."""

    def peers(self) -> Sequence[Peer]:
        """Returns the address of each host, if there are several."""


class IslandPool:
    """Knows which host holds each island of a job, and routes calls to it."""

    def __init__(self, job: Job, hosts: Hosts, stops: Sequence[Stop], recorded: RecordedArrivals) -> None:
        islands = job.task.settings.islands
        self._job, self._hosts, self._stops, self._recorded = job, hosts, stops, recorded
        self.host_count = min(len(hosts), islands.count)
        order = neighbours_together(islands, job.seed) if self.host_count > 1 else range(islands.count)
        self.balancer = LoadBalancer(order, self.host_count)

    def start(self, states: Sequence[State | None]) -> list[HostReport]:
        """Builds the islands where the balancer puts them, new or from their states."""
        job, self._blocks = self._job, self.balancer.blocks()
        peers = self._hosts.peers()[: self.host_count] if self.host_count > 1 else []
        attempt, starts = secrets.token_hex(8) if peers else "", {}
        inherited: Sequence[State | None] = job.inherited or [None]
        for host, block in enumerate(self._blocks):
            recorded = self._recorded._replace(
                by_island={island: own for island in block if (own := self._recorded.by_island.get(island))}
            )
            run = RunSpec(job.task, job.seed, job.stops is not None, job.published_generations, recorded)
            specs = [
                IslandSpec(island, self._stops[island], states[island], inherited[island % len(inherited)])
                for island in block
            ]
            starts[host] = run, specs, Placement(attempt, host, self.balancer.host_of, peers)
        return self._hosts.call("start", starts)

    def call_all(self, method: str, *arguments: Any) -> list[Any]:
        """Calls a method on every host that has islands, and returns a result for each host."""
        return self._hosts.call(method, dict.fromkeys(range(self.host_count), arguments))

    def call_host(self, host: int, method: str, *arguments: Any) -> Any:
        return self._hosts.call(method, {host: arguments})[0]

    def call_host_of(self, island: int, method: str, *arguments: Any) -> Any:
        """Calls a method on the island's host, with the island as the first argument."""
        return self.call_host(self.balancer.host_of[island], method, island, *arguments)

    def by_island(self, by_host: list[list[Any]]) -> list[Any]:
        """Rearranges a list for each host, with a value for each of its islands, into one list by island."""
        found = dict(zip(itertools.chain(*self._blocks), itertools.chain(*by_host), strict=True))
        return [found[island] for island in range(len(found))]
