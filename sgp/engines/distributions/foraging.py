"""The artificial ant's errors, for a loop that is compiled whole."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper
from sgp.problems.built_in.ant import AntProblem
from sgp.problems.problem import BaseProblem
from sgp.programs.ant import pellets_eaten


class Forager(NamedTuple):
    food: np.ndarray
    transitions: np.ndarray
    steps: int
    pellets: float


def forager_for(problem: BaseProblem) -> Forager | None:
    if not isinstance(problem, AntProblem):
        return None
    return Forager(problem.trail.food, problem.trail.transitions, problem.steps, float(problem.train_rows))


@helper
def pellets_left(forager: Forager, trees: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    eaten, errors = (
        pellets_eaten(trees, starts, ends, forager.food, forager.transitions, forager.steps),
        np.empty(len(ends)),
    )
    for at in range(len(errors)):
        errors[at] = forager.pellets - eaten[at]
    return errors
