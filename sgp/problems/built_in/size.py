"""A landscape on which only size matters, for experiments on bloat."""

from typing import Any

import numpy as np

from sgp.core.settings import Count
from sgp.problems.problem import BaseProblem
from sgp.problems.registry import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.programs.forest import Forest
from sgp.programs.value_types import REAL


class SizeProblem(BaseProblem):
    """Gives every program of at least `min_size` nodes the same error."""

    domain = REAL
    target_name = "none"
    error_name = "infinite if too small, else 0"
    train_rows, cost = 0, 1

    def __init__(self, min_size: int) -> None:
        self.input_names, self._min_size = ["x", "y"], min_size

    def errors(self, programs: Forest) -> np.ndarray:
        return np.where(programs.sizes < self._min_size, np.inf, 0.0)

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> None:
        return None


@PROBLEMS.register("size")
class SizeSettings(ProblemSettings):
    """Tiny programs are unfit and all others equally fit. No program is run, and none is a solution."""

    problem_class = SizeProblem

    min_size: Count = 4
    """The fewest nodes in a fit program. With 1, fitness is flat."""

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": ["add", "mul"]}

    def build(self, source: Any, seed: int) -> SizeProblem:
        return SizeProblem(self.min_size)
