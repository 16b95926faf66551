"""The Max problem (Gathercole and Ross 1996; Langdon and Poli 1997), in which the depth limit traps crossover."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from sgp.problems.problem import BaseProblem
from sgp.problems.registry import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.value_types import REAL
from sgp.programs.words import constant, symbol

_LEAF = 0.5


class MaxProblem(BaseProblem):
    """Scores a tree by its value.

    The leaf is an input while the search runs, since some genomes need one, and a constant in the model.
    """

    domain = REAL
    target_name = "value"
    error_name = "the optimum over the value, less 1"
    train_rows, cost = 0, 1

    def __init__(self, depth: int) -> None:
        self.input_names, self._depth, self.optimum = ["half"], depth, math.ldexp(1, 2 ** (depth - 2))

    def errors(self, programs: Forest) -> np.ndarray:
        """The error is a ratio, because a difference from so large an optimum would round most values away."""
        values = Batch(lower(programs), np.array([[_LEAF]])).outputs()[:, 0]
        counts = (programs.depths() <= self._depth) & (values > 0) & (values < np.inf)
        with np.errstate(all="ignore"):
            return np.where(counts, np.maximum(self.optimum / values - 1, 0), np.inf)

    def model(self, program: Program) -> Model:
        graph = graph_of(program)
        return super().model(graph._replace(words=np.where(graph.words == symbol(0, 0), constant(_LEAF), graph.words)))


@PROBLEMS.register("max")
class Maximum(ProblemSettings):
    """Max: find the tree of add, mul and 0.5 with the largest value that its depth allows."""

    problem_class = MaxProblem

    depth: int = Field(5, ge=3, le=11)
    """The most edges from root to leaf; a deeper program is unfit. The optimum is 4^(2^(depth - 3))."""

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": ["add", "mul"], "max_depth": self.depth}

    def build(self, source: Any, seed: int) -> MaxProblem:
        return MaxProblem(self.depth)
