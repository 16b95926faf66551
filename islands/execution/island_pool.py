"""The islands of one run, spread over hosts."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from islands import topology
from islands.execution.host import IslandSpec, Messages
from islands.execution.jobs import Job
from islands.execution.load_balancer import LoadBalancer
from islands.island import State, Status
from islands.migration import MigrantBatch


class Hosts(Protocol):
    """One or more `Host` objects, numbered from 0, in this process or in others."""

    def __len__(self) -> int: ...

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        """Calls a method in parallel on the hosts that `arguments` has keys for. Returns results in that order."""


class IslandPool:
    """Knows which host holds each island of a job, and routes calls and messages to it."""

    def __init__(self, job: Job, hosts: Hosts) -> None:
        islands = job.task.settings.islands
        self.hosts, self._task_and_seed = hosts, (job.task, job.seed)
        self._sources = topology.sources(islands, job.seed)
        self._balancer = LoadBalancer(islands.count, min(len(hosts), islands.count))
        self._update_blocks()

    def start(self, limits: Sequence[float], states: Sequence[State | None]) -> list[Status]:
        """Builds the islands, each with its limit on evaluations and any saved state. Returns their statuses."""
        specs = [
            [IslandSpec(island, self._sources[island], limits[island], states[island]) for island in block]
            for block in self._blocks
        ]
        return self.by_island(
            self.hosts.call("start", {host: (*self._task_and_seed, own) for host, own in enumerate(specs)})
        )

    def call_all(self, method: str, *arguments: Any) -> list[Any]:
        """Calls a method on every host that has islands, and returns a result for each host."""
        return self.hosts.call(method, dict.fromkeys(range(len(self._blocks)), arguments))

    def call_host_of(self, island: int, method: str, *arguments: Any) -> Any:
        """Calls a method on the island's host, with the island as the first argument."""
        return self.hosts.call(method, {self._balancer.host_of[island]: (island, *arguments)})[0]

    def by_island(self, by_host: list[list[Any]]) -> list[Any]:
        """Rearranges a list for each host, with a value for each of its islands, into one list by island."""
        found = dict(zip(itertools.chain(*self._blocks), itertools.chain(*by_host), strict=True))
        return [found[island] for island in range(len(found))]

    def rebalance(self, island_seconds: list[float]) -> None:
        """Moves islands between hosts if that evens out the load. `island_seconds` is each one's time so far."""
        if not (former := self._balancer.moves(island_seconds)):
            return
        leaving, arriving = defaultdict(list), defaultdict(list)
        for island, host in former.items():
            leaving[host].append(island)
        for specs in self.hosts.call("release", {host: (islands,) for host, islands in leaving.items()}):
            for spec in specs:
                arriving[self._balancer.host_of[spec.index]].append(spec)
        self.hosts.call("adopt", {host: (*self._task_and_seed, specs) for host, specs in arriving.items()})
        self._update_blocks()

    def arrivals(self, in_transit: dict[int, MigrantBatch]) -> list[dict[int, MigrantBatch]]:
        """Sorts the migrants in transit by receiving host, and then by source island.

        Some migrants refer to data that only their source holds. Receivers fetch it here, before any source evolves
        further.
        """
        arrivals = [{source: in_transit[source] for source in own if source in in_transit} for own in self._senders]
        if not all(batch.migrants.is_whole for batch in in_transit.values()):
            requests = self.hosts.call("requests", {host: (own,) for host, own in enumerate(arrivals)})
            while supplies := self._deliver("supplies", requests):
                requests = self._deliver("further_requests", supplies)
        return arrivals

    def _deliver(self, method: str, sent: list[Messages]) -> list[Messages]:
        """Passes messages to `method` of their recipients' hosts, and returns the replies.

        `sent` is keyed by sender and then recipient. A host gets them keyed by recipient and then sender.
        """
        by_host: dict[int, Messages] = defaultdict(dict)
        for sender, by_recipient in sorted(item for messages in sent for item in messages.items()):
            for island, message in by_recipient.items():
                by_host[self._balancer.host_of[island]].setdefault(island, {})[sender] = message
        return self.hosts.call(method, {host: (messages,) for host, messages in by_host.items()}) if by_host else []

    def _update_blocks(self) -> None:
        self._blocks = self._balancer.blocks()
        self._senders = [sorted({each for island in block for each in self._sources[island]}) for block in self._blocks]
