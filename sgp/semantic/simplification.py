"""A shorter program for the same function, on all inputs and not only on the training rows."""

from collections.abc import Callable
from contextlib import suppress

from sgp.errors import InputError
from sgp.programs.model import Model
from sgp.programs.value_types import BOOLEAN, DISCRETE, REAL, ValueType
from sgp.semantic.algebra import polynomial, weighted_sum
from sgp.semantic.covers import binary_diagram, disjunctive_form
from sgp.semantic.diagrams import tabulated

_FORMS: dict[ValueType, list[Callable[[Model], Model]]] = {
    BOOLEAN: [disjunctive_form, binary_diagram],
    REAL: [polynomial, weighted_sum],
    DISCRETE: [tabulated],
}


def simplified(model: Model) -> Model:
    """Returns the smallest, as a tree, of the model and the normal forms of its type of value."""
    candidates = []
    for form in _FORMS.get(model.domain, []):
        with suppress(InputError):  # the program has no such form, or it is too large
            candidates.append(form(model))
    return min([*candidates, model], key=lambda candidate: candidate.size)
