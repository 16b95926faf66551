"""Works out a grammar's attributes depth first, and rejects the derivations that break a condition."""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.simd import to_bits
from sgp.engines.grammars.grammar import Grammar
from sgp.engines.grammars.nodes import mixed, only
from sgp.engines.grammars.rules import Statement
from sgp.programs.forest import Forest, longest

_OPERATIONS = ["number", "load", "store", "require", *"+ - * / % min max == != < <= > >= and or".split()]  # noqa: SIM905
_NUMBER, _LOAD, _STORE, _REQUIRE, _ADD, _SUB, _MUL, _DIV, _MOD, _MIN, _MAX = range(11)
_EQUAL, _UNEQUAL, _LESS, _AT_MOST, _GREATER, _AT_LEAST, _AND = range(11, 18)


class Attributes:
    """Evaluates attributes. A child starts with its parent's, and the root with 0.

    A synthesised attribute defaults to the first child's. An alternative has code to run before each child, which sets
    what that child inherits, and code to run at its end.
    """

    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._names = grammar, grammar.attributes
        every = [statement for alternative in grammar.alternatives for statement in alternative.statements]
        self._has_conditions = any(statement.attribute is None for statement in every)
        synthesised = {statement.attribute for statement in every if statement.node == 0}
        code, starts = list[tuple](), []
        for alternative in grammar.alternatives if every else ():
            for node in [*range(1, len(alternative.children) + 1), 0]:
                starts.append(len(code))
                code += [step for each in alternative.statements if each.node == node for step in self._steps(each)]
        table = np.array(code, np.float64).reshape(-1, 4)
        is_synthesised = np.array([name in synthesised for name in self._names], bool)
        self._code = table[:, :3].astype(np.int64), table[:, 3].copy(), np.array([*starts, len(code)]), is_synthesised

    def admitted(self, derivations: Forest) -> Forest:
        """Returns the derivations, with those that break a condition made empty."""
        return only(derivations, self._evaluated(derivations)[0]) if self._has_conditions else derivations

    def contexts(self, derivations: Forest) -> np.ndarray | int:
        """Returns a number for each node, which is equal where the inherited attributes are."""
        return self._evaluated(derivations)[1] if self._names else 0

    def _evaluated(self, derivations: Forest) -> tuple[np.ndarray, np.ndarray]:
        given = derivations.words, derivations.starts, derivations.ends
        return _evaluate(*given, self._grammar.arity, self._grammar.first_child, *self._code)

    def _steps(self, statement: Statement) -> list[tuple]:
        last = ("store", (statement.node, statement.attribute)) if statement.attribute else ("require", 0.0)
        return [
            (_OPERATIONS.index(operation), operand[0], self._names.index(operand[1]), 0.0)
            if isinstance(operand, tuple)
            else (_OPERATIONS.index(operation), 0, 0, operand)
            for operation, operand in [*statement.code, last]
        ]


@kernel
def _evaluate(
    nodes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    arity: np.ndarray,
    first_child: np.ndarray,
    code: np.ndarray,
    numbers: np.ndarray,
    phases: np.ndarray,
    is_synthesised: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`values` is a stack with a row for each open node and for its finished children, which follow it."""
    room, width = longest(starts, ends) + 2, len(is_synthesised)
    values, frames, stack = np.zeros((room, width)), np.empty((room, 3), np.int64), np.empty(len(code) + 1)
    is_admitted, contexts = np.ones(len(starts), np.bool_), np.zeros(len(nodes), np.int64)
    for at in range(len(starts)):
        position, top, rows = starts[at], -1, 1
        for attribute in range(width):
            values[0, attribute] = 0.0
        is_entering = position < ends[at]
        while is_entering or top >= 0:
            if is_entering:
                for attribute in range(width):
                    contexts[position] = mixed(contexts[position], to_bits(values[rows - 1, attribute] + 0.0))
                top += 1
                frames[top, 0], frames[top, 1], frames[top, 2] = nodes[position], rows - 1, 0
                position += 1
            alternative, own, done = frames[top, 0], frames[top, 1], frames[top, 2]
            is_entering = done < arity[alternative]
            for attribute in range(width):
                if is_entering:
                    values[rows, attribute] = values[own, attribute]
                elif done and is_synthesised[attribute]:
                    values[own, attribute] = values[own + 1, attribute]
            phase = first_child[alternative] + alternative + done
            is_admitted[at] &= _run(code, numbers, phases[phase], phases[phase + 1], values, own, stack)
            frames[top, 2] += 1
            rows, top = (rows + 1, top) if is_entering else (own + 1, top - 1)
    return is_admitted, contexts


@helper
def _run(
    code: np.ndarray, numbers: np.ndarray, start: int, stop: int, values: np.ndarray, own: int, stack: np.ndarray
) -> bool:
    """Runs one phase's code, and returns whether its conditions hold."""
    top, holds = 0, True
    for step in range(start, stop):
        operation, row, attribute = code[step, 0], own + code[step, 1], code[step, 2]
        if operation <= _LOAD:
            stack[top] = numbers[step] if operation == _NUMBER else values[row, attribute]
            top += 1
            continue
        top -= 1
        if operation == _STORE:
            values[row, attribute] = stack[top]
        elif operation == _REQUIRE:
            holds &= abs(stack[top]) > 0
        else:
            stack[top - 1] = _result(operation, stack[top - 1], stack[top])
    return holds


@helper
def _result(operation: int, a: float, b: float) -> float:
    if operation <= _MUL:
        return a + b if operation == _ADD else a - b if operation == _SUB else a * b
    if operation <= _MOD:
        return a / b if operation == _DIV else a - b * np.floor(a / b)
    if operation <= _MAX:
        return min(a, b) if operation == _MIN else max(a, b)
    if operation <= _UNEQUAL:
        return 1.0 * ((a == b) == (operation == _EQUAL))
    if operation <= _AT_MOST:
        return 1.0 * (a < b if operation == _LESS else a <= b)
    if operation <= _AT_LEAST:
        return 1.0 * (a > b if operation == _GREATER else a >= b)
    return 1.0 * ((a != 0 and b != 0) if operation == _AND else (a != 0 or b != 0))
