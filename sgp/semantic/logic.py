"""The pieces of Boolean and classifier programs: constants, tests of one input, and conjunctions of tests."""

import functools

import numpy as np

from sgp.core.jit import kernel
from sgp.programs.forest import Forest, copy_words
from sgp.programs.parser import parse
from sgp.programs.primitives import primitive
from sgp.programs.value_types import BOOLEAN, ValueType
from sgp.programs.words import constant, symbol
from sgp.semantic.blocks import ANY


class Logic:
    """Makes those pieces. Values and classes are counted from 0 here, and from 1 in a classifier's program."""

    def __init__(self, domain: ValueType, inputs: int, values: int) -> None:
        self.domain, self.values = domain, values
        pairs = [(symbol(index, 0), value) for index in range(inputs) for value in range(values)]
        if domain == BOOLEAN:
            negation = primitive(domain, "not").word
            self._tests = Forest.of([[leaf] if value else [leaf, negation] for leaf, value in pairs])
        else:
            equality = primitive(domain, "eq").word
            self._tests = Forest.of([[leaf, constant(value + 1), equality] for leaf, value in pairs])
        self.truth_values = self.constants(np.array([0, 1] if domain == BOOLEAN else [-1, 0]))

    def constants(self, labels: np.ndarray) -> Forest:
        if self.domain == BOOLEAN:  # which has no constants of its own
            return _truth_values().take(labels)
        return Forest.packed((labels + 1.0).view(np.int64), np.ones(len(labels), np.int64))

    def tests(self, variables: np.ndarray, values: np.ndarray) -> Forest:
        """Returns programs that say whether each variable has its value."""
        return self._tests.take(variables * self.values + values)

    def conjunctions(self, cubes: np.ndarray) -> Forest:
        """Returns a program for each cube, which has a value, or ANY, for each input."""
        tests, truth, both = self._tests, self.truth_values[1], primitive(self.domain, "and").word
        return Forest(*_conjunctions(cubes, self.values, tests.words, tests.starts, tests.ends, truth, both))


@functools.lru_cache(maxsize=64)
def logic_of(domain: ValueType, inputs: int, values: int) -> Logic:
    """Returns the pieces for so many inputs of so many values, which are made once."""
    return Logic(domain, inputs, values)


@functools.cache
def _truth_values() -> Forest:
    return Forest.of([parse(text, BOOLEAN, ["x"]) for text in ("and(x, not(x))", "or(x, not(x))")])


@kernel
def _conjunctions(
    cubes: np.ndarray,
    values: int,
    tests: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    truth: np.ndarray,
    both: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fixed = 0
    for value in cubes.flat:
        fixed += value != ANY
    words = np.empty(4 * fixed + len(truth) * len(cubes), np.int64)
    starts, ends, used = np.empty(len(cubes), np.int64), np.empty(len(cubes), np.int64), 0
    for cube in range(len(cubes)):
        starts[cube] = used
        for variable in range(cubes.shape[1]):
            if cubes[cube, variable] != ANY:
                test, is_later = variable * values + cubes[cube, variable], used > starts[cube]
                used = copy_words(words, used, tests, firsts[test], stops[test])
                words[used] = both
                used += is_later
        if used == starts[cube]:
            used = copy_words(words, used, truth, 0, len(truth))
        ends[cube] = used
    return words[:used], starts, ends
