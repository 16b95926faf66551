"""Counts an engine's evaluations. It alone knows the budget, so the search cannot depend on it."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple


class OutOfBudget(Exception):
    """Ends a generation halfway. The engine cannot go on afterwards."""


@dataclass
class Tally:
    """All that has been evaluated so far.

    The champion is the first program to reach the least error, among the solutions once there is one. The two can
    differ: a program of less summed error may still miss the tolerance on one case.
    """

    evaluations: int = 0
    nodes: int = 0
    best_error: float = math.inf  # the champion's
    best_at: int = 0  # evaluations are counted from 1
    solved_at: int = 0


class BestSolution(NamedTuple):
    """The first solution of least error in a batch."""

    place: int
    error: float


class Meter:
    def __init__(self, owes_a_champion: bool = False) -> None:
        """One meter of a run owes it a champion, and so allows its first batch however late it is."""
        self._owes_a_champion = owes_a_champion
        self.tally = Tally()
        self.least_recent_error = math.inf  # since the owner last reset it
        self.max_evaluations: float = math.inf
        self.deadline = math.inf  # of time.monotonic

    def allowance(self, wanted: int) -> int:
        """How many of the next evaluations may be made."""
        if time.monotonic() > self.deadline and not (self._owes_a_champion and self.tally.evaluations == 0):
            return 0
        return int(min(wanted, self.max_evaluations - self.tally.evaluations))

    def count(
        self,
        evaluations: int,
        nodes: int,
        best: int,
        least_error: float,
        solution: int | None,
        best_solution: BestSolution | None = None,
    ) -> bool:
        """Adds a batch, given the places of its best program and its first solution. Says whether it has the champion.

        That is `best_solution`, or else `best`. Where success depends on the error alone, `best` is enough.
        """
        tally = self.tally
        self.least_recent_error = min(self.least_recent_error, least_error)
        place, error = best_solution or (best, least_error)
        is_unsolved = solution is None and best_solution is None
        if is_champion := (is_unsolved, error) < (not tally.solved_at, tally.best_error) or not tally.best_at:
            tally.best_error, tally.best_at = error, tally.evaluations + place + 1
        if solution is not None and not tally.solved_at:
            tally.solved_at = tally.evaluations + solution + 1
        tally.evaluations += evaluations
        tally.nodes += nodes
        return is_champion
