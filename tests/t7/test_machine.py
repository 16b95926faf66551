"""The T7 against a plain interpreter that keeps every state."""

import numpy as np
import pytest

from sgp.engines.t7.census import census
from sgp.engines.t7.code import OPCODES, A, assembled, disassembled, field_of, random_code
from sgp.engines.t7.machine import HALTED_AT_ONCE, HALTED_LATER, LOOPS, UNDECIDED, run
from sgp.programs.forest import Forest
from sgp.randomness import stream

CLEAR = np.zeros((1, 1, 12), np.uint8)


def states(lines, bits, place, flag):
    """Before each step, and after the last one with None as the place. Memory is a list of bits."""
    width = max(1, (len(lines) - 1).bit_length())

    def read(address, size=8):
        return sum(bit << power for power, bit in enumerate(bits[address : address + size]))

    def write(address, value, size=8):
        bits[address : address + size] = [value >> power & 1 for power in range(size)]

    while True:
        yield place, flag, tuple(bits)
        following = place + 1
        match lines[place]:
            case "ADD", a, b, c:
                flag = int((total := read(a) + read(b)) > 255)
                write(c, total)
            case "BVS", target:
                following = target if flag else following
            case "COPY", a, b:
                write(b, read(a))
            case "LDi", a, b:
                write(b, read(read(a) % 89))
            case "STi", a, b:
                write(read(b) % 89, read(a))
            case "COPY_PC", a:
                write(a, place, width)
            case "JUMP", a:
                following = read(a, width) % len(lines)
        assert len(bits) == 96
        if place == len(lines) - 1:
            yield None, flag, tuple(bits)
            return
        place = following


@pytest.mark.parametrize(("length", "limit"), [(1, 5), (2, 9), (12, 7), (12, 200), (100, 300), (600, 301)])
def test_random_programs_end_as_they_do_step_by_step(length, limit):
    draws, count = np.random.default_rng(length), 80
    programs = Forest.packed(random_code(count * length, length, np.arange(7), stream(length)), np.full(count, length))
    memory = draws.integers(256, size=(count, 1, 12), dtype=np.uint8)
    places, flags = draws.integers(length, size=(count, 1)), draws.integers(2, size=(count, 1))
    runs = run(programs, memory, limit, places, flags)
    for index in range(count):
        bits = np.unpackbits(memory[index, 0], bitorder="little").tolist()
        steps = states(disassembled(programs[index]), bits, places.item(index), flags.item(index))
        trace = [state for _, state in zip(range(limit + 1), steps, strict=False)]
        outcome, taken, visited, output = (column.item(index) for column in runs)
        assert output == np.packbits(trace[-1][2][88:], bitorder="little").item()
        assert visited == len({state[0] for state in trace[:-1]})
        if trace[-1][0] is None:
            assert (outcome, taken) == (HALTED_AT_ONCE if visited == taken else HALTED_LATER, len(trace) - 1)
        elif outcome == LOOPS:
            assert trace[taken] in trace[:taken]
        else:
            assert (outcome, taken) == (UNDECIDED, limit)
            assert len(set(trace)) > limit // 3, "Brent's method finds a loop within three times its first repeat"


def test_a_repeated_place_proves_no_loop():
    counter = Forest.of([assembled([["ADD", 0, 88, 88], ["BVS", 3], ["JUMP", 40], ["COPY", 0, 0]])])
    by_one = CLEAR + np.eye(12, dtype=np.uint8)[0]
    assert run(counter, by_one, 1000)[:3] == (HALTED_LATER, 3 * 256, 4)
    assert run(counter, by_one, 3 * 256).halted
    assert run(counter, by_one, 3 * 256 - 1).outcomes == UNDECIDED
    assert run(counter, CLEAR, 1000).outcomes == LOOPS


def test_a_proved_loop_is_read_at_the_limit_without_running_to_it():
    counter, limit = Forest.of([assembled([["ADD", 0, 88, 88], ["JUMP", 40], ["COPY", 0, 0]])]), 2_000_000_011
    runs = run(counter, CLEAR + np.eye(12, dtype=np.uint8)[0], limit)
    assert (runs.outcomes, runs.outputs) == (LOOPS, (limit + 1) // 2 % 256)


@pytest.mark.parametrize(("length", "addresses"), [(64, 91), (1024, 87)])
def test_places_are_stored_wherever_they_fit(length, addresses):
    words = random_code(5000, length, np.array([OPCODES.index("JUMP")]), stream(0))
    assert set(field_of(words, A).tolist()) == set(range(addresses))


@pytest.mark.parametrize(
    ("length", "at_once", "steps", "halting"),
    [(64, 0.250, 11, 0.343), (256, 0.116, 20, 0.241), (1024, 0.056, 37, 0.168)],
)
def test_the_census_agrees_with_an_independent_simulation(length, at_once, steps, halting):
    runs = census(20_000, length, 100_000, stream("reference", length))
    assert (runs.outcomes == HALTED_AT_ONCE).mean() == pytest.approx(at_once, abs=0.01)
    assert runs.steps[runs.outcomes == HALTED_AT_ONCE].mean() == pytest.approx(steps, rel=0.1)
    assert runs.halted.mean() == pytest.approx(halting, abs=0.012)
    assert (runs.outcomes == UNDECIDED).mean() < 0.001
