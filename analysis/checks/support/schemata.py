"""Schemata of fixed size and shape, and the exact chance that a child of crossover matches one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.checks.support.programs import TreeLanguage
from sgp.errors import InputError
from sgp.programs.primitives import primitive_at, primitives_of
from sgp.programs.words import arity_of

ANY = "="
Position = tuple[int, ...]  # the path from the root
NodesByPosition = dict[Position, tuple[int | None, int]]  # each node's word, or None for any, and its arity


def tree_of(words: Sequence[int]) -> NodesByPosition:
    """Returns the nodes of a postfix tree."""
    tree: NodesByPosition = {}
    waiting: list[Position] = [()]
    for word in reversed(words):
        position = waiting.pop()
        tree[position] = word, arity_of(word)
        waiting += [(*position, child) for child in range(arity_of(word))]
    return tree


def schema_of(text: str, language: TreeLanguage) -> NodesByPosition:
    """Reads a schema in prefix notation, such as (+ x =). `=` stands for any one node of that arity."""
    functions = {
        name: function.word
        for function in primitives_of(language.domain).values()
        for name in (function.name, function.infix)
    }
    refusal = InputError(f"cannot read the schema {text!r}; write it like (+ x =) or (= (if a = =) =)")
    schema: NodesByPosition = {}
    calls: list[Position] = []
    for call, token in re.findall(r"\(\s*([^\s()]+)|([()]|[^\s()]+)", text):
        if token == "(" or (token == ")" and not calls) or (schema and not calls):
            raise refusal
        if token == ")":
            word, arity = schema[calls.pop()]
            if arity == 0 or (word is not None and primitive_at(word).arity != arity):
                raise refusal
            continue
        position: Position = ()
        if calls:
            word, arity = schema[calls[-1]]
            schema[calls[-1]], position = (word, arity + 1), (*calls[-1], arity)
        if call and call != ANY and call not in functions:
            raise InputError(f"the schema {text!r} has the unknown function {call!r}; see `sgp list functions`")
        leaf = language.tree(token) if token and token != ANY else [None]
        if len(leaf) > 1:
            raise refusal
        schema[position] = functions.get(call) if call else leaf[0], 0
        calls += [position] * bool(call)
    if calls or not schema:
        raise refusal
    return schema


def matches(tree: NodesByPosition, schema: NodesByPosition, at: Position = ()) -> bool:
    """Whether the subtree `at` has every node of the schema, which may have subtrees missing."""
    for position, (word, arity) in schema.items():
        node = tree.get(at + position)
        if node is None or node[1] != arity or word not in (None, node[0]):
            return False
    return True


@dataclass(frozen=True)
class Parents:
    """Distinct trees, with the chance that selection draws each. A method returns the chance that a child matches."""

    trees: Sequence[NodesByPosition]
    chances: Sequence[float]

    def copying(self, schema: NodesByPosition) -> float:
        return sum(chance for tree, chance in self._weighted() if matches(tree, schema))

    def subtree_crossover(self, schema: NodesByPosition, points: str) -> float:
        picks = [(tree, chance, point_chances(tree, points)) for tree, chance in self._weighted()]
        total = 0.0
        for cut in schema:
            upper, lower = _split(schema, cut)
            kept = sum(chance * pick[cut] for tree, chance, pick in picks if matches(tree, upper))
            given = sum(chance * pick[at] for tree, chance, pick in picks for at in tree if matches(tree, lower, at))
            total += kept * given
        return total

    def one_point_crossover(self, schema: NodesByPosition) -> float:
        total = 0.0
        for cut in schema:
            upper, lower = _split(schema, cut)
            keepers = [(tree, chance) for tree, chance in self._weighted() if matches(tree, upper)]
            givers = [(tree, chance) for tree, chance in self._weighted() if matches(tree, lower, cut)]
            for keeper, first in keepers:
                for giver, second in givers:
                    region = _common_region(keeper, giver)
                    total += first * second * (cut in region) / len(region)
        return total

    def _weighted(self) -> list[tuple[NodesByPosition, float]]:
        return list(zip(self.trees, self.chances, strict=True))


def _split(schema: NodesByPosition, cut: Position) -> tuple[NodesByPosition, NodesByPosition]:
    """What is left without the subtree at the cut, and that subtree."""
    upper = {position: node for position, node in schema.items() if position[: len(cut)] != cut}
    return upper, {position[len(cut) :]: node for position, node in schema.items() if position not in upper}


def point_chances(tree: NodesByPosition, points: str) -> dict[Position, float]:
    """Returns the chance that each node is the crossover point. `points` is the setting engine.points."""
    functions = sum(arity > 0 for _, arity in tree.values())
    if points == "uniform" or not functions:
        return dict.fromkeys(tree, 1 / len(tree))
    return {at: 0.9 / functions if arity else 0.1 / (len(tree) - functions) for at, (_, arity) in tree.items()}


def _common_region(first: NodesByPosition, second: NodesByPosition) -> list[Position]:
    region: list[Position] = [()]
    for position in region:
        if first[position][1] == second[position][1]:
            region += [(*position, child) for child in range(first[position][1])]
    return region
