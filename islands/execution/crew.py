"""The hosts of one run: which holds each island, and how calls and letters reach it."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from islands import topology
from islands.execution.balance import Balance
from islands.execution.host import Mail, Share
from islands.execution.jobs import Job
from islands.island import State, Status
from islands.migration import Delegation


class Hosts(Protocol):
    """One or more `Host`s, here or in actors."""

    def __len__(self) -> int: ...

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        """Calls the hosts of those numbers at once, and waits for them all."""


class Crew:
    def __init__(self, job: Job, hosts: Hosts) -> None:
        islands = job.task.settings.islands
        self.hosts, self._run = hosts, (job.task, job.seed)
        self._sources = topology.sources(islands, job.seed)
        self._balance = Balance(islands.count, min(len(hosts), islands.count))
        self._note_blocks()

    def start(self, limits: Sequence[float], states: Sequence[State | None]) -> list[Status]:
        shares = [[Share(at, self._sources[at], limits[at], states[at]) for at in block] for block in self._blocks]
        return self.by_island(self.hosts.call("start", {host: (*self._run, own) for host, own in enumerate(shares)}))

    def call_all(self, method: str, *arguments: Any) -> list[Any]:
        return self.hosts.call(method, dict.fromkeys(range(len(self._blocks)), arguments))

    def call_host_of(self, island: int, method: str, *arguments: Any) -> Any:
        return self.hosts.call(method, {self._balance.host_of[island]: (island, *arguments)})[0]

    def by_island(self, by_host: list[list[Any]]) -> list[Any]:
        found = dict(zip(itertools.chain(*self._blocks), itertools.chain(*by_host), strict=True))
        return [found[island] for island in range(len(found))]

    def rebalance(self, island_seconds: list[float]) -> None:
        if not (former := self._balance.moves(island_seconds)):
            return
        leaving, arriving = defaultdict(list), defaultdict(list)
        for island, host in former.items():
            leaving[host].append(island)
        for shares in self.hosts.call("release", {host: (islands,) for host, islands in leaving.items()}):
            for share in shares:
                arriving[self._balance.host_of[share.index]].append(share)
        self.hosts.call("adopt", {host: (*self._run, shares) for host, shares in arriving.items()})
        self._note_blocks()

    def arrivals(self, travelling: dict[int, Delegation]) -> list[dict[int, Delegation]]:
        """By host, and then by source. Islands fetch here what they lack of them, before any source has moved on."""
        arrivals = [{source: travelling[source] for source in own if source in travelling} for own in self._senders]
        if not all(migrants.party.is_whole for migrants in travelling.values()):
            requests = self.hosts.call("requests", {host: (own,) for host, own in enumerate(arrivals)})
            while supplies := self._deliver("supplies", requests):
                requests = self._deliver("further_requests", supplies)
        return arrivals

    def _deliver(self, method: str, sent: list[Mail]) -> list[Mail]:
        by_host: dict[int, Mail] = defaultdict(dict)
        for sender, letters in sorted(item for mail in sent for item in mail.items()):
            for island, letter in letters.items():
                by_host[self._balance.host_of[island]].setdefault(island, {})[sender] = letter
        return self.hosts.call(method, {host: (mail,) for host, mail in by_host.items()}) if by_host else []

    def _note_blocks(self) -> None:
        self._blocks = self._balance.blocks()
        self._senders = [sorted({each for island in block for each in self._sources[island]}) for block in self._blocks]
