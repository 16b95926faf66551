"""The artificial ant's errors, for a loop that is compiled whole."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper
from sgp.problems.built_in.ant import AntProblem
from sgp.problems.problem import BaseProblem
from sgp.programs.ant import pellets_eaten


class AntScorer(NamedTuple):
    """What `pellets_left` needs of an ant problem."""

    food: np.ndarray
    transitions: np.ndarray
    steps: int
    pellets: float


def ant_scorer_for(problem: BaseProblem) -> AntScorer | None:
    """What a compiled loop needs to score ants, or None for any other problem."""
    ant = problem.offering(AntProblem)
    return AntScorer(ant.trail.food, ant.trail.transitions, ant.steps, float(ant.train_rows)) if ant else None


@helper
def pellets_left(ant: AntScorer, trees: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The error of each ant."""
    eaten = pellets_eaten(trees, starts, ends, ant.food, ant.transitions, ant.steps)
    errors = np.empty(len(ends))
    for at in range(len(errors)):
        errors[at] = ant.pellets - eaten[at]
    return errors
