"""Code for a register machine (Brameier and Banzhaf 2007), and the programs that it computes.

An instruction is two words. The first packs three operands, the register to write and the operation. The second is the
instruction's own constant. Operands number the registers, then the terminals, and last that constant.
"""

from collections.abc import Sequence

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel, shared
from sgp.engines.linear.sequences import write_line
from sgp.errors import InputError
from sgp.programs import listings
from sgp.programs.forest import Forest, longest
from sgp.programs.primitives import primitive
from sgp.programs.value_types import BOOLEAN, DISCRETE, REAL
from sgp.programs.words import MAX_ARITY, arity_of, symbol
from sgp.randomness import Stream, below, uniform
from sgp.trees.alphabet import FIRST, RANDOM_CONSTANT, Alphabet, alphabet, functions_of, realised

WIDTH = 2
COPY, SKIP, FIRST_FUNCTION = range(3)  # operations; only immigrants bring copies
MOST_REGISTERS, _MOST_OPERANDS, _MOST_FUNCTIONS = 1 << 8, 1 << 16, (1 << 7) - FIRST_FUNCTION
_FIELDS = np.array([0xFFFF, 0xFFFF << 16, 0xFFFF << 32, 0xFF << 48, 0x7F << 56])  # masks, in the order above
# What a skip applies to its operands. Its condition holds where the result is positive.
_COMPARISONS: dict[str, str | None] = {REAL: "sub", DISCRETE: "eq", BOOLEAN: None}


@shared
def instruction(operation: int, target: int, a: int, b: int, c: int) -> int:
    """Packs an operation, the register that it writes and its three operands into one word."""
    return operation << 56 | target << 48 | c << 32 | b << 16 | a


@shared
def operation_of(word: int) -> int:
    """An instruction's operation."""
    return word >> 56


@shared
def target_of(word: int) -> int:
    """The register that an instruction writes."""
    return word >> 48 & 0xFF


@shared
def operand_of(word: int, place: int) -> int:
    """An instruction's operand 0, 1 or 2."""
    return word >> 16 * place & 0xFFFF


class RegisterMachine:
    """Draws register code, and turns it into programs. Registers start as the inputs, and the output is register 0.

    A skip whose condition is false passes over any skips after it and one more instruction.
    Unprotected inputs are in the registers alone, of which there are then at least as many.
    """

    def __init__(
        self,
        domain: str,
        functions: Sequence[str],
        inputs: int,
        registers: int = 8,
        protect_inputs: bool = True,
        skip_rate: float = 0.0,
        constants: Sequence[float] = (),
        random_constants: tuple[float, float] | None = None,
    ) -> None:
        self.symbols = alphabet(domain, functions, inputs, constants, random_constants)
        self.registers = registers if protect_inputs else max(registers, inputs)
        self.inputs, self.protects_inputs, self._skip_rate = inputs, protect_inputs, skip_rate
        terminals = self.symbols[FIRST + inputs * (not protect_inputs) : FIRST + self.symbols[0]]
        first = [symbol(register % inputs, 0) for register in range(self.registers)]
        self.operands = np.array([*first, *terminals[terminals != RANDOM_CONSTANT], RANDOM_CONSTANT], np.int64)
        self._terminals = len(terminals)
        if self.registers > MOST_REGISTERS:
            raise InputError(f"engine.protect_inputs=false takes {MOST_REGISTERS} inputs at most, not {inputs:,}")
        if len(self.operands) > _MOST_OPERANDS or len(functions) > _MOST_FUNCTIONS:
            raise InputError(
                f"engine=linear takes {_MOST_FUNCTIONS} engine.functions and {_MOST_OPERANDS - 1:,} inputs, constants "
                "and registers at most; engine=stack takes more"
            )
        if skip_rate and domain not in _COMPARISONS:
            raise InputError(f"{domain} programs have no values to compare; set engine.skip_rate=0")
        comparison = _COMPARISONS[domain] if skip_rate else None
        self._choice = primitive(domain, "if").word if skip_rate else 0
        skip = primitive(domain, comparison).word if comparison else 0
        self.operations = np.array([0, skip, *functions_of(self.symbols)], np.int64)
        self._arities = np.maximum(arity_of(self.operations), 1)

    def random_instructions(self, count: int, rng: Stream) -> np.ndarray:
        counts = self.registers, self._terminals, len(self.operations)
        return _random_instructions(count, *counts, self._skip_rate, self.symbols, rng)

    def random(self, count: int, length: int, rng: Stream) -> Forest:
        """Returns `count` genomes of `length` instructions."""
        return Forest.packed(self.random_instructions(count * length, rng), np.full(count, WIDTH * length))

    def redraw(self, words: np.ndarray, places: np.ndarray, rng: Stream) -> None:
        """Redraws one of the fields in use, in each of the instructions that start at those places."""
        _redraw(words, places, self.random_instructions(len(places), rng), self._arities, len(self.operands) - 1, rng)

    def programs(self, genomes: Forest) -> Forest:
        """Returns the genomes' programs, without their dead code."""
        tables = self.operations, self._arities, self.operands, self.registers, self._choice
        return listings.effective(Forest(*_to_listings(genomes.words, genomes.starts, genomes.ends, *tables)))


