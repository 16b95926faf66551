"""Regression on points sampled from a formula."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from sgp.core.settings import Natural
from sgp.errors import InputError
from sgp.problems.registry import PROBLEMS
from sgp.problems.regression import Regression, Scoring
from sgp.problems.settings import ProblemSettings
from sgp.programs.model import Model
from sgp.programs.parser import names_in, parse
from sgp.programs.value_types import REAL
from sgp.randomness import normals, stream, uniforms
from sgp.tables.dataset import Dataset
from sgp.tables.encoding import numeric_encoding

_MOST_CELLS = 500_000_000
_BYTES_FOR_A_CELL = 25  # at the peak of sampling, as measured


@PROBLEMS.register("formula")
class Formula(Scoring, ProblemSettings):
    """A target given as a formula, such as problem.formula=x**2+sin(x)."""

    problem_class = Regression

    formula: str
    """The target. It may use + - * / **, pi, and any real function that `sgp list` shows."""
    inputs: list[str] | None = Field(None, min_length=1)
    """The inputs that programs get. By default, the names in the formula."""
    range: tuple[float, float] = (-1.0, 1.0)
    """The interval of every input."""
    sampling: Literal["random", "grid"] = "random"
    """Training points drawn uniformly, or evenly spaced with both ends included. Test points are always drawn."""
    rows: int = Field(100, ge=1)
    """Training cases. For a grid over n inputs, an nth power."""
    test_rows: Natural = 100
    """Test cases."""
    noise: float = Field(0, ge=0)
    """The standard deviation of Gaussian noise on the target."""
    data_seed: Natural | None = None
    """The seed of the points. By default the run's, so that set-ups meet the same data."""

    @model_validator(mode="after")
    def _can_be_sampled(self) -> "Formula":
        names = self._input_names()
        if not names or len(set(names)) < len(names):
            raise InputError("the formula needs inputs with different names; see problem.formula and problem.inputs")
        if not self.range[0] < self.range[1] or math.isinf(self.range[1] - self.range[0]):
            raise InputError(f"problem.range={list(self.range)} must be [low,high], with low below high")
        if (self.rows + self.test_rows) * len(names) > _MOST_CELLS:
            raise InputError(f"problem.rows and problem.test_rows ask for more than {_MOST_CELLS:,} input values")
        if self.sampling == "grid" and self._grid_side() ** len(names) != self.rows:
            nearest = self._grid_side() ** len(names)
            raise InputError(f"problem.rows={self.rows} does not fill a grid over {len(names)} inputs; try {nearest}")
        parse(self.formula, REAL, names)  # so that any of the user's functions in it enter the run's name
        return self

    def engine_defaults(self) -> dict[str, Any]:
        return {"functions": ["add", "sub", "mul", "pdiv", "sin", "cos"], "random_constants": [-1, 1], "max_size": 50}

    def data_seed_of(self, seed: int) -> int:
        if self.sampling == "grid" and not self.test_rows and not self.noise:
            return 0
        return seed if self.data_seed is None else self.data_seed

    def sampled_bytes(self) -> int:
        return _BYTES_FOR_A_CELL * (self.rows + self.test_rows) * len(self._input_names())

    def build(self, source: Any, seed: int) -> Regression:
        names = self._input_names()
        target = Model(REAL, parse(self.formula, REAL, names), names, "target")
        train = self._sample(target, self.rows, seed, "train")
        test = self._sample(target, self.test_rows, seed, "test")
        return self.problem_of(Dataset(*train, *test, names, "target", numeric_encoding(names), []))

    def _input_names(self) -> list[str]:
        return self.inputs or names_in(self.formula)

    def _grid_side(self) -> int:
        return round(self.rows ** (1 / len(self._input_names())))

    def _sample(self, target: Model, rows: int, seed: int, part: str) -> tuple[np.ndarray, np.ndarray]:
        rng, count = stream(seed, "points", part), len(target.input_names)
        if self.sampling == "grid" and part == "train":
            shares = np.indices([self._grid_side()] * count).reshape(count, -1) / max(1, self._grid_side() - 1)
        else:
            shares = uniforms(rng, rows * count).reshape(rows, count).T  # so that more rows extend the same sample
        low, high = self.range
        inputs = np.ascontiguousarray(np.where(shares < 1, low + (high - low) * shares, high))  # the sum can overshoot
        outputs = target.predict(inputs.T)
        if not np.isfinite(outputs).all():
            point = inputs[:, np.isfinite(outputs).argmin()].tolist()
            where = ", ".join(f"{name}={value:.6g}" for name, value in zip(target.input_names, point, strict=True))
            raise InputError(f"problem.formula is not finite at {where}; choose another problem.range")
        if self.noise:
            outputs = outputs + self.noise * normals(stream(seed, "noise", part), rows)
        return inputs, np.ascontiguousarray(outputs)
