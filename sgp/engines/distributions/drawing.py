"""One random choice of a derivation, within the limits."""

import numpy as np
from numba import uint64

from sgp.core.jit import lean
from sgp.engines.distributions.space import COUNT, DEPTH, EXTRA, FIRST, SMALLEST, SamplingSpace
from sgp.engines.grammars.nodes import literal_between
from sgp.randomness import Stream, uniform


@lean
def fits(space: SamplingSpace, alternative: int, level: int, spare: int) -> bool:
    """Whether an alternative at that level can finish within the depth limit, with at most `spare` extra nodes."""
    at = uint64(alternative)
    return (space.alternatives[at, DEPTH] <= space.depth - level) & (space.alternatives[at, EXTRA] <= spare)


@lean
def picked(sums: np.ndarray, count: int, rng: Stream) -> int:
    """Returns a random index below `count`, given the running sums of the weights."""
    point, choice = uniform(rng) * sums[uint64(count - 1)], 0
    for index in range(count - 1):
        choice += sums[index] <= point
    return choice


@lean
def from_prior(space: SamplingSpace, rule: int, level: int, spare: int, sums: np.ndarray, rng: Stream) -> int:
    """Draws one of the rule's alternatives that fit, by their probabilities before any learning."""
    first, count, total = space.rules[uint64(rule), FIRST], space.rules[uint64(rule), COUNT], 0.0
    for index in range(count):
        total += space.prior[uint64(first + index)] * fits(space, first + index, level, spare)
        sums[index] = total
    return first + picked(sums, count, rng) if total > 0 else space.rules[uint64(rule), SMALLEST]


@lean
def fresh_node(space: SamplingSpace, alternative: int, rng: Stream) -> int:
    """A derivation's node for that alternative. A random constant gets its value here."""
    return literal_between(space.low, space.high, uniform(rng)) if alternative == space.literal else alternative
