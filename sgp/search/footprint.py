"""The memory that an island needs in its first generations."""

from typing import NamedTuple

SAMPLED_INDIVIDUALS = 128
_BYTES_BESIDE_WORDS = 40  # an individual's error, its lineage and the bounds of its words
_COPIES_IN_BREEDING = 6  # children at each stage, and arrays that double as they fill; most engines measure 3 to 6


class Footprint(NamedTuple):
    """The memory that one island needs."""

    held: float = 0  # bytes, between generations
    working: float = 0  # further bytes, while this island makes a generation

    @classmethod
    def of_population(cls, individuals: int, words_each: float) -> "Footprint":
        held = individuals * (8 * words_each + _BYTES_BESIDE_WORDS)
        return cls(held, _COPIES_IN_BREEDING * held)
