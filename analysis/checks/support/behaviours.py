"""How many random Boolean programs compute each function, as the engines draw them and the evaluator runs them."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from analysis.checks.support.behaviour_laws import Instruction
from sgp.engines.linear.registers import FIRST_FUNCTION, WIDTH, RegisterMachine, instruction
from sgp.problems.built_in.boolean import Parity
from sgp.programs.forest import Forest
from sgp.programs.value_types import BOOLEAN
from sgp.randomness import Stream, stream
from sgp.selection.by_key import weighted
from sgp.trees.alphabet import alphabet
from sgp.trees.uniform import uniform_trees

GATES = ("and", "or", "nand", "nor")
_BATCH_WORDS = 200_000


class BehaviourSampler(NamedTuple):
    """Draws so many `programs` of a kind. Each method returns their counts, by the number that a truth table spells."""

    programs: int
    seed: int

    @functools.lru_cache(maxsize=64)  # noqa: B019
    def of_nand_trees(self, size: int) -> np.ndarray:
        symbols = alphabet(BOOLEAN, ["nand"], 2)
        return self._counts(lambda count, rng: uniform_trees(symbols, np.full(count, size), rng), 2, size, "trees")

    @functools.lru_cache(maxsize=64)  # noqa: B019
    def of_instructions(self, instructions: tuple[Instruction, ...], length: int) -> np.ndarray:
        """Draws sequences of these instructions, on two registers."""
        machine = RegisterMachine(BOOLEAN, [each.function for each in instructions], 2, 2, protect_inputs=False)
        words = np.zeros((len(instructions), WIDTH), np.int64)
        words[:, 0] = [instruction(FIRST_FUNCTION + place, *each[1:], 0) for place, each in enumerate(instructions)]

        def drawn(count: int, rng: Stream) -> Forest:
            chosen = words[weighted(np.ones(len(words)), count * length, rng)]
            return machine.programs(Forest.packed(chosen.ravel(), np.full(count, WIDTH * length)))

        return self._counts(drawn, 2, length, "instructions")

    @functools.lru_cache(maxsize=64)  # noqa: B019
    def of_linear_programs(self, inputs: int, registers: int, protect_inputs: bool, length: int) -> np.ndarray:
        machine = RegisterMachine(BOOLEAN, GATES, inputs, registers, protect_inputs)
        name = f"linear {inputs} {registers} {protect_inputs}"
        return self._counts(
            lambda count, rng: machine.programs(machine.random(count, length, rng)), inputs, length, name
        )

    def _counts(self, drawn: Callable[[int, Stream], Forest], inputs: int, length: int, name: str) -> np.ndarray:
        problem, rng = Parity(name="parity", bits=inputs).build(None, 0), stream(self.seed, name, length)
        counts, batch = np.zeros(2**2**inputs, np.int64), max(1, _BATCH_WORDS // length)
        for done in range(0, self.programs, batch):
            outputs = problem.by_row(problem.vectors(drawn(min(batch, self.programs - done), rng)))
            counts += np.bincount(outputs @ 2 ** np.arange(2**inputs)[::-1], minlength=len(counts))
        return counts
