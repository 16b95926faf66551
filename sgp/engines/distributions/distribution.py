"""What the loop asks of a distribution of programs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.distributions.language import Derivations
from sgp.engines.distributions.settings import DistributionSettings
from sgp.engines.distributions.space import space_of
from sgp.programs.forest import Forest
from sgp.randomness import Stream

RECORDED_CONTEXTS, _RECORDED_CHOICES = 20, 12
_LONGEST_TEXT = 200
_LARGEST_SAMPLE = 5000  # nodes, without engine.max_size


class Context(NamedTuple):
    """A place where the distribution makes a choice."""

    rule: int
    name: str
    visits: float | None  # in a program, on average
    weights: np.ndarray
    alternatives: np.ndarray
    text: Callable[[int], str] | None = None  # of each choice, if that says more than its alternative does


class Distribution(ABC):
    def __init__(self, settings: DistributionSettings, derivations: Derivations) -> None:
        self._derivations, grammar, language = derivations, derivations.grammar, derivations.language
        depth, size, weights = language.max_depth, language.largest_first, grammar.weights
        if settings.max_depth is not None and (derivations.symbols or not settings.max_derivation_depth):
            depth = min(depth, int(grammar.least_depth[0]) + settings.max_depth)
        if derivations.symbols:
            size, is_leaf = settings.max_size or _LARGEST_SAMPLE, grammar.arity == 0
            functions, terminals = np.count_nonzero(~is_leaf), np.count_nonzero(is_leaf[: grammar.count[0]])
            share = settings.terminal_share or 1 - functions / (1 + int(grammar.arity.sum()))
            weights = np.where(is_leaf, share / terminals, (1 - share) / functions)
        self.space = space_of(grammar, weights, depth, size)

    def reserved_bytes(self) -> int:
        """What it sets aside before it learns anything."""
        return 0

    @abstractmethod
    def sample(self, count: int, rng: Stream) -> Forest: ...

    @abstractmethod
    def learn(self, derivations: Forest, errors: np.ndarray, rng: Stream) -> None: ...

    @abstractmethod
    def state(self) -> Arrays: ...

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...

    @abstractmethod
    def contexts(self) -> list[Context]:
        """Those that programs visit most, in the order in which to show them. It changes nothing here."""

    def rows(self) -> list[tuple]:
        """For the table `distributions`: each rule before any learning, and then its contexts."""
        contexts, grammar, shown = self.contexts(), self._derivations.grammar, list[Context]()
        for rule in sorted({context.rule for context in contexts}):
            offered = np.array(grammar.choices(rule))
            shown.append(Context(rule, "before learning", None, self.space.prior[offered], offered))
            shown += [context for context in contexts if context.rule == rule]
        return [(place, *row) for place, context in enumerate(shown) for row in self._rows_of(context)]

    def _rows_of(self, context: Context) -> list[tuple]:
        derivations, total, rows = self._derivations, float(np.cumsum(context.weights)[-1]), []
        name = context.name if derivations.symbols else f"{derivations.grammar.rules[context.rule].name} {context.name}"
        for choice in sorted(np.argsort(-context.weights, kind="stable")[:_RECORDED_CHOICES].tolist()):
            alternative = derivations.name_of(int(context.alternatives[choice]))
            texts = alternative, context.text(choice) if context.text else alternative
            probability = float(context.weights[choice]) / (total or 1)
            rows.append((name[:_LONGEST_TEXT], context.visits, *(text[:_LONGEST_TEXT] for text in texts), probability))
        return rows
