"""What a saved model says about its units."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict


class ModelUnits(TypedDict):
    """The units in which a model takes its inputs and gives its outputs. They play no part in predicting."""

    columns: dict[str, str]
    """The units of the inputs and the target, as the user wrote them."""
    constants: NotRequired[dict[str, str]]
    """problem.constants. The model has their values in its coefficients."""
    equations: NotRequired[dict[str, str]]
    """By target: the formula between physical quantities, with constants by name and no conversions, if it differs."""


def joined_units(each: Sequence[ModelUnits]) -> ModelUnits:
    """Returns the units of a model that is made of several, with one target each."""
    joined = each[0].copy()
    joined["columns"] = {name: unit for units in each for name, unit in units["columns"].items()}
    if equations := {name: text for units in each for name, text in units.get("equations", {}).items()}:
        joined["equations"] = equations
    return joined


def facts_about(units: ModelUnits | None) -> dict[str, str]:
    """Returns a text under each of a few headings, for the summary and the report."""
    if not units:
        return {}
    facts = {
        "Units": ", ".join(f"{name} [{unit or 1}]" for name, unit in units["columns"].items()),
        "Constants": ", ".join(f"{name} = {text}" for name, text in units.get("constants", {}).items()),
        "Equation": "; ".join(f"{name} = {text}" for name, text in units.get("equations", {}).items()),
    }
    return {heading: text for heading, text in facts.items() if text}
