"""What distributions sample: derivations of the user's grammar, or of one with a single rule for all symbols."""

import functools
from collections.abc import Sequence

import numpy as np

from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.language import Language
from sgp.engines.grammars.nodes import LITERAL, is_literal
from sgp.engines.grammars.rules import Alternative, Rule
from sgp.engines.grammars.settings import GrammarSettings
from sgp.engines.grammars.templates import NOTHING, Templates
from sgp.engines.grammars.translators import Derived, Translator
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.graph import Graph
from sgp.programs.primitives import primitive_at
from sgp.programs.words import arity_of, is_constant, value_of


class Symbols(Derived):
    """The derived grammar as one rule. A derivation is then its program in preorder, of the same size and shape."""

    def __init__(self, derived: Derived, input_names: Sequence[str]) -> None:
        words = [word for word in derived._templates.words.tolist() if word != NOTHING]
        rule = Rule("<e>", 1, [_alternative(word, input_names) for word in words])
        if has_literals := derived.grammar.has_literals:
            (rule.hidden if derived.grammar.rules[-1].hidden else rule.alternatives).append(_CONSTANT)
        Translator.__init__(self, Grammar([rule], derived.grammar.constant_range if has_literals else None))
        self._templates = Templates(self.grammar, words + [NOTHING] * has_literals)
        self.template_arrays = self._templates.words, self.grammar.arity, np.zeros(len(self.grammar.arity), bool)
        self.functions = self._templates.words[self.grammar.arity > 0]

    def leaves(self, word: int) -> dict[int, list[int]]:
        return {0: [word + LITERAL]} if self.grammar.has_literals and is_constant(word) else {}


_CONSTANT = Alternative(["constant"], [])
_symbols = functools.lru_cache(16)(Symbols)


def _alternative(word: int, input_names: Sequence[str]) -> Alternative:
    if arity := arity_of(word):
        return Alternative([f"{primitive_at(word).name}(", *[", "] * (arity - 1), ")"], ["<e>"] * arity)
    return Alternative([formula(np.array([word]), input_names)], [])


class Derivations(Representation):
    def __init__(self, settings: GrammarSettings, problem: BaseProblem) -> None:
        self.language = language = Language(settings, problem)
        self.symbols: Symbols | None = None
        if isinstance(language.translator, Derived):
            language.translator = self.symbols = _symbols(language.translator, tuple(problem.input_names))
            language.grammar = self.symbols.grammar
        self.grammar, self.has_programs = language.grammar, not language.is_text

    def first_genomes(self, count: int) -> Forest:
        raise NotImplementedError("the distribution draws them")

    def express(self, genomes: Forest) -> Expressed:
        return self.language.express(genomes)

    def lift(self, program: Graph) -> np.ndarray | str:
        return self.language.derivation(program)

    def name_of(self, alternative: int) -> str:
        own = self.grammar.alternatives[alternative]
        return own.texts[0].removesuffix("(") if self.symbols and own.children else self.text(alternative, own.children)

    def text(self, node: int, children: Sequence[str]) -> str:
        """A node of a derivation, with these names for its children."""
        if is_literal(node):
            return f"{value_of(node - LITERAL):.4g}"
        written = self.grammar.alternatives[node].written
        return "".join(item if isinstance(item, str) else children[item] for item in written).strip() or '""'
