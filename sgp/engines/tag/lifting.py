"""Takes any derivation apart into elementary trees."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from sgp.engines.grammars.nodes import alternatives_in, is_literal
from sgp.engines.tag.elementary import ElementaryTrees
from sgp.engines.tag.tokens import ARITY, FIRST_CHILD, NONE


@dataclass(slots=True)
class _Node:
    """A node of an elementary tree. With the defaults it is a foot, or a bracket."""

    word: int = 0
    alternative: int = NONE
    rule: int = NONE
    children: list["_Node"] = field(default_factory=list)
    rules: int = 0  # a bit for each rule in its subtree
    spine: int = NONE
    adjoined: list["_Node"] = field(default_factory=list)  # the first adjoins here, and each other at the last's root


def genome_of(derivation: np.ndarray, trees: ElementaryTrees) -> np.ndarray:
    """Returns a genome for the derivation. It never adjoins at a foot, so it suits either engine.adjoin_at_foot."""
    grammar, finished = trees.grammar, list[_Node]()
    alternatives = alternatives_in(derivation, grammar)
    columns = derivation, alternatives, grammar.rule_of[alternatives], grammar.arity[alternatives]
    for word, alternative, rule, arity in zip(*(column[::-1].tolist() for column in columns), strict=True):
        finished.append(_reduced(_Node(word, alternative, rule, [finished.pop() for _ in range(arity)])))
    return _written(finished[0], trees)


def _reduced(root: _Node) -> _Node:
    """No rule repeats on a path below the root. If the root's does, all above the repeat becomes an auxiliary tree."""
    for child in root.children:
        root.rules |= child.rules
    if not root.rules >> root.rule & 1:
        root.rules |= 1 << root.rule
        return root
    node = root
    while True:
        node.spine = next(at for at, child in enumerate(node.children) if child.rules >> root.rule & 1)
        if (child := node.children[node.spine]).rule == root.rule:
            node.children[node.spine] = _Node()
            child.adjoined.append(root)
            return child
        node = child


def _written(root: _Node, trees: ElementaryTrees) -> np.ndarray:
    tokens, pending = [], [(root, 0)]
    while pending:
        node, state = pending.pop()
        if node.adjoined:
            stacked, node.adjoined = node.adjoined, []
            for inner, outer in itertools.pairwise(stacked):
                inner.adjoined = [outer]
            pending += [(node, state), (_Node(children=[stacked[0], _Node()]), trees.adjoining[node.rule])]
            continue
        token = trees.token_of[state, node.alternative, node.spine]
        tokens.append(node.word if is_literal(node.word) else token)
        states = trees.children[trees.table[token, FIRST_CHILD] :][: trees.table[token, ARITY]].tolist()
        pending += zip(reversed(node.children), reversed(states), strict=True)
    return np.array(tokens, np.int64)
