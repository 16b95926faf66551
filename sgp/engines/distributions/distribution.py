"""What the loop asks of a distribution of programs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.distributions.language import SampledLanguage
from sgp.programs.forest import Forest
from sgp.randomness import Stream

RECORDED_CONTEXTS, _RECORDED_CHOICES = 20, 12
_LONGEST_TEXT = 200


class Context(NamedTuple):
    """A place where the distribution makes a choice."""

    rule: int
    name: str
    visits: float | None  # in a program, on average
    weights: np.ndarray
    alternatives: np.ndarray
    text: Callable[[int], str] | None = None  # of each choice, if that says more than its alternative does


class Distribution(ABC):
    """A probability distribution over derivations, which can be sampled and trained."""

    def __init__(self, language: SampledLanguage) -> None:
        self.language, self.space = language, language.space

    def reserved_bytes(self) -> int:
        """Returns the memory that it sets aside before it learns anything."""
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
        """Returns the contexts that programs visit most, in the order in which to show them. It changes nothing."""

    def rows(self) -> list[tuple]:
        """Returns the rows of the table `distributions`: each rule before any learning, and then its contexts."""
        contexts, grammar, shown = self.contexts(), self.language.grammar, list[Context]()
        for rule in sorted({context.rule for context in contexts}):
            offered = np.array(grammar.choices(rule))
            shown.append(Context(rule, "before learning", None, self.space.prior[offered], offered))
            shown += [context for context in contexts if context.rule == rule]
        return [(place, *row) for place, context in enumerate(shown) for row in self._rows_of(context)]

    def _rows_of(self, context: Context) -> list[tuple]:
        language, total, rows = self.language, float(np.cumsum(context.weights)[-1]), []
        name = context.name if language.symbols else f"{language.grammar.rules[context.rule].name} {context.name}"
        for choice in sorted(np.argsort(-context.weights, kind="stable")[:_RECORDED_CHOICES].tolist()):
            alternative = language.name_of(int(context.alternatives[choice]))
            texts = alternative, context.text(choice) if context.text else alternative
            probability = float(context.weights[choice]) / (total or 1)
            rows.append((name[:_LONGEST_TEXT], context.visits, *(text[:_LONGEST_TEXT] for text in texts), probability))
        return rows
