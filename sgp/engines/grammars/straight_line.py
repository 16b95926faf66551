"""The Christiansen grammar of straight-line programs, in which each instruction adds its result to the arguments.

    <slp> ::= <instruction> ... <instruction>
    <instruction> ::= <function> <argument> <argument>
    <argument> ::= the terminals | the results so far

Every codon's place fixes its rule and that rule's alternatives, so the map needs no derivation. A literal codon in a
function's place makes the instruction a copy of its first argument, which is how a lone terminal immigrates.
"""

from functools import partial

import numpy as np
from numba import uint32

from sgp.core.jit import helper, kernel
from sgp.core.simd import from_bits
from sgp.engines.grammars import codons
from sgp.engines.grammars.language import definedness_for
from sgp.engines.grammars.loading import refuse_text
from sgp.engines.grammars.nodes import LITERAL, is_literal, literal_between, only
from sgp.engines.grammars.retry_invalid import retrying
from sgp.engines.grammars.settings import CgeSettings
from sgp.engines.linear.blocks import block_crossover
from sgp.errors import InputError
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, is_reference, reference, referent
from sgp.programs.listings import WIDTH, effective, listing_of, measured
from sgp.programs.words import arity_of, index_of, is_constant
from sgp.randomness import Stream, stream
from sgp.trees.alphabet import FIRST, RANDOM_CONSTANT, Alphabet, alphabet, first_function
from sgp.trees.vocabulary import missing_function

_SPARE = (1 << 32) - 1  # the codon for an argument that its function does not take


class StraightLineGrammar(Representation):
    """A genome has a fixed number of codons for each instruction: its function, and then its arguments."""

    def __init__(self, settings: CgeSettings, problem: BaseProblem, rng: Stream) -> None:
        refuse_text(problem)
        constants = settings.constants, settings.random_constants
        self._symbols = alphabet(problem.domain, settings.functions, len(problem.input_names), *constants)
        if (choices := max(self._symbols[0] + settings.length - 1, len(settings.functions))) > settings.codon_size:
            raise InputError(f"engine.codon_size={settings.codon_size} cannot choose among {choices:,} alternatives")
        self._settings, self._rng, self._definedness = settings, rng, definedness_for(settings, problem)
        self._width = 1 + int(arity_of(self._symbols[FIRST:]).max())
        cross = self._blocks if settings.crossover == "block" else partial(codons.one_point, rng=rng, is_aligned=True)
        self.crossover = settings.crossover, retrying(cross, self._is_valid, settings.tries)
        rates = {"codon": settings.codon_rate, "one_codon": 0.0}
        self.mutations = [(name, partial(self._redrawn, rates[name])) for name in settings.mutation]

    def first_genomes(self, count: int) -> Forest:
        return self._random(count, self._settings.length, self._rng)

    def express(self, genomes: Forest) -> Expressed:
        programs = effective(self.listings(genomes))
        return Expressed(only(programs, self._definedness(programs)) if self._definedness else programs)

    def lift(self, program: Graph) -> np.ndarray | str:
        """The program goes last, after instructions that it does not use."""
        code = listing_of(program).ravel()
        if (spare := self._settings.length - len(code) // WIDTH) < 0:
            return "over engine.length"
        code[is_reference(code)] += reference(spare) - reference(0)
        unused = self.listings(self._random(1, spare, stream("padding")), spare).words
        return missing_function(self._symbols, code) or self.encoded(Forest.of([np.append(unused, code)]))[0]

    def listings(self, genomes: Forest, length: int | None = None) -> Forest:
        length = self._settings.length if length is None else length
        words = _decoded(genomes.words, genomes.starts, length, self._width, self._symbols, self._settings.codon_size)
        return Forest.packed(words, np.full(len(genomes), WIDTH * length))

    def encoded(self, listings: Forest) -> Forest:
        length = self._settings.length
        words = _encoded(listings.words, listings.starts, length, self._width, self._symbols)
        return Forest.packed(words, np.full(len(listings), 1 + self._width * length))

    def _random(self, count: int, length: int, rng: Stream) -> Forest:
        return codons.genomes_of(
            codons.random_codons(np.full(count, self._width * length), self._settings.codon_size, rng)
        )

    def _is_valid(self, genomes: Forest) -> np.ndarray:
        (sizes, depths), settings = measured(self.express(genomes).programs), self._settings
        most_depth = np.inf if settings.max_depth is None else settings.max_depth
        return (sizes > 0) & (sizes <= (settings.max_size or np.inf)) & (depths <= most_depth)

    def _blocks(self, parents: Forest, donors: Forest) -> Forest:
        """An argument's alternatives depend on its place, so a block that moves must be written anew."""
        children = self.encoded(block_crossover(self.listings(parents), self.listings(donors), self._rng))
        _keep_spare_codons(children.words, parents.words, parents.starts)
        return children

    def _redrawn(self, rate: float | None, genomes: Forest) -> Forest:
        return codons.redrawn(genomes, genomes.sizes - 1, rate, self._settings.codon_size, self._rng)


@kernel
def _decoded(
    words: np.ndarray, starts: np.ndarray, length: int, width: int, symbols: Alphabet, codon_size: int
) -> np.ndarray:
    listings, terminals = np.zeros(len(starts) * length * WIDTH, np.int64), symbols[0]
    functions = uint32(len(symbols) - first_function(symbols))
    for at in range(len(starts)):
        for instruction in range(length):
            source, target = starts[at] + 1 + instruction * width, (at * length + instruction) * WIDTH
            for place in range(1, width):
                codon = words[source + place]
                choice = np.int64(uint32(codon) % uint32(terminals + instruction))
                word = symbols[FIRST + min(choice, terminals - 1)]
                word = word if choice < terminals else reference(choice - terminals)
                if is_literal(codon) or word == RANDOM_CONSTANT:
                    drawn = literal_between(from_bits(symbols[1]), from_bits(symbols[2]), codon / (codon_size - 1))
                    word = (codon if is_literal(codon) else drawn) - LITERAL
                listings[target + place] = word
            function = symbols[first_function(symbols) + np.int64(uint32(words[source]) % functions)]
            listings[target] = listings[target + 1] if is_literal(words[source]) else function
    return listings


@kernel
def _encoded(listings: np.ndarray, starts: np.ndarray, length: int, width: int, symbols: Alphabet) -> np.ndarray:
    words = np.full(len(starts) * (1 + length * width), _SPARE)
    for at in range(len(starts)):
        words[at * (1 + length * width)] = length * width
        for instruction in range(length):
            source, target = starts[at] + instruction * WIDTH, at * (1 + length * width) + 1 + instruction * width
            head = listings[source]
            if arity_of(head) == 0:
                words[target], words[target + 1] = LITERAL, _argument_codon(head, symbols)
                continue
            words[target] = 0
            while symbols[first_function(symbols) + words[target]] != head:
                words[target] += 1
            for place in range(1, arity_of(head) + 1):
                words[target + place] = _argument_codon(listings[source + place], symbols)
    return words


@helper
def _argument_codon(word: int, symbols: Alphabet) -> int:
    if is_constant(word):
        return word + LITERAL
    return symbols[0] + referent(word) if is_reference(word) else index_of(word)


@kernel
def _keep_spare_codons(children: np.ndarray, parents: np.ndarray, starts: np.ndarray) -> None:
    """Gives unused arguments the parent's codons, so that a mutation which needs one finds it random."""
    length = len(children) // max(1, len(starts))
    for at in range(len(starts)):
        for place in range(1, length):
            if children[at * length + place] == _SPARE:
                children[at * length + place] = parents[starts[at] + place]
