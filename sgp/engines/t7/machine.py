"""RunResults T7 programs up to a step limit.

A run halts when it has executed the last instruction, so a jump in that place does nothing. Only a repeat of the whole
state (place, overflow flag and memory) proves a loop; Brent's method finds one without storing the states.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.engines.t7 import code
from sgp.engines.t7.code import ADDRESSES, DATA_BITS, MEMORY_BITS, OPCODE, PLACE, A, B, C, field_of, place_bits
from sgp.programs.forest import Forest, longest

OUTCOMES = ["halted with no repeat", "halted after a repeat", "proved to loop", "undecided"]
HALTED_AT_ONCE, HALTED_LATER, LOOPS, UNDECIDED = range(4)
MEMORY_BYTES = MEMORY_BITS // DATA_BITS
_BYTE = (1 << DATA_BITS) - 1

Memory = tuple[int, int]  # bits 0 to 63 and bits 32 to 95, so that any word lies within one of them


class RunResults(NamedTuple):
    """How some runs ended. Each array has the shape (programs, cases)."""

    outcomes: np.ndarray
    steps: np.ndarray  # until it halted or its loop was proved, or the limit
    visited: np.ndarray  # the different instructions that it executed
    outputs: np.ndarray  # the last byte of memory when it halted, or else at the step limit

    @property
    def halted(self) -> np.ndarray:
        return self.outcomes <= HALTED_LATER


def run(
    programs: Forest, memory: np.ndarray, limit: int, place: np.ndarray | int = 0, flag: np.ndarray | int = 0
) -> RunResults:
    """Runs each program on each case, from `place`, `flag` and the bytes `memory[programs or 1, cases, 12]`."""
    low, high = (
        np.ascontiguousarray(half, np.uint8).view("<i8")[..., 0] for half in (memory[..., :8], memory[..., 4:])
    )
    beginnings = np.empty((*low.shape, 4), np.int64)
    for column, part in enumerate((place, flag, low, high)):
        beginnings[..., column] = part
    return RunResults(*_run_all(programs.words, programs.starts, programs.ends, beginnings, limit))


@kernel
def _run_all(words: np.ndarray, starts: np.ndarray, ends: np.ndarray, beginnings: np.ndarray, limit: int) -> np.ndarray:
    results = np.empty((4, len(starts), beginnings.shape[1]), np.int32)
    visitor, number = np.zeros(longest(starts, ends), np.int64), 0
    for index in range(len(starts)):
        program = words[starts[index] : ends[index]]
        bits = place_bits(len(program))
        for case in range(beginnings.shape[1]):
            begun, number = beginnings[index % len(beginnings), case], number + 1
            ended = _run(program, bits, (begun[0], begun[1], (begun[2], begun[3])), limit, visitor, number)
            for column in range(4):
                results[column, index, case] = ended[column]
    return results


@helper
def _run(program: np.ndarray, bits: int, state: tuple, limit: int, visitor: np.ndarray, number: int) -> tuple:
    """Returns the fields of `RunResults`. `visitor` has the number of the last run to execute each instruction."""
    saved, saved_at, outcome, ended_at = state, 0, UNDECIDED, limit
    steps = visited = 0
    while steps < limit:
        place = state[0]
        visited += visitor[uint64(place)] != number
        visitor[uint64(place)], steps = number, steps + 1
        state = _execute(program[uint64(place)], len(program), bits, *state)
        if place == len(program) - 1:
            outcome, ended_at = HALTED_AT_ONCE if visited == steps else HALTED_LATER, steps
            break
        if outcome == LOOPS:
            continue
        if state == saved:  # whole turns of the loop change nothing, so only a part of one is left to run
            outcome, ended_at, limit = LOOPS, steps, steps + (limit - steps) % (steps - saved_at)
        elif steps > 2 * saved_at:
            saved, saved_at = state, steps
    return np.int64(outcome), ended_at, visited, _read(state[2], ADDRESSES - 1, _BYTE)


@helper
def _execute(word: int, length: int, bits: int, place: int, flag: int, memory: Memory) -> tuple:
    opcode, a, b, following = field_of(word, OPCODE), field_of(word, A), field_of(word, B), place + 1
    if opcode == code.BVS:
        following = _wrapped(field_of(word, PLACE), length) if flag else following
    elif opcode >= code.COPY_PC:
        a, mask = _wrapped(a, MEMORY_BITS - bits + 1), (1 << bits) - 1
        if opcode == code.JUMP:
            following = _wrapped(_read(memory, a, mask), length)
        else:
            memory = _written(memory, a, mask, place)
    else:
        value, target = _read(memory, a, _BYTE), b
        if opcode == code.ADD:
            value, target = value + _read(memory, b, _BYTE), field_of(word, C)
            value, flag = value & _BYTE, value >> DATA_BITS
        elif opcode == code.LDI:
            value = _read(memory, value % ADDRESSES, _BYTE)
        elif opcode == code.STI:
            target = _read(memory, b, _BYTE) % ADDRESSES
        memory = _written(memory, target, _BYTE, value)
    return following, flag, memory


@helper
def _wrapped(value: int, bound: int) -> int:
    return value if value < bound else value % bound


@helper
def _read(memory: Memory, address: int, mask: int) -> int:
    return (memory[0] >> address if address < 32 else memory[1] >> address - 32) & mask


@helper
def _written(memory: Memory, address: int, mask: int, value: int) -> Memory:
    change = _read(memory, address, mask) ^ value
    low = change << address if address < 64 else 0
    high = change >> 32 - address if address < 32 else change << address - 32
    return memory[0] ^ low, memory[1] ^ high
