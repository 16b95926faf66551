"""One random choice of a derivation, within the limits."""

import numpy as np
from numba import uint64

from sgp.core.jit import lean
from sgp.engines.distributions.space import COUNT, DEPTH, EXTRA, FIRST, SMALLEST, Space
from sgp.engines.grammars.nodes import literal_between
from sgp.randomness import Stream, uniform


@lean
def fits(space: Space, alternative: int, level: int, spare: int) -> bool:
    at = uint64(alternative)
    return (space.alternatives[at, DEPTH] <= space.depth - level) & (space.alternatives[at, EXTRA] <= spare)


@lean
def picked(sums: np.ndarray, count: int, rng: Stream) -> int:
    """By the running sums of weights."""
    point, choice = uniform(rng) * sums[uint64(count - 1)], 0
    for index in range(count - 1):
        choice += sums[index] <= point
    return choice


@lean
def from_prior(space: Space, rule: int, level: int, spare: int, sums: np.ndarray, rng: Stream) -> int:
    first, count, total = space.rules[uint64(rule), FIRST], space.rules[uint64(rule), COUNT], 0.0
    for index in range(count):
        total += space.prior[uint64(first + index)] * fits(space, first + index, level, spare)
        sums[index] = total
    return first + picked(sums, count, rng) if total > 0 else space.rules[uint64(rule), SMALLEST]


@lean
def fresh_node(space: Space, alternative: int, rng: Stream) -> int:
    return literal_between(space.low, space.high, uniform(rng)) if alternative == space.literal else alternative
