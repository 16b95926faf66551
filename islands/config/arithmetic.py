"""The arithmetic of derived settings, without `eval`."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

_LARGEST_EXPONENT = 1024


def _power(base: float, exponent: float) -> float:
    if abs(exponent) > _LARGEST_EXPONENT or abs(base) > 1e300:
        raise OverflowError("too large a power")
    return base**exponent


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "round": round,
    "min": min,
    "max": max,
    **{name: getattr(math, name) for name in ("ceil", "floor", "sqrt", "log", "log2")},
}


def calculated(expression: str) -> Any:
    """Returns the number, or the list of numbers, that the expression gives. Raises ValueError if it gives none."""
    try:
        return _calculated(ast.parse(expression.replace("^", "**").strip(), mode="eval").body)
    except (SyntaxError, ArithmeticError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(str(error)) from None


def _calculated(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int() | float()):
            return node.value
        case ast.List():
            return [_calculated(item) for item in node.elts]
        case ast.UnaryOp() if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](_number(node.operand))
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](_number(node.left), _number(node.right))
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*map(_number, node.args))
    raise ValueError(f"{ast.unparse(node)} is not arithmetic; use numbers, + - * / // % ** and {', '.join(_FUNCTIONS)}")


def _number(node: ast.expr) -> float:
    if isinstance(node, ast.List):
        raise TypeError("a list is not a number")
    return _calculated(node)
