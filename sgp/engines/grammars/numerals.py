"""Spells a constant with a grammar's digits."""

import functools
import re

import numpy as np

from sgp.engines.grammars.grammar import Grammar
from sgp.programs.words import value_of

_MOST_STEPS = 5000
_MOST_PADDING = 12  # zeros that add nothing


class Numerals:
    """Finds the alternatives that derive only numbers, and with `derivations` spells a constant by them."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        is_numeral = np.array([bool(re.fullmatch(r"[-0-9. ]*", "".join(each.texts))) for each in grammar.alternatives])
        is_numeral &= np.array([each.meaning is None for each in grammar.alternatives])
        users, count = np.repeat(np.arange(len(is_numeral)), grammar.arity), -1
        while count != (count := int(is_numeral.sum())):
            has_letters = np.bincount(grammar.rule_of, ~is_numeral) > 0
            is_numeral[users[has_letters[grammar.children]]] = False
        self.alternatives = set(np.flatnonzero(is_numeral & (grammar.arity > 0)).tolist())
        self.derivations = functools.lru_cache(4096)(self._derivations)

    def _derivations(self, word: int) -> dict[int, list[int]]:
        """Returns a derivation of the constant for each rule that can spell it."""
        found = {each: self._spelled(each, value_of(word)) for each in sorted(self.alternatives, reverse=True)}
        return {int(self._grammar.rule_of[each]): nodes for each, nodes in found.items() if nodes}

    def _spelled(self, first: int, value: float) -> list[int] | None:
        """Searches depth first among the derivations whose text so far could begin that number."""
        sign, digits = "-" * bool(np.signbit(value)), np.format_float_positional(abs(value), trim=".").lstrip("0")
        pending = [("", self._items(first), [first])]
        for _ in range(_MOST_STEPS):
            if not pending:
                return None
            text, items, nodes = pending.pop()
            while items and isinstance(items[0], str):
                text, items = text + items[0].strip(), items[1:]
            begun = text.removeprefix(sign).lstrip("0")
            if not (text.startswith(sign[: len(text)]) and digits.ljust(len(begun), "0").startswith(begun)):
                continue
            if not items and re.search("[0-9]", text) and float(text) == value:
                return nodes
            if items and len(text) + sum(isinstance(item, int) for item in items) <= len(digits) + _MOST_PADDING:
                choices = sorted(self._grammar.choices(int(items[0])), key=lambda each: -self._grammar.sizes[each])
                pending += [(text, self._items(each) + items[1:], [*nodes, each]) for each in choices]
        return None

    def _items(self, alternative: int) -> list[str | int]:
        """Returns an alternative's text, with the numbers of rules in place of its children."""
        children, written = self._grammar.children_of(alternative), self._grammar.alternatives[alternative].written
        return [item if isinstance(item, str) else children[item] for item in written]
