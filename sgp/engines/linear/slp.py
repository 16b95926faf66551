"""Straight-line programs (Alonso, Montaña and Puente 2008). A genome is a listing of a fixed length."""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.engines.linear.blocks import block_crossover
from sgp.engines.linear.settings import SlpSettings
from sgp.errors import InputError
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, is_reference, reference, referent
from sgp.programs.listings import WIDTH, effective, listing_of
from sgp.programs.words import arity_of
from sgp.randomness import Stream, below, stream
from sgp.trees.alphabet import FIRST, Alphabet, alphabet, draw, first_function, functions_of, realised
from sgp.trees.vocabulary import foreign


class StraightLine(Representation):
    def __init__(self, settings: SlpSettings, problem: BaseProblem, rng: Stream) -> None:
        constants = settings.constants, settings.random_constants
        self._symbols = alphabet(problem.domain, settings.functions, len(problem.input_names), *constants)
        self._length, self._rng = settings.length, rng
        self._limits = tuple(
            np.inf if limit is None else float(limit) for limit in (settings.max_size, settings.max_depth)
        )
        smallest = 1 + arity_of(functions_of(self._symbols)).min()
        if self._limits[0] < smallest or self._limits[1] < 1:
            raise InputError(f"one instruction needs engine.max_size={smallest} and engine.max_depth=1 at least")
        self.crossover = "block", lambda parents, donors: block_crossover(parents, donors, rng)
        self.mutations = [("argument", self._with_new_arguments)]

    def first_genomes(self, count: int) -> Forest:
        words = _drawn(self._symbols, count, self._length, *self._limits, self._rng)
        return Forest.packed(words, np.full(count, WIDTH * self._length))

    def express(self, genomes: Forest) -> Expressed:
        return Expressed(effective(genomes))

    def lift(self, program: Graph) -> np.ndarray | str:
        """The program goes last, after instructions that it does not use."""
        code = listing_of(program).ravel()
        if (spare := self._length - len(code) // WIDTH) < 0:
            return "over engine.length"
        code[is_reference(code)] += reference(spare) - reference(0)
        padding = _drawn(self._symbols, 1, spare, *self._limits, stream("padding"))
        return foreign(self._symbols, code) or np.append(padding, code)

    def _with_new_arguments(self, genomes: Forest) -> Forest:
        mutants = genomes.compact()
        _redraw(mutants.words, self._length, self._symbols, self._rng)
        return mutants


@kernel
def _drawn(symbols: Alphabet, count: int, length: int, max_size: float, max_depth: float, rng: Stream) -> np.ndarray:
    """An argument that would take its instruction past a limit gives way to a terminal."""
    words, sizes, depths = np.zeros(count * length * WIDTH, np.int64), np.empty(length), np.empty(length)
    for at in range(0, len(words), WIDTH):
        words[at], instruction = draw(symbols, first_function(symbols), len(symbols), rng), at // WIDTH % length
        size, depth = 1.0 + arity_of(words[at]), 1.0
        for place in range(1, arity_of(words[at]) + 1):
            word = _argument(symbols, instruction, rng)
            if is_reference(word):
                larger, deeper = size + sizes[referent(word)] - 1, max(depth, depths[referent(word)] + 1)
                if larger > max_size or deeper > max_depth:
                    word = _argument(symbols, 0, rng)
                else:
                    size, depth = larger, deeper
            words[at + place] = word
        sizes[instruction], depths[instruction] = size, depth
    return words


@kernel
def _redraw(words: np.ndarray, length: int, symbols: Alphabet, rng: Stream) -> None:
    """An immigrant's instruction that copies a terminal has that terminal redrawn."""
    for first in range(0, len(words), WIDTH * length):
        instruction = below(rng, length)
        at = first + WIDTH * instruction
        arity = arity_of(words[at])
        words[at + below(rng, arity) + (arity > 0)] = _argument(symbols, instruction, rng)


@helper
def _argument(symbols: Alphabet, earlier: int, rng: Stream) -> int:
    choice = below(rng, earlier + first_function(symbols) - FIRST)
    return reference(choice) if choice < earlier else realised(symbols, symbols[FIRST + choice - earlier], rng)
