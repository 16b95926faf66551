"""Chooses the dimensionless groups of a problem, and the scale that gives them the target's dimension.

Buckingham's theorem speaks of positive quantities. So products are of magnitudes, and an input that can be 0 or change
sign is divided by such a product. Its own magnitude is used only if no other quantities can form its dimension.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from sgp.problems.units.lattice import Lattice, Powers, length, product
from sgp.problems.units.parsing import Dimension
from sgp.problems.units.quantities import Quantity


class PiGroup(NamedTuple):
    """A dimensionless group: a product of powers of magnitudes, and perhaps of one quantity with its sign."""

    magnitudes: Powers
    signed: int | None = None  # that quantity's place

    @property
    def places(self) -> set[int]:
        return set(self.magnitudes) | ({self.signed} if self.signed is not None else set())


def groups_and_scale(
    quantities: list[Quantity], target: Dimension, misfit: Callable[[Powers], float]
) -> tuple[list[PiGroup], Powers] | None:
    """Returns the groups and the scale, or None if no product has the target's dimension.

    `misfit` says how badly a multiple of a scale fits the target. It decides between scales of one length.
    """
    measures = _measures(quantities)
    if (scale := (lattice := Lattice(measures)).product_with(target)) is None:
        return None
    scale = _best_scale(scale, lattice.groups, misfit)
    # With the scale's quantities as the divisors, a sum such as a + b + c becomes a * (1 + b / a + c / a).
    lattice = Lattice({place: measures[place] for place in (*scale, *measures)})
    groups = [PiGroup(_over_the_scale(group, scale)) for group in lattice.groups]
    for place, quantity in enumerate(quantities):
        if place not in measures:
            groups.append(PiGroup(product({}, lattice.product_with(quantity.unit.dimension) or {}, -1), place))
    used = set(scale).union(*(group.places for group in groups))
    for place in measures:
        if not quantities[place].sign and (place in used or not quantities[place].zeros):
            groups.append(PiGroup({place: Fraction(-1)}, place))  # its sign
    varying = [group for group in groups if any(quantities[place].value is None for place in group.places)]
    return sorted(varying, key=lambda group: sorted(group.places)), scale


def _measures(quantities: list[Quantity]) -> dict[int, Dimension]:
    """Returns the dimensions of the quantities whose magnitudes may be divided by, by their places."""
    dimensions = {place: each.unit.dimension for place, each in enumerate(quantities) if each.unit.dimension}
    measures = {place: dimension for place, dimension in dimensions.items() if quantities[place].is_nonzero}
    lattice = Lattice(measures)
    for place in sorted(dimensions, key=lambda place: (quantities[place].zeros, not quantities[place].sign)):
        if place not in measures and lattice.product_with(dimensions[place]) is None:
            measures[place] = dimensions[place]
            lattice = Lattice(measures)
    return measures


def _best_scale(scale: Powers, groups: list[Powers], misfit: Callable[[Powers], float]) -> Powers:
    """Trades a quantity of the scale for others, for as long as that shortens it, or fits better at the same length."""
    least = length(scale), misfit(scale)
    while True:
        trades = [(group, scale[place] / group[place]) for group in groups for place in group if place in scale]
        trials = [product(scale, group, -power) for group, power in trades if power.denominator == 1]
        costs = {at: (length(each), misfit(each)) for at, each in enumerate(trials) if length(each) <= least[0]}
        if not costs or not min(costs.values()) < least:
            return scale
        scale, least = trials[min(costs, key=costs.__getitem__)], min(costs.values())


def _over_the_scale(group: Powers, scale: Powers) -> Powers:
    """Returns the group or its reciprocal: whichever cancels more of the scale, or else has the longer numerator."""
    shared = sum(power * scale.get(place, 0) for place, power in group.items())
    return product({}, group, -1 if (shared, -sum(group.values()), -group[min(group)]) > (0, 0, 0) else 1)
