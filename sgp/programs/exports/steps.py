"""A model with each primitive replaced by its meaning. Shared nodes stay shared, so this takes linear time."""

import ast
import functools
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sgp.errors import InputError
from sgp.programs.exports.meanings import MEANINGS
from sgp.programs.exports.saved import Saved

ARGUMENTS = "abc"
# They round where a float32 model does. Rounding the float64 result of + - * / or sqrt gives that of float32.
_ROUNDING_FORMATS = ("python", "c")
_OPERATIONS: dict[Any, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.USub: "neg", ast.Pow: "pow"},
    **{ast.And: "and", ast.Or: "or", ast.BitXor: "xor", ast.Not: "not"},
    **{ast.Eq: "equal", ast.NotEq: "unequal", ast.Gt: "greater"},
}


class Step(NamedTuple):
    operation: str  # "number", "input", "named", "where", "float32", or one that a meaning spells
    operands: tuple[int, ...] = ()  # earlier steps
    value: Any = None  # the number, the input's index, or the name of a function that is left as it is


class Steps(NamedTuple):
    steps: list[Step]
    roots: list[int]


def meanings_for(model: Saved, real: Mapping[str, str] | None = None) -> dict[str, str]:
    """`real` holds a format's own ways to compute some real functions."""
    return {**MEANINGS.get(model.domain, {}), **(real if real and model.domain == "real" else {})}


def expand(
    model: Saved, format: str, meanings: Mapping[str, str], named: Collection[str] = (), needs_values: bool = True
) -> Steps:
    """The functions in `named` are left as they are."""
    if needs_values and model.domain not in MEANINGS:
        raise InputError(f"an ant's program steers an ant, and has no value for {format}; export it as dot or latex")
    steps: list[Step] = []
    step_of: list[int] = []
    for node in model.nodes:
        if isinstance(node, list):
            name, operands = node[0], [step_of[argument] for argument in node[1:]]
            if name in named:
                steps.append(Step("named", tuple(operands), name))
                result = len(steps) - 1
            elif name in meanings:
                result = _append_meaning(steps, meanings[name], operands)
            else:
                remedy = 'give it one with @primitive(formula="...") and run again' if "." in name else "upgrade sgp"
                raise InputError(f"the function {name!r} has no form in {format}; {remedy}, or export as dot or latex")
        else:
            steps.append(
                Step("input", (), node["input"]) if isinstance(node, dict) else Step("number", (), float(node))
            )
            result = len(steps) - 1
        if format in _ROUNDING_FORMATS and len(step_of) < model.float32_nodes:
            steps.append(Step("float32", (result,)))
            result = len(steps) - 1
        step_of.append(result)
    return Steps(steps, [step_of[root] for root in model.roots])


def _append_meaning(steps: list[Step], meaning: str, operands: list[int]) -> int:
    """Returns the step that holds the result."""
    recipe, arity, result = _recipe(meaning)
    if arity != len(operands):
        raise InputError("this model is damaged: a function has the wrong number of arguments")
    places = [*operands, *range(len(steps), len(steps) + len(recipe))]
    steps += [Step(operation, tuple([places[at] for at in own]), value) for operation, own, value in recipe]
    return places[result]


def functions_with_cases(model: Saved, meanings: Mapping[str, str]) -> dict[str, str]:
    """The meanings of those that the model uses."""
    return {name: meanings[name] for name in model.functions if " if " in meanings.get(name, "")}


def definition(name: str, meaning: str) -> Steps:
    """Its inputs are the function's arguments, and its roots a call of the function and the value of that call."""
    places = list(range(_recipe(meaning)[1]))
    steps = [*(Step("input", (), place) for place in places), Step("named", tuple(places), name)]
    return Steps(steps, [len(places), _append_meaning(steps, meaning, places)])


@functools.cache
def _recipe(meaning: str) -> tuple[list[Step], int, int]:
    """Steps that are numbered on from the arguments; how many arguments there are; and the result's number."""
    tree, recipe = ast.parse(meaning, mode="eval").body, list[Step]()
    arity = len({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} & set(ARGUMENTS))

    def place(node: ast.expr) -> int:
        match node:
            case ast.Name(name):
                return ARGUMENTS.index(name)
            case ast.Constant(int(value) | float(value)):
                recipe.append(Step("number", (), float(value)))
            case _:
                operation, operands = _parts(node)
                recipe.append(Step(operation, tuple(map(place, operands))))
        return arity + len(recipe) - 1

    return recipe, arity, place(tree)


def _parts(node: ast.expr) -> tuple[str, list[ast.expr]]:
    match node:
        case ast.Compare(left, [ast.Lt()], [right]):
            return "greater", [right, left]
        case ast.BinOp(left, sign, right) | ast.BoolOp(sign, [left, right]) | ast.Compare(left, [sign], [right]):
            return _OPERATIONS[type(sign)], [left, right]
        case ast.UnaryOp(prefix, operand):
            return _OPERATIONS[type(prefix)], [operand]
        case ast.IfExp(test, then, otherwise):
            return "where", [test, then, otherwise]
        case ast.Call(ast.Name(name), operands):
            return name, operands
    raise ValueError(f"a meaning cannot hold {ast.unparse(node)}")
