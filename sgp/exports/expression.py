"""A model as SymPy objects, built from the same steps as the exported script and without running any text."""

import operator
from collections.abc import Callable
from typing import Any

import sympy

from sgp.exports import sympy_branches
from sgp.exports.saved import Saved
from sgp.exports.sympy import BRANCHES, FUNCTIONS, number, steps_of

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{operation: getattr(sympy, name) for operation, name in FUNCTIONS.items()},
    **{name: getattr(sympy_branches, name) for name in BRANCHES.values()},
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg")},
    "div": operator.truediv,
    "square": lambda value: value**2,
    "where": lambda test, then, otherwise: sympy.Piecewise((then, test), (otherwise, True)),
}


def expression(model_json: str) -> Any:
    model = Saved.from_json(model_json)
    program, values = steps_of(model), list[Any]()
    assumptions = {} if model.domain == "boolean" else {"real": True}
    for operation, operands, value in program.steps:
        if operation == "input":
            values.append(sympy.Symbol(model.inputs[value], **assumptions))
        elif operation == "number":
            values.append(sympy.S(number(value)))
        else:
            values.append(_OPERATIONS[operation](*(values[operand] for operand in operands)))
    results = [values[root] for root in program.roots]
    return dict(zip(model.labels, results, strict=True)) if model.labels and len(results) > 1 else results[0]
