"""The random polynomials of Moraglio, Krawiec and Johnson (2012)."""

from typing import Any

from pydantic import Field

from sgp.core.settings import Natural
from sgp.problems.built_in.formula import Formula
from sgp.problems.registry import PROBLEMS
from sgp.problems.regression import Regression, Scoring
from sgp.problems.settings import ProblemSettings
from sgp.randomness import stream, uniforms


@PROBLEMS.register("polynomial")
class Polynomial(Scoring, ProblemSettings):
    """A polynomial with coefficients drawn from [-1, 1], on evenly spaced points there."""

    problem_class = Regression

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
