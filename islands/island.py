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
from sgp.core.context import Arrays, IslandContext
from sgp.plugins.residents import housing
from sgp.probes import convergence
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.randomness import Stream, stream
from sgp.record.schema import countable, is_users_table
from sgp.search.evaluator import EvaluationTotals, OutOfBudget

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
        self, settings: SetupSettings, problem: BaseProblem, seed: int, index: int, probes: Collection[str]
    ) -> None:
        self.index, self._seed, self._settings = index, seed, settings
        self._rng = stream(seed, "island", 0 if settings.islands.shared_stream else index)
        with housing() as self._plugins:
            self.recipe, context = (
                settings.engine_of(index),
                IslandContext(seed, index, self._rng, ["breeding", *probes]),
            )
            self.search = self.recipe.build(problem.on_island(self._rng), context)
            self._probes = []
            for table in filter(is_users_table, probes):
                from sgp.plugins.probes import UsersProbe

                self._probes.append(UsersProbe(table, self.recipe, problem, seed, index))
        self.evaluator, self.migration = self.search.evaluator, self.recipe.build_migration(self.search)
        self._name = self.recipe.name
        self._lifters = [
            other
            for other in settings.engines
            if other.name != self._name or (self.migration.lifts_own_engine and other != self.recipe)
        ]
        self._probes_convergence = "convergence" in probes
        self._probes_cpu = "cpu" in probes
        self._routes = Routes.founded_on(index)
        self.champion_route = self._routes[0]
        self.generation = self._best_generation = self._solved_generation = -1
        self._is_whole, self._outlook = True, (False, False)

    @property
    def status(self) -> Status:
        totals = self.evaluator.totals
        best, solved = (totals.best_error, self._best_generation), (totals.solved_at, self._solved_generation)
        return Status(self.generation, self._is_whole, totals.evaluations, totals.nodes, *best, *solved, *self._outlook)

    def step(self, rows: Rows, arrivals: dict[int, Delegation] | None = None) -> bool:
        """Takes in any arrivals and makes one generation. Returns whether it can go on."""
        evaluator, totals, search = self.evaluator, self.evaluator.totals, self.search
        if totals.evaluations >= evaluator.max_evaluations or (
            totals.solved_at and self._settings.budget.stop_on_success
        ):
            return False
        if search.strategy.has_halted and self._settings.islands.count == 1:
            return False
        began = time.thread_time() if self._probes_cpu else 0.0
        migrations = self._receive(arrivals) if arrivals else []
        evaluations, nodes, evaluator.least_recent_error = totals.evaluations, totals.nodes, math.inf
        try:
            search.next_generation()
            best_error, mean_size = search.best_error(), search.population.mean_size()
        except OutOfBudget:
            if totals.evaluations == evaluations:  # a replay to this point would not have begun the generation
                return False
            self._is_whole = False
            best_error = evaluator.least_recent_error
            mean_size = search.mean_size_when_cut(totals.evaluations - evaluations, totals.nodes - nodes)
        self.generation, self._outlook = self.generation + 1, (search.strategy.is_stuck, search.strategy.has_halted)
        if totals.best_at > evaluations:
            self._best_generation = self.generation
            self.champion_route = self._routes[evaluator.champion_lineage_id]
        if totals.solved_at > evaluations:
            self._solved_generation = self.generation
        rows["generations"].append((self.index, self.generation, totals.evaluations, best_error, mean_size))
        rows["migrations"] += migrations
        if self._probes_cpu:
            rows["cpu"].append((self.index, self.generation, time.thread_time() - began))
        if self._is_whole and self._probes_convergence:
            search.rows["convergence"] = convergence.rows(self.migration.sample_graph())
        users = {probe.table: probe.rows(search, self.generation) for probe in self._probes if self._is_whole}
        for table, measured in (search.rows | users).items() if self._is_whole else ():
            rows[table] += [(self.index, self.generation, *row) for row in measured]
        return self._is_whole

    def emigrants(self) -> Delegation:
        """Choosing them has a stream of its own, so it changes nothing here."""
        errors, islands = self.search.population.errors, self._settings.islands
        rng = stream(self._seed, "emigrants", self.index, self.generation)
        chosen = migration.emigrants(islands.emigrants, errors, islands.migrants_from(len(errors)), rng)
        routes = [self._routes[line] for line in self.search.population.lineage_ids[chosen]]
        programs = migration.programs(self.migration, chosen, self._lifters) if self._lifters else []
        return Delegation(self.migration.emigrants(chosen), routes, self._name, programs)

    def requests(self, arrivals: dict[int, Delegation]) -> dict[int, Arrays]:
        """What the engine needs from each source, for the arrivals that the next step will admit."""
        natives = {source for source in arrivals if migration.is_native(self.migration, self._name, arrivals[source])}
        if all(arrivals[source].party.is_whole for source in natives):
            return {}
        groups = _by_source(arrivals, self._verdict(arrivals, self._rng.copy()))
        return self.migration.request(
            {at: (arrivals[at].party, members) for at, members, *_ in groups if at in natives}
        )

    def state(self) -> State:
        totals = self.evaluator.totals
        counts = [self.generation, self._best_generation, self._solved_generation]
        counts += [totals.evaluations, totals.nodes, totals.best_at, totals.solved_at]
        own = {"rng": self._rng.copy(), "counts": np.array(counts), "best_error": np.array([totals.best_error])}
        for plugin in self._plugins:
            own |= plugin.state()
        return {**own, "champion_route": self.champion_route, "routes": self._routes.packed(), **self.search.state()}

    def restore(self, state: State) -> None:
        self.generation, self._best_generation, self._solved_generation, *counts = state["counts"].tolist()
        evaluations, nodes, best_at, solved_at = counts
        self.evaluator.totals = EvaluationTotals(evaluations, nodes, state["best_error"].item(), best_at, solved_at)
        self._rng[:] = state["rng"]
        self._routes, self.champion_route = Routes.unpacked(state["routes"]), state["champion_route"]
        for plugin in self._plugins:
            plugin.restore(state)
        self.search.restore(state)
        self._outlook = self.search.strategy.is_stuck, self.search.strategy.has_halted

    def _verdict(self, arrivals: dict[int, Delegation], rng: Stream) -> _Verdict:
        errors = np.concatenate([self.migration.errors_of(migrants.party) for migrants in arrivals.values()])
        receptions: list[Reception] = [None] * len(errors)
        if len(self._settings.engines) > 1:
            receptions = [
                each for party in arrivals.values() for each in migration.received(self.migration, self._name, party)
            ]
        eligible = np.flatnonzero([not isinstance(reception, str) for reception in receptions])
        policy = "worst_if_better" if self.search.strategy.keeps_one_parent else self._settings.islands.replacement
        admitted, places, surplus = migration.placement(
            policy, self.search.population.errors, self.migration.elite_count, errors[eligible], rng
        )
        for arrival in eligible[surplus].tolist():
            receptions[arrival] = "no room"
        return _Verdict(eligible[admitted], places, receptions)

    def _receive(self, arrivals: dict[int, Delegation]) -> list[tuple]:
        population, verdict = self.search.population, self._verdict(arrivals, self._rng)
        displaced = dict(zip(verdict.admitted.tolist(), population.sizes[verdict.places].tolist(), strict=True))
        for source, members, places, first in _by_source(arrivals, verdict):
            party = arrivals[source].party
            if verdict.receptions[first + members[0]] is None:
                self.migration.admit(party, members, places)
            else:
                self.migration.admit_lifted(
                    Forest.of([verdict.receptions[first + at] for at in members]), party.errors[members], places
                )
        routes = [route for migrants in arrivals.values() for route in migrants.routes]
        arrived = [routes[arrival] for arrival in verdict.admitted]
        self._routes.relabel(population.lineage_ids, verdict.places, arrived, self.index, self.generation + 1)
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
