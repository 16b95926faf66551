"""Grammatical evolution's map from codons to derivations (Ryan, Collins and O'Neill 1998), and its inverse.

A codon is a whole number below 2^32, or a literal. Where a derived grammar wants a leaf, a literal is that constant;
anywhere else only its low bits are read.
"""

from typing import NamedTuple

import numpy as np
from numba import uint32, uint64

from sgp.grammars.grammar import MOST_NODES, Grammar
from sgp.grammars.nodes import NO_ROOM, alternatives_in, filled, is_literal, literal_between
from sgp.jit import kernel
from sgp.programs.forest import Forest
from sgp.randomness import Stream, uniforms

_SPENDS, _TAKES_LITERALS, _COUNT = 1 << 31, 1 << 30, (1 << 30) - 1  # below the first alternative, in a rule's entry
_PUSHED = 4  # children are pushed this many at a time, wanted or not, which spares a branch


class Trace(NamedTuple):
    """What block crossover needs to know of each node."""

    derivations: Forest
    used: np.ndarray  # by genome
    spends: np.ndarray
    grammars: np.ndarray | int  # equal where the grammar is


class Mapper:
    def __init__(self, grammar: Grammar, is_eager: bool, wraps: int, codon_size: int) -> None:
        self._grammar, self._wraps, self._codon_size = grammar, wraps, codon_size
        takes_literals = grammar.has_literals & (np.arange(len(grammar.rules)) == len(grammar.rules) - 1)
        self.spends = is_eager | (grammar.count > 1) | takes_literals  # by rule
        entries = grammar.first << 32 | self.spends * _SPENDS | takes_literals * _TAKES_LITERALS | grammar.count
        mirrored = np.repeat(2 * grammar.first_child + grammar.arity - 1, grammar.arity) - np.arange(
            len(grammar.children)
        )
        pushes = np.concatenate([entries[grammar.children[mirrored]], np.zeros(_PUSHED, np.int64)])
        self._tables = int(entries[0]), grammar.arity, grammar.first_child, pushes

    def __call__(self, codons: Forest) -> tuple[Forest, np.ndarray]:
        """The derivations, and the codons that each has read, which is 0 if it is unfinished and so empty."""
        used, given = np.empty(len(codons), np.int64), (codons.words, codons.starts, codons.ends)
        options = self._wraps, self._codon_size, *self._grammar.constant_range
        return filled(_map, len(codons), 2 * codons.nodes + 64, used, *given, *self._tables, *options), used

    def traced(self, codons: Forest) -> Trace:
        derivations, used = self(codons)
        rules = self._grammar.rule_of[alternatives_in(derivations.words, self._grammar)]
        return Trace(derivations, used, self.spends[rules], 0)

    def encoded(self, derivations: Forest, rng: Stream | None = None) -> Forest:
        """Codons that map to them: the least ones, or with `rng` any."""
        grammar, derivations = self._grammar, derivations.compact()
        nodes = derivations.words
        alternatives = alternatives_in(nodes, grammar)
        rules = grammar.rule_of[alternatives]
        codons, counts = alternatives - grammar.first[rules], grammar.count[rules]
        if rng is not None:
            codons += counts * (uniforms(rng, len(nodes)) * ((self._codon_size - 1 - codons) // counts + 1)).astype(int)
        before = np.concatenate([[0], np.cumsum(self.spends[rules])])
        kept = np.where(is_literal(nodes), nodes, codons)[self.spends[rules]]
        return Forest(kept, before[derivations.starts], before[derivations.ends])


@kernel
def _map(
    nodes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    read: np.ndarray,
    codons: np.ndarray,
    codon_starts: np.ndarray,
    codon_ends: np.ndarray,
    start_entry: int,
    arity: np.ndarray,
    first_child: np.ndarray,
    pushes: np.ndarray,
    wraps: int,
    codon_size: int,
    low: float,
    high: float,
) -> int:
    pending, used = np.empty(len(nodes) + _PUSHED, np.int64), 0
    for at in range(len(starts)):
        first, stop, start = codon_starts[at], codon_ends[at], used
        place, laps, top, pending[0], limit = first, 0, 1, start_entry, min(len(nodes), used + MOST_NODES)
        while top:
            entry = pending[uint64(top - 1)]
            codon, count = 0, entry & _COUNT
            if entry & _SPENDS:
                if place == stop:
                    if laps == wraps or first == stop:
                        break
                    place, laps = first, laps + 1
                codon = codons[uint64(place)]
                place += 1
            alternative = uint64((entry >> 32) + uint32(uint32(codon) % uint32(count)))
            children = arity[alternative]
            if used + top + children > limit:
                if limit < start + MOST_NODES:
                    return NO_ROOM
                break
            node = np.int64(alternative)
            if ((entry & _TAKES_LITERALS) != 0) & (is_literal(codon) | (node == len(arity) - 1)):
                node = codon if is_literal(codon) else literal_between(low, high, codon / (codon_size - 1))
            nodes[uint64(used)] = node
            used, top = used + 1, top - 1
            for child in range(_PUSHED):
                pending[uint64(top + child)] = pushes[uint64(first_child[alternative] + child)]
            for child in range(_PUSHED, children):
                pending[uint64(top + child)] = pushes[uint64(first_child[alternative] + child)]
            top += children
        used = start if top else used
        starts[at], ends[at], read[at] = start, used, 0 if top else laps * (stop - first) + place - first
    return used
