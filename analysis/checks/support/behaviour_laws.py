"""The exact chances of the 16 Boolean functions of two inputs among random programs.

A function's number spells its outputs for the inputs 00, 01, 10 and 11, so the inputs themselves are 0011 and 0101.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

BEHAVIOURS = 16
INPUTS, XOR = (0b0011, 0b0101), 0b0110
_LEFT, _RIGHT = np.indices((BEHAVIOURS, BEHAVIOURS))
_RESULTS = {
    "and": _LEFT & _RIGHT,
    "or": _LEFT | _RIGHT,
    "xor": _LEFT ^ _RIGHT,
    "nand": ~(_LEFT & _RIGHT) % BEHAVIOURS,
    "nor": ~(_LEFT | _RIGHT) % BEHAVIOURS,
}


class Instruction(NamedTuple):
    """`target` ← `function`(`left`, `right`). Operands 0 and 1 are the registers, and 2 and 3 the protected inputs."""

    function: str
    target: int
    left: int
    right: int


AND_OR = (Instruction("and", 0, 0, 1), Instruction("or", 0, 0, 1))


def every_instruction(functions: Sequence[str], protect_inputs: bool) -> list[Instruction]:
    """Returns all instructions that two registers allow."""
    operands = range(4 if protect_inputs else 2)
    return [Instruction(*fields) for fields in itertools.product(functions, (0, 1), operands, operands)]


def register_law(instructions: Sequence[Instruction], length: int) -> np.ndarray:
    """Returns the chance of each function in register 0 after `length` uniform instructions, by a Markov chain."""
    operands = [_LEFT, _RIGHT, *(np.full_like(_LEFT, table) for table in INPUTS)]
    moves = np.zeros((BEHAVIOURS,) * 4)
    for function, target, left, right in instructions:
        after = [_LEFT, _RIGHT]
        after[target] = _RESULTS[function][operands[left], operands[right]]
        moves[_LEFT, _RIGHT, *after] += 1 / len(instructions)
    chances = np.linalg.matrix_power(moves.reshape(BEHAVIOURS**2, -1), length).reshape(moves.shape)
    return chances[INPUTS].sum(axis=1)


def nand_laws(largest: int) -> dict[int, np.ndarray]:
    """Returns the share of each function among all NAND trees of a size, for each size up to `largest`."""
    weights = np.zeros((largest // 2 + 1, BEHAVIOURS))  # the counts, over 8 to the power of the NANDs
    weights[0, INPUTS] = 1
    for nands in range(1, len(weights)):
        pairs = weights[:nands].T @ weights[nands - 1 :: -1]
        weights[nands] = np.bincount(_RESULTS["nand"].ravel(), pairs.ravel(), BEHAVIOURS) / 8
    return {2 * nands + 1: row / row.sum() for nands, row in enumerate(weights)}
