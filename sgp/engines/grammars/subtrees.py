"""Choosing subtrees of derivations, and the operators that move them whole."""

from collections.abc import Callable

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.engines.grammars.attributes import Attributes
from sgp.engines.grammars.codons import codons_of, genomes_of, unrolled
from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.mapping import Trace
from sgp.engines.grammars.nodes import alternative_of, subtree_end
from sgp.programs.forest import Forest, longest
from sgp.randomness import Stream, below
from sgp.trees.edits import spliced

_ANY = np.empty(0, np.int64)
_DRAWS = 10


def crossed(parents: Forest, donors: Forest, grammar: Grammar, rng: Stream) -> Forest:
    """A random subtree of each parent gives way to one of its donor's with the same rule (Whigham 1995)."""
    cuts, grafts = _pairs(parents, _ANY, donors, _ANY, grammar, 0, rng)
    return spliced(parents, cuts - parents.starts, Forest(donors.words, grafts[0], grafts[1]))


def anywhere(derivations: Forest, grammar: Grammar, rng: Stream) -> tuple[np.ndarray, np.ndarray]:
    """Returns the span and the rule of a random subtree of each derivation. An empty one has the start rule."""
    cuts, rules = _anywhere(
        derivations.words, derivations.starts, derivations.ends, grammar.arity, grammar.rule_of, rng
    )
    return cuts - derivations.starts, rules


def block_crossover(
    parents: Forest,
    donors: Forest,
    traced: Callable[[Forest], Trace],
    attributes: Attributes,
    grammar: Grammar,
    rng: Stream,
) -> Forest:
    """The codons of a subtree give way to those of one with the same rule, inherited attributes and grammar."""
    sides = []
    for genomes in parents, donors:
        codons = codons_of(genomes)
        derivations, used, spends, grammars = traced(codons)
        contexts = np.broadcast_to(attributes.contexts(derivations) ^ 3 * grammars, len(spends)).astype(np.int64)
        before = np.concatenate([[0], np.cumsum(spends)])
        sides.append((unrolled(codons, np.maximum(used, codons.sizes)), derivations, contexts, before))
    (codons, ours, our_contexts, before), (donated, theirs, their_contexts, their_before) = sides
    cuts, grafts = _pairs(ours, our_contexts, theirs, their_contexts, grammar, 1, rng)
    grafts = their_before[grafts] - their_before[theirs.starts] + donated.starts
    return genomes_of(spliced(codons, before[cuts] - before[ours.starts], Forest(donated.words, grafts[0], grafts[1])))


def _pairs(
    ours: Forest,
    contexts: np.ndarray,
    theirs: Forest,
    their_contexts: np.ndarray,
    grammar: Grammar,
    skipped: int,
    rng: Stream,
) -> tuple[np.ndarray, np.ndarray]:
    own = ours.words, ours.starts, ours.ends, contexts
    other = theirs.words, theirs.starts, theirs.ends, their_contexts
    return _matching(*own, *other, grammar.arity, grammar.rule_of, skipped, rng)


@kernel
def _matching(
    nodes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    contexts: np.ndarray,
    donors: np.ndarray,
    donor_starts: np.ndarray,
    donor_ends: np.ndarray,
    donor_contexts: np.ndarray,
    arity: np.ndarray,
    rule_of: np.ndarray,
    skipped: int,
    rng: Stream,
) -> tuple[np.ndarray, np.ndarray]:
    """The spans of a subtree in each, which are empty if none match. The parent's first `skipped` nodes stay."""
    cuts, grafts = np.empty((2, len(starts)), np.int64), np.empty((2, len(starts)), np.int64)
    matches = np.empty(longest(donor_starts, donor_ends) + 1, np.int64)
    for at in range(len(starts)):
        cuts[0, at] = cuts[1, at] = starts[at]
        grafts[0, at] = grafts[1, at] = donor_starts[at]
        for _ in range(_DRAWS if ends[at] - starts[at] > skipped else 0):
            root, count = starts[at] + skipped + below(rng, ends[at] - starts[at] - skipped), 0
            rule = rule_of[alternative_of(nodes[root], arity)]
            for place in range(donor_starts[at], donor_ends[at]):
                is_alike = not len(contexts) or contexts[uint64(root)] == donor_contexts[uint64(place)]
                matches[uint64(count)] = place
                count += is_alike & (rule_of[alternative_of(donors[uint64(place)], arity)] == rule)
            if count:
                cuts[0, at], cuts[1, at] = root, subtree_end(nodes, root, arity)
                grafts[0, at] = matches[below(rng, count)]
                grafts[1, at] = subtree_end(donors, grafts[0, at], arity)
                break
    return cuts, grafts


@kernel
def _anywhere(
    nodes: np.ndarray, starts: np.ndarray, ends: np.ndarray, arity: np.ndarray, rule_of: np.ndarray, rng: Stream
) -> tuple[np.ndarray, np.ndarray]:
    cuts, rules = np.empty((2, len(starts)), np.int64), np.zeros(len(starts), np.int64)
    for at in range(len(starts)):
        cuts[0, at] = cuts[1, at] = root = starts[at] + below(rng, ends[at] - starts[at])
        if ends[at] > starts[at]:
            cuts[1, at], rules[at] = subtree_end(nodes, root, arity), rule_of[alternative_of(nodes[root], arity)]
    return cuts, rules
