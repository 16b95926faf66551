"""Generalises the grammar of some derivations, by merging nonterminals while that shortens a description of both.

In bits, with n uses and r productions of each nonterminal, and c uses of each production, that description takes
    (2 + children, summed over productions) log(symbols) + sum of ((r - 1) / 2 + n) log n - sum of c log c.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.elementary import LN2_PARTS, log
from sgp.core.jit import kernel, lean
from sgp.core.simd import lane, splat
from sgp.engines.distributions.space import ARITY, SamplingSpace
from sgp.engines.grammars.nodes import alternative_of, mixed
from sgp.randomness import Stream, below

NODE, START, STOP, COUNT, _POOLED, _SIGNATURE, _SLOT, _MET = range(8)
RULE, USES, _CHOICES, _FIRST_MENTION = range(4)
NAME, _PRODUCTION, _NEXT_MENTION = range(3)
_LENGTH, _SYMBOLS = range(2)
_NONE = -1


class DraftGrammar(NamedTuple):
    """A grammar while it is merged. Nonterminal 0 is the start, and what was merged away has a count of 0."""

    productions: np.ndarray  # a derivation's NODE, the START and STOP of its mentions, and its COUNT
    mentions: np.ndarray  # the NAME of each production's own nonterminal, and then those of its children
    nonterminals: np.ndarray  # the original RULE, and USES
    totals: np.ndarray  # the length of all productions, and the symbols
    slots: np.ndarray  # a hash table of productions, empty between merges
    logs: np.ndarray  # of whole numbers, in bits


@lean
def _signature(draft: DraftGrammar, production: int, skipped: int, kept: int, merged: int) -> int:
    signature = mixed(mixed(1, skipped), draft.productions[production, NODE])
    for mention in range(draft.productions[production, START] + skipped, draft.productions[production, STOP]):
        name = draft.mentions[mention, NAME]
        signature = mixed(signature, kept if name == merged else name)
    return signature


@lean
def _twin(draft: DraftGrammar, production: int, signature: int) -> int:
    """The first production in the hash table with that signature, which may be this one."""
    productions, mask = draft.productions, len(draft.slots) - 1
    slot = signature >> 32 & mask
    while draft.slots[uint64(slot)] != _NONE and productions[draft.slots[uint64(slot)], _SIGNATURE] != signature:
        slot = (slot + 1) & mask
    productions[production, _SIGNATURE], productions[production, _SLOT] = signature, slot
    if draft.slots[uint64(slot)] == _NONE:
        draft.slots[uint64(slot)] = production
    return draft.slots[uint64(slot)]


@kernel
def first_draft(
    space: SamplingSpace, rule_of: np.ndarray, nodes: np.ndarray, starts: np.ndarray, ends: np.ndarray, weight: int
) -> DraftGrammar:
    """Returns a grammar of just these derivations, each counted `weight` times. Equal subtrees share a name."""
    total, size = 0, 4
    for at in range(len(starts)):
        total += ends[at] - starts[at]
    while size < 2 * total:
        size *= 2
    productions, mentions = np.zeros((total, 8), np.int64), np.empty((2 * total, 3), np.int64)
    nonterminals, logs = np.zeros((total + 1, 4), np.int64), np.zeros(total * weight + len(rule_of) + 2)
    draft = DraftGrammar(productions, mentions, nonterminals, np.zeros(2, np.int64), np.full(size, _NONE), logs)
    stack, count, used, names = np.empty(total, np.int64), 0, 0, 1
    for at in range(len(starts)):
        top = 0
        for position in range(ends[at] - 1, starts[at] - 1, -1):
            alternative, is_inner = alternative_of(nodes[position], rule_of), int(position > starts[at])
            stop = used + 1 + space.alternatives[alternative, ARITY]
            productions[count, NODE], productions[count, START], productions[count, STOP] = nodes[position], used, stop
            mentions[used, NAME] = names * is_inner
            for mention in range(used + 1, stop):
                top -= 1
                mentions[mention, NAME] = stack[top]
            twin = _twin(draft, count, _signature(draft, count, is_inner, _NONE, _NONE))
            stack[top] = name = mentions[productions[twin, START], NAME]
            top += 1
            productions[twin, COUNT] += weight
            nonterminals[name, USES] += weight
            if twin == count:
                nonterminals[name, RULE] = rule_of[alternative]
                nonterminals[name, _CHOICES] += 1
                count, used, names = count + 1, stop, names + is_inner
    for name in range(names):
        nonterminals[name, _FIRST_MENTION] = _NONE
    for production in range(count):
        draft.slots[productions[production, _SLOT]] = productions[production, _SLOT] = _NONE
        for mention in range(productions[production, START], productions[production, STOP]):
            name, mentions[mention, _PRODUCTION] = mentions[mention, NAME], production
            mentions[mention, _NEXT_MENTION] = nonterminals[name, _FIRST_MENTION]
            nonterminals[name, _FIRST_MENTION] = mention
    for number in range(1, len(logs)):
        logs[number] = lane(log(splat(float(number), 2)), 0) / LN2_PARTS[0]
    draft.totals[_LENGTH], draft.totals[_SYMBOLS] = count + used, names + len(rule_of)
    return DraftGrammar(productions[:count], mentions[:used], nonterminals[:names], draft.totals, draft.slots, logs)


@lean
def _own_bits(logs: np.ndarray, uses: int, choices: int) -> float:
    return ((choices - 1) / 2 + uses) * logs[uses]


@lean
def _tried(draft: DraftGrammar, kept: int, merged: int) -> tuple[float, int, int]:
    """The change in bits, the length saved, and the number of productions met, each left with its pooled count."""
    productions, mentions, nonterminals, logs = draft.productions, draft.mentions, draft.nonterminals, draft.logs
    change, saved, met, uses, choices = 0.0, 0, 0, 0, 0
    for name in (kept, merged):
        change -= _own_bits(logs, nonterminals[name, USES], nonterminals[name, _CHOICES])
        uses, choices = uses + nonterminals[name, USES], choices + nonterminals[name, _CHOICES]
        mention = nonterminals[name, _FIRST_MENTION]
        while mention != _NONE:
            production, mention = mentions[mention, _PRODUCTION], mentions[mention, _NEXT_MENTION]
            count = productions[production, COUNT]
            if count == 0 or productions[production, _SLOT] != _NONE:
                continue
            productions[met, _MET], productions[production, _POOLED] = production, 0
            met += 1
            twin = _twin(draft, production, _signature(draft, production, 0, kept, merged))
            before = productions[twin, _POOLED]
            productions[twin, _POOLED] = after = before + count
            if twin != production:
                change += before * logs[before] + count * logs[count] - after * logs[after]
                saved += 1 + productions[production, STOP] - productions[production, START]
                owner = mentions[productions[production, START], NAME]
                is_inside = (owner == kept) | (owner == merged)
                choices -= is_inside
                change -= 0.0 if is_inside else logs[nonterminals[owner, USES]] / 2
    length, symbols = draft.totals[_LENGTH], draft.totals[_SYMBOLS]
    change += (length - saved) * logs[symbols - 1] - length * logs[symbols]
    return change + _own_bits(logs, uses, choices), saved, met


@kernel
def merge(draft: DraftGrammar, kept: int, merged: int, limit: float) -> float:
    """Returns the change in bits from merging two nonterminals, and merges them if that is below the limit."""
    productions, mentions, nonterminals = draft.productions, draft.mentions, draft.nonterminals
    change, saved, met = _tried(draft, kept, merged)
    for at in range(met):
        production = productions[at, _MET]
        draft.slots[productions[production, _SLOT]] = productions[production, _SLOT] = _NONE
        if change < limit:
            productions[production, COUNT] = productions[production, _POOLED]
            nonterminals[mentions[productions[production, START], NAME], _CHOICES] -= not productions[production, COUNT]
    if change < limit:
        mention = nonterminals[merged, _FIRST_MENTION]
        while mention != _NONE:
            following = mentions[mention, _NEXT_MENTION]
            if productions[mentions[mention, _PRODUCTION], COUNT]:
                mentions[mention, NAME], mentions[mention, _NEXT_MENTION] = kept, nonterminals[kept, _FIRST_MENTION]
                nonterminals[kept, _FIRST_MENTION] = mention
            mention = following
        for column in (USES, _CHOICES):
            nonterminals[kept, column] += nonterminals[merged, column]
            nonterminals[merged, column] = 0
        draft.totals[_LENGTH] -= saved
        draft.totals[_SYMBOLS] -= 1
    return change


@kernel
def generalise(draft: DraftGrammar, members: np.ndarray, sizes: np.ndarray, patience: int, rng: Stream) -> None:
    """Merges random pairs. `members` has each original rule's nonterminals in turn, and `sizes` their numbers."""
    living, spare, failures = sizes.copy(), len(members) - len(sizes), 0
    while spare and failures < patience:
        point, group, first = below(rng, spare), 0, 0
        while point >= living[group] - 1:
            point, first, group = point - (living[group] - 1), first + sizes[group], group + 1
        one, other = below(rng, living[group]), below(rng, living[group] - 1)
        one, other = first + one, first + other + (other >= one)
        one, other = (one, other) if members[one] < members[other] else (other, one)
        failures += 1
        if merge(draft, members[one], members[other], 0.0) < 0:
            living[group] -= 1
            members[other], spare, failures = members[first + living[group]], spare - 1, 0
