"""The hill climber on Boolean programs and classifiers.

Its program is a founder and a list of writes. Its vector says which rows are wrong, and its size is the writes held.
"""

import itertools
import math

import numpy as np

from sgp.core.context import Arrays, IslandContext
from sgp.errors import InputError
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, lower
from sgp.programs.leaves import input_leaves
from sgp.search.migration import Migrants
from sgp.semantic import block_steps
from sgp.semantic.ancestry import FIRST, NOBODY, chained, lowered
from sgp.semantic.blocks import labels_of, layout_of
from sgp.semantic.climber import Climber
from sgp.semantic.diagrams import diagram
from sgp.semantic.forcing import ForcingOperators, forcing_operators
from sgp.semantic.occupancy import Outlook, occupancy
from sgp.semantic.settings import ClimberSettings

_LONGEST_STRETCH = 1 << 16
_STRETCH_OPERATIONS = 1 << 25
_MOST_WORDS = 1 << 24  # in the writes of one program
_MOST_SETS, _MOST_ENTRIES = 4096, 1 << 20  # up to which varying blocks are listed, to tell whether a run is stuck
_UNMERGED_WRITES = 64


class BlockClimber(Climber):
    _operators: ForcingOperators

    def __init__(self, settings: ClimberSettings, problem: BaseProblem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        assert isinstance(problem, FiniteValuedProblem)
        self._operators = forcing_operators(settings, problem, site)
        self._blocks = blocks = self._operators.blocks
        self.form, self._labels = f"writes to blocks {blocks.digest}", problem.train.labels
        self.vectors = np.zeros((1, problem.train_rows), bool)
        self._merged = 0  # the writes that were held after the last merge
        self._outlook: Outlook | None = None
        if len(blocks.sets):
            self._loop, self._index = (
                block_steps.climb_on_sets,
                occupancy(blocks.layout, blocks.sets, problem.train.cases),
            )
            self._outlook = Outlook(self._index, self._labels, blocks.layout)
            cost = problem.train_rows // problem.values**blocks.variables + blocks.width
        else:
            self._loop, self._index = block_steps.climb_on_varying, (_matches(problem),)  # type: ignore[assignment]
            self._outlook = _varying_outlook(problem, blocks.variables) if blocks.kind == "varying" else None
            cost = problem.train_rows + self._inputs
        self._stretch = max(1, min(_LONGEST_STRETCH, _STRETCH_OPERATIONS // cost))
        self._writes = np.empty((min(self._stretch, settings.steps), blocks.width), np.int64)

    def _graph(self, record: int) -> Graph:
        founder, writes = self._program(record)
        blocks, founders = self._blocks, self.ancestry.contents(np.array([founder]))
        if blocks.are_disjoint:
            writes = np.sort(writes, axis=0) if blocks.width == 1 else writes[np.lexsort(writes.T)]
            cells = blocks.sets[0, ::-1], blocks.digits(writes)[:, ::-1], labels_of(writes)  # the last digit leads
            return diagram(self._operators.logic, *cells, lower(founders))
        mutants = self._operators.forced(input_leaves(np.full(len(writes), self._inputs)), writes)
        return lowered(chained(NOBODY, 0, 1 + len(writes)), Forest.joined([founders, mutants]), self._inputs)

    def state(self) -> Arrays:
        return {**super().state(), "merged": np.array([self._merged])}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._merged = state["merged"].item()
        self._look_ahead()

    def admit(self, party: Migrants, members: np.ndarray, places: np.ndarray) -> None:
        super().admit(party, members, places)
        self._merged = max(self._merged, int(self._sizes[0]) // 2)
        self._look_ahead()

    def admit_lifted(self, lifted: Forest, errors: np.ndarray, places: np.ndarray) -> None:
        super().admit_lifted(lifted, errors, places)
        self._look_ahead()

    def _as_founders(self, programs: Forest) -> tuple[np.ndarray, np.ndarray]:
        problem = self._problem
        return problem.by_row(problem.vectors(programs)) != problem.target, np.zeros(len(programs))

    def _begin_with(self, founder: Forest) -> None:
        wrong = self.vectors[0] = self._as_founders(founder)[0][0]
        census = self._outlook.census(wrong) if self._outlook else (None,) * 5
        self.rows["starts"].append((int(self.errors[0]), self._blocks.variables, *census))
        self._look_ahead()

    def _climb(self, planned: int, steps: int) -> None:
        before, writes = int(self.errors[0]), self._writes[:steps]
        search = self.vectors[0], before, self._settings.accept_ties, writes, self._rng
        error, kept, best, kept_at_best = self._loop(self._blocks.layout, self._labels, *search, *self._index)
        self.errors[0] = error
        self._append(writes[:kept_at_best])
        if self.evaluator.count(steps, steps, max(best, 0), float(error), None if error else max(best, 0)):
            self._champion = int(self.records[0])
        self._append(writes[kept_at_best:kept])
        if kept:
            self._look_ahead()
        if self._sizes[0] > 2 * self._merged + _UNMERGED_WRITES and self._settings.accept_ties:
            self._merge()

    def _append(self, writes: np.ndarray) -> None:
        if len(writes):
            contents = Forest(writes.reshape(-1), np.array([0]), np.array([writes.size]))
            self.records = self.ancestry.add(np.array([[self.records[0], NOBODY]]), contents)
            self._sizes[0] += len(writes)

    def _merge(self) -> None:
        """Forgets writes that were overwritten. Without ties there are few, since each write lowers the error."""
        self.records[0], writes = self._program(int(self.records[0]))
        if writes.size > _MOST_WORDS:
            raise InputError(
                f"the climber's program has grown to {len(writes):,} blocks, nearly all without a training row; "
                "set engine.accept_ties=false, or fix fewer variables"
            )
        self._sizes[0], self._merged = 0, len(writes)
        self._append(writes)

    def _program(self, record: int) -> tuple[int, np.ndarray]:
        """The founder's record, and the last write to each block."""
        records, line = self.ancestry.records, [record]
        while (parent := int(records[line[-1], FIRST])) != NOBODY:
            line.append(parent)
        writes = self.ancestry.contents(np.array(line[-2::-1], np.int64)).compact().words
        return line[-1], block_steps.last_writes(self._blocks.layout, writes.reshape(-1, self._blocks.width))

    def _look_ahead(self) -> None:
        self.is_stuck = self.has_halted = False
        if self._outlook and self.errors[0]:
            can_improve = self._outlook.can_improve(self.vectors[0])
            can_drift = self._settings.accept_ties and not self._blocks.are_disjoint
            self.is_stuck = not (can_improve or can_drift) or self._outlook.is_doomed(self.vectors[0])
            self.has_halted = self.is_stuck and not can_improve and self._settings.stop_when_stuck


def _matches(problem: FiniteValuedProblem) -> np.ndarray:
    cases = np.pad(problem.train.cases, ((0, 0), (0, -problem.train_rows % 64)))
    by_value = [np.packbits(cases == value, axis=1, bitorder="little") for value in range(problem.values)]
    return np.stack(by_value, axis=1).view("<i8")


def _varying_outlook(problem: FiniteValuedProblem, variables: int) -> Outlook | None:
    inputs = len(problem.input_names)
    if (count := math.comb(inputs, variables)) > _MOST_SETS or count * problem.train_rows > _MOST_ENTRIES:
        return None
    sets, layout = (
        np.array(list(itertools.combinations(range(inputs), variables))),
        layout_of(problem, variables, count),
    )
    return Outlook(occupancy(layout, sets, problem.train.cases), problem.train.labels, layout)
