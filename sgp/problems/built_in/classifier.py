"""The discrete classifier problem of Moraglio, Krawiec and Johnson (2012)."""

from typing import Any

import numpy as np
from pydantic import Field, model_validator

from sgp.errors import InputError
from sgp.problems.finite_valued import DiscreteProblem, LabelledCases, all_cases
from sgp.problems.registry import PROBLEMS
from sgp.problems.settings import ProblemSettings

_MOST_CASES = 2**20


@PROBLEMS.register("classifier")
class ClassifierSettings(ProblemSettings):
    """The class ((x1 + x2) mod classes) + 1, on every combination of some discrete inputs."""

    problem_class = DiscreteProblem

    variables: int = Field(3, ge=2, le=20)
    """The number of inputs."""
    values: int = Field(3, ge=2, le=100)
    """Each input takes the values from 1 to this."""
    classes: int = Field(2, ge=2, le=100)
    """The classes run from 1 to this."""

    @model_validator(mode="after")
    def _is_not_too_large(self) -> "ClassifierSettings":
        if self.values**self.variables > _MOST_CASES:
            raise InputError(f"problem.values to the power problem.variables exceeds {_MOST_CASES:,} cases")
        return self

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": ["if", "eq"], "constants": list(range(1, max(self.values, self.classes) + 1))}

    def build(self, source: Any, seed: int) -> DiscreteProblem:
        cases, names = all_cases(self.variables, self.values), [f"x{index + 1}" for index in range(self.variables)]
        labels = (cases[0] + cases[1] + 2) % np.uint8(self.classes)
        return DiscreteProblem(names, "class", LabelledCases(cases, labels), self.values, self.classes)
