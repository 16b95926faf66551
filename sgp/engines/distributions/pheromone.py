"""How ants learn from each program. A weight is the pheromone on a choice, times its prior probability."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import kernel, lean
from sgp.engines.distributions.space import FIRST, RULE, SamplingSpace, new_frames
from sgp.engines.distributions.tables import CHOICE, CHOICE_COLUMNS, CLOCK, TABLE, Tables, catch_up, list_choices

_LEAST_PRIOR = 0.05  # for a deposit; or else, among hundreds of inputs, no pheromone could hold a choice


class Colony(NamedTuple):
    """The ants' settings, as kernels read them."""

    ceiling: float
    follows_the_best: bool


@kernel
def ants_step(
    space: SamplingSpace,
    tables: Tables,
    colony: Colony,
    nodes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    errors: np.ndarray,
    elite: np.ndarray,
    least: float,
    made: np.ndarray,
) -> tuple[np.ndarray, float, np.ndarray]:
    """Returns the best derivation so far, the latest of those that tie, its error, and the choices last laid on.

    A call that follows at once may give those back as `made`, which is otherwise empty.
    """
    for ant in range(len(errors)):
        trail, error = nodes[starts[ant] : ends[ant]], errors[ant]
        is_best = error <= least and error < np.inf
        if is_best:
            elite, least = trail.copy(), error
        deposit = 1 / (1 + error - min(least, 0.0))  # a user's measure may be negative
        if colony.follows_the_best:
            trail, deposit = elite, 1.0
        if is_best or not colony.follows_the_best or len(made) == 0:
            made = np.empty((len(trail), CHOICE_COLUMNS), np.int64)
            made = made[: list_choices(space, tables, trail, new_frames(len(trail)), made)]
        _lay(space, tables, made, deposit, colony.ceiling, np.empty(len(made)))
    return elite, least, made


@lean
def _lay(
    space: SamplingSpace, tables: Tables, made: np.ndarray, deposit: float, ceiling: float, laid: np.ndarray
) -> None:
    """The tables that these choices did not use evaporate when they are next read."""
    weights, records = tables.weights, tables.records
    tables.counters[CLOCK] += 1
    for at in range(len(made)):  # before any is written, so that a choice made twice gains once
        prior = space.prior[space.rules[records[made[at, TABLE], RULE], FIRST] + made[at, CHOICE]]
        unit = max(prior, _LEAST_PRIOR)
        weight = weights[made[at, TABLE], made[at, CHOICE]] * tables.retention + deposit * unit
        laid[at] = min(max(weight, tables.floor * prior), ceiling * unit)
    for at in range(len(made)):
        catch_up(space, tables, made[at, TABLE])
        weights[made[at, TABLE], made[at, CHOICE]] = laid[at]
