"""A set of clauses as Prolog, in which has(X, colour, red) says that the row X has that value.

A table's names are only ever arguments. As predicates, `length`, `member` or `shell` would be Prolog's own.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from sgp.engines.logic.attributes import Attribute


def horn_clauses(
    genome: np.ndarray, attributes: Sequence[Attribute], target: str, labels: Sequence[Any] | None = None
) -> str:
    """Returns a genome as Prolog, whose first answer is the prediction. Dead and subsumed clauses are left out.

    `labels` has the class for when no clause fires, and then each head's. Without them the head is `target`, which
    names a built-in problem.
    """
    fields = np.cumsum([len(attribute.values) for attribute in attributes])
    clauses = np.unique(genome.reshape(-1, 1 + fields[-1]), axis=0)
    lines = []
    for head, bits in zip(clauses[:, 0].tolist(), clauses[:, 1:], strict=True):
        allowed = np.split(bits, fields[:-1])
        if all(map(np.any, allowed)) and (clauses[clauses[:, 0] == head, 1:] >= bits).all(axis=1).sum() == 1:
            goals = [
                _goal(attribute, own, place)
                for place, (attribute, own) in enumerate(zip(attributes, allowed, strict=True), 1)
                if not own.all()
            ]
            lines.append(_clause(target, [labels[head + 1]] if labels else [], goals))
    if labels:
        lines.append(_clause(target, labels[:1], []))
    return "\n".join(lines) or f"{target}(_) :- fail."


def _atom(value: Any) -> str:
    text = str(value)
    if re.fullmatch("[a-z][A-Za-z0-9_]*|0|[1-9][0-9]*", text):
        return text
    escaped = (letter if letter.isprintable() and letter not in "'\\" else f"\\x{ord(letter):x}\\" for letter in text)
    return f"'{''.join(escaped)}'"


def _clause(target: str, label: Sequence[Any], goals: list[str]) -> str:
    head = f"{'class' if label else target}({', '.join(['X' if goals else '_', *map(_atom, label)])})"
    return f"{head} :- {', '.join(goals)}." if goals else f"{head}."


def _goal(attribute: Attribute, allowed: np.ndarray, place: int) -> str:
    name, values = _atom(attribute.name), [_atom(attribute.values[value]) for value in np.flatnonzero(allowed)]
    if len(values) == 1:
        return f"has(X, {name}, {values[0]})"
    return f"has(X, {name}, V{place}), member(V{place}, [{', '.join(values)}])"
