"""A stochastic grammar that moves towards the frequencies of its training samples' choices."""

import numpy as np

from sgp.core.jit import kernel, lean
from sgp.engines.distributions.drawing import fits
from sgp.engines.distributions.language import SampledLanguage
from sgp.engines.distributions.space import COUNT, FIRST, RULE, SamplingSpace
from sgp.engines.distributions.table_distribution import TableDistribution
from sgp.engines.distributions.tables import CHOICE, CLOCK, LEVEL, SPARE, TABLE, USED, Tables
from sgp.programs.forest import Forest
from sgp.randomness import Stream

_MOST_LEVELS = 64


class Frequencies(TableDistribution):
    """The distribution of Ratle and Sebag's SG-GP, with one table for each rule, or each rule and depth."""

    def __init__(
        self, language: SampledLanguage, rate: float, exploration: float, by_depth: bool, splits: int = 0
    ) -> None:
        """`splits` is the number of further tables that splitting may make."""
        most = len(language.grammar.rules) * (_MOST_LEVELS if by_depth else 1) + splits
        super().__init__(language, most, by_depth, by_prefix=splits > 0)
        self._rates = rate, exploration

    def learn(self, derivations: Forest, errors: np.ndarray, rng: Stream) -> None:
        self.tables.counters[CLOCK] += 1
        self._adapt(_move(self.space, self.tables, self._choices_in(derivations), *self._rates))

    def _adapt(self, uses: np.ndarray) -> None:
        """Called after learning, with the number of choices that the training samples made at each table."""


@lean
def _count(space: SamplingSpace, tables: Tables, made: np.ndarray, counts: np.ndarray) -> None:
    """Counts one choice. An alternative that the limits ruled out was not rejected, so it keeps its share.

    Otherwise the leaves that a limit forces would teach a table to make leaves, and programs would shrink unselected.
    """
    rule, weights, share = tables.records[made[TABLE], RULE], tables.weights[made[TABLE]], 1.0
    first = space.rules[rule, FIRST]
    if fits(space, first + made[CHOICE], made[LEVEL], made[SPARE]):  # an immigrant's choice may not
        for choice in range(space.rules[rule, COUNT]):
            if not fits(space, first + choice, made[LEVEL], made[SPARE]):
                counts[choice] += weights[choice]
                share -= weights[choice]
    counts[made[CHOICE]] += max(share, 0.0)


@kernel
def _move(space: SamplingSpace, tables: Tables, made: np.ndarray, rate: float, exploration: float) -> np.ndarray:
    used = tables.counters[USED]
    counts, uses = np.zeros((used, space.width)), np.zeros(used, np.int64)
    for at in range(len(made)):
        _count(space, tables, made[at], counts[made[at, TABLE]])
        uses[made[at, TABLE]] += 1
    for table in range(used):
        rule = tables.records[table, RULE]
        for choice in range(space.rules[rule, COUNT] if uses[table] else 0):
            moved = (1 - rate) * tables.weights[table, choice] + rate * counts[table, choice] / uses[table]
            prior = space.prior[space.rules[rule, FIRST] + choice]
            tables.weights[table, choice] = (1 - exploration) * moved + exploration * prior
    return uses
