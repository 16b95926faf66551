"""Plug-in problems that use the same interface as the built-in ones."""

from running import INLINE, refusal, run

FULL_PROBLEM = """
import numpy as np
from sgp.problems.problem import BaseProblem
from sgp.problems.settings import ProblemSettings

class SizeDistance(BaseProblem):
    domain, input_names, target_name, error_name = "real", ["x"], "none", "nodes off"
    train_rows, cost = 0, 1

    def __init__(self, size):
        self.size = size

    def errors(self, programs):
        return np.abs(programs.sizes - self.size).astype(np.float64)

class Sized(ProblemSettings):
    problem_class = SizeDistance
    size: int = 7

    def engine_defaults(self):
        return {"functions": ["add"]}

    def build(self, source, seed):
        return SizeDistance(self.size)

class Unfinished(ProblemSettings):
    pass
"""


def test_a_plug_in_problem_may_be_written_like_a_built_in(write):
    write(FULL_PROBLEM)
    runs = run("out", "problem=mine.Sized", "problem.size=5,9", "engine.population=100", "budget.generations=20").runs
    assert list(zip(runs["problem.size"], runs.best_size, runs.solved, strict=True)) == [(5, 5, True), (9, 9, True)]
    assert "rows of inputs" in refusal("run", *INLINE, "problem=mine.Sized", "engine=gsgp", "out=refused")
    assert "needs the method build" in refusal("run", *INLINE, "problem=mine.Unfinished", "out=refused")
