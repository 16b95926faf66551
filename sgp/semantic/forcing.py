"""Geometric operators on Boolean programs (SGXB, SGMB) and classifiers (SGXP, SGMP), and their block forms."""

import numpy as np

from sgp.core.context import IslandContext
from sgp.errors import InputError
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.programs.forest import Forest
from sgp.programs.primitives import primitive
from sgp.programs.value_types import BOOLEAN
from sgp.randomness import uniforms
from sgp.semantic.blocks import Blocks, labels_of
from sgp.semantic.logic import logic_of
from sgp.semantic.operators import GeometricOperators
from sgp.semantic.settings import GeometricSettings
from sgp.semantic.templates import concatenated, written

_MOST_TABLE_ENTRIES = 1 << 16
_MOST_ENTRIES = 1 << 22  # in all founders together
_AND, _OR, _NOT = (primitive(BOOLEAN, name).word for name in ("and", "or", "not"))


class ForcingOperators(GeometricOperators):
    """For classifiers. Mutation forces one class on a block, and crossover chooses a parent by testing one input."""

    def __init__(self, settings: GeometricSettings, problem: FiniteValuedProblem, island: IslandContext) -> None:
        super().__init__(settings, problem, island)
        self.blocks = Blocks(settings.block, settings.block_variables, problem, island.seed)
        self.logic, self._classes = logic_of(problem.domain, self._inputs, problem.values), problem.classes

    def founders(self, count: int) -> Forest:
        if self._settings.founders == "constant":
            return self.logic.constants(np.zeros(count, np.int64))
        return self._tables(count) if self._settings.founders == "table" else self._first_trees(count)

    def mutated(self, programs: Forest) -> Forest:
        return self.forced(programs, self.blocks.drawn(len(programs), self._rng))

    def forced(self, programs: Forest, writes: np.ndarray) -> Forest:
        """Returns each program with one write made to it."""
        conditions = self.logic.conjunctions(self.blocks.cubes(writes))
        return self._chosen(conditions, self.logic.constants(labels_of(writes)), programs)

    def crossed(self, first: Forest, second: Forest) -> Forest:
        tests = self.logic.tests(self._below(self._inputs, len(first)), self._below(self.logic.values, len(first)))
        return self._chosen(tests, first, second)

    def _first_trees(self, count: int) -> Forest:
        """Returns full decision trees, since a tree of a classifier's functions need not give a class."""
        low, high = self._settings.initial_depth
        trees = []
        for depth in range(low, high + 1):
            level = self._random_classes(len(range(depth - low, count, high - low + 1)) << depth)
            for _ in range(depth):
                level = self.crossed(level.take(slice(0, None, 2)), level.take(slice(1, None, 2)))
            trees.append(level)
        return Forest.joined(trees)

    def _tables(self, count: int) -> Forest:
        values = self.logic.values
        level = self._random_classes(count * values**self._inputs)
        for variable in reversed(range(self._inputs)):
            branches = [level.take(slice(value, None, values)) for value in range(values)]
            level = branches[0]
            for value in range(1, values):
                tests = self.logic.tests(np.full(len(level), variable), np.full(len(level), value))
                level = self._chosen(tests, branches[value], level)
        return level

    def _chosen(self, conditions: Forest, first: Forest, second: Forest) -> Forest:
        return written(self.logic.domain, "if(c, a, b)", c=conditions, a=first, b=second)

    def _random_classes(self, count: int) -> Forest:
        return self.logic.constants(self._below(self._classes, count))

    def _below(self, bound: int, count: int) -> np.ndarray:
        return (uniforms(self._rng, count) * bound).astype(np.int64)


class BooleanOperators(ForcingOperators):
    """Mutation ors or ands a conjunction with the parent, and crossover chooses a parent by a random mask."""

    _endings = Forest.of([[_NOT, _AND], [_OR]])  # of "a and not m" and "a or m"

    def __init__(
        self, settings: GeometricSettings, problem: FiniteValuedProblem, island: IslandContext, has_minterm_masks: bool
    ) -> None:
        super().__init__(settings, problem, island)
        self._minterms = Blocks("multiple_size", None, problem, island.seed) if has_minterm_masks else None

    def forced(self, programs: Forest, writes: np.ndarray) -> Forest:
        conditions = self.logic.conjunctions(self.blocks.cubes(writes))
        return concatenated(programs, conditions, self._endings.take(labels_of(writes)))

    def crossed(self, first: Forest, second: Forest) -> Forest:
        if self._minterms:
            masks = self.logic.conjunctions(self._minterms.cubes(self._minterms.drawn(len(first), self._rng)))
        else:
            masks = self._random_trees(len(first))
        return written(BOOLEAN, "or(and(a, r), and(b, not(r)))", a=first, b=second, r=masks)

    def _first_trees(self, count: int) -> Forest:
        return GeometricOperators._first_trees(self, count)


def forcing_operators(
    settings: GeometricSettings,
    problem: FiniteValuedProblem,
    island: IslandContext,
    individuals: int,
    has_minterm_masks: bool = False,
) -> ForcingOperators:
    """Returns the operators for the problem's type of value, on an island of so many individuals."""
    most = min(_MOST_TABLE_ENTRIES, _MOST_ENTRIES // individuals)
    if settings.founders == "table" and problem.values ** len(problem.input_names) > most:
        raise InputError(f"engine.founders=table is for problems of at most {most:,} possible cases; choose another")
    if problem.domain == BOOLEAN:
        return BooleanOperators(settings, problem, island, has_minterm_masks)
    return ForcingOperators(settings, problem, island)
