"""What a grammar says beyond BNF. Notes stand in comments, so the file remains one that PonyGE2 reads."""

import ast
import math
import re
import warnings
from collections.abc import Iterator
from typing import Any

from sgp.engines.grammars.rules import FRESH, NAME, Alternative, Statement, excerpt, refusal

MARK = "#@"
LONGEST_STATEMENT = 300

_ADDITION = re.compile(rf"(?:^|;)\s*add\s*({NAME})\s*::=(.*)")
_ASSIGNMENT = re.compile(r"(?:\$([0-9]{1,9})\.)?([A-Za-z][A-Za-z0-9_]*)\s*=(?!=)(.*)")
_NODE = re.compile(r"\$([0-9]{1,9})")
_OPERATIONS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.And: "and", ast.Or: "or"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
}


def apply(note: str, line: int, alternative: Alternative, rule: str) -> None:
    """Adds a note's statements to an alternative. Semicolons separate them, and an addition ends the line."""
    if addition := _ADDITION.search(note):
        alternative.additions.append((addition[1], _added(addition[2].strip(), line, alternative, rule)))
        note = note[: addition.start()]
    for statement in filter(None, map(str.strip, note.split(";"))):
        keyword, rest = statement.split()[0], statement.removeprefix(statement.split()[0]).strip()
        if len(statement) > LONGEST_STATEMENT:
            raise refusal(line, f"a statement may have at most {LONGEST_STATEMENT} characters")
        if keyword == "weight":
            alternative.weight = _weight(rest, line)
        elif keyword == "means" and rest:
            alternative.meaning = _meaning(rest, line, alternative)
        elif statement == "scope":
            alternative.is_scope = True
        elif keyword == "require":
            alternative.statements.append(Statement(0, None, _code(rest, line, len(alternative.children)), line))
        elif assignment := _ASSIGNMENT.fullmatch(statement):
            node = _node(assignment[1] or "0", 0, len(alternative.children), line)
            known = node - 1 if node else len(alternative.children)
            alternative.statements.append(Statement(node, assignment[2], _code(assignment[3], line, known), line))
        else:
            kinds = "weight W, means TEXT, require CONDITION, NAME = VALUE, scope, or add <rule> ::= TEXT"
            raise refusal(line, f"cannot read the note {excerpt(statement)}; a note is {kinds}")


def _weight(text: str, line: int) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not 1e-12 <= weight <= 1e12:
        raise refusal(line, f"the weight {excerpt(text)} must be a number from 1e-12 to 1e12")
    return weight


def _node(digits: str, first: int, last: int, line: int) -> int:
    if not first <= int(digits) <= last:
        known = f"only $1 to ${last} are" if last else "no nonterminal is"
        raise refusal(line, f"${digits} cannot be used here, where {known} known")
    return int(digits)


def _meaning(text: str, line: int, alternative: Alternative) -> list[str | int]:
    """A child is one operand, unless it is called as a function. So is the whole, unless it is a name or a sign."""
    text = text if re.fullmatch(r"\$?[\w.]+|\W+", text) else f"({text})"
    pieces = _NODE.split(text)
    meaning: list[str | int] = [pieces[0]]
    for digits, after in zip(pieces[1::2], pieces[2::2], strict=True):
        child = _node(digits, 1, len(alternative.children), line) - 1
        meaning += [child, after] if after.startswith("(") else ["(", child, ")" + after]
    return meaning


def _added(text: str, line: int, origin: Alternative, rule: str) -> Alternative:
    pieces = re.split(rf"(\$[0-9]{{1,9}}|{NAME})", text)
    copies = [_node(piece[1:], 0, len(origin.children), line) if piece[0] == "$" else FRESH for piece in pieces[1::2]]
    nodes = [rule, *origin.children]
    children = [piece if copy == FRESH else nodes[copy] for piece, copy in zip(pieces[1::2], copies, strict=True)]
    return Alternative(pieces[::2], children, line, copies=copies)


def _code(text: str, line: int, known: int) -> list[Any]:
    def compiled(node: ast.expr) -> Iterator[tuple[str, Any]]:
        operands: list[ast.expr] = []
        match node:
            case ast.Constant(int(value) | float(value)):
                yield "number", float(value)
            case ast.Name(name):
                yield "load", (0, name)
            case ast.Attribute(ast.Name(owner), name) if re.fullmatch("_[0-9]+", owner):
                yield "load", (_node(owner[1:], 0, known, line), name)
            case ast.UnaryOp(ast.USub() | ast.Not() as sign, operand):
                operands, operation = [ast.Constant(0), operand], "-" if isinstance(sign, ast.USub) else "=="
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in _OPERATIONS:
                operands, operation = [left, right], _OPERATIONS[type(sign)]
            case ast.Compare(left, [sign, *signs], [middle, *others]) if signs:
                operands, operation = [ast.Compare(left, [sign], [middle]), ast.Compare(middle, signs, others)], "and"
            case ast.BoolOp(sign, operands):
                operation = _OPERATIONS[type(sign)]
            case ast.Call(ast.Name("min" | "max" as operation), [_, _, *_] as operands, []):
                pass
            case _:
                raise SyntaxError
        for place, operand in enumerate(operands):
            yield from compiled(operand)
            yield from [(operation, 0.0)] * (place > 0)

    try:
        with warnings.catch_warnings(action="error"):
            tree = ast.parse(_NODE.sub(r"_\1", text).strip(), mode="eval")
        return list(compiled(tree.body))
    except (SyntaxError, MemoryError):
        allowed = "numbers, attributes such as $1.unit, + - * / %, comparisons, and, or, not, min and max"
        raise refusal(line, f"cannot read {excerpt(text.strip())}; use {allowed}") from None
