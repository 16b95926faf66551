"""The probes `individuals` and `programs`, for a population of genomes. Invalid ones have no row."""

from collections.abc import Sequence

import numpy as np

from sgp.engines import probes
from sgp.genomes.individuals import programs_of, sizes_of
from sgp.programs import listings
from sgp.programs.forest import Forest

_LARGEST_EXACT_SIZE = 2**53
_LONGEST_FORMULA = 100_000


def individuals(population: Forest, errors: np.ndarray) -> list[tuple]:
    sizes, depths = sizes_of(population).tolist(), listings.measured(programs_of(population))[1].tolist()
    return [
        (place, int(size) if size <= _LARGEST_EXACT_SIZE else None, depth, error)
        for place, (size, depth, error) in enumerate(zip(sizes, depths, errors.tolist(), strict=True))
        if size
    ]


def programs(population: Forest, errors: np.ndarray, input_names: Sequence[str]) -> list[tuple]:
    """Nor has a program that is too long to write out."""
    sizes = sizes_of(population)
    if not len(places := np.flatnonzero((sizes > 0) & (sizes <= _LONGEST_FORMULA))):
        return []
    rows = probes.programs(listings.written_out(programs_of(population).take(places)), errors[places], input_names)
    return [(place, *row[1:]) for place, row in zip(places.tolist(), rows, strict=True)]
