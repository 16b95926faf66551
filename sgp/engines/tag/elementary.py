"""The elementary trees of a context-free grammar, after Joshi and Schabes.

They are never listed. Each is a derivation of a second grammar, without recursion, whose rules are states.
"""

import functools
import graphlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csgraph

from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.rules import Alternative, refusal
from sgp.engines.tag.tokens import AN_ADJUNCTION, CLOSE, FOOT, LEXEME, NONE, OPEN, SPINE, Tables

MOST_CHOICES = 100_000  # beyond ten for each of the grammar's alternatives and children
MOST_TOKENS = 10_000  # in one elementary tree


class _State(NamedTuple):
    role: int
    rule: int = 0
    above: int = 0  # a bit for each rule that lies above it and that it could lead back to
    foot: int = NONE  # the rule at which its spine ends


class _Expansion(NamedTuple):
    alternative: int
    spine: int  # the child that leads to the foot
    children: list[_State]


Choices = dict[_State, list[_Expansion]]


class ElementaryTrees:
    """The tables from which elementary trees are drawn. State 0 gives the initial trees.

    Only in a grammar that `is_derived` is each piece of text known to add one word to the program.
    """

    def __init__(self, grammar: Grammar, is_derived: bool, adjoins_at_foot: bool) -> None:
        self.grammar = grammar
        choices, self.largest = _viable(grammar, _States(grammar).explored())
        last_rule = len(grammar.rules) - 1 if grammar.has_literals else NONE  # its last token must be the table's
        numbers = {state: at for at, state in enumerate(sorted(choices, key=lambda state: state.rule == last_rule))}
        self.adjoining = {state.rule: number for state, number in numbers.items() if state.role == OPEN}
        self.token_of: dict[tuple[int, int, int], int] = {}  # by state, alternative and spine
        rows, children, first, sums = list[tuple](), list[int](), [0], list[float]()
        for state, number in numbers.items():
            is_address = state.role < FOOT or (state.role == FOOT and adjoins_at_foot)
            adjoins = self.adjoining.get(state.rule, NONE) if is_address else NONE
            for alternative, spine, below in choices[state]:
                words = is_derived and alternative != NONE and _has_text(grammar.alternatives[alternative])
                counts = AN_ADJUNCTION if state.role == OPEN else words
                self.token_of[number, alternative, spine] = len(rows)
                rows.append((state.role, number, len(below), len(children), alternative, counts, adjoins))
                children += [numbers[child] for child in below]
            is_drawn = grammar.choices(state.rule)
            sums += itertools.accumulate(grammar.weights[at] * (at in is_drawn) for at, *_ in choices[state])
            first.append(len(rows))
        self.table, self.children = np.array(rows, np.int64, order="F"), np.array(children, np.int64)
        constants = np.array(grammar.constant_range if grammar.has_literals else [], np.float64)
        self.tables: Tables = self.table, self.children, np.array(first), np.array(sums, np.float64), constants


elementary_trees = functools.lru_cache(16)(ElementaryTrees)


class _States:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._children = [grammar.children_of(alternative) for alternative in range(len(grammar.arity))]
        self._stops = [*grammar.first[1:].tolist(), len(grammar.arity)]
        self._groups = _recursive_groups(grammar, np.ones(len(grammar.arity), bool)).tolist()
        has_text = np.array([_has_text(alternative) for alternative in grammar.alternatives])
        self._is_silent = ~has_text & (grammar.arity <= 1)
        self._silent_groups = _recursive_groups(grammar, self._is_silent).tolist()

    def explored(self) -> Choices:
        """Every state that the start leads to, whether or not it can finish."""
        grammar, choices, pending = self._grammar, Choices(), [_State(LEXEME)]
        room = MOST_CHOICES + 10 * (len(grammar.arity) + len(grammar.children))
        while pending:
            if (state := pending.pop()) not in choices:
                choices[state] = []
                for choice in self._choices(state):
                    choices[state].append(choice)
                    pending += choice.children
                    if (room := room - 1 - len(choice.children)) < 0:
                        rule = grammar.rules[state.rule]
                        reason = f"{rule.name} recurses in too many ways for engine=tag3p; try engine=gggp"
                        raise refusal(rule.line, reason)
                pending.append(_State(OPEN, state.rule))
        return choices

    def _choices(self, state: _State) -> Iterator[_Expansion]:
        role, rule, above, foot = state
        if role >= FOOT:
            yield _Expansion(NONE, NONE, [_State(SPINE, rule, 0, rule), _State(CLOSE)] if role == OPEN else [])
            return
        above, group = above | 1 << rule, self._groups[rule]
        for alternative in range(self._grammar.first[rule], self._stops[rule]):
            children = self._children[alternative]
            self._check(alternative, rule, children)
            if role == LEXEME:
                if not any(above >> child & 1 for child in children):
                    below = [_State(LEXEME, child, above * (self._groups[child] == group)) for child in children]
                    yield _Expansion(alternative, NONE, below)
                continue
            for spine, child in enumerate(children):
                if child == foot or (self._groups[child] == group and not above >> child & 1):
                    below = [_State(LEXEME, each) for each in children]
                    below[spine] = _State(FOOT, foot) if child == foot else _State(SPINE, child, above, foot)
                    yield _Expansion(alternative, spine, below)

    def _check(self, alternative: int, rule: int, children: list[int]) -> None:
        """Every elementary tree must add some text."""
        if self._is_silent[alternative] and all(
            self._silent_groups[at] == self._silent_groups[rule] for at in children
        ):
            fault = "can derive just itself" if children else "has an empty alternative"
            reason = f"{self._grammar.rules[rule].name} {fault}, which engine=tag3p does not allow; try engine=gggp"
            raise refusal(self._grammar.alternatives[alternative].line, reason)


def _has_text(alternative: Alternative) -> bool:
    return any(alternative.texts) or any(isinstance(item, str) and item for item in alternative.meant)


def _recursive_groups(grammar: Grammar, is_followed: np.ndarray) -> np.ndarray:
    """By rule, a number that is equal for rules that lead to each other through those alternatives."""
    is_edge = np.repeat(is_followed, grammar.arity)
    edges = np.repeat(grammar.rule_of, grammar.arity)[is_edge], grammar.children[is_edge]
    graph = coo_array((np.ones(len(edges[0])), edges), shape=(len(grammar.rules),) * 2)
    return csgraph.connected_components(graph, connection="strong")[1]


def _viable(grammar: Grammar, choices: Choices) -> tuple[Choices, int]:
    """The states and choices that can finish, and the most tokens in an elementary tree."""
    needs = {state: [child for choice in own for child in choice.children] for state, own in choices.items()}
    largest, kept = dict[_State, int](), Choices()
    for state in graphlib.TopologicalSorter(needs).static_order():
        if own := [choice for choice in choices[state] if all(child in kept for child in choice.children)]:
            kept[state], largest[state] = own, 1 + max(sum(map(largest.__getitem__, each.children)) for each in own)
            if largest[state] > MOST_TOKENS:
                rule = grammar.rules[state.rule]
                reason = f"{rule.name} makes an elementary tree of over {MOST_TOKENS:,} nodes; try engine=gggp"
                raise refusal(rule.line, reason)
    return {state: kept[state] for state in choices if state in kept}, max(largest.values())
