"""A checked grammar as flat arrays. Rules and alternatives are numbered in the order written, and rule 0 is the start.

A derivation is its nodes in preorder, each the number of its alternative, so a subtree is a slice. Derivations travel
in a Forest, where an empty one is invalid. A derived grammar's last alternative is any constant: its node is a
`literal`, which holds the constant's bits.
"""

import heapq
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from sgp.engines.grammars.rules import Rule, refusal
from sgp.errors import unknown

MOST_NODES = 1_000_000  # in one derivation
MOST_ATTRIBUTES = 32
_LARGEST_SMALLEST = 100_000


class Grammar:
    """A grammar's tables. The depth of a derivation is the number of nonterminals on its longest path."""

    def __init__(self, rules: list[Rule], constant_range: tuple[float, float] | None = None) -> None:
        """With `constant_range`, the last alternative is any constant, and new ones are drawn from that range."""
        self.rules, self.has_literals, self.constant_range = rules, bool(constant_range), constant_range or (0.0, 0.0)
        self.alternatives = [alternative for rule in rules for alternative in rule.alternatives + rule.hidden]
        stored = _array(len(rule.alternatives) + len(rule.hidden) for rule in rules)
        self.first = np.cumsum(stored) - stored  # by rule: its alternatives are first to first + count - 1
        self.count = _array(len(rule.alternatives) for rule in rules)

        self.rule_of = np.repeat(np.arange(len(rules)), stored)  # this and the following are by alternative
        self.arity = _array(len(alternative.children) for alternative in self.alternatives)
        self.first_child = np.cumsum(self.arity) - self.arity  # its place in `children`, which holds rules
        self.weights = np.array([alternative.weight for alternative in self.alternatives], np.float64)
        self.children = self._numbered_children()

        self._users: list[list[int]] = [[] for _ in rules]
        for alternative in range(len(self.alternatives)):
            for child in self.children_of(alternative):
                self._users[child].append(alternative)
        self.depths, shallowest = self._least(max)  # the least depth of a derivation that starts with each alternative
        self.least_depth = self.depths[shallowest]  # by rule
        self.sizes, self.smallest_choice = self._least(lambda a, b: min(a + b, MOST_NODES))
        self.least_size = self.sizes[self.smallest_choice]
        if self.least_size.max() > _LARGEST_SMALLEST:
            rule = rules[int(self.least_size.argmax())]
            raise refusal(rule.line, f"the smallest derivation of {rule.name} has over {_LARGEST_SMALLEST:,} nodes")
        self.attributes = self._attributes()

    def children_of(self, alternative: int) -> list[int]:
        return [self._numbers[name] for name in self.alternatives[alternative].children]

    def choices(self, rule: int) -> range:
        return range(self.first[rule], self.first[rule] + self.count[rule])

    def smallest(self, rule: int) -> list[int]:
        """A derivation of that rule with the fewest nodes."""
        nodes, pending = [], [rule]
        while pending:
            nodes.append(int(self.smallest_choice[pending.pop()]))
            pending += reversed(self.children_of(nodes[-1]))
        return nodes

    @cached_property
    def is_recursive(self) -> np.ndarray:
        """By alternative: whether its derivations can be as deep as you like."""
        open_children, open_uses = self.arity.copy(), np.bincount(self.rule_of, self.arity, len(self.rules))
        bounded = np.flatnonzero(open_uses == 0).tolist()
        for rule in bounded:
            for alternative in self._users[rule]:
                open_children[alternative] -= 1
                open_uses[self.rule_of[alternative]] -= 1
                bounded += [self.rule_of[alternative]] * int(open_uses[self.rule_of[alternative]] == 0)
        return open_children > 0

    def _numbered_children(self) -> np.ndarray:
        self._numbers = numbers = {rule.name: number for number, rule in enumerate(self.rules)}
        for alternative in self.alternatives:
            for name in alternative.children:
                if name not in numbers:
                    hint = str(unknown("rule", name, numbers)).partition("; ")[2]
                    raise refusal(alternative.line, f"{name} is not defined; {hint}")
        return _array(numbers[name] for alternative in self.alternatives for name in alternative.children)

    def _least(self, combined: Callable[[int, int], int]) -> tuple[np.ndarray, np.ndarray]:
        """Each alternative's least cost and each rule's cheapest, by Knuth's (1977) form of Dijkstra's algorithm."""
        costs, missing, rule_of = [1] * len(self.arity), self.arity.tolist(), self.rule_of.tolist()
        below, cheapest = [0] * len(costs), [-1] * len(self.rules)
        ready = [(1, alternative) for alternative, arity in enumerate(missing) if arity == 0]
        while ready:
            cost, alternative = heapq.heappop(ready)
            if cheapest[rule_of[alternative]] < 0:
                cheapest[rule_of[alternative]] = alternative
                for user in self._users[rule_of[alternative]]:
                    below[user], missing[user] = combined(below[user], cost), missing[user] - 1
                    if missing[user] == 0:
                        costs[user] = below[user] + 1
                        heapq.heappush(ready, (costs[user], user))
        if -1 in cheapest:
            raise self._endless(cheapest)
        return _array(costs), _array(cheapest)

    def _endless(self, cheapest: list[int]) -> Exception:
        """Blames a rule that is empty or lies on the cycle, and not one that only leads there."""
        number, seen = cheapest.index(-1), set()
        while number not in seen and (self.rules[number].alternatives or self.rules[number].hidden):
            seen.add(number)
            number = next(child for child in self.children_of(self.first[number]) if cheapest[child] < 0)
        rule = self.rules[number]
        reason = "is endless: it needs an alternative that can finish" if number in seen else "has no alternative"
        return refusal(rule.line, f"{rule.name} {reason}")

    def _attributes(self) -> list[str]:
        statements = [statement for alternative in self.alternatives for statement in alternative.statements]
        names = list(dict.fromkeys(statement.attribute for statement in statements if statement.attribute))
        for statement in statements:
            if statement.attribute in names[MOST_ATTRIBUTES:]:
                raise refusal(statement.line, f"a grammar may have at most {MOST_ATTRIBUTES} attributes")
            for _, loaded in statement.code:
                if isinstance(loaded, tuple) and loaded[1] not in names:
                    raise refusal(statement.line, f"no note sets the attribute {loaded[1]!r}")
        return names


def _array(numbers: Iterable[int]) -> np.ndarray:
    return np.fromiter(numbers, np.int64)
