"""Workers and hosts as Ray actors, one to a core."""

import functools
import itertools
import math
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import ray

from islands.execution.actor_class import actor_class, drivers_sgp, results_of
from islands.execution.jobs import Job
from islands.execution.worker import Report, Worker, WorkerLost
from sgp.errors import InputError

_PATIENCE_SECONDS = 20  # for further actors once one is ready, as after the loss of a node
_MOST_DIRECT_CALLS = 16


def team_size(hosts: int) -> int:
    """A Ray call costs its sender far more than a host's message does, so many hosts are reached through a few."""
    return math.isqrt(hosts - 1) + 1 if hosts > _MOST_DIRECT_CALLS else 1


def by_team(arguments: dict[int, tuple], size: int, send: Callable[[int, dict[int, tuple]], Any]) -> list[Any]:
    """`send` takes a team's first host and the team's arguments, and returns a reference to their answers."""
    teams: dict[int, dict[int, tuple]] = defaultdict(dict)
    for host, given in arguments.items():
        teams[host - host % size][host] = given
    replies = results_of([send(leader, team) for leader, team in teams.items()])
    answers = dict(zip(itertools.chain(*teams.values()), itertools.chain(*replies), strict=True))
    return [answers[host] for host in arguments]


def stored(source: Any) -> Callable[[], Any]:
    """Ray sends a stored object to each node once, and the node's actors share its arrays."""
    return functools.partial(ray.get, ray.put(source))


class LaneActors:
    """With one actor, whole runs go to it; with more, each run's islands are spread over them."""

    def __init__(self, size: int, environment: str, is_needed: Callable[[], bool]) -> None:
        core = actor_class()
        self._actors: list[Any] = [core.remote() for _ in range(size)]
        self._environment = environment
        self._spread = Worker(environment, self) if size > 1 else None
        self._is_needed = is_needed

    def wait_until_ready(self) -> None:
        """Every actor passes through here, so a node that joins later, or replaces a lost one, is checked too."""
        waiting = {actor.start.remote(drivers_sgp(), self._environment): actor for actor in self._actors}
        give_up_at = None
        while waiting and self._is_needed() and (give_up_at is None or time.monotonic() < give_up_at):
            ready, _ = ray.wait(list(waiting), num_returns=len(waiting), timeout=0.2)
            if mismatch := next(filter(None, results_of(ready)), None):
                raise InputError(f"{mismatch}; install the same sgp on every node, and start the command again")
            for reference in ready:
                del waiting[reference]
                give_up_at = time.monotonic() + _PATIENCE_SECONDS
        for actor in waiting.values():
            self._actors.remove(actor)
            ray.kill(actor)
        if (size := team_size(len(self))) > 1:
            teams = [list(enumerate(self._actors))[first : first + size] for first in range(0, len(self), size)]
            results_of([leader.lead.remote(dict(others)) for (_, leader), *others in teams])

    def work(self, jobs: list[Job]) -> Report:
        return self._spread.work(jobs) if self._spread else results_of([self._actors[0].work.remote(jobs)])[0]

    def stop(self) -> Report:
        return self._spread.stop() if self._spread else results_of([self._actors[0].stop.remote()])[0]

    def dismiss(self) -> None:
        for actor in self._actors:
            ray.kill(actor)

    def __len__(self) -> int:
        return len(self._actors)

    def call(self, method: str, arguments: dict[int, tuple]) -> list[Any]:
        if not ray.is_initialized():  # an abandoned lane; a call would start a new Ray, on Ray's own defaults
            raise WorkerLost("Ray has shut down")
        return by_team(
            arguments, team_size(len(self)), lambda host, team: self._actors[host].relay.remote(method, team)
        )
