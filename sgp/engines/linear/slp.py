"""Straight-line programs (Alonso, Montaña and Puente 2008).

A genome is a fixed number of instructions, each a function of terminals and earlier results, and the last is the
output. It is stored as a listing of WIDTH words an instruction: see `sgp.programs.listings`.
"""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.engines.linear.blocks import block_crossover
from sgp.errors import InputError
from sgp.genomes.language import LanguageSettings
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, is_reference, reference, referent
from sgp.programs.listings import WIDTH, effective, listing_of
from sgp.programs.words import arity_of
from sgp.randomness import Stream, below, stream
from sgp.trees.alphabet import FIRST, Alphabet, alphabet, draw, first_function, functions_of, realised
from sgp.trees.vocabulary import missing_function


class StraightLine(Representation):
    """Genomes of `length` instructions, varied by block crossover and by redrawing one argument."""

    def __init__(self, settings: LanguageSettings, length: int, problem: BaseProblem, rng: Stream) -> None:
        constants = settings.constants, settings.random_constants
        self._symbols = alphabet(problem.domain, settings.functions, len(problem.input_names), *constants)
        self._length, self._rng = length, rng
        self._max_size = float(settings.max_size or np.inf)
        self._max_depth = np.inf if settings.max_depth is None else float(settings.max_depth)
        smallest = 1 + arity_of(functions_of(self._symbols)).min()
        if self._max_size < smallest or self._max_depth < 1:
            raise InputError(f"one instruction needs engine.max_size={smallest} and engine.max_depth=1 at least")
        self.crossover = "block", lambda parents, donors: block_crossover(parents, donors, rng)
        self.mutations = [("argument", self._argument_mutation)]

    def first_genomes(self, count: int) -> Forest:
        words = _random_listings(self._symbols, count, self._length, self._max_size, self._max_depth, self._rng)
        return Forest.packed(words, np.full(count, WIDTH * self._length))

    def express(self, genomes: Forest) -> Expressed:
        """A genome's program is the instructions that its output needs."""
        return Expressed(effective(genomes))

    def lift(self, program: Graph) -> np.ndarray | str:
        """Puts the program last, after random instructions that it does not use."""
        listing = listing_of(program).ravel()
        if (spare := self._length - len(listing) // WIDTH) < 0:
            return "over engine.length"
        if reason := missing_function(self._symbols, listing):
            return reason
        listing[is_reference(listing)] += reference(spare) - reference(0)
        rng = stream("padding")  # lifting must not draw from the island's stream
        return np.append(_random_listings(self._symbols, 1, spare, self._max_size, self._max_depth, rng), listing)

    def _argument_mutation(self, genomes: Forest) -> Forest:
        mutants = genomes.compact()  # a copy, since an operator never changes its parents
        _redraw_arguments(mutants.words, self._length, self._symbols, self._rng)
        return mutants


@kernel
def _random_listings(
    symbols: Alphabet, count: int, length: int, max_size: float, max_depth: float, rng: Stream
) -> np.ndarray:
    """Returns the words of `count` genomes. A terminal replaces an argument that would break a limit."""
    words, sizes, depths = np.zeros(count * length * WIDTH, np.int64), np.empty(length), np.empty(length)
    for at in range(0, len(words), WIDTH):
        words[at], instruction = draw(symbols, first_function(symbols), len(symbols), rng), at // WIDTH % length
        size, depth = 1.0 + arity_of(words[at]), 1.0
        for place in range(1, arity_of(words[at]) + 1):
            word = _random_argument(symbols, instruction, rng)
            if is_reference(word):
                larger, deeper = size + sizes[referent(word)] - 1, max(depth, depths[referent(word)] + 1)
                if larger > max_size or deeper > max_depth:
                    word = _random_argument(symbols, 0, rng)
                else:
                    size, depth = larger, deeper
            words[at + place] = word
        sizes[instruction], depths[instruction] = size, depth
    return words


@kernel
def _redraw_arguments(words: np.ndarray, length: int, symbols: Alphabet, rng: Stream) -> None:
    """Redraws one argument in each genome. In an immigrant's instruction that is a lone terminal, it redraws that."""
    for first in range(0, len(words), WIDTH * length):
        instruction = below(rng, length)
        at = first + WIDTH * instruction
        arity = arity_of(words[at])
        words[at + below(rng, arity) + (arity > 0)] = _random_argument(symbols, instruction, rng)


@helper
def _random_argument(symbols: Alphabet, earlier: int, rng: Stream) -> int:
    """Draws uniformly from the terminals and the results of the first `earlier` instructions."""
    choice = below(rng, earlier + first_function(symbols) - FIRST)
    return reference(choice) if choice < earlier else realised(symbols, symbols[FIRST + choice - earlier], rng)
