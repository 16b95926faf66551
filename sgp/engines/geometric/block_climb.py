"""The hill climber's steps on Boolean programs and classifiers: each writes one class to a block of inputs."""

import itertools
import math

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.geometric import block_steps
from sgp.engines.geometric.ancestry import FIRST, NOBODY, chained, lowered
from sgp.engines.geometric.climb import GeometricClimb
from sgp.engines.geometric.occupancy import StuckDetector, occupancy
from sgp.engines.geometric.representation import OUTPUTS, GeometricRepresentation, records_of
from sgp.errors import InputError
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, lower
from sgp.programs.leaves import input_leaves
from sgp.search.search import Search
from sgp.semantic.blocks import labels_of, layout_of
from sgp.semantic.diagrams import diagram
from sgp.semantic.forcing import ForcingOperators

_LONGEST_STRIDE = 1 << 16
_STRIDE_OPERATIONS = 1 << 25
MOST_WORDS = 1 << 24  # in the writes of one program
_MOST_SETS, _MOST_ENTRIES = 4096, 1 << 20  # up to which varying blocks are listed, to tell whether a run is stuck
_UNMERGED_WRITES = 64


class BlockWrites(GeometricRepresentation):
    """A program is a founder and a list of writes, and its size is the number of writes that are held.

    Its row of the column `OUTPUTS` says which training rows it gets wrong.
    """

    operators: ForcingOperators
    problem: FiniteValuedProblem

    def __init__(self, operators: ForcingOperators, problem: FiniteValuedProblem, island: int) -> None:
        super().__init__(operators, problem, island)
        self.form = f"writes to blocks {operators.blocks.digest}"

    def sizes_of(self, programs: Forest) -> np.ndarray:
        return np.zeros(len(programs))

    def outputs_of(self, programs: Forest) -> np.ndarray:
        return self.problem.by_row(self.problem.vectors(programs)) != self.problem.target

    def graph(self, record: int) -> Graph:
        founder, writes = self.founder_and_writes(record)
        blocks, founders = self.operators.blocks, self.ancestry.contents(np.array([founder]))
        if blocks.are_disjoint:
            writes = np.sort(writes, axis=0) if blocks.width == 1 else writes[np.lexsort(writes.T)]
            cells = blocks.sets[0, ::-1], blocks.digits(writes)[:, ::-1], labels_of(writes)  # the last digit leads
            return diagram(self.operators.logic, *cells, lower(founders))
        mutants = self.operators.forced(input_leaves(np.full(len(writes), self.inputs)), writes)
        return lowered(chained(NOBODY, 0, 1 + len(writes)), Forest.joined([founders, mutants]), self.inputs)

    def founder_and_writes(self, record: int) -> tuple[int, np.ndarray]:
        """Returns the record of a program's founder, and its last write to each block."""
        records, line, blocks = self.ancestry.records, [record], self.operators.blocks
        while (parent := int(records[line[-1], FIRST])) != NOBODY:
            line.append(parent)
        writes = self.ancestry.contents(np.array(line[-2::-1], np.int64)).compact().words
        return line[-1], block_steps.last_writes(blocks.layout, writes.reshape(-1, blocks.width))

    def with_writes(self, record: int, writes: np.ndarray) -> int:
        """Returns the record of a program after further writes."""
        if not len(writes):
            return record
        contents = Forest(writes.reshape(-1), np.array([0]), np.array([writes.size]))
        return int(self.ancestry.add(np.array([[record, NOBODY]]), contents)[0])


