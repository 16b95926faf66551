"""Many steps of sampling, evaluating and learning, in one call."""

import numpy as np

from sgp.core.jit import kernel
from sgp.engines.distributions.ant_scoring import AntScorer, pellets_left
from sgp.engines.distributions.pheromone import Colony, ants_step
from sgp.engines.distributions.pipe import PipeRates, pipe_step
from sgp.engines.distributions.space import SamplingSpace
from sgp.engines.distributions.tables import CHOICE_COLUMNS, Tables, sampled
from sgp.engines.grammars.templates import postfix_programs
from sgp.problems.tree_scoring import CompiledTreeEvaluator, errors_of
from sgp.programs.forest import copy_words, with_room
from sgp.randomness import Stream


@kernel
def take_steps(
    space: SamplingSpace,
    tables: Tables,
    templates: tuple[np.ndarray, np.ndarray, np.ndarray],
    evaluator: CompiledTreeEvaluator | None,
    ant: AntScorer | None,
    count: int,
    batch: int,
    rates: PipeRates | None,
    colony: Colony | None,
    elite: np.ndarray,
    least: float,
    rng: Stream,
) -> tuple:
    """Takes an evaluator or an ant, and PIPE's rates or a colony. The branch of a None is not compiled."""
    nodes, sizes, errors, used = np.empty(16 * count, np.int64), np.empty(count, np.int64), np.empty(count), 0
    made = np.empty((0, CHOICE_COLUMNS), np.int64)
    for first in range(0, count, batch):
        new, starts, ends = sampled(space, tables, min(batch, count - first), rng)
        trees, firsts, stops = postfix_programs(new, starts, ends, *templates)
        if evaluator is not None:
            scores = errors_of(evaluator, trees, firsts, stops)
        if ant is not None:
            scores = pellets_left(ant, trees, firsts, stops)
        if rates is not None:
            elite, least = pipe_step(space, tables, rates, new, starts, ends, scores, elite, least, rng)
        if colony is not None:
            elite, least, made = ants_step(space, tables, colony, new, starts, ends, scores, elite, least, made)
        nodes = with_room(nodes, used, len(new))
        used = copy_words(nodes, used, new, 0, len(new))
        for at in range(len(scores)):
            sizes[first + at], errors[first + at] = ends[at] - starts[at], scores[at]
    return nodes[:used], sizes, errors, elite, least
