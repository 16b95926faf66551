"""One island: an engine, its random stream, its share of the budget, and the rows that it adds to the record."""

import math
import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from islands import migration
from islands.lineage import Routes
from islands.migration import Delegation, Reception
from islands.setup import SetupSettings
from sgp.plugins.residents import housing
from sgp.probes import convergence
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.randomness import Stream, stream
from sgp.record.schema import countable, is_users_table
from sgp.search.engine import Arrays, IslandContext
from sgp.search.meter import OutOfBudget, Tally

Rows = dict[str, list[tuple]]  # by table, without the run_id
State = Arrays


class Status(NamedTuple):
    generation: int  # the last one that has evaluations, or -1
    is_whole: bool  # the budget did not cut that generation short
    evaluations: int
    nodes: int
    best_error: float
    best_generation: int
    solved_at: int  # in this island's own evaluations; 0 if not yet
    solved_generation: int
    is_stuck: bool
    has_halted: bool


class _Verdict(NamedTuple):
    """On a list of arrivals."""

    admitted: np.ndarray
    places: np.ndarray
    receptions: list[Reception]


class Island:
    def __init__(
        self, settings: SetupSettings, problem: Problem, seed: int, index: int, probes: Collection[str]
    ) -> None:
        self.index, self._seed, self._settings = index, seed, settings
        self._rng = stream(seed, "island", 0 if settings.islands.shared_stream else index)
        with housing() as self._plugins:
            engine, site = settings.engine_of(index), IslandContext(seed, index, self._rng, ["breeding", *probes])
            self.engine = engine.build(problem.on_island(self._rng), site)
            self._probes = []
            for table in filter(is_users_table, probes):
                from sgp.plugins.probes import UsersProbe

                self._probes.append(UsersProbe(table, engine, problem, seed, index))
        self.meter, self._name = self.engine.meter, settings.engine_of(index).name
        self._lifters = [
            other
            for other in settings.engines
            if other.name != self._name or (self.engine.lifts_own_kind and other != settings.engine_of(index))
        ]
        self._probes_convergence = "convergence" in probes
        self._probes_cpu = "cpu" in probes
        self._routes = Routes.founded_on(index)
        self.champion_route = self._routes[0]
        self.generation = self._best_generation = self._solved_generation = -1
        self._is_whole, self._outlook = True, (False, False)

    @property
    def status(self) -> Status:
        tally = self.meter.tally
        best, solved = (tally.best_error, self._best_generation), (tally.solved_at, self._solved_generation)
        return Status(self.generation, self._is_whole, tally.evaluations, tally.nodes, *best, *solved, *self._outlook)

    def step(self, rows: Rows, arrivals: dict[int, Delegation] | None = None) -> bool:
        """Takes in any arrivals and makes one generation. Returns whether it can go on."""
        meter, tally, engine = self.meter, self.meter.tally, self.engine
        if tally.evaluations >= meter.max_evaluations or (tally.solved_at and self._settings.budget.stop_on_success):
            return False
        if engine.has_halted and self._settings.islands.count == 1:
            return False
        began = time.thread_time() if self._probes_cpu else 0.0
        migrations = self._receive(arrivals) if arrivals else []
        evaluations, nodes, meter.least_recent_error = tally.evaluations, tally.nodes, math.inf
        try:
            engine.next_generation()
            best_error, mean_size = engine.best_error(), engine.mean_size()
        except OutOfBudget:
            if tally.evaluations == evaluations:  # a replay to this point would not have begun the generation
                return False
            self._is_whole = False
            best_error = meter.least_recent_error
            mean_size = engine.mean_size_when_cut(tally.evaluations - evaluations, tally.nodes - nodes)
        self.generation, self._outlook = self.generation + 1, (engine.is_stuck, engine.has_halted)
        if tally.best_at > evaluations:
            self._best_generation = self.generation
            self.champion_route = self._routes[engine.line_of(tally.best_at - evaluations - 1)]
        if tally.solved_at > evaluations:
            self._solved_generation = self.generation
        rows["generations"].append((self.index, self.generation, tally.evaluations, best_error, mean_size))
        rows["migrations"] += migrations
        if self._probes_cpu:
            rows["cpu"].append((self.index, self.generation, time.thread_time() - began))
        if self._is_whole and self._probes_convergence:
            engine.rows["convergence"] = convergence.rows(engine.graphs())
        users = {probe.table: probe.rows(engine, self.generation) for probe in self._probes if self._is_whole}
        for table, measured in (engine.rows | users).items() if self._is_whole else ():
            rows[table] += [(self.index, self.generation, *row) for row in measured]
        return self._is_whole

    def emigrants(self) -> Delegation:
        """Choosing them has a stream of its own, so it changes nothing here."""
        errors, islands = self.engine.errors, self._settings.islands
        rng = stream(self._seed, "emigrants", self.index, self.generation)
        chosen = migration.emigrants(islands.emigrants, errors, islands.migrants_from(len(errors)), rng)
        routes = [self._routes[line] for line in self.engine.lines[chosen]]
        programs = migration.programs(self.engine, chosen, self._lifters) if self._lifters else []
        return Delegation(self.engine.emigrants(chosen), routes, self._name, programs)

    def requests(self, arrivals: dict[int, Delegation]) -> dict[int, Arrays]:
        """What the engine needs from each source, for the arrivals that the next step will admit."""
        natives = {source for source in arrivals if migration.is_native(self.engine, self._name, arrivals[source])}
        if all(arrivals[source].party.is_whole for source in natives):
            return {}
        groups = _by_source(arrivals, self._verdict(arrivals, self._rng.copy()))
        return self.engine.request({at: (arrivals[at].party, members) for at, members, *_ in groups if at in natives})

    def state(self) -> State:
        tally = self.meter.tally
        counts = [self.generation, self._best_generation, self._solved_generation]
        counts += [tally.evaluations, tally.nodes, tally.best_at, tally.solved_at]
        own = {"rng": self._rng.copy(), "counts": np.array(counts), "best_error": np.array([tally.best_error])}
        for plugin in self._plugins:
            own |= plugin.state()
        return {**own, "champion_route": self.champion_route, "routes": self._routes.packed(), **self.engine.state()}

    def restore(self, state: State) -> None:
        self.generation, self._best_generation, self._solved_generation, *counts = state["counts"].tolist()
        evaluations, nodes, best_at, solved_at = counts
        self.meter.tally = Tally(evaluations, nodes, state["best_error"].item(), best_at, solved_at)
        self._rng[:] = state["rng"]
        self._routes, self.champion_route = Routes.unpacked(state["routes"]), state["champion_route"]
        for plugin in self._plugins:
            plugin.restore(state)
        self.engine.restore(state)
        self._outlook = self.engine.is_stuck, self.engine.has_halted

    def _verdict(self, arrivals: dict[int, Delegation], rng: Stream) -> _Verdict:
        engine = self.engine
        errors = np.concatenate([engine.errors_of(migrants.party) for migrants in arrivals.values()])
        receptions: list[Reception] = [None] * len(errors)
        if len(self._settings.engines) > 1:
            receptions = [each for party in arrivals.values() for each in migration.received(engine, self._name, party)]
        eligible = np.flatnonzero([not isinstance(reception, str) for reception in receptions])
        policy = "worst_if_better" if engine.admits_only_better else self._settings.islands.replacement
        admitted, places, surplus = migration.placement(policy, engine.errors, engine.elites, errors[eligible], rng)
        for arrival in eligible[surplus].tolist():
            receptions[arrival] = "no room"
        return _Verdict(eligible[admitted], places, receptions)

    def _receive(self, arrivals: dict[int, Delegation]) -> list[tuple]:
        engine, verdict = self.engine, self._verdict(arrivals, self._rng)
        displaced = dict(zip(verdict.admitted.tolist(), engine.sizes()[verdict.places].tolist(), strict=True))
        for source, members, places, first in _by_source(arrivals, verdict):
            party = arrivals[source].party
            if verdict.receptions[first + members[0]] is None:
                engine.admit(party, members, places)
            else:
                engine.settle(
                    Forest.of([verdict.receptions[first + at] for at in members]), party.errors[members], places
                )
        routes = [route for migrants in arrivals.values() for route in migrants.routes]
        arrived = [routes[arrival] for arrival in verdict.admitted]
        self._routes.relabel(engine.lines, verdict.places, arrived, self.index, self.generation + 1)
        everyone = [
            (source, error, countable(size))
            for source, (party, *_) in arrivals.items()
            for error, size in zip(party.errors.tolist(), party.sizes.tolist(), strict=True)
        ]
        refusals = [each if isinstance(each, str) else "not better" for each in verdict.receptions]
        return [
            (self.generation, source, self.index, True, None, error, size, countable(displaced[arrival]))
            if arrival in displaced
            else (self.generation, source, self.index, False, refusal, error, size, None)
            for arrival, ((source, error, size), refusal) in enumerate(zip(everyone, refusals, strict=True))
        ]


def _by_source(arrivals: dict[int, Delegation], verdict: _Verdict) -> Iterator[tuple[int, np.ndarray, np.ndarray, int]]:
    """Each source that has members admitted, with those members, their places, and the number of its first arrival."""
    first = 0
    for source, migrants in arrivals.items():
        members = verdict.admitted - first
        if (is_theirs := (members >= 0) & (members < len(migrants.routes))).any():
            yield source, members[is_theirs], verdict.places[is_theirs], first
        first += len(migrants.routes)