@kernel
def _random_instructions(
    count: int, registers: int, terminals: int, operations: int, skip_rate: float, symbols: Alphabet, rng: Stream
) -> np.ndarray:
    """Operands are uniform, except that at least half are registers, or little code would be effective."""
    words, slots = np.empty(WIDTH * count, np.int64), max(registers, terminals)
    has_constants = symbols[FIRST + symbols[0] - 1] == RANDOM_CONSTANT
    for at in range(0, len(words), WIDTH):
        operation = FIRST_FUNCTION + below(rng, operations - FIRST_FUNCTION)
        if skip_rate > 0 and uniform(rng) < skip_rate:
            operation = SKIP
        word = instruction(operation, below(rng, registers), 0, 0, 0)
        for place in range(MAX_ARITY):
            slot = below(rng, slots + terminals)
            if slots > registers:
                slot = below(rng, registers) if slot < slots else slot - slots + registers
            word |= slot << 16 * place
        words[at], words[at + 1] = word, realised(symbols, RANDOM_CONSTANT, rng) if has_constants else 0
    return words


@kernel
def _redraw(
    words: np.ndarray, places: np.ndarray, fresh: np.ndarray, arities: np.ndarray, own: int, rng: Stream
) -> None:
    for mutant, at in enumerate(places):
        operation, new = operation_of(words[at]), fresh[WIDTH * mutant]
        field = below(rng, arities[operation] + 1 + (operation != SKIP))
        if field >= arities[operation]:
            field = len(_FIELDS) - 1 - (field - arities[operation])
        elif operand_of(new, field) == own:
            words[at + 1] = fresh[WIDTH * mutant + 1]
        words[at] = words[at] & ~_FIELDS[field] | new & _FIELDS[field]


@helper
def _find_effective(genome: np.ndarray, arities: np.ndarray, is_live: np.ndarray, kept: np.ndarray) -> int:
    """Lists in `kept` where the instructions that can affect the output start, last first, and returns their number.

    `is_live` is scratch space, with a place for each register and a spare one.
    """
    spare, count = len(is_live) - 1, 0
    for register in range(spare):
        is_live[register] = register == 0
    at = len(genome) - WIDTH
    while at >= 0:
        word = genome[uint64(at)]
        if is_live[uint64(target_of(word))] and operation_of(word) != SKIP:
            is_live[uint64(target_of(word))] = at > 0 and operation_of(genome[uint64(at - WIDTH)]) == SKIP
            while True:
                kept[uint64(count)], count = at, count + 1
                arity = arities[uint64(operation_of(word))]
                for place in range(MAX_ARITY):
                    is_live[uint64(min(operand_of(word, place) + spare * (place >= arity), spare))] = True
                if at == 0 or operation_of(genome[uint64(at - WIDTH)]) != SKIP:
                    break
                at -= WIDTH
                word = genome[uint64(at)]
        at -= WIDTH
    return count


@kernel
def _to_listings(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    operations: np.ndarray,
    arities: np.ndarray,
    operands: np.ndarray,
    registers: int,
    choice: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the genomes as listings. A write under a skip becomes `choice` between the new value and the old."""
    room = 0
    for index in range(len(starts)):
        room += (ends[index] - starts[index]) // WIDTH * (1 + (choice != 0)) + 1
    listed, firsts, stops = np.empty(listings.WIDTH * room, np.int64), np.empty_like(starts), np.empty_like(starts)
    kept = np.empty(longest(starts, ends) // WIDTH, np.int64)
    conditions, values, is_live = np.empty_like(kept), operands.copy(), np.empty(registers + 1, np.bool_)
    used = 0
    for index in range(len(starts)):
        genome, listing = words[starts[index] : ends[index]], listed[used:]
        for register in range(registers):
            values[register] = operands[register]
        lines = skips = 0
        for member in range(_find_effective(genome, arities, is_live, kept) - 1, -1, -1):
            at = kept[uint64(member)]
            word, values[len(values) - 1] = genome[uint64(at)], genome[uint64(at + 1)]
            function, value = operations[uint64(operation_of(word))], values[uint64(operand_of(word, 0))]
            if function:
                b, c = values[uint64(operand_of(word, 1))], values[uint64(operand_of(word, 2))]
                value, lines = write_line(listing, lines, function, value, b, c), lines + 1
            if operation_of(word) == SKIP:
                conditions[skips], skips = value, skips + 1
                continue
            while skips:
                skips -= 1
                old = values[target_of(word)]
                value, lines = write_line(listing, lines, choice, conditions[skips], value, old), lines + 1
            values[uint64(target_of(word))] = value
        write_line(listing, lines, values[0], 0, 0, 0)
        firsts[index] = used
        stops[index] = used = used + listings.WIDTH * (lines + 1)
    return listed, firsts, stops
