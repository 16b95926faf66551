"""The blocks of inputs that forcing mutations write to (Moraglio, Mambrini and Manzoni 2013).

A write sets the output to one class on a block. It is a few words: the values of the block's variables as digits, with
the number of their set and then the class at the low end of the first word. Where the variables vary from write to
write, every input has a digit, and one more value stands for "any".
"""

import hashlib

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.errors import InputError
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.randomness import Stream, below, permutation, stream

ANY = 255
LABEL_BITS = 8
LABEL_MASK = (1 << LABEL_BITS) - 1
_WORD_RANGE = 1 << 40
# A layout is these numbers, and then the range of each word.
INPUTS, VARIABLES, VALUES, CLASSES, SETS, _BASE, _DIGITS_IN_WORD, RANGES = range(8)
_ANY_NUMBER = -1


class Blocks:
    """The blocks of one kind of mutation, as engine.block names it: how writes are drawn, and what they mean."""

    def __init__(self, kind: str, variables: int | None, problem: FiniteValuedProblem, seed: int) -> None:
        """`sets` has a row of variables for each way of dividing the inputs into blocks, or none if they vary."""
        inputs = len(problem.input_names)
        if kind in ("point", "multiple_size"):
            variables = inputs
        else:
            variables = variables or max(1, min(inputs - 1, (problem.train_rows**2 - 1).bit_length() + 4))
            if variables >= inputs:
                raise InputError(
                    f"engine.block_variables={variables} must be less than the problem's {inputs} inputs; "
                    "fixing them all is engine.block=point"
                )
        count = {"point": 1, "fixed": 1, "alternative": inputs // variables}.get(kind, 0)
        chosen = permutation(stream(seed, "block variables"), inputs)[: count * variables]
        self.kind, self.variables, self.sets = kind, variables, np.sort(chosen.reshape(count, variables))
        self.layout = layout_of(problem, _ANY_NUMBER if kind == "multiple_size" else variables, count)
        self.width = len(self.layout) - RANGES
        self.are_disjoint = count == 1

    @property
    def digest(self) -> str:
        """A text that is equal for blocks whose writes mean the same."""
        return hashlib.sha256(self.layout.tobytes() + self.sets.tobytes()).hexdigest()[:16]

    def drawn(self, count: int, rng: Stream) -> np.ndarray:
        """Returns so many random writes."""
        return _drawn(self.layout, count, rng)

    def digits(self, writes: np.ndarray) -> np.ndarray:
        """Returns the values that writes fix: a column for each variable of a write's set, or for each input."""
        return _digits(self.layout, writes)

    def cubes(self, writes: np.ndarray) -> np.ndarray:
        """Returns the value, or ANY, that each write asks of each input."""
        digits = self.digits(writes)
        if not len(self.sets):
            return np.where(digits == self.layout[VALUES], np.uint8(ANY), digits)
        cubes = np.full((len(writes), self.layout[INPUTS]), ANY, np.uint8)
        cubes[np.arange(len(writes))[:, None], self.sets[(writes[:, 0] >> LABEL_BITS) % len(self.sets)]] = digits
        return cubes


def labels_of(writes: np.ndarray) -> np.ndarray:
    """Returns the class that each write forces."""
    return writes[:, 0] & LABEL_MASK


def layout_of(problem: FiniteValuedProblem, variables: int, sets: int) -> np.ndarray:
    """Returns what kernels need to know of writes that fix so many variables, from so many sets (0 if they vary)."""
    inputs, values = len(problem.input_names), problem.values
    base, digits = (values, variables) if sets else (values + 1, inputs)
    in_word = max(count for count in range(1, 41) if base**count <= _WORD_RANGE)
    ranges = [base ** min(in_word, digits - first) for first in range(0, digits, in_word)]
    ranges[0] *= max(sets, 1)
    return np.array([inputs, variables, values, problem.classes, sets, base, in_word, *ranges])


@helper
def draw_from_sets(layout: np.ndarray, writes: np.ndarray, at: int, rng: Stream) -> None:
    """Fills writes[at] with a random write to a block of one of the fixed sets of variables."""
    writes[uint64(at), 0] = below(rng, layout[RANGES]) << LABEL_BITS | below(rng, layout[CLASSES])
    for word in range(1, writes.shape[1]):
        writes[uint64(at), uint64(word)] = below(rng, layout[uint64(RANGES + word)])


@helper
def draw_varying(layout: np.ndarray, digits: np.ndarray, chosen: np.ndarray, rng: Stream) -> tuple[int, int]:
    """Fills in a digit for each input, and lists the fixed ones (Floyd's method). Returns their number and a class."""
    inputs, free = layout[INPUTS], layout[VALUES]
    count = below(rng, inputs + 1) if layout[VARIABLES] == _ANY_NUMBER else layout[VARIABLES]
    digits[:] = free
    for place in range(count):
        last = inputs - count + place
        variable = below(rng, last + 1)
        chosen[place] = variable = variable if digits[variable] == free else last
        digits[variable] = below(rng, layout[VALUES])
    return count, below(rng, layout[CLASSES])


@helper
def pack(layout: np.ndarray, digits: np.ndarray, set_number: int, label: int, writes: np.ndarray, at: int) -> None:
    """Fills writes[at] with the write that has these digits, this set and this class."""
    for word in range(writes.shape[1]):
        first, number = word * layout[_DIGITS_IN_WORD], 0
        for place in range(min(first + layout[_DIGITS_IN_WORD], len(digits)) - 1, first - 1, -1):
            number = number * layout[_BASE] + digits[place]
        writes[at, word] = number
    writes[at, 0] = (writes[at, 0] * max(layout[SETS], 1) + set_number) << LABEL_BITS | label


@kernel
def _drawn(layout: np.ndarray, count: int, rng: Stream) -> np.ndarray:
    writes = np.empty((count, len(layout) - RANGES), np.int64)
    digits, chosen = np.empty(layout[INPUTS], np.uint8), np.empty(layout[INPUTS], np.int64)
    for at in range(count):
        if layout[SETS]:
            draw_from_sets(layout, writes, at, rng)
        else:
            pack(layout, digits, 0, draw_varying(layout, digits, chosen, rng)[1], writes, at)
    return writes


@kernel
def _digits(layout: np.ndarray, writes: np.ndarray) -> np.ndarray:
    digits = np.empty((len(writes), layout[VARIABLES] if layout[SETS] else layout[INPUTS]), np.uint8)
    base = layout[_BASE]
    for at in range(len(writes)):
        for word in range(writes.shape[1]):
            number = writes[at, word] if word else (writes[at, 0] >> LABEL_BITS) // max(layout[SETS], 1)
            first = word * layout[_DIGITS_IN_WORD]
            for place in range(first, min(first + layout[_DIGITS_IN_WORD], digits.shape[1])):
                number, digits[at, place] = (number >> 1, number & 1) if base == 2 else divmod(number, base)
    return digits
