"""From derivations to programs and back."""

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sgp.engines.grammars.attributes import Attributes
from sgp.engines.grammars.derived import derived
from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.growth import Grower
from sgp.engines.grammars.lifting import Hole, Lifter, Pattern
from sgp.engines.grammars.nodes import LITERAL
from sgp.engines.grammars.templates import NOTHING
from sgp.engines.grammars.texts import Writer
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.programs.graph_building import expanded
from sgp.programs.primitives import Domain, primitive_at
from sgp.programs.words import arity_of, is_constant

if TYPE_CHECKING:
    from sgp.engines.grammars.numerals import Numerals

OUTSIDE = "outside engine.grammar"


class Translator(ABC):
    """It holds nothing of a run, so islands share it."""

    may_have_parameters = False

    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.grown, self.attributes = grammar, Grower(grammar), Attributes(grammar)

    @abstractmethod
    def programs(self, derivations: Forest) -> Forest:
        """Empty for an empty derivation, and for one whose text is not an expression."""

    @functools.cached_property
    def written(self) -> Writer:
        """Gives derivations' text as the grammar writes it, whatever it means."""
        return Writer(self.grammar, [alternative.written for alternative in self.grammar.alternatives])

    def derivation(self, program: Graph) -> np.ndarray | str:
        """One whose program is that one, word for word; or why there is none."""
        nodes = self.lifter(program, self.leaves)
        if nodes is not None and np.array_equal(self.programs(Forest.of([nodes]))[0], expanded(program)):
            return nodes
        return self._refusal(program)

    @functools.cached_property
    def lifter(self) -> Lifter:
        return Lifter(self._patterns())

    def leaves(self, word: int) -> dict[int, list[int]]:
        """By rule, the derivations of a leaf that no pattern has."""
        return {}

    def _patterns(self) -> list[Pattern]:
        return []

    def _refusal(self, program: Graph) -> str:
        return OUTSIDE


class Derived(Translator):
    def __init__(
        self,
        domain: Domain,
        functions: Sequence[str],
        inputs: int,
        constants: Sequence[float],
        random_constants: tuple[float, float] | None,
    ) -> None:
        grammar, self._templates = derived(domain, functions, inputs, constants, random_constants)
        super().__init__(grammar)

    def programs(self, derivations: Forest) -> Forest:
        return self._templates(derivations)

    def leaves(self, word: int) -> dict[int, list[int]]:
        return {1: [word + LITERAL]} if self.grammar.has_literals and is_constant(word) else {}

    def _patterns(self) -> list[Pattern]:
        patterns = {}
        for alternative, word in enumerate(self._templates.words.tolist()):
            holes: list[int | Hole] = [Hole(*child) for child in enumerate(self.grammar.children_of(alternative))]
            if words := [*holes, word] if word != NOTHING else [*holes]:
                patterns[word] = Pattern(int(self.grammar.rule_of[alternative]), words, [alternative, *holes], False)
        return list(patterns.values())

    def _refusal(self, program: Graph) -> str:
        lacking = set(program.words[arity_of(program.words) > 0].tolist()) - set(self._templates.words.tolist())
        return f"{min(primitive_at(word).name for word in lacking)} is not in engine.functions" if lacking else OUTSIDE


class Texts(Translator):
    """Its programs are the bytes of a text, and a 0."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__(grammar)
        self._meant = Writer(grammar, [alternative.meant for alternative in grammar.alternatives])

    def programs(self, derivations: Forest) -> Forest:
        texts = self._meant(derivations)
        return Forest(texts.words.astype(np.int64), texts.starts, texts.ends)


class Expressions(Texts):
    """The text is joined and then read, so precedence overrides the derivation. Templates only save that time."""

    def __init__(self, grammar: Grammar, domain: Domain, input_names: Sequence[str], functions: Sequence[str]) -> None:
        from sgp.engines.grammars import inference
        from sgp.engines.grammars.reader import Reader

        super().__init__(grammar)
        self._reader = Reader(domain, input_names, functions)
        inference.check(grammar, self._meant, self._reader, self.attributes.admitted)
        self.templates = inference.templates_of(grammar, self._reader)
        texts = (item for alternative in grammar.alternatives for item in alternative.meant if isinstance(item, str))
        self.may_have_parameters = any(re.search(r"(?<![\w.])c(?![\w.])", text) for text in texts)

    def programs(self, derivations: Forest) -> Forest:
        return self.templates(derivations) if self.templates else self._reader(self._meant(derivations))

    def leaves(self, word: int) -> dict[int, list[int]]:
        return self._numerals.derivations(word) if is_constant(word) else {}

    @functools.cached_property
    def _numerals(self) -> "Numerals":
        from sgp.engines.grammars.numerals import Numerals

        return Numerals(self.grammar)

    def _patterns(self) -> list[Pattern]:
        from sgp.engines.grammars.patterns import patterns_of

        return patterns_of(self.grammar, self._meant, self._reader, self._numerals.alternatives)
