"""An island on a host: how far it has come, and how to take it back to an earlier generation."""

import math
import time
from collections import defaultdict
from collections.abc import Callable

from islands.execution import in_transit
from islands.execution.mailbox import Arrival, Mailbox
from islands.island import Rows, State
from islands.island_kinds import AnyIsland

_WORK_BETWEEN_SNAPSHOTS = 100  # times what a snapshot takes, so that snapshots cost 1% of the time
_MOST_SNAPSHOTS = 16
_SECONDS_BETWEEN_RETURNS = 60  # a host usually goes back only for a checkpoint


class HostedIsland:
    """An island that may run ahead of the others, and so keeps snapshots and the migrants that came after them.

    `clock` is the generation that it has reached. That of an island which has finished goes on, with nothing to do.
    """

    def __init__(
        self, build: Callable[[], AnyIsland], state: State | None, mailbox: Mailbox, may_run_ahead: bool
    ) -> None:
        self._build, self.mailbox, self._may_run_ahead = build, mailbox, may_run_ahead
        self.island = self._restored(state)
        self.clock = self._last_begun = self.island.generation
        self.seconds = 0.0  # since the host's last report
        self._snapshots: dict[int, State | None] = {self.clock: state} if may_run_ahead else {}  # in rising order
        self._admitted: dict[int, list[Arrival]] = {}  # by the generation after which they arrived
        self._seconds_to_snapshot = 0.0
        for source, sent, batch in in_transit.from_arrays(state or {}):
            mailbox.put(source, sent, batch)

    def step(self, rows: Rows, arrivals: list[Arrival]) -> bool:
        """Makes the next generation. Returns False if the budget allowed only part of it, or none."""
        self._last_begun = self.clock + 1
        if arrivals and self._may_run_ahead:
            self._admitted[self.clock] = arrivals
        is_whole = _step(self.island, rows, arrivals)
        self.clock += is_whole
        return is_whole

    def count_time(self, seconds: float, islands_on_host: int) -> None:
        """Adds the time of some steps, and takes a snapshot if one is due.

        Large states are taken more often, by Young's (1974) rule, since repeating the work would cost more.
        """
        self.seconds += seconds
        self._seconds_to_snapshot -= seconds
        if self._may_run_ahead and self._seconds_to_snapshot < 0 and self.clock == self._last_begun:
            began = time.thread_time()
            self._snapshots[self.clock] = self.island.state()
            cost = time.thread_time() - began
            best = math.sqrt(2 * cost * _SECONDS_BETWEEN_RETURNS / islands_on_host)
            self._seconds_to_snapshot = min(_WORK_BETWEEN_SNAPSHOTS * cost, best)
            if len(self._snapshots) > _MOST_SNAPSHOTS:  # the one that leaves the smallest gap goes
                kept = list(self._snapshots)
                del self._snapshots[kept[min(range(1, len(kept) - 1), key=lambda at: kept[at + 1] - kept[at - 1])]]

    def island_at(self, generation: int) -> AnyIsland:
        """Returns the island as it was after that generation. If it has gone on, a copy is brought there."""
        if self._last_begun <= generation:
            return self.island
        island = self._restored(self._snapshots[self._last_snapshot(generation)])
        while island.generation < generation:
            if not _step(island, defaultdict(list), self._admitted.get(island.generation, [])):
                break
        return island

    def cut_back(self, generation: int) -> None:
        """Undoes all that the island did after that generation."""
        self.island = self.island_at(generation)
        self.clock, self._last_begun = min(self.clock, generation), min(self._last_begun, generation)

    def state_at(self, generation: int) -> tuple[int, State]:
        """Returns its evaluations and its state after that generation, with the migrants then on their way to it.

        Those that leave after that very generation are left out, since their sources choose them again on resuming.
        """
        later = [each for arrived, own in self._admitted.items() if arrived >= generation for each in own]
        travelling = [each for each in later + self.mailbox.contents() if each.sent < generation]
        island = self.island_at(generation)
        return island.status.evaluations, island.state() | in_transit.as_arrays(travelling)

    def forget_before(self, generation: int) -> None:
        """Frees what only a return to an earlier generation would need."""
        if generation > self._last_begun:  # it has finished for good
            self._admitted.clear()
            self.mailbox.clear()
        if self._may_run_ahead:
            first = self._last_snapshot(generation)
            self._snapshots = {at: state for at, state in self._snapshots.items() if at >= first}
            self._admitted = {at: own for at, own in self._admitted.items() if at >= first}

    def oldest_migrants(self) -> int:
        """Returns the generation in which the oldest migrants left that it may yet admit, or admit again."""
        held = [self.mailbox.contents(), *self._admitted.values()]
        return min((each.sent for own in held for each in own), default=self.clock)

    def _last_snapshot(self, generation: int) -> int:
        return max(at for at in self._snapshots if at <= generation)

    def _restored(self, state: State | None) -> AnyIsland:
        island = self._build()
        if state:  # a snapshot may be used again, so the island must not write into it
            island.restore({name: array.copy() for name, array in state.items()} if self._may_run_ahead else state)
        return island


def _step(island: AnyIsland, rows: Rows, arrivals: list[Arrival]) -> bool:
    return island.step(rows, {source: batch for source, _, batch in arrivals} if arrivals else None)
