"""T7 instructions. Each is one word: an opcode, three addresses of bits in memory, and a place in the code."""

from collections.abc import Sequence

import numpy as np

from sgp.core.jit import kernel, shared
from sgp.errors import unknown
from sgp.randomness import Stream, below

OPCODES = ["ADD", "BVS", "COPY", "LDi", "STi", "COPY_PC", "JUMP"]
ADD, BVS, COPY, LDI, STI, COPY_PC, JUMP = range(7)
MEMORY_BITS, DATA_BITS = 96, 8
ADDRESSES = MEMORY_BITS - DATA_BITS + 1  # at which a word of data can start
MAX_LENGTH = 1 << 24

OPCODE, A, B, C, PLACE = range(5)  # the fields
FIELDS_OF = [(A, B, C), (PLACE,), (A, B), (A, B), (A, B), (A,), (A,)]  # by opcode


@shared
def mask_of(field: int) -> int:
    """The bits of an instruction that hold this field."""
    return (0xFF + (MAX_LENGTH - 0x100) * (field == PLACE)) << 8 * field


@shared
def field_of(word: int, field: int) -> int:
    """The value of one field of an instruction."""
    return (word & mask_of(field)) >> 8 * field


@shared
def place_bits(length: int) -> int:
    """The width in memory of a place in code of that length."""
    bits = 1
    while 1 << bits < length:
        bits += 1
    return bits


def opcodes_named(names: Sequence[str]) -> np.ndarray:
    """Returns the instructions' opcodes. An unknown name raises `InputError`."""
    for name in names:
        if name not in OPCODES:
            raise unknown("T7 instruction", name, OPCODES)
    return np.array([OPCODES.index(name) for name in names], np.int64)


@kernel
def random_code(count: int, length: int, opcodes: np.ndarray, rng: Stream) -> np.ndarray:
    """Returns so many instructions for programs of that length, uniform in the opcodes given and in every field."""
    words, place_addresses = np.empty(count, np.int64), MEMORY_BITS - place_bits(length) + 1
    for at in range(count):
        opcode = opcodes[below(rng, len(opcodes))]
        a = below(rng, ADDRESSES + (place_addresses - ADDRESSES) * (opcode >= COPY_PC))
        b, c, place = below(rng, ADDRESSES), below(rng, ADDRESSES), below(rng, length)
        words[at] = opcode | a << 8 * A | b << 8 * B | c << 8 * C | place << 8 * PLACE
    return words


def disassembled(code: np.ndarray) -> list[list]:
    """Returns, for each instruction, its name and the fields that it uses."""
    lines = []
    for word in code.tolist():
        opcode = field_of(word, OPCODE)
        fields = [field_of(word, field) for field in FIELDS_OF[opcode]]
        lines.append([OPCODES[opcode], *([fields[0] % len(code)] if opcode == BVS else fields)])
    return lines


def assembled(lines: Sequence[Sequence]) -> np.ndarray:
    """The inverse of `disassembled`. Raises ValueError for what is not a program."""
    if not 0 < len(lines) <= MAX_LENGTH:
        raise ValueError("a program has no instructions, or too many")
    words = []
    for name, *values in lines:
        word = opcode = OPCODES.index(name)
        limit = len(lines) if opcode == BVS else MEMORY_BITS if opcode >= COPY_PC else ADDRESSES
        for field, value in zip(FIELDS_OF[opcode], values, strict=True):
            if type(value) is not int or not 0 <= value < limit:
                raise ValueError(f"{name} cannot take {value!r}")
            word |= value << 8 * field
        words.append(word)
    return np.array(words, np.int64)
