"""Grammatical evolution's map from codons to derivations (Ryan, Collins and O'Neill 1998), and its inverse.

A codon is a whole number below 2^32, or a literal. Where a derived grammar wants a leaf, a literal is that constant;
anywhere else only its low bits are read.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint32, uint64

from sgp.core.jit import kernel
from sgp.engines.grammars.grammar import MOST_NODES, Grammar
from sgp.engines.grammars.nodes import NO_ROOM, alternatives_in, filled, is_literal, literal_between
from sgp.programs.forest import Forest
from sgp.randomness import Stream, uniforms

_SPENDS, _TAKES_LITERALS, _COUNT = 1 << 31, 1 << 30, (1 << 30) - 1  # below the first alternative, in a rule's entry
_ARITY, _LEFTMOST, _LAST = range(3)  # an alternative's step: its arity, and the entries of its first and last children
_NEAR = 2  # so many last children are pushed whether or not they are wanted, which spares a branch


class Trace(NamedTuple):
    """What block crossover needs to know of each node."""

    derivations: Forest
    used: np.ndarray  # by genome
    spends: np.ndarray
    grammars: np.ndarray | int  # equal where the grammar is


class Mapper:
    """Maps codons to derivations, depth first, and derivations back to codons."""

    def __init__(self, grammar: Grammar, is_eager: bool, wraps: int, codon_size: int) -> None:
        self._grammar, self._wraps, self._codon_size = grammar, wraps, codon_size
        takes_literals = grammar.has_literals & (np.arange(len(grammar.rules)) == len(grammar.rules) - 1)
        self.spends = is_eager | (grammar.count > 1) | takes_literals  # by rule
        entries = grammar.first << 32 | self.spends * _SPENDS | takes_literals * _TAKES_LITERALS | grammar.count
        children = np.concatenate([entries[grammar.children], np.zeros(_NEAR, np.int64)])
        near = [np.maximum(grammar.first_child + grammar.arity - 1 - place, 0) for place in range(_NEAR)]
        leftmost = children[grammar.first_child] * (grammar.arity > 0)
        steps = np.column_stack([grammar.arity, leftmost, *(children[each] for each in near)])
        self._tables = int(entries[0]), steps, grammar.first_child, children

    def __call__(self, codons: Forest) -> tuple[Forest, np.ndarray]:
        """Returns the derivations and the number of codons that each read. An unfinished one is empty, and read 0."""
        used, given = np.empty(len(codons), np.int64), (codons.words, codons.starts, codons.ends)
        options = self._wraps, self._codon_size, *self._grammar.constant_range
        return filled(_map, len(codons), 2 * codons.nodes + 64, used, *given, *self._tables, *options), used

    def traced(self, codons: Forest) -> Trace:
        derivations, used = self(codons)
        rules = self._grammar.rule_of[alternatives_in(derivations.words, self._grammar)]
        return Trace(derivations, used, self.spends[rules], 0)

    def encoded(self, derivations: Forest, rng: Stream | None = None) -> Forest:
        """Returns codons that map to the derivations: the least such codons, or with `rng` random ones."""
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
    steps: np.ndarray,
    first_child: np.ndarray,
    children: np.ndarray,
    wraps: int,
    codon_size: int,
    low: float,
    high: float,
) -> int:
    """The next rule's entry stays out of memory, since every choice waits for it. The stack's bottom, 0, means done."""
    pending, used = np.empty(len(nodes) + _NEAR + 1, np.int64), 0
    for at in range(len(starts)):
        first, stop, start = codon_starts[at], codon_ends[at], used
        place, laps, top, pending[0], entry = first, 0, 1, 0, start_entry
        limit = min(len(nodes), used + MOST_NODES)
        while entry:
            codon, following = 0, pending[uint64(top - 1)]
            if entry & _SPENDS:
                if place == stop:
                    if laps == wraps or first == stop:
                        break
                    place, laps = first, laps + 1
                codon = codons[uint64(place)]
                place += 1
            node = (entry >> 32) + int64(uint32(uint32(codon) % uint32(entry & _COUNT)))
            arity, leftmost = steps[uint64(node), _ARITY], steps[uint64(node), _LEFTMOST]
            if used + top + arity > limit:
                if limit < start + MOST_NODES:
                    return NO_ROOM
                break
            for child in range(_NEAR):
                pending[uint64(top + child)] = steps[uint64(node), _LAST + child]
            if arity > _NEAR + 1:
                for child in range(_NEAR, arity - 1):
                    pending[top + child] = children[first_child[node] + arity - 1 - child]
            if ((entry & _TAKES_LITERALS) != 0) & (is_literal(codon) | (node == len(steps) - 1)):
                node = codon if is_literal(codon) else literal_between(low, high, codon / (codon_size - 1))
            nodes[uint64(used)] = node
            used, top, entry = used + 1, top + arity - 1, leftmost | following & (arity - 1 >> 63)
        used = start if entry else used
        starts[at], ends[at], read[at] = start, used, 0 if entry else laps * (stop - first) + place - first
    return used
