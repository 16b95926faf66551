"""Buckingham's (1914) theorem in whole numbers: the power products of some quantities that have a given dimension."""

import math
from collections.abc import Sequence
from fractions import Fraction

from sgp.problems.units.parsing import Dimension

Powers = dict[int, Fraction]  # a power product: the exponent of each quantity that it has, by that quantity's place


def product(first: Powers, second: Powers, power: Fraction | int = 1) -> Powers:
    """Returns first * second^power."""
    exponents = {place: first.get(place, 0) + power * second.get(place, 0) for place in sorted({*first, *second})}
    return {place: Fraction(exponent) for place, exponent in exponents.items() if exponent}


def length(powers: Powers) -> tuple[Fraction | int, int]:
    """Returns what makes a product long: the sum of its exponents' sizes, and then the number of its quantities."""
    return sum(map(abs, powers.values())), len(powers)


class Lattice:
    """The products of whole powers of some quantities.

    `groups` is a basis of the dimensionless ones, in which no group gets shorter by multiplying it with another.
    """

    def __init__(self, dimensions: dict[int, Dimension]) -> None:
        """Of quantities with one dimension, the first stands for all, and each other's group is its ratio to that."""
        self._firsts: dict[int, Dimension] = {}
        ratios = []
        for place, dimension in dimensions.items():
            if (first := next((at for at, other in self._firsts.items() if other == dimension), None)) is None:
                self._firsts[place] = dimension
            else:
                ratios.append(product({place: Fraction(1)}, {first: Fraction(1)}, -1))
        self._basis, before = _kernel(self._firsts), None
        while self._basis != before:
            before = self._basis.copy()
            for at, group in enumerate(before):
                self._basis[at] = _shortened(group, self._basis[:at] + self._basis[at + 1 :])
        self.groups = self._basis + ratios

    def product_with(self, dimension: Dimension) -> Powers | None:
        """Returns a short product of this dimension, with whole exponents if possible, or None if there is none."""
        wanted = -1  # the place of a further quantity with that dimension
        _, found = _eliminated([(group.get(wanted, 0), group) for group in _kernel(self._firsts | {wanted: dimension})])
        if found is None:
            return None
        root = -found.pop(wanted)
        return product({}, _shortened(found, self._basis), 1 / root)


def _kernel(dimensions: dict[int, Dimension]) -> list[Powers]:
    """Returns a basis of all the dimensionless products of whole powers, by cancelling one base dimension at a time."""
    basis = [{place: Fraction(1)} for place in dimensions]
    for base in sorted({base for dimension in dimensions.values() for base in dimension}):
        sizes = [sum(power * dimensions[place].get(base, 0) for place, power in each.items()) for each in basis]
        basis, _ = _eliminated(list(zip(sizes, basis, strict=True)))
    return basis


def _eliminated(sized: list[tuple[Fraction | int, Powers]]) -> tuple[list[Powers], Powers | None]:
    """Euclid's algorithm on products that each have a size. Returns those left with none, and the one that has one."""
    while len(live := [at for at, (size, _) in enumerate(sized) if size]) > 1:
        least = min(live, key=lambda at: (abs(sized[at][0]), length(sized[at][1])))
        divisor, pivot = sized[least]
        for at in set(live) - {least}:
            times = math.floor(Fraction(sized[at][0]) / divisor + Fraction(1, 2))
            sized[at] = sized[at][0] - times * divisor, product(sized[at][1], pivot, -times)
    return [powers for size, powers in sized if not size], sized[live[0]][1] if live else None


def _shortened(powers: Powers, groups: Sequence[Powers]) -> Powers:
    """Multiplies a product by powers of the groups for as long as that shortens it."""
    while True:
        trials = [
            product(powers, group, -rounded(powers[place] / group[place]))
            for group in groups
            for place in group.keys() & powers.keys()
            for rounded in (math.floor, math.ceil)
        ]
        if length(best := min(trials, key=length, default=powers)) >= length(powers):
            return powers
        powers = best
