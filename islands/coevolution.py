"""An island with two populations that score each other, and the rows that their champions add to the record."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any, cast

from islands import mixed_engines
from islands.config.checking import checked
from islands.island import Island, Rows, State, Status
from islands.migration import Arrivals, MigrantBatch
from islands.setup import SetupSettings
from sgp.core.context import Arrays
from sgp.core.states import prefixed, under
from sgp.problems.two_sided import TwoSidedProblem
from sgp.randomness import stream
from sgp.record.schema import countable
from sgp.search import coevolution
from sgp.search.coevolution import Member
from sgp.search.evaluator import OutOfBudget
from sgp.search.search import Part, Search

_SECOND = "second side "  # before the names in its state
_HALLS = ("first hall", "second hall")
_FIRST_SIDE_ONLY: dict[str, Any] = {"initial_programs": [], "initial_file": None, "stop": None}


class CoevolvingIsland(Island):
    """The first side's island, which holds another for the second side.

    A generation is one of the first side and then one of the second, from one budget. Each side's migrants go to the
    same side of other islands. The usual tables describe the first side, and `sides` and `hall_of_fame` both.
    """

    def __init__(
        self, settings: SetupSettings, problem: TwoSidedProblem, seed: int, index: int, probes: Collection[str]
    ) -> None:
        super().__init__(settings, problem, seed, index, probes)
        second_seed = int(stream(seed, "second side")[0])
        self._second = _SecondSide(_for_second_side(settings, problem), problem.other_side(), second_seed, index, ())
        self._sides: list[Island] = [self, self._second]
        self._problems = [cast(TwoSidedProblem, side.search.problem) for side in self._sides]
        self._halls: list[list[Member]] = [[], []]
        self._arrivals: Arrivals = {}  # the second side's, in this step
        self.search.parts = *self.search.parts, _SecondTurn(self)

    @property
    def status(self) -> Status:
        """Its best error is that of the last generation, since earlier ones were against other opponents."""
        return super().status._replace(best_error=self.search.best_error()) if self._halls[0] else super().status

    def step(self, rows: Rows, arrivals: Arrivals | None = None) -> bool:
        self._arrivals = {source: batch.second_side for source, batch in (arrivals or {}).items()}
        self._choose_opponents(0)
        return super().step(rows, arrivals)

    def second_turn(self) -> None:
        """Makes the second side's generation, and counts it against the first side's budget."""
        self._close_turn(0)
        self._choose_opponents(1)
        ours, theirs = self.evaluator, self._second.evaluator
        evaluations, nodes = theirs.totals.evaluations, theirs.totals.nodes
        theirs.max_evaluations = evaluations + ours.max_evaluations - ours.totals.evaluations
        theirs.deadline = ours.deadline
        is_whole = self._second.step(defaultdict(list), self._arrivals)
        ours.totals.evaluations += theirs.totals.evaluations - evaluations
        ours.totals.nodes += theirs.totals.nodes - nodes
        if not is_whole:
            raise OutOfBudget
        self._close_turn(1)

    def emigrants(self, destinations: list[int]) -> dict[int, MigrantBatch]:
        first, second = super().emigrants(destinations), self._second.emigrants(destinations)
        return {island: batch._replace(second_side=second[island]) for island, batch in first.items()}

    def state(self) -> State:
        second = prefixed(_SECOND, self._second.state())
        return super().state() | second | _as_arrays(self._halls)

    def restore(self, state: State) -> None:
        super().restore(state)
        self._second.restore(under(_SECOND, state))
        self._halls = [coevolution.hall_from_arrays(state, name) for name in _HALLS]

    def front(self) -> Arrays | None:
        """Returns its halls of fame. A side that never finished a generation sends what it has in their place."""
        if not self.evaluator.totals.evaluations:
            return None
        halls = []
        for side, hall, other in zip(self._sides, self._halls, self._problems[::-1], strict=True):
            program = side.evaluator.champion if len(side.evaluator.champion) else other.next_opponents[0]
            halls.append(hall or [Member(0, self.index, program, side.champion_route)])
        return _as_arrays(halls)

    def _choose_opponents(self, side: int) -> None:
        problem, other = self._problems[side], self._sides[1 - side].search
        rng = stream(self._seed, "opponents", self.index, self.generation + 1, side)
        problem.next_opponents = coevolution.opponents_from(other, self._halls[1 - side], problem, rng)

    def _close_turn(self, side: int) -> None:
        """Puts a side's best program into its hall of fame, and adds its row of `sides`."""
        island, problem = self._sides[side], self._problems[side]
        search, population = island.search, island.search.population
        valid = population.take(population.sizes.nonzero()[0])
        if len(valid):
            best = int(valid.errors.argmin())
            route = island._routes[valid.lineage_ids[best]]
            member = Member(search.generation, self.index, valid.programs[best].copy(), route)
            self._halls[side] = coevolution.with_member(self._halls[side], member, problem.hall_size)
        self.search.rows["sides"].append((problem.side_names[side], search.best_error(), population.mean_size()))


class _SecondSide(Island):
    """Goes on for as long as the first side does, even if its own search asks to stop."""

    def has_finished(self) -> bool:
        return self.evaluator.totals.evaluations >= self.evaluator.max_evaluations


class _SecondTurn(Part):
    """Ends each generation of the first side with one of the second, so that a cut in either cuts the generation."""

    def __init__(self, island: CoevolvingIsland) -> None:
        self._island = island

    def end_generation(self, search: Search) -> None:
        self._island.second_turn()


def champions(problem: TwoSidedProblem, fronts: list[Arrays]) -> tuple[dict[str, Any], Rows]:
    """Holds the master tournament of all islands' halls. Returns columns of the run's row, and further rows."""
    everyone = [[each for front in fronts for each in coevolution.hall_from_arrays(front, name)] for name in _HALLS]
    halls = [coevolution.finalists(members, problem.hall_size) for members in everyone]
    errors, winners = coevolution.master_tournament(cast(TwoSidedProblem, problem.on_island(stream("final"))), halls)
    rows = []
    for side, view in enumerate([problem, problem.other_side()]):
        for place, (generation, island, program, _) in enumerate(halls[side]):
            model, error = view.model(program), float(errors[side][place])
            outcome = error, countable(model.size), place == winners[side], model.caption, model.to_json()
            rows.append((problem.side_names[side], island, generation, *outcome))
    first, second = halls[0][winners[0]], halls[1][winners[1]]
    model = problem.model(first.program)
    columns = {
        "best_error": float(errors[0][winners[0]]),
        "test_error": problem.test_error_of(first.program, second.program),
        "train_rows": problem.train_rows,
        "test_rows": 0,
        "best_size": countable(model.size),
        "best_island": first.island,
        "best_generation": first.generation,
    }
    lineage = list(map(tuple, first.route.tolist()))
    return columns, {"lineage": lineage, "hall_of_fame": rows, "models": [(model.caption, model.to_json())]}


def _for_second_side(settings: SetupSettings, problem: TwoSidedProblem) -> SetupSettings:
    engines = []
    for engine in settings.engines:
        given = engine.model_dump() | _FIRST_SIDE_ONLY | problem.second_engine
        kind = mixed_engines.recipe_for(given)
        engines.append(checked("engine", kind, mixed_engines.known_to(kind, given)))
    return replace(settings, engine=engines[0], engines=engines)


def _as_arrays(halls: list[list[Member]]) -> Arrays:
    return coevolution.hall_as_arrays(halls[0], _HALLS[0]) | coevolution.hall_as_arrays(halls[1], _HALLS[1])
