"""The polynomial and classifier problems of Moraglio, Krawiec and Johnson (2012)."""

from typing import Any

import numpy as np
from pydantic import Field, model_validator

from sgp.core.settings import Natural
from sgp.errors import InputError
from sgp.problems.labelled import DiscreteRows, Rows, all_cases
from sgp.problems.regression import Regression, Scoring
from sgp.problems.settings import ProblemSettings
from sgp.problems.synthetic import Formula
from sgp.randomness import stream, uniforms

_MOST_CASES = 2**20


class Polynomial(Scoring, ProblemSettings):
    """A polynomial with coefficients drawn from [-1, 1], on evenly spaced points there."""

    builds = Regression

    degree: int = Field(3, ge=1, le=100)
    """The target's degree."""
    rows: int = Field(20, ge=1, le=1_000_000)
    """Training cases."""
    test_rows: int = Field(100, ge=0, le=1_000_000)
    """Test cases, drawn uniformly."""
    scaling: bool = False
    tolerance: float | None = Field(0.01, ge=0)
    data_seed: Natural | None = None
    """The seed of the coefficients. By default the run's, so that set-ups meet the same polynomials."""

    def engine_defaults(self) -> dict[str, Any]:
        semantic = {"variant": "polynomial", "step": 0.001, "random_step": False}
        return {"functions": ["add", "sub", "mul"], "random_constants": [-1, 1], **semantic}

    def data_seed_of(self, seed: int) -> int:
        return seed if self.data_seed is None else self.data_seed

    def build(self, source: Any, seed: int) -> Regression:
        coefficients = (2 * uniforms(stream(seed, "coefficients"), self.degree + 1) - 1).tolist()
        horner = " + x*(".join(map(repr, coefficients)) + ")" * self.degree
        shared = self.model_dump(include={*Scoring.model_fields, "name", "rows", "test_rows"})
        return Formula(formula=horner, sampling="grid", **shared).build(source, seed)


class Classifier(ProblemSettings):
    """The class ((x1 + x2) mod classes) + 1, on every combination of some discrete inputs."""

    builds = DiscreteRows

    variables: int = Field(3, ge=2, le=20)
    """The number of inputs."""
    values: int = Field(3, ge=2, le=100)
    """Each input takes the values from 1 to this."""
    classes: int = Field(2, ge=2, le=100)
    """The classes run from 1 to this."""

    @model_validator(mode="after")
    def _is_not_too_large(self) -> "Classifier":
        if self.values**self.variables > _MOST_CASES:
            raise InputError(f"problem.values to the power problem.variables exceeds {_MOST_CASES:,} cases")
        return self

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": ["if", "eq"], "constants": list(range(1, max(self.values, self.classes) + 1))}

    def build(self, source: Any, seed: int) -> DiscreteRows:
        cases, names = all_cases(self.variables, self.values), [f"x{index + 1}" for index in range(self.variables)]
        labels = (cases[0] + cases[1] + 2) % np.uint8(self.classes)
        return DiscreteRows(names, "class", Rows(cases, labels), self.values, self.classes)
