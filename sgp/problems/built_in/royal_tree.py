"""The Royal Tree (Punch, Zongker and Goodman 1996), in which perfect trees are built from smaller perfect trees."""

from typing import Any

import numpy as np
from numba import uint64
from pydantic import Field

from sgp.core.jit import kernel
from sgp.problems.capabilities import Capability
from sgp.problems.problem import BaseProblem
from sgp.problems.registry import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.programs.forest import Forest, longest
from sgp.programs.formula import formula
from sgp.programs.functions.royal_tree import ROYAL_LETTERS
from sgp.programs.graph import Graph
from sgp.programs.graph_building import expanded
from sgp.programs.model import Model, Program
from sgp.programs.models.text import TextModel
from sgp.programs.value_types import ROYAL
from sgp.programs.words import MAX_ARITY, arity_of


class RoyalTreeProblem(BaseProblem):
    """Scores a tree against the perfect one. A letter is known by its arity, and the leaf is the letter before A."""

    domain = ROYAL
    target_name = "none"
    error_name = "the perfect tree's score less the tree's"
    train_rows, cost = 0, 1

    def __init__(self, level: int) -> None:
        self.input_names, self._level, self.perfect_score = ["x"], level, 1.0
        self.capabilities = _capabilities_at(level)
        for arity in range(1, level + 1):
            self.perfect_score *= 4 * arity

    def errors(self, programs: Forest) -> np.ndarray:
        return self.perfect_score - _scores(programs.words, programs.starts, programs.ends, self._level)

    def model(self, program: Program) -> Model:
        """The tree computes nothing, and may be too wide for a graph, so it is kept as its text."""
        return TextModel(formula(expanded(program) if isinstance(program, Graph) else program, self.input_names))


@PROBLEMS.register("royal_tree")
class RoyalTree(ProblemSettings):
    """Punch's Royal Tree: find the tree whose every letter stands over the letter before it. No program is run."""

    problem_class = RoyalTreeProblem

    level: int = Field(3, ge=1, le=len(ROYAL_LETTERS))
    """The perfect tree's root, from 1 for A to 5 for E. That is also its arity, and the depth limit.
    Above 3 it needs an engine that holds trees."""

    def further_capabilities(self) -> Capability:
        return _capabilities_at(self.level)

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": list(ROYAL_LETTERS[: self.level]), "max_depth": self.level}

    def build(self, source: Any, seed: int) -> RoyalTreeProblem:
        return RoyalTreeProblem(self.level)


def _capabilities_at(level: int) -> Capability:
    return Capability.WIDE_FUNCTIONS if level > MAX_ARITY else Capability.NONE


@kernel
def _scores(words: np.ndarray, starts: np.ndarray, ends: np.ndarray, level: int) -> np.ndarray:
    """Returns each tree's score. One that is too deep, or has too late a letter, could beat the perfect one: -inf."""
    room, totals = longest(starts, ends), np.empty(len(starts))
    scores, are_perfect = np.empty(room), np.empty(room, np.bool_)
    letters, depths = np.empty(room, np.int64), np.empty(room, np.int64)
    for tree in range(len(starts)):
        top = 0
        for node in range(starts[tree], ends[tree]):
            letter = arity_of(words[uint64(node)])
            score, is_perfect, depth = 0.0, True, 0
            top -= letter
            for child in range(top, top + letter):
                is_in_place = letters[child] == letter - 1
                score += scores[child] * (1 + are_perfect[child]) if is_in_place else scores[child] / 3
                is_perfect &= is_in_place and are_perfect[child]
                depth = max(depth, depths[child] + 1)
            score = score * (1 + is_perfect) if letter else 1.0
            scores[top] = score if max(letter, depth) <= level else -np.inf
            are_perfect[top], letters[top], depths[top] = is_perfect, letter, depth
            top += 1
        totals[tree] = scores[0]
    return totals
