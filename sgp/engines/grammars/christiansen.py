"""The map from codons to derivations for a grammar that changes as it is used (Ortega, de la Cruz and Alfonseca 2007).

An addition is a hidden alternative, and the node that added it. Choosing it copies that node's parts, so the result is
an ordinary derivation.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.engines.grammars.grammar import MOST_NODES, Grammar
from sgp.engines.grammars.mapping import Trace
from sgp.engines.grammars.nodes import NO_ROOM, filled, mixed
from sgp.engines.grammars.rules import FRESH, Alternative
from sgp.programs.forest import Forest
from sgp.randomness import Stream, below, stream

_RULE, _ARITY, _CHILDREN, _DEPTH, _RECURS, _IS_SCOPE, _ADDITIONS, _ADDITIONS_END = range(8)  # of an alternative
_CODON, _GRAMMAR, _END = range(3)  # what is noted of a node
_UNSPENT, _NO_BOUNDS, _DRAWS = -1, np.empty(0, np.int64), 30


class ChangingMapper:
    """Does what `Mapper` does, for a grammar with additions."""

    def __init__(self, grammar: Grammar, is_eager: bool, wraps: int, codon_size: int) -> None:
        every = grammar.alternatives
        numbers = {id(alternative): number for number, alternative in enumerate(every)}
        additions = Forest.of([[numbers[id(added)] for _, added in each.additions] for each in every])
        drawn = Grammar([replace(rule, hidden=list(map(_without_copies, rule.hidden))) for rule in grammar.rules])
        columns = [grammar.rule_of, grammar.arity, grammar.first_child, drawn.depths, drawn.is_recursive]
        table = np.column_stack([*columns, [each.is_scope for each in every], additions.starts, additions.ends])
        copies = Forest.of([each.copies or [FRESH] * len(each.children) for each in every]).words
        self._tables = grammar.first, grammar.count, table, grammar.children, copies, additions.words
        self._options, self._no_stream = (is_eager, wraps, codon_size), stream("unused")

    def __call__(self, codons: Forest) -> tuple[Forest, np.ndarray]:
        return self.traced(codons)[:2]

    def traced(self, codons: Forest) -> Trace:
        derivations, notes = self._derived(codons, _NO_BOUNDS, _NO_BOUNDS, MOST_NODES, self._no_stream)
        spends = notes[:, _CODON] != _UNSPENT
        before = np.concatenate([[0], np.cumsum(spends)])
        return Trace(derivations, before[derivations.ends] - before[derivations.starts], spends, notes[:, _GRAMMAR])

    def drawn(self, depths: np.ndarray, levels: np.ndarray, most: int, rng: Stream) -> Forest:
        """Returns codons for random derivations of these depths, like those that `Grower` makes."""
        nothing = Forest.packed(np.empty(0, np.int64), np.zeros(len(depths), np.int64))
        derivations, notes = self._derived(nothing, depths, levels, most, rng)
        spends = notes[:, _CODON] != _UNSPENT
        before = np.concatenate([[0], np.cumsum(spends)])
        return Forest(notes[spends, _CODON], before[derivations.starts], before[derivations.ends])

    def _derived(
        self, codons: Forest, depths: np.ndarray, levels: np.ndarray, most: int, rng: Stream
    ) -> tuple[Forest, np.ndarray]:
        state, notes = rng.copy(), np.empty((0, 3), np.int64)

        def fill(nodes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> int:
            nonlocal notes
            notes, rng[:] = np.empty((len(nodes), 3), np.int64), state
            given = codons.words, codons.starts, codons.ends, depths, levels, most
            return _derive(nodes, starts, ends, notes, *given, *self._tables, *self._options, rng)

        derivations = filled(fill, len(codons), 4 * codons.nodes + 64 * len(depths) + 64)
        return derivations, notes[: len(derivations.words)]


def _without_copies(addition: Alternative) -> Alternative:
    """Returns the addition without the children that it copies, which are not drawn and so take up no depth."""
    return replace(addition, children=[*compress(addition.children, (copy == FRESH for copy in addition.copies))])


@kernel
def _derive(
    nodes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    notes: np.ndarray,
    codons: np.ndarray,
    codon_starts: np.ndarray,
    codon_ends: np.ndarray,
    bounds: np.ndarray,
    levels: np.ndarray,
    most: int,
    first: np.ndarray,
    count: np.ndarray,
    table: np.ndarray,
    children: np.ndarray,
    copies: np.ndarray,
    additions: np.ndarray,
    is_eager: bool,
    wraps: int,
    codon_size: int,
    rng: Stream,
) -> int:
    """A frame is a node, its children so far, the additions before it, and the node that it copies from.

    `added` holds an alternative, the node that added it, and a hash of the grammar from then on.
    """
    frames, added = np.empty((len(nodes) + 1, 4), np.int64), np.empty((len(nodes) + 1, 3), np.int64)
    choices, used, added[0, 2] = count.copy(), 0, 0
    for at in range(len(starts)):
        start, length, spent, top, latest, rule = used, codon_ends[at] - codon_starts[at], 0, 0, 0, 0
        needed, is_valid = used + 1, True
        while is_valid and (top or used == start) and needed <= min(len(nodes), start + most):
            if rule >= 0:
                spends, codon = is_eager or choices[rule] > 1, 0
                if choices[rule] == 0 or (spends and not len(bounds) and spent == length * (wraps + 1)):
                    is_valid = False
                    break
                for draw in range(2 * _DRAWS if len(bounds) and spends else 1):
                    if spends:
                        codon = below(rng, codon_size) if len(bounds) else codons[codon_starts[at] + spent % length]
                    alternative, origin = _chosen(
                        rule, (codon & 0xFFFFFFFF) % choices[rule], first, count, table, added
                    )
                    if len(bounds) and _is_open(alternative, table, children, copies, choices):
                        fits = top + table[alternative, _DEPTH] <= bounds[at]
                        if fits and (table[alternative, _RECURS] or top >= levels[at] or draw >= _DRAWS):
                            break
                nodes[used], spent = alternative, spent + spends
                notes[used, _CODON], notes[used, _GRAMMAR] = codon if spends else _UNSPENT, added[latest, 2]
                frames[top, 0], frames[top, 1], frames[top, 2], frames[top, 3] = used, 0, latest, origin
                used, top, rule = used + 1, top + 1, -1
            node, done, origin = frames[top - 1, 0], frames[top - 1, 1], frames[top - 1, 3]
            alternative = nodes[node]
            if done < table[alternative, _ARITY]:
                place, frames[top - 1, 1] = table[alternative, _CHILDREN] + done, done + 1
                if copies[place] == FRESH:
                    rule, needed = children[place], used + 1
                    continue
                source = _part(origin, copies[place], notes)
                needed = used + notes[source, _END] - source
                if needed <= len(nodes):
                    for copied in range(source, notes[source, _END]):
                        nodes[used], notes[used, _CODON], notes[used, _GRAMMAR] = nodes[copied], _UNSPENT, 0
                        used += 1
                continue
            notes[node, _END], top = used, top - 1
            latest = _forget(added, latest, frames[top, 2] if table[alternative, _IS_SCOPE] else latest, choices, table)
            for addition in additions[table[alternative, _ADDITIONS] : table[alternative, _ADDITIONS_END]]:
                if latest + 1 == len(added):
                    return NO_ROOM
                key = mixed(added[latest, 2], addition)
                for place in range(table[addition, _CHILDREN], table[addition, _CHILDREN] + table[addition, _ARITY]):
                    source = _part(node, copies[place], notes)
                    for copied in range(source, source if copies[place] == FRESH else notes[source, _END]):
                        key = mixed(key, nodes[copied])
                latest += 1
                added[latest, 0], added[latest, 1], added[latest, 2] = addition, node, key
                choices[table[addition, _RULE]] += 1
        if len(nodes) < needed <= start + most:
            return NO_ROOM
        _forget(added, latest, 0, choices, table)
        used = used if is_valid and needed <= start + most else start
        starts[at], ends[at] = start, used
    return used


@helper
def _chosen(
    rule: int, choice: int, first: np.ndarray, count: np.ndarray, table: np.ndarray, added: np.ndarray
) -> tuple[int, int]:
    """The alternative, and the node that added it or -1. Additions follow a rule's own alternatives, oldest first."""
    if choice < count[rule]:
        return first[rule] + choice, -1
    entry, choice = 0, choice - count[rule] + 1
    while choice:
        entry += 1
        choice -= table[added[entry, 0], _RULE] == rule
    return added[entry, 0], added[entry, 1]


@helper
def _is_open(
    alternative: int, table: np.ndarray, children: np.ndarray, copies: np.ndarray, choices: np.ndarray
) -> bool:
    """Whether its first child has anything to choose from. Later ones may gain choices from that child."""
    place = table[alternative, _CHILDREN]
    return table[alternative, _ARITY] == 0 or copies[place] != FRESH or choices[children[place]] > 0


@helper
def _part(node: int, number: int, notes: np.ndarray) -> int:
    """Returns the place of $number of a finished node."""
    part = node + (number > 0)
    for _ in range(number - 1):
        part = notes[part, _END]
    return part


@helper
def _forget(added: np.ndarray, latest: int, kept: int, choices: np.ndarray, table: np.ndarray) -> int:
    for entry in range(kept + 1, latest + 1):
        choices[table[added[entry, 0], _RULE]] -= 1
    return kept
