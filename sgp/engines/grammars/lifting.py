"""Finds a derivation for a program, by covering its graph with the patterns of a grammar's alternatives."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from sgp.engines.grammars.grammar import MOST_NODES
from sgp.programs.graph import Graph
from sgp.programs.words import arity_of


class Hole(NamedTuple):
    """The place of a child in a pattern."""

    number: int
    rule: int


class Pattern(NamedTuple):
    """A piece of program that a rule can derive."""

    rule: int
    words: list[int | Hole]  # its program, in postfix
    nodes: list[int | Hole]  # its derivation
    is_open: bool | None  # a neighbour's operator could take a part of it; None if that depends on its one hole


class _PartialDerivation(NamedTuple):
    is_open: bool
    size: int
    nodes: list[int | Hole]
    filling: dict[int, "_PartialDerivation"]


Leaves = Callable[[int], dict[int, list[int]]]  # for a leaf's word, further derivations by rule


class Lifter:
    """Finds a small derivation by dynamic programming, from a program's leaves up."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self.patterns = list(patterns)
        self._by_root: dict[int, list[Pattern]] = defaultdict(list)
        self._wrappers: dict[int, list[Pattern]] = defaultdict(list)  # which add no word, by the rule that they wrap
        for pattern in self.patterns:
            root = pattern.words[-1]
            (self._wrappers[root.rule] if isinstance(root, Hole) else self._by_root[root]).append(pattern)

    def __call__(self, program: Graph, leaves: Leaves) -> np.ndarray | None:
        """Returns a derivation, with brackets wherever the grammar allows them. The caller must check its program."""
        words, arguments = program.words.tolist(), program.arguments.tolist()
        covers: list[dict[int, _PartialDerivation]] = [{}]
        for node, word in enumerate(words[1:], 1):
            covers.append(best := dict[int, _PartialDerivation]())
            found = [
                (pattern.rule, _matched(pattern, node, words, arguments, covers))
                for pattern in self._by_root.get(word, ())
            ]
            if arity_of(word) == 0:
                found += [
                    (rule, _PartialDerivation(False, len(nodes), list(nodes), {}))
                    for rule, nodes in leaves(word).items()
                ]
            for rule, cover in found:
                if cover and (rule not in best or cover[:2] < best[rule][:2]):
                    best[rule] = cover
                    found += [(each.rule, _filled(each, {0: cover})) for each in self._wrappers.get(rule, ())]
        root = covers[program.roots[0]].get(0)
        return _derivation(root) if root and root.size <= MOST_NODES else None


def _matched(
    pattern: Pattern,
    root: int,
    words: list[int],
    arguments: list[list[int]],
    covers: list[dict[int, _PartialDerivation]],
) -> _PartialDerivation | None:
    pending, filling = [root], dict[int, _PartialDerivation]()
    for word in reversed(pattern.words):
        node = pending.pop()
        if isinstance(word, Hole):
            if (cover := covers[node].get(word.rule)) is None or filling.setdefault(word.number, cover) is not cover:
                return None
        elif word == words[node]:
            pending += arguments[node][: arity_of(word)]
        else:
            return None
    return _filled(pattern, filling)


def _filled(pattern: Pattern, filling: dict[int, _PartialDerivation]) -> _PartialDerivation:
    size = len(pattern.nodes) + sum(cover.size - 1 for cover in filling.values())
    return _PartialDerivation(
        filling[0].is_open if pattern.is_open is None else pattern.is_open, size, pattern.nodes, filling
    )


def _derivation(root: _PartialDerivation) -> np.ndarray:
    nodes: list[int] = []
    pending: list[int | _PartialDerivation] = [root]
    while pending:
        if isinstance(item := pending.pop(), _PartialDerivation):
            pending += [item.filling[node.number] if isinstance(node, Hole) else node for node in reversed(item.nodes)]
        else:
            nodes.append(item)
    return np.array(nodes, np.int64)
