"""Linear GP on registers (Brameier and Banzhaf 2007)."""

import numpy as np

from sgp.engines.linear import registers
from sgp.engines.linear.registers import COPY, RegisterMachine, instruction
from sgp.engines.linear.sequences import InstructionSequences
from sgp.engines.linear.settings import RegisterSettings
from sgp.genomes.representation import Expressed
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, reference
from sgp.programs.listings import listing_of
from sgp.programs.words import MAX_ARITY, arity_of, is_constant, symbol
from sgp.randomness import Stream
from sgp.trees.vocabulary import missing_function


class RegisterCode(InstructionSequences):
    """The representation of linear GP, whose genomes are code for a `RegisterMachine`."""

    width = registers.WIDTH

    def __init__(self, settings: RegisterSettings, problem: BaseProblem, rng: Stream) -> None:
        super().__init__(settings, rng)
        own = settings.model_dump(include={"registers", "protect_inputs", "skip_rate", "constants", "random_constants"})
        self.machine = RegisterMachine(problem.domain, settings.functions, len(problem.input_names), **own)

    def random_instructions(self, count: int) -> np.ndarray:
        return self.machine.random_instructions(count, self._rng)

    def redraw(self, words: np.ndarray, places: np.ndarray) -> None:
        self.machine.redraw(words, places, self._rng)

    def express(self, genomes: Forest) -> Expressed:
        return Expressed(self.machine.programs(genomes))

    def lift(self, program: Graph) -> np.ndarray | str:
        if reason := missing_function(self.machine.symbols, program.words):
            return reason
        if np.count_nonzero(arity_of(program.words)) > self.max_length:
            return "over engine.max_length"
        genome = _allocate_registers(self.machine, _steps(self.machine, listing_of(program)))
        if genome is None:
            return "over engine.registers"
        return "over engine.max_length" if len(genome) > self.width * self.max_length else genome


_Step = tuple[int, int, list[int]]  # the word that stands for its result, an operation and its arguments


def _steps(machine: RegisterMachine, listing: np.ndarray) -> list[_Step]:
    """Returns a listing's instructions. Each may hold one constant, so any others are copied to registers first."""
    operations, fixed = machine.operations.tolist(), set(machine.operands[:-1].tolist())
    steps: list[_Step] = []
    for line, (function, *arguments) in enumerate(listing.tolist()):
        arity = arity_of(function)
        arguments = arguments[:arity] if arity else [function]
        own = [word for word in dict.fromkeys(arguments) if is_constant(word) and word not in fixed]
        for word in own[1:]:
            name = reference(len(listing) + len(steps))
            steps.append((name, COPY, [word]))
            arguments = [name if argument == word else argument for argument in arguments]
        operation = operations.index(function, registers.FIRST_FUNCTION) if arity else COPY
        steps.append((reference(line), operation, arguments))
    return steps


def _allocate_registers(machine: RegisterMachine, steps: list[_Step]) -> np.ndarray | None:
    """Returns a genome, or None if registers run out. A result takes the first whose value is not needed again."""
    last_use = {word: number for number, (_, _, arguments) in enumerate(steps) for word in arguments}
    held = {} if machine.protects_inputs else {symbol(index, 0): index for index in range(machine.inputs)}
    first = machine.registers
    terminals = {word: first + index for index, word in enumerate(machine.operands[first:-1].tolist())}
    own, words = len(machine.operands) - 1, []
    for number, (name, operation, arguments) in enumerate(steps):
        operands = [held.get(word, terminals.get(word, own)) for word in arguments]
        held = {word: register for word, register in held.items() if last_use.get(word, -1) > number}
        if not (free := set(range(machine.registers)).difference(held.values())):
            return None
        held[name] = min(free)
        constant = arguments[operands.index(own)] if own in operands else 0
        words += [instruction(operation, held[name], *operands, *[0] * (MAX_ARITY - len(operands))), constant]
    return np.array(words, np.int64)