class BlockClimb(GeometricClimb):
    """Finds the training rows in each drawn block, and so a mutant's error, without running any program."""

    representation: BlockWrites

    def __init__(self, representation: BlockWrites, stops_when_stuck: bool) -> None:
        super().__init__(representation, stops_when_stuck)
        problem, blocks = representation.problem, representation.operators.blocks
        self._blocks, self._labels = blocks, problem.train.labels
        self._merged = 0  # the writes that were held after the last merge
        self._detector: StuckDetector | None
        if len(blocks.sets):
            self._loop, self._index = (
                block_steps.climb_on_sets,
                occupancy(blocks.layout, blocks.sets, problem.train.cases),
            )
            self._detector = StuckDetector(self._index, self._labels, blocks.layout)
            cost = problem.train_rows // problem.values**blocks.variables + blocks.width
        else:
            self._loop, self._index = block_steps.climb_on_varying, (_matches(problem),)  # type: ignore[assignment]
            self._detector = _varying_detector(problem, blocks.variables) if blocks.kind == "varying" else None
            cost = problem.train_rows + representation.inputs
        self.stride = max(1, min(_LONGEST_STRIDE, _STRIDE_OPERATIONS // cost))

    def set_up(self, search: Search) -> None:
        search.population.add_column(OUTPUTS, bool, self._labels.shape)
        self._writes = np.empty((min(self.stride, search.settings.steps), self._blocks.width), np.int64)

    def climb(self, search: Search, planned: int, steps: int) -> None:
        parent, writes, accepts_ties = search.population, self._writes[:steps], search.settings.neutral_drift
        climber = parent.columns[OUTPUTS][0], int(parent.errors[0]), accepts_ties, writes, search.rng
        error, kept, best, kept_at_best = self._loop(self._blocks.layout, self._labels, *climber, *self._index)
        parent.errors[0] = error
        is_champion = search.evaluator.count(steps, steps, max(best, 0), float(error), None if error else max(best, 0))
        if kept or is_champion:
            record = self.representation.with_writes(int(records_of(parent)[0]), writes[:kept_at_best])
            if is_champion:
                self._crown(search, record)
            self._move_to(
                search, self.representation.with_writes(record, writes[kept_at_best:kept]), parent.sizes[0] + kept
            )
            self._look_ahead(search)
        if accepts_ties and parent.sizes[0] > 2 * self._merged + _UNMERGED_WRITES:
            self._merge(search)

    def prospects(self, search: Search) -> tuple[bool, bool]:
        if not self._detector or not search.population.errors[0]:
            return False, True
        can_improve = self._detector.can_improve(wrong := search.population.columns[OUTPUTS][0])
        can_drift = search.settings.neutral_drift and not self._blocks.are_disjoint
        return not (can_improve or can_drift) or self._detector.is_doomed(wrong), can_improve

    def end_generation(self, search: Search) -> None:
        super().end_generation(search)
        if not search.generation:
            founder = search.population
            census = self._detector.census(founder.columns[OUTPUTS][0]) if self._detector else (None,) * 5
            search.rows["starts"].append((int(founder.errors[0]), self._blocks.variables, *census))

    def after_immigration(self, search: Search, places: np.ndarray) -> None:
        self._merged = max(self._merged, int(search.population.sizes[0]) // 2)
        super().after_immigration(search, places)

    def state(self) -> Arrays:
        return {"merged": np.array([self._merged])}

    def restore(self, search: Search, state: Arrays) -> None:
        self._merged = state["merged"].item()
        super().restore(search, state)

    def _merge(self, search: Search) -> None:
        """Forgets writes that were overwritten. Without ties there are few, since each write lowers the error."""
        founder, writes = self.representation.founder_and_writes(int(records_of(search.population)[0]))
        if writes.size > MOST_WORDS:
            raise InputError(
                f"the climber's program has grown to {len(writes):,} blocks, nearly all without a training row; "
                "set engine.accept_ties=false, or fix fewer variables"
            )
        self._merged = len(writes)
        self._move_to(search, self.representation.with_writes(founder, writes), len(writes))


def _matches(problem: FiniteValuedProblem) -> np.ndarray:
    """Returns, for each input and value, a bit for each row that has that value there."""
    cases = np.pad(problem.train.cases, ((0, 0), (0, -problem.train_rows % 64)))
    by_value = [np.packbits(cases == value, axis=1, bitorder="little") for value in range(problem.values)]
    return np.stack(by_value, axis=1).view("<i8")


def _varying_detector(problem: FiniteValuedProblem, variables: int) -> StuckDetector | None:
    inputs = len(problem.input_names)
    if (count := math.comb(inputs, variables)) > _MOST_SETS or count * problem.train_rows > _MOST_ENTRIES:
        return None
    sets, layout = (
        np.array(list(itertools.combinations(range(inputs), variables))),
        layout_of(problem, variables, count),
    )
    return StuckDetector(occupancy(layout, sets, problem.train.cases), problem.train.labels, layout)
