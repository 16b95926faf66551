"""The short way from derivations to programs, for grammars in which no operator can reach into a neighbour's text."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.nodes import LITERAL, alternative_of, is_literal
from sgp.programs.forest import Forest, longest

NOTHING = -1 << 32  # as a word, it is nothing that a program holds


class Templates:
    """Turns derivations into programs without writing their text."""

    def __init__(self, grammar: Grammar, words: Sequence[int], signs: Collection[int] = ()) -> None:
        """An alternative's program is its children's and then its word. A sign, such as +, gives its parent's."""
        self.words, self._arity = np.array(words, np.int64), grammar.arity
        self._is_sign = np.isin(np.arange(len(words)), list(signs))

    def __call__(self, derivations: Forest) -> Forest:
        given = derivations.words, derivations.starts, derivations.ends
        return Forest(*postfix_programs(*given, self.words, self._arity, self._is_sign))


def is_closed(text: str) -> bool:
    """Whether an expression is one name, number, call or bracket, and so stays one operand wherever it is put."""
    depth, outside = 0, []
    for character in text:
        depth += character in "(["
        outside += [character] * (depth == 0)
        depth -= character in ")]"
    bare = "".join(outside).strip()
    return bare != "not" and re.fullmatch(r"[\w.]*|[0-9.]+[eE][-+][0-9]+", bare) is not None


@kernel
def postfix_programs(
    nodes: np.ndarray, starts: np.ndarray, ends: np.ndarray, own: np.ndarray, arity: np.ndarray, is_sign: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Turns derivations into postfix trees, and returns the words, starts and ends of their forest."""
    total = 1
    for at in range(len(starts)):
        total += ends[at] - starts[at]
    words, new_starts, new_ends = np.empty(total, np.int64), np.empty_like(starts), np.empty_like(starts)
    room = longest(starts, ends) + 2
    held, missing, used = np.empty(room, np.int64), np.empty(room, np.int64), 0
    for at in range(len(starts)):
        new_starts[at], top, missing[0] = used, 0, 2
        for position in range(starts[at], ends[at]):
            node = nodes[uint64(position)]
            alternative = alternative_of(node, arity)
            word = node - LITERAL if is_literal(node) else own[alternative]
            if arity[alternative]:
                top += 1
                held[uint64(top)], missing[uint64(top)] = word, arity[alternative]
                continue
            if is_sign[alternative]:
                held[uint64(top)] = word
            else:
                words[uint64(used)] = word
                used += 1
            while missing[uint64(top)] == 1:
                words[uint64(used)] = held[uint64(top)]
                used += held[uint64(top)] != NOTHING
                top -= 1
            missing[uint64(top)] -= 1
        new_ends[at] = used
    return words[:used], new_starts, new_ends
