"""Simplifies real programs. Wherever all their parts are finite, the results agree to within rounding."""

import math
import operator
from collections.abc import Callable
from typing import Any

from sgp.errors import InputError
from sgp.programs.graph_building import GraphBuilder
from sgp.programs.model import Model
from sgp.programs.primitives import primitive_at
from sgp.programs.value_types import REAL
from sgp.programs.words import arity_of, index_of, is_constant, value_of

_MOST_PRODUCTS = 100_000  # of terms, in one multiplication of polynomials
_HIGHEST_DEGREE = 1000
_RING: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "square": lambda a: a * a,
    "intron": lambda a: a,
}
_SIGNS = {"add": (1, 1), "sub": (1, -1), "neg": (-1,), "intron": (1,)}


def weighted_sum(model: Model) -> Model:
    """Returns the model as a constant plus weights times parts that are not sums, found in one backward pass."""
    builder, values, linear, root = _folded(model)
    weights, offset, terms = {root: 1.0}, 0.0, []
    for node in range(root, 0, -1):
        if not (weight := weights.pop(node, 0.0)):
            continue
        if node in values:
            offset += weight * values[node]
        elif node in linear:
            for factor, argument in linear[node]:
                weights[argument] = weights.get(argument, 0.0) + weight * factor
        else:
            terms.append((weight, node))
    return model.with_program(builder.graph(_sum(builder, offset, terms[::-1])))


def polynomial(model: Model) -> Model:
    """Returns the model as a sum of monomials, multiplied out exactly by SymPy."""
    from sympy import QQ, ring

    graph = weighted_sum(model).graph
    polynomials, *inputs = ring([f"x{index}" for index in range(len(model.input_names))], QQ)
    known, arguments = {}, graph.arguments.tolist()
    last_use = {argument: node for node, row in enumerate(arguments) for argument in row}
    for node, word in enumerate(graph.words.tolist()[1:], 1):
        if is_constant(word):
            known[node] = polynomials(QQ(*value_of(word).as_integer_ratio()))
        elif not (used := arguments[node][: arity_of(word)]):
            known[node] = inputs[index_of(word)]
        elif (name := primitive_at(word).name) not in _RING:
            raise InputError(f"this program is not a polynomial: it uses {name}")
        elif name in ("mul", "square") and _is_too_large(known[used[0]], known[used[-1]]):
            raise InputError("this program's polynomial has too many terms, or too high a degree")
        else:
            known[node] = _RING[name](*(known[argument] for argument in used))
            for spent in {argument for argument in used if last_use[argument] == node}:
                del known[spent]
    builder, offset, terms = GraphBuilder(REAL), 0.0, []
    for powers, exact in sorted(known[len(arguments) - 1].items(), key=lambda term: (sum(term[0]), term[0][::-1])):
        coefficient = float(exact) if abs(exact) < 2**1023 else math.inf
        if factors := [builder.input(index) for index, power in enumerate(powers) for _ in range(power)]:
            terms.append((coefficient, builder.chain("mul", factors)))
        else:
            offset = coefficient
    return model.with_program(builder.graph(_sum(builder, offset, terms)))


def _is_too_large(a: Any, b: Any) -> bool:
    return len(a) * len(b) > _MOST_PRODUCTS or sum(max(map(sum, each), default=0) for each in (a, b)) > _HIGHEST_DEGREE


def _folded(model: Model) -> tuple[GraphBuilder, dict[int, float], dict[int, list[tuple[float, int]]], int]:
    """Folds constants and merges equal parts. Returns the nodes, the constants' values, the linear terms, the root."""
    builder, nodes = GraphBuilder(REAL), [0]
    values: dict[int, float] = {}
    linear: dict[int, list[tuple[float, int]]] = {}
    for word, row in zip(model.graph.words[1:].tolist(), model.graph.arguments[1:].tolist(), strict=True):
        used = [nodes[argument] for argument in row[: arity_of(word)]]
        name, value = primitive_at(word).name if used else "", value_of(word) if is_constant(word) else math.nan
        if name in _RING and all(argument in values for argument in used):
            value = _RING[name](*(values[argument] for argument in used))
        nodes.append(node := builder.constant(value) if math.isfinite(value) else builder.node(word, *used))
        if math.isfinite(value):
            values[node] = value
        elif name in _SIGNS:
            linear[node] = list(zip(_SIGNS[name], used, strict=True))
        elif name == "mul" and (used[0] in values or used[1] in values):
            factor, other = used if used[0] in values else used[::-1]
            linear[node] = [(values[factor], other)]
    return builder, values, linear, nodes[-1]


def _sum(builder: GraphBuilder, offset: float, terms: list[tuple[float, int]]) -> int:
    if not all(map(math.isfinite, [offset, *(weight for weight, _ in terms)])):
        raise InputError("a coefficient of this program's simple form would overflow")
    parts = [node if weight == 1 else builder.apply("mul", builder.constant(weight), node) for weight, node in terms]
    return builder.chain("add", [builder.constant(offset)] * (bool(offset) or not parts) + parts)
