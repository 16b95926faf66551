"""What distributions sample: derivations of the user's grammar, or of one with a single rule for all symbols."""

import functools
from collections.abc import Sequence

import numpy as np

from sgp.engines.distributions.settings import DistributionSettings
from sgp.engines.distributions.space import space_of
from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.language import GrammarLanguage
from sgp.engines.grammars.nodes import LITERAL, is_literal
from sgp.engines.grammars.rules import Alternative, Rule
from sgp.engines.grammars.templates import NOTHING, Templates
from sgp.engines.grammars.translators import DerivedTranslator, Translator
from sgp.problems.problem import BaseProblem
from sgp.programs.formula import formula
from sgp.programs.primitives import primitive_at
from sgp.programs.words import arity_of, is_constant, value_of

_LARGEST_SAMPLE = 5000  # nodes, without engine.max_size


class SymbolTranslator(DerivedTranslator):
    """The derived grammar as one rule. A derivation is then its program in preorder, of the same size and shape."""

    def __init__(self, derived: DerivedTranslator, input_names: Sequence[str]) -> None:
        words = [word for word in derived.templates.words.tolist() if word != NOTHING]
        rule = Rule("<e>", 1, [_alternative(word, input_names) for word in words])
        if has_literals := derived.grammar.has_literals:
            (rule.hidden if derived.grammar.rules[-1].hidden else rule.alternatives).append(
                Alternative(["constant"], [])
            )
        Translator.__init__(self, Grammar([rule], derived.grammar.constant_range if has_literals else None))
        self.templates = Templates(self.grammar, words + [NOTHING] * has_literals)
        self.template_arrays = self.templates.words, self.grammar.arity, np.zeros(len(self.grammar.arity), bool)
        self.functions = self.templates.words[self.grammar.arity > 0]

    def leaves(self, word: int) -> dict[int, list[int]]:
        return {0: [word + LITERAL]} if self.grammar.has_literals and is_constant(word) else {}


_symbols = functools.lru_cache(16)(SymbolTranslator)


def _alternative(word: int, input_names: Sequence[str]) -> Alternative:
    if arity := arity_of(word):
        return Alternative([f"{primitive_at(word).name}(", *[", "] * (arity - 1), ")"], ["<e>"] * arity)
    return Alternative([formula(np.array([word]), input_names)], [])


class SampledLanguage(GrammarLanguage):
    """A language with its prior probabilities and the limits on a sample, which are in `space`."""

    def __init__(self, settings: DistributionSettings, problem: BaseProblem) -> None:
        super().__init__(settings, problem)
        self.symbols: SymbolTranslator | None = None  # without engine.grammar
        if isinstance(self.translator, DerivedTranslator):
            self.translator = self.symbols = _symbols(self.translator, tuple(problem.input_names))
            self.grammar = self.symbols.grammar
        grammar = self.grammar
        depth, size, weights = self.max_depth, self.largest_first, grammar.weights
        if settings.max_depth is not None and (self.symbols or not settings.max_derivation_depth):
            depth = min(depth, int(grammar.least_depth[0]) + settings.max_depth)
        if self.symbols:
            size, is_leaf = settings.max_size or _LARGEST_SAMPLE, grammar.arity == 0
            functions, terminals = np.count_nonzero(~is_leaf), np.count_nonzero(is_leaf[: grammar.count[0]])
            share = settings.terminal_share or 1 - functions / (1 + int(grammar.arity.sum()))
            weights = np.where(is_leaf, share / terminals, (1 - share) / functions)
        self.space = space_of(grammar, weights, depth, size)

    def name_of(self, alternative: int) -> str:
        own = self.grammar.alternatives[alternative]
        return own.texts[0].removesuffix("(") if self.symbols and own.children else self.text(alternative, own.children)

    def text(self, node: int, children: Sequence[str]) -> str:
        """A node of a derivation, with these names for its children."""
        if is_literal(node):
            return f"{value_of(node - LITERAL):.4g}"
        written = self.grammar.alternatives[node].written
        return "".join(item if isinstance(item, str) else children[item] for item in written).strip() or '""'
