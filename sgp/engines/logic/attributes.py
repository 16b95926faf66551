"""The attributes that clauses can test in a problem's rows, and the pieces of tree that express clauses."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sgp.errors import InputError
from sgp.problems.classification import Classification
from sgp.problems.finite_valued import FiniteValuedProblem
from sgp.problems.problem import BaseProblem
from sgp.programs.primitives import primitive
from sgp.programs.value_types import BOOLEAN, DISCRETE, REAL
from sgp.programs.words import constant, symbol

Words = list[int]  # a piece of a postfix tree
_ZERO, _ONE = constant(0), constant(1)


class Attribute(NamedTuple):
    """An input or a column that takes a few values."""

    name: str
    values: list[Any]
    tests: list[Words]  # by value: a tree that is true where the attribute has it


class Connectives(NamedTuple):
    """How `and` and `or` are written in a problem's functions: with words between their operands, and words after."""

    and_between: Words
    and_after: Words
    or_between: Words
    or_after: Words
    true: Words
    false: Words
    ending: Words  # after the clauses of all heads
    after_heads: list[Words]  # by head: after its own clauses


def attributes_of(problem: BaseProblem, functions: Collection[str]) -> list[Attribute]:
    """Returns a problem's attributes, and refuses a table that has none."""
    inputs = [(name, symbol(index, 0)) for index, name in enumerate(problem.input_names)]
    if problem.domain == BOOLEAN:
        return [Attribute(name, [0, 1], [_negated(word, functions), [word]]) for name, word in inputs]
    if discrete := problem.offering(FiniteValuedProblem):
        values, equals = list(discrete.input_values()), primitive(DISCRETE, "eq").word
        return [Attribute(name, values, [[word, constant(value), equals] for value in values]) for name, word in inputs]
    if columns := _columns(problem.require(Classification, "engine=logic")):
        return list(columns.values())
    raise InputError("engine=logic needs a table with categorical columns, or columns of 0 and 1; use engine=tree")


def connectives_of(problem: BaseProblem, functions: Collection[str]) -> Connectives:
    """Returns a problem's connectives. The first head that holds gives the class, and the first class is for none."""
    if problem.domain == BOOLEAN:
        both, either = (primitive(BOOLEAN, name).word for name in ("and", "or"))
        opposites = [symbol(0, 0), *_negated(symbol(0, 0), functions)]
        return Connectives([], [both], [], [either], [*opposites, either], [*opposites, both], [], [[]])
    choice = primitive(problem.domain, "if").word
    connectives: tuple[Words, Words, Words, Words, Words, Words]
    connectives = [], [_ZERO, choice], [_ONE], [choice], [_ONE], [_ZERO]
    if not (discrete := problem.offering(FiniteValuedProblem)):
        return Connectives(*connectives, [], [[]])
    classes = [[constant(number)] for number in discrete.target_values()[1:]]
    return Connectives(*connectives, [_ONE] + [choice] * len(classes), classes)


def unread_columns(problem: BaseProblem) -> list[str]:
    """Returns the names of a table's columns that are not attributes."""
    if not (table := problem.offering(Classification)):
        return []
    read = _columns(table)
    return [entry["column"] for entry in _encoding(problem) if entry["column"] not in read]


def _negated(word: int, functions: Collection[str]) -> Words:
    gate = primitive(BOOLEAN, next((name for name in ("not", "nand", "nor") if name in functions), "not"))
    return [word] * gate.arity + [gate.word]


def _columns(problem: Classification) -> dict[str, Attribute]:
    columns, choice = dict[str, Attribute](), primitive(REAL, "if").word
    for index, (entry, cells) in enumerate(zip(_encoding(problem), problem.inputs, strict=True)):
        name, word = entry["column"], symbol(index, 0)
        if "category" in entry:
            column = columns.setdefault(name, Attribute(name, [], []))
            column.values.append(entry["category"])
            column.tests.append([word])
        elif ((cells == 0) | (cells == 1)).all():
            columns[name] = Attribute(name, [0, 1], [[word, _ZERO, _ONE, choice], [word, _ONE, _ZERO, choice]])
    return columns


def _encoding(problem: BaseProblem) -> list[dict[str, Any]]:
    return problem.encoding or [{"column": name} for name in problem.input_names]
