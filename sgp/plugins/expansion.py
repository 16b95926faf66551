"""Writes users' functions out in built-in ones, so that an export needs none of their code."""

import math

import numpy as np

from sgp.plugins.symbols import COMPARISONS, Step
from sgp.programs.graph import Graph
from sgp.programs.single import Builder, rooted
from sgp.programs.words import MAX_ARITY, arity_of, index_of, is_constant


def expansion_of(steps: list[Step]) -> Graph | None:
    """A graph whose inputs are the function's arguments. No built-in function rounds."""
    if any(step[0] in ("round", "mod") for step in steps):
        return None
    builder, nodes, tests = Builder("real"), list[int](), dict[int, int]()
    for name, *operands in steps:
        if name == "input":
            nodes.append(builder.input(operands[0]))
        elif name == "constant":
            nodes.append(_constant(builder, float.fromhex(operands[0])))
        elif name in COMPARISONS:
            tests[len(nodes)] = test = _test(builder, name, *(nodes[step] for step in operands))
            nodes.append(builder.apply("if", test, builder.constant(1.0), builder.constant(0.0)))
        elif name == "if":
            nodes.append(builder.apply("if", tests[operands[0]], *(nodes[step] for step in operands[1:])))
        else:
            nodes.append(builder.apply(name, *(nodes[step] for step in operands)))
    return builder.graph(nodes[-1])


def _constant(builder: Builder, value: float) -> int:
    """A program's constants are finite."""
    if math.isfinite(value):
        return builder.constant(value)
    sign = 0.0 if math.isnan(value) else math.copysign(1.0, value)
    return builder.apply("div", builder.constant(sign), builder.constant(0.0))


def _test(builder: Builder, comparison: str, a: int, b: int) -> int:
    """A node that is above 0 just where the comparison holds. The built-in `if` takes NaN for not above 0."""
    zero = builder.constant(0.0)

    def gap(first: int, second: int) -> int:
        return first if second == zero else builder.apply("sub", first, second)

    if comparison == "gt":
        return gap(a, b)
    sizes = [builder.apply("abs", node) for node in dict.fromkeys([a, b]) if node != zero]
    are_numbers = builder.chain("add", [builder.constant(1.0), *sizes])
    return builder.apply("if", gap(b, a) if comparison == "ge" else builder.apply("abs", gap(a, b)), zero, are_numbers)


def with_expansions(graph: Graph, expansions: dict[int, Graph]) -> Graph:
    """Each node with one of those words gives way to that graph."""
    numbers: dict[tuple[int, ...], int] = {}

    def copied(part: Graph, inputs: list[int] | None) -> list[int]:
        nodes = [0]
        for word, links in zip(part.words[1:].tolist(), part.arguments[1:].tolist(), strict=True):
            arguments = [nodes[link] for link in links]
            if word in expansions:  # which hold no further ones
                nodes.append(copied(expansions[word], arguments)[0])
            elif inputs and not is_constant(word) and not arity_of(word):
                nodes.append(inputs[index_of(word)])
            else:
                nodes.append(numbers.setdefault((word, *arguments), len(numbers) + 1))
        return [nodes[root] for root in part.roots.tolist()]

    roots = copied(graph, None)
    table = np.array([(0,) * (1 + MAX_ARITY), *numbers], np.int64)
    if len(roots) == 1:
        return rooted(table[:, 0].copy(), table[:, 1:], roots[0])
    return Graph(table[:, 0].copy(), np.ascontiguousarray(table[:, 1:], np.uint32), np.array(roots, np.uint32))
