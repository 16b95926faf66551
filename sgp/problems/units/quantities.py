"""The quantities of a problem with units: its inputs, and the constants that the user gave."""

from typing import NamedTuple

import numpy as np

from sgp.errors import InputError
from sgp.problems.units.parsing import Unit, parse_constant, parse_unit
from sgp.tables.dataset import Dataset
from sgp.tables.encoding import Input

_MOST_DIMENSIONS = 30  # shortening their groups takes time with the cube of this number


class Quantity(NamedTuple):
    """An input or a constant."""

    name: str
    unit: Unit
    sign: int  # that of every training value that is not 0, counted from the unit's true zero; 0 if they have both
    zeros: int  # the training rows in which it is 0
    value: float | None = None  # of a constant

    @property
    def is_nonzero(self) -> bool:
        """Whether it keeps to one side of 0, so that other quantities can be measured against it."""
        return bool(self.sign) and not self.zeros


def quantities_of(data: Dataset, units: dict[str, str], constants: dict[str, str]) -> list[Quantity]:
    """Returns a quantity for each input, and then for each constant."""
    quantities = [
        _quantity(name, _unit_of(entry, units), values)
        for name, entry, values in zip(data.input_names, data.encoding, data.train_inputs, strict=True)
    ]
    for name, text in constants.items():
        if name in (*data.input_names, data.target_name):
            raise InputError(f"problem.constants: {name!r} is the name of a column; give its unit in problem.units")
        value, unit = parse_constant(text, f"problem.constants: {name}")
        quantities.append(_quantity(name, unit, np.array([value]))._replace(value=value))
        if quantities[-1].zeros:
            raise InputError(f"problem.constants: {name} is 0, so no formula can use it")
    if len({frozenset(quantity.unit.dimension.items()) for quantity in quantities}) > _MOST_DIMENSIONS:
        raise InputError(f"problem.units has over {_MOST_DIMENSIONS} different dimensions; choose fewer problem.inputs")
    return quantities


def _unit_of(entry: Input, units: dict[str, str]) -> Unit:
    column = entry["column"]
    if "origin" in entry:
        if column in units:
            raise InputError(f"problem.units: {column} holds dates, which count {entry['unit']}; leave it out")
        return parse_unit(entry["unit"], column)
    unit = parse_unit(units[column], f"problem.units: {column}") if column in units else Unit({})
    if "category" in entry and unit != Unit({}):
        raise InputError(f"problem.units: {column} holds categories, which have no unit; leave it out")
    return unit


def _quantity(name: str, unit: Unit, values: np.ndarray) -> Quantity:
    values = values + unit.offset
    sign = 1 if values.min() >= 0 else -1 if values.max() <= 0 else 0
    return Quantity(name, unit, sign, len(values) - int(np.count_nonzero(values)))
