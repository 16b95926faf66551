"""How PIPE learns from the few programs of one step."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper, kernel, lean
from sgp.core.simd import lane, splat, sqrt
from sgp.engines.distributions.space import ARITY, COUNT, FIRST, PLACE, RULE, SamplingSpace
from sgp.engines.distributions.tables import (
    CHOICE,
    CLOCK,
    CONSTANT,
    NODE,
    TABLE,
    USED,
    Tables,
    choices_in,
    reset,
)
from sgp.engines.grammars.nodes import is_literal
from sgp.randomness import Stream, uniform

_DOUBLINGS = 62


class PipeRates(NamedTuple):
    """PIPE's settings of the same names, as kernels read them."""

    learning_rate: float
    increment: float
    error_offset: float
    elitist_rate: float
    mutation_chance: float
    mutation_step: float
    prune_threshold: float


@kernel
def pipe_step(
    space: SamplingSpace,
    tables: Tables,
    rates: PipeRates,
    nodes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    errors: np.ndarray,
    elite: np.ndarray,
    least: float,
    rng: Stream,
) -> tuple[np.ndarray, float]:
    """Returns the best derivation so far, and its error. Any steps of elitist learning follow at once."""
    best = 0
    for at in range(len(errors)):
        is_smaller = ends[at] - starts[at] < ends[best] - starts[best]
        best = at if errors[at] < errors[best] or (errors[at] == errors[best] and is_smaller) else best
    teacher, error, is_elitist = nodes[starts[best] : ends[best]].copy(), errors[best], False
    if error < least or (error == least and len(teacher) < len(elite)):
        elite, least = teacher, error
    while error < np.inf:
        tables.counters[CLOCK] += 1
        made = choices_in(space, tables, teacher, np.zeros(1, np.int64), np.full(1, len(teacher)))
        offset = rates.error_offset - 2 * min(least, 0.0)  # a user's measure may be negative
        _reinforce(space, tables, rates, made, rates.learning_rate * (offset + least) / (offset + error))
        if not is_elitist:
            _mutate(space, tables, rates, made, rng)
        if uniform(rng) >= rates.elitist_rate:
            break
        teacher, error, is_elitist = elite, least, True
    return elite, least


@lean
def _probability(lacking: np.ndarray, remaining: float) -> float:
    product = 1.0
    for share in lacking:
        product *= 1 - share * remaining
    return product


@helper
def _remaining(lacking: np.ndarray, rate: float, factor: float) -> float:
    """A pass multiplies what each choice lacks of 1 by the factor. This is its least power that reaches the target.

    A product that underflows is short of the target, as it should be, so no logarithm is needed.
    """
    now = _probability(lacking, 1.0)
    target = now + (1 - now) * rate
    if now >= target:
        return 1.0
    powers, top, short = np.empty(_DOUBLINGS + 1), 0, 1.0
    powers[0] = factor
    while top < _DOUBLINGS and _probability(lacking, powers[top]) < target:
        powers[top + 1] = powers[top] * powers[top]
        top += 1
    for doubling in range(top - 1, -1, -1):
        short *= powers[doubling] if _probability(lacking, short * powers[doubling]) < target else 1.0
    return short * factor


@helper
def _reinforce(space: SamplingSpace, tables: Tables, rates: PipeRates, made: np.ndarray, rate: float) -> None:
    weights, lacking = tables.weights, np.empty(len(made))
    for at in range(len(made)):
        lacking[at] = 1 - weights[made[at, TABLE], made[at, CHOICE]]
    remaining = _remaining(lacking, rate, 1 - rates.increment * rates.learning_rate)
    for at in range(len(made)):
        table, choice = made[at, TABLE], made[at, CHOICE]
        for other in range(space.width):
            weights[table, other] *= remaining
        weights[table, choice] += 1 - remaining
        if is_literal(made[at, NODE]):
            tables.records[table, CONSTANT] = made[at, NODE]
        if 1 - lacking[at] <= rates.prune_threshold < weights[table, choice]:
            arity = space.alternatives[space.rules[tables.records[table, RULE], FIRST] + choice, ARITY]
            _prune(space, tables, tables.records[table, PLACE], arity)


@lean
def _prune(space: SamplingSpace, tables: Tables, place: int, arity: int) -> None:
    first_unused, last = place * space.branching + arity + 1, (place + 1) * space.branching
    for table in range(1, tables.counters[USED]):
        ancestor = tables.records[table, PLACE]
        while ancestor > last:
            ancestor = (ancestor - 1) // space.branching
        if ancestor >= first_unused:
            reset(space, tables, table)


@lean
def _mutate(space: SamplingSpace, tables: Tables, rates: PipeRates, made: np.ndarray, rng: Stream) -> None:
    weights, chance = tables.weights, rates.mutation_chance / lane(sqrt(splat(float(len(made)), 2)), 0)
    for at in range(len(made)):
        table, total = made[at, TABLE], 0.0
        choices = space.rules[tables.records[table, RULE], COUNT]
        for choice in range(choices):
            if uniform(rng) * choices < chance:
                weights[table, choice] += rates.mutation_step * (1 - weights[table, choice])
            total += weights[table, choice]
        for choice in range(choices):
            weights[table, choice] /= total
