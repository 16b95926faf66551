"""A grammar that goes from specific to general, as in GMPE (Shan and others 2004). Each generation learns it anew."""

import functools
from typing import NamedTuple

import numpy as np

from sgp.core.context import Arrays
from sgp.core.jit import kernel, lean
from sgp.engines.distributions import merging
from sgp.engines.distributions.distribution import RECORDED_CONTEXTS, Context, Distribution
from sgp.engines.distributions.drawing import fits, fresh_node, from_prior, picked
from sgp.engines.distributions.language import SampledLanguage
from sgp.engines.distributions.merging import DraftGrammar
from sgp.engines.distributions.space import EXTRA, RULE, WALKED, SamplingSpace, new_frames, walk_on
from sgp.engines.grammars.growth import first_above
from sgp.engines.grammars.nodes import alternative_of, alternatives_in
from sgp.programs.forest import Forest, with_room
from sgp.randomness import Stream, below, uniform

_ORIGINAL = -1  # as a nonterminal: the original grammar's rule
_DRAWS = 8


class InducedGrammar(NamedTuple):
    """A learned grammar, as the sampling kernel reads it."""

    firsts: np.ndarray  # by nonterminal, and one more: its first production
    before: np.ndarray  # by production, and one more: the counts of all earlier ones
    nodes: np.ndarray  # this and the next are by production
    starts: np.ndarray  # in `names`, which has its nonterminal and then those of its children
    names: np.ndarray


class Induction(Distribution):
    """Starts from a grammar of just the training samples, and generalises it by merging nonterminals."""

    def __init__(self, language: SampledLanguage, sample_weight: int, patience: int, exploration: float) -> None:
        super().__init__(language)
        self._weight, self._patience, self._exploration = sample_weight, patience, exploration
        self.grammar = InducedGrammar(np.zeros(2, np.int64), np.zeros(1, np.int64), *np.empty((3, 0), np.int64))

    def sample(self, count: int, rng: Stream) -> Forest:
        return Forest(*_sampled(self.space, self.grammar, self._exploration, count, rng))

    def learn(self, derivations: Forest, errors: np.ndarray, rng: Stream) -> None:
        draft = self.draft(derivations)
        rules = draft.nonterminals[:, merging.RULE]
        sizes = np.bincount(rules)
        merging.generalise(draft, np.argsort(rules, kind="stable"), sizes[sizes > 0], self._patience, rng)
        self.adopt(draft)

    def draft(self, derivations: Forest) -> DraftGrammar:
        """Returns the grammar that derives just these samples."""
        given = derivations.words, derivations.starts, derivations.ends
        return merging.first_draft(self.space, self.language.grammar.rule_of, *given, self._weight)

    def adopt(self, draft: DraftGrammar) -> None:
        """Makes the draft the grammar that is sampled."""
        living = draft.productions[draft.productions[:, merging.COUNT] > 0]
        names = draft.mentions[:, merging.NAME].copy()
        living = living[np.argsort(names[living[:, merging.START]], kind="stable")]
        nodes, counts, starts = (living[:, column].copy() for column in (merging.NODE, merging.COUNT, merging.START))
        firsts = np.searchsorted(names[starts], np.arange(len(draft.nonterminals) + 1))
        self.grammar = InducedGrammar(firsts, np.append(0, np.cumsum(counts)), nodes, starts, names)

    def state(self) -> Arrays:
        return {f"induced_{name}": array for name, array in self.grammar._asdict().items()}

    def restore(self, state: Arrays) -> None:
        self.grammar = InducedGrammar(*(state[f"induced_{name}"].copy() for name in InducedGrammar._fields))

    def contexts(self) -> list[Context]:
        """The start is S, and the others are numbered by their uses."""
        (firsts, before, nodes, starts, names), grammar = self.grammar, self.language.grammar
        counts, uses = np.diff(before), np.diff(before[firsts])
        order = [0, *(1 + np.argsort(-uses[1:], kind="stable")[: np.count_nonzero(uses[1:])]).tolist()]
        labels = {name: f"N{rank}" if rank else "S" for rank, name in enumerate(order)}
        alternatives, contexts = alternatives_in(nodes, grammar), []
        roots = int((counts * (1 - grammar.arity[alternatives])).sum())

        def text(first: int, choice: int) -> str:
            children = names[starts[first + choice] + 1 :][: grammar.arity[alternatives[first + choice]]]
            return self.language.text(int(nodes[first + choice]), [labels[child] for child in children.tolist()])

        for name in order[: RECORDED_CONTEXTS if len(nodes) else 0]:
            own, visits = slice(firsts[name], firsts[name + 1]), int(uses[name]) / roots
            choices = counts[own], alternatives[own], functools.partial(text, own.start)
            contexts.append(Context(int(grammar.rule_of[alternatives[own.start]]), labels[name], visits, *choices))
        return contexts


@lean
def _production(
    space: SamplingSpace, grammar: InducedGrammar, name: int, level: int, spare: int, sums: np.ndarray, rng: Stream
) -> int:
    """Draws a production that fits, by its count. A few draws among them all mostly save a look at each."""
    first, stop, total = grammar.firsts[name], grammar.firsts[name + 1], 0.0
    before = grammar.before
    for _ in range(_DRAWS if stop > first else 0):
        drawn = first_above(before, first + 1, stop, before[first] + below(rng, before[stop] - before[first])) - 1
        if fits(space, alternative_of(grammar.nodes[drawn], space.prior), level, spare):
            return drawn
    for at in range(first, stop):
        is_fit = fits(space, alternative_of(grammar.nodes[at], space.prior), level, spare)
        sums[at - first] = total = total + (before[at + 1] - before[at]) * is_fit
    return first + picked(sums, stop - first, rng) if total > 0 else _ORIGINAL


@kernel
def _sampled(space: SamplingSpace, grammar: InducedGrammar, exploration: float, count: int, rng: Stream) -> tuple:
    """The original grammar derives a subtree by chance, and wherever no learned production fits the limits."""
    nodes, starts, ends = np.empty(space.size, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    frames, productions = new_frames(space.size), np.empty(space.size, np.int64)
    sums, used = np.empty(space.width + len(grammar.nodes)), 0
    for at in range(count):
        nodes, starts[at] = with_room(nodes, used, space.size), used
        level, spare, name = 0, space.spare, 0
        while True:
            productions[level] = _ORIGINAL
            if name != _ORIGINAL and uniform(rng) >= exploration:
                productions[level] = _production(space, grammar, name, level, spare, sums, rng)
            if productions[level] != _ORIGINAL:
                nodes[used] = grammar.nodes[productions[level]]
            else:
                nodes[used] = fresh_node(space, from_prior(space, frames[level, RULE], level, spare, sums, rng), rng)
            alternative = np.int64(alternative_of(nodes[used], space.prior))
            used, spare = used + 1, spare - space.alternatives[alternative, EXTRA]
            level = walk_on(space, frames, level, alternative)
            if level == 0:
                break
            name = parent = productions[level - 1]
            if parent != _ORIGINAL:
                name = grammar.names[grammar.starts[parent] + frames[level - 1, WALKED]]
        ends[at] = used
    return nodes[:used], starts, ends
