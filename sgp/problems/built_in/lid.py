"""Daida's Lid problem, in which only a tree's shape matters."""

from typing import Any, Self

import numpy as np
from numba import uint64
from pydantic import Field, model_validator

from sgp.core.jit import kernel, shared
from sgp.errors import InputError
from sgp.problems.capabilities import Capability
from sgp.problems.problem import BaseProblem
from sgp.problems.registry import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.programs.forest import Forest, depth_of, longest
from sgp.programs.value_types import REAL
from sgp.programs.words import MAX_NODES, arity_of

_DAIDAS_MAX_DEPTH = 512


class LidProblem(BaseProblem):
    """Scores a tree by how close its depth and its number of leaves are to `target`."""

    domain = REAL
    interface_of = capabilities = Capability.TARGET_SHAPE
    target_name = "none"
    error_name = "100 less Daida's score"
    train_rows, cost = 0, 1

    def __init__(self, depth: int, leaves: int) -> None:
        self.input_names, self.target = ["X"], (depth, leaves)

    def errors(self, programs: Forest) -> np.ndarray:
        return _errors(programs.words, programs.starts, programs.ends, *self.target)


@PROBLEMS.register("lid")
class Lid(ProblemSettings):
    """Find a binary tree with this depth and so many leaves. No program is run."""

    problem_class = LidProblem

    depth: int = Field(30, ge=1, lt=MAX_NODES // 2)
    """The edges on the tree's longest path."""
    leaves: int = Field(256, ge=2, le=MAX_NODES // 2)
    """From depth + 1, a chain, to 2 to the power of the depth, a full tree."""

    @model_validator(mode="after")
    def _has_a_solution(self) -> Self:
        if not self.depth < self.leaves <= 2**self.depth:
            depths = f"{(self.leaves - 1).bit_length()} to {self.leaves - 1}"
            raise InputError(f"a tree with problem.leaves={self.leaves} needs a problem.depth from {depths}")
        return self

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": ["add"], "max_depth": max(_DAIDAS_MAX_DEPTH, 2 * self.depth)}

    def build(self, source: Any, seed: int) -> LidProblem:
        return LidProblem(self.depth, self.leaves)


@shared
def lid_error(depth: int, leaves: int, wanted_depth: int, wanted_leaves: int) -> float:
    """Returns 100 less Daida's score. The depth is worth 30 points, and the leaves 70, but only at the right depth."""
    if depth != wanted_depth:
        return 70 + 30 * abs(wanted_depth - depth) / wanted_depth
    return 70 * abs(wanted_leaves - leaves) / wanted_leaves


@kernel
def _errors(words: np.ndarray, starts: np.ndarray, ends: np.ndarray, depth: int, leaves: int) -> np.ndarray:
    stack, errors = np.empty(longest(starts, ends) + 3, np.int64), np.empty(len(starts))
    for tree in range(len(starts)):
        own_leaves = np.int64(0)
        for node in range(starts[tree], ends[tree]):
            own_leaves += arity_of(words[uint64(node)]) == 0
        errors[tree] = lid_error(depth_of(words, starts[tree], ends[tree], stack), own_leaves, depth, leaves)
    return errors
