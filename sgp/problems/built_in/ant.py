"""The artificial ant on Langton's Santa Fe trail, as in Koza's Genetic Programming (1992)."""

from typing import Any

import numpy as np
from pydantic import Field

from sgp.problems.capabilities import Capability
from sgp.problems.problem import BaseProblem
from sgp.problems.registry import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.programs.ant import ACTIONS, Trail
from sgp.programs.forest import Forest
from sgp.programs.value_types import ANT

# Straight stretches of food, as (row, column, length).
_ACROSS = (
    (0, 1, 3), (2, 25, 3), (5, 3, 4), (5, 8, 5), (5, 21, 2), (14, 26, 3), (24, 3, 2), (24, 7, 5),
    (27, 8, 7), (30, 2, 4),
)  # fmt: skip
_DOWN = (
    (25, 1, 4), (1, 3, 4), (28, 7, 2), (6, 12, 4), (11, 12, 4), (17, 12, 7), (18, 16, 4), (24, 16, 3),
    (15, 17, 1), (7, 20, 4), (13, 20, 2), (15, 23, 1), (23, 23, 1), (3, 24, 2), (18, 24, 1), (22, 26, 1),
    (19, 27, 1), (3, 29, 2), (6, 29, 1), (9, 29, 1), (12, 29, 1),
)  # fmt: skip


def trail() -> np.ndarray:
    """Returns the Santa Fe trail as a 32 by 32 grid that is true where there is food."""
    food = np.zeros((32, 32), bool)
    for row, column, length in _ACROSS:
        food[row, column : column + length] = True
    for row, column, length in _DOWN:
        food[row : row + length, column] = True
    return food


class AntProblem(BaseProblem):
    """Scores a program by the pellets that its ant has not eaten after `steps` actions."""

    domain = ANT
    interface_of = capabilities = Capability.TRAIL
    target_name = "food"
    error_name = "pellets left"

    def __init__(self, food: np.ndarray, steps: int) -> None:
        self.input_names, self.train_rows, self.cost = ACTIONS, int(food.sum()), steps
        self.trail, self.steps = Trail(food), steps

    def errors(self, programs: Forest) -> np.ndarray:
        return (self.train_rows - self.trail.eaten(programs, self.steps)).astype(np.float64)


@PROBLEMS.register("ant")
class SantaFe(ProblemSettings):
    """The Santa Fe ant: eat the 89 pellets of a broken trail."""

    problem_class = AntProblem

    steps: int = Field(600, ge=1, le=100_000)
    """The moves and turns that an ant may make. Koza's book says 400; the programs in use since allow 600."""

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": ["if_food", "prog2", "prog3"]}

    def build(self, source: Any, seed: int) -> AntProblem:
        return AntProblem(trail(), self.steps)
