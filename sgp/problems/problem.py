"""What an engine asks of a problem."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from sgp.programs.forest import Forest
from sgp.programs.model import Model, Program
from sgp.programs.primitives import Domain


class Problem(ABC):
    domain: Domain
    input_names: list[str]
    target_name: str
    error_name: str
    train_rows: int
    test_rows = 0
    merged_rows = 0  # further training rows, which count in the weights of their copies
    notes: tuple[str, ...] = ()  # what the user should know about how the data was taken
    cost: int  # roughly the operations that one node takes, which says how much to evaluate between looks at the clock
    encoding: Any = None
    needs_trees = True  # it reads programs' words itself, so they must hold no references

    @abstractmethod
    def errors(self, programs: Forest) -> np.ndarray:
        """Training errors: less is better, and infinity for a program with a non-finite output."""

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        return int(errors.argmin()) if least_error == 0 else None

    def on_island(self, rng: np.ndarray) -> "Problem":
        """The problem as one island meets it. One that draws random numbers or keeps state makes a copy."""
        return self

    def for_warmup(self) -> "Problem":
        """A problem that calls the same kernels, and none of a user's costly code."""
        return self

    def model(self, program: Program) -> Model:
        return Model(self.domain, program, self.input_names, self.target_name, self.encoding)

    def test_error(self, model: Model) -> float | None:
        return None
