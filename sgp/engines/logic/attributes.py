"""What clauses can ask about a problem's rows, and how the evaluator asks it."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sgp.errors import InputError
from sgp.problems.classification import Classification
from sgp.problems.finite_valued import BooleanProblem, DiscreteProblem
from sgp.problems.problem import BaseProblem
from sgp.programs.primitives import primitive
from sgp.programs.words import constant, symbol

Words = list[int]  # a piece of a postfix tree
_ZERO, _ONE = constant(0), constant(1)


class Attribute(NamedTuple):
    name: str
    values: list[Any]
    tests: list[Words]  # by value


class Spelling(NamedTuple):
    """A connective has words between its operands, and words after them. So has the list of all heads."""

    and_between: Words
    and_after: Words
    or_between: Words
    or_after: Words
    true: Words
    false: Words
    ending: Words
    after_heads: list[Words]


def attributes_of(problem: BaseProblem, functions: Collection[str]) -> list[Attribute]:
    inputs = [(name, symbol(index, 0)) for index, name in enumerate(problem.input_names)]
    if isinstance(problem, BooleanProblem):
        return [Attribute(name, [0, 1], [_negated(word, functions), [word]]) for name, word in inputs]
    if isinstance(problem, DiscreteProblem):
        values, equals = list(range(1, problem.values + 1)), primitive("discrete", "eq").word
        return [Attribute(name, values, [[word, constant(value), equals] for value in values]) for name, word in inputs]
    if isinstance(problem, Classification) and len(problem.labels) == 2 and (columns := _columns(problem)):
        return list(columns.values())
    raise InputError(
        "engine=logic needs a Boolean problem, problem=classifier, or a table of two classes with categorical "
        "columns; otherwise try engine=tree"
    )


def spelling_of(problem: BaseProblem, functions: Collection[str]) -> Spelling:
    """With several classes the first head that holds decides, and the first class is for when none does."""
    if problem.domain == "boolean":
        both, either = (primitive("boolean", name).word for name in ("and", "or"))
        opposites = [symbol(0, 0), *_negated(symbol(0, 0), functions)]
        return Spelling([], [both], [], [either], [*opposites, either], [*opposites, both], [], [[]])
    choice = primitive(problem.domain, "if").word
    connectives: tuple[Words, Words, Words, Words, Words, Words]
    connectives = [], [_ZERO, choice], [_ONE], [choice], [_ONE], [_ZERO]
    if not isinstance(problem, DiscreteProblem):
        return Spelling(*connectives, [], [[]])
    classes = [[constant(number)] for number in range(2, problem.classes + 1)]
    return Spelling(*connectives, [_ONE] + [choice] * len(classes), classes)


def unread_columns(problem: BaseProblem) -> list[str]:
    if not isinstance(problem, Classification):
        return []
    read = _columns(problem)
    return [entry["column"] for entry in _encoding(problem) if entry["column"] not in read]


def _negated(word: int, functions: Collection[str]) -> Words:
    gate = primitive("boolean", next((name for name in ("not", "nand", "nor") if name in functions), "not"))
    return [word] * gate.arity + [gate.word]


def _columns(problem: Classification) -> dict[str, Attribute]:
    columns, choice = dict[str, Attribute](), primitive("real", "if").word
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
