"""Symbolic regression, and the settings that say how its programs are scored."""

import copy
import math
from collections.abc import Callable
from typing import Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from sgp.core.registry import Registry
from sgp.core.settings import Settings
from sgp.errors import InputError
from sgp.problems.capabilities import Capability
from sgp.problems.input_ranges import InputRanges
from sgp.problems.precision import check_data
from sgp.problems.supervised import CaseScoring, SupervisedProblem
from sgp.problems.vector_scoring import CompiledScorer, VectorScoring
from sgp.programs import reductions
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.graph_building import scaled
from sgp.programs.interpreter import UNSCALED, Batch
from sgp.programs.model import Model, Program, graph_of
from sgp.programs.models.float32 import Float32Model
from sgp.programs.scaling import LinearScaler
from sgp.programs.value_types import REAL
from sgp.programs.weights import normalised, weighted_measure, weighted_target
from sgp.tables.dataset import Dataset

REDUCTIONS = {  # how the interpreter sums each built-in error over the rows
    "mse": reductions.squares,
    "rmse": reductions.squares,
    "mae": reductions.distances,
    "sae": reductions.distances,
    "hits": reductions.misses,
}
# Below this share of the target's variation, the error from the moments has lost too many digits to cancellation.
_NEARLY_PERFECT = 1e-4
_LARGEST_TARGET = 1e150
_WARMUP_ROWS = 2500
SAMPLE_ROWS = 200  # the most predictions that the record keeps of a model
# By the value of problem.error: the function that makes the problem from its data.
ERRORS: Registry[Callable[[Dataset, "Scoring"], "Regression"]] = Registry("problem.error")


class Scoring(Settings):
    """The settings that say how programs' outputs are compared with a target."""

    error: str = "rmse"
    """mse, rmse, mae, sae (summed absolute), hits (the number of cases outside `tolerance`), or your own function,
    such as mine.huber."""
    scaling: bool = True
    """Score each program after the linear map of its output that fits the training target best."""
    tolerance: float | None = Field(None, ge=0)
    """A program that is this close on every training case is a success. With scaling, by default to within rounding."""
    success_error: float = Field(0, ge=0)
    """A program whose training error is at most this is a success too."""
    precision: Literal["float64", "float32"] = "float64"
    """The numbers that programs and the saved model compute in. float32 is faster from about 1,000 rows, and has
    7 digits. Errors are summed in float64 either way."""

    @field_validator("error")
    @classmethod
    def _error_exists(cls, name: str) -> str:
        ERRORS.find(name)
        return name

    @model_validator(mode="after")
    def _hits_have_a_tolerance(self) -> "Scoring":
        if self.error == "hits" and self.tolerance is None:
            raise InputError("problem.error=hits needs problem.tolerance, the distance that counts as a hit")
        return self

    def further_capabilities(self) -> Capability:
        """Returns the capabilities that these settings add to a problem."""
        return Capability.FLOAT32 if self.precision == "float32" else Capability.NONE

    def problem_of(self, data: Dataset) -> "Regression":
        """Returns the regression or classification of this data under these settings."""
        if self.precision == "float32":
            check_data(data)
        return ERRORS.find(self.error)(data, self)


class Regression(SupervisedProblem):
    """Symbolic regression: programs are scored by how close their outputs come to a real target."""

    domain = REAL
    interface_of = Capability.RESIDUALS
    capabilities = SupervisedProblem.capabilities | Capability.RESIDUALS
    scores_terms = False  # whether `errors` weighs a program's terms one by one, instead of comparing it with `target`

    def __init__(self, data: Dataset, scoring: Scoring) -> None:
        if np.abs(data.train_target).max() > _LARGEST_TARGET:
            raise InputError(f"the target {data.target_name!r} exceeds {_LARGEST_TARGET:g}, so errors would overflow")
        self.data, self._scoring, self.inputs, self.target = data, scoring, data.train_inputs, data.train_target
        self.input_names, self.target_name, self.encoding = data.input_names, data.target_name, data.encoding
        self.error_name = "misses" if scoring.error == "hits" else scoring.error.upper()
        self.train_rows, self.test_rows, self.notes = len(data.train_target), len(data.test_target), tuple(data.notes)
        self.cost, self.merged_rows = self.train_rows, data.merged_rows
        self.capabilities |= scoring.further_capabilities()
        self._ranges = InputRanges(self.inputs)
        self._precision = np.dtype(scoring.precision).type
        self.weights, self._mean_weight = normalised(data.train_weights)
        self._measure = weighted_measure(REDUCTIONS[scoring.error], self.weights)
        self._misses = weighted_measure(reductions.misses, self.weights)
        self._is_squared = REDUCTIONS[scoring.error] is reductions.squares
        self._target = weighted_target(data.train_target, self.weights)
        self._scaler = LinearScaler(data.train_target, self.weights) if scoring.scaling else None
        rounding = self._scaler.rounding_in(self._precision) if self._scaler else 0.0
        self._tolerance = rounding if scoring.tolerance is None else scoring.tolerance
        self._candidate_error = scoring.success_error
        if scoring.error != "hits":
            worst = self._tolerance * (self._tolerance if self._is_squared else 1)
            bound = self._finished(np.array([worst * self.train_rows]), self.train_rows)[0]
            self._candidate_error = max(scoring.success_error, 1.001 * bound)
        for known, capability in ((data.template, Capability.TEMPLATE), (data.constraints, Capability.CONSTRAINTS)):
            if known:  # linear scaling would change the form, or turn a rising formula into a falling one
                self.capabilities, self._scaler = self.capabilities | capability, None

    @property
    def is_scaled(self) -> bool:
        return self._scaler is not None

    @property
    def scoring(self) -> Scoring:
        return self._scoring

    @property
    def scaler(self) -> LinearScaler | None:
        return self._scaler

    @property
    def tolerance(self) -> float:
        """The distance from the target within which a case is solved."""
        return self._tolerance

    def on_rows(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.data.on_rows(rows), self._scoring)

    def as_written(self) -> Self:
        """Returns the same problem without linear scaling, for programs whose own coefficients must not change."""
        other = copy.copy(self)
        other._scaler = None
        return other

    def for_warmup(self) -> Self:
        step = self.train_rows // _WARMUP_ROWS
        return self.on_rows(slice(None, None, step)) if step >= 4 else self

    def errors(self, programs: Forest) -> np.ndarray:
        batch = self._batch(programs)
        if self._scaler is None:
            totals = batch.totals(self._measure, self._target, UNSCALED, self._tolerance)
            if (constraints := self.data.constraints) and len(finite := np.flatnonzero(totals < np.inf)):
                totals[finite[~constraints.are_kept(programs.take(finite))]] = np.inf
            return self._finished(totals, self.train_rows)
        scalings, totals = self._scaler.fit(batch)
        if not self._is_squared:
            totals = batch.totals(self._measure, self._target, scalings, self._tolerance)
        elif len(close := np.flatnonzero(totals <= _NEARLY_PERFECT * self._scaler.variation)):
            totals[close] = self._batch(programs.take(close)).totals(self._measure, self._target, scalings[close])
        return self._finished(totals, self.train_rows)

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        if least_error > self._candidate_error:
            return None
        candidates = np.flatnonzero(errors <= self._candidate_error)
        is_solution = errors[candidates] <= self._scoring.success_error
        if self._tolerance:
            batch = self._batch(programs.take(candidates))
            scalings = self._scaler.fit(batch)[0] if self._scaler else UNSCALED
            is_solution |= batch.totals(self._misses, self._target, scalings, self._tolerance) == 0
        return int(candidates[is_solution.argmax()]) if is_solution.any() else None

    def model(self, program: Program) -> Model:
        graph, line = graph_of(program), None
        if self._scaler:
            slope, intercept = self._scaler.fit(Batch(graph, self.inputs, self._precision))[0][0].tolist()
            line = slope, intercept
        if self._precision is np.float32 and (line is None or line[0]):  # without a slope, no program is left
            return Float32Model(graph, line, self.input_names, self.target_name, self.encoding)
        return super().model(scaled(graph, *line) if line else graph)

    def train_error(self, model: Model) -> float:
        return self._error(model, self.inputs, self.target, self.data.train_weights)

    def test_error(self, model: Model) -> float | None:
        data = self.data
        return self._error(model, data.test_inputs, data.test_target, data.test_weights) if self.test_rows else None

    def case_scoring(self) -> CaseScoring:
        scoring, has_labels = self._scoring, Capability.CLASS_LABELS in self.capabilities
        return CaseScoring(
            np.ones(self.train_rows) if self.weights is None else self.weights,
            tolerance=0.0 if self.scores_terms else self._tolerance,
            has_labels=has_labels,
            is_discrete=self.scores_terms,
            counts_misses=self.scores_terms or scoring.error == "hits",
            is_squared=scoring.error in ("mse", "rmse"),
            has_pass_mark=has_labels or bool(scoring.tolerance),
        )

    def input_box(self) -> np.ndarray:
        return self._ranges.box

    def input_spacings(self) -> np.ndarray:
        return self._ranges.spacings

    def input_values(self) -> range | None:
        return _whole_range(self.inputs)

    def target_values(self) -> range | None:
        return _whole_range(self.target)

    def prediction_rows(self, model: Model) -> dict[str, list[tuple]]:
        is_test, inputs, target = self._reported_rows()
        if len(target) > SAMPLE_ROWS:
            rows = np.arange(SAMPLE_ROWS) * len(target) // SAMPLE_ROWS
            inputs, target = inputs.take(rows, axis=1), target[rows]
        pairs = zip(target.tolist(), model.batch(inputs).outputs()[0].tolist(), strict=True)
        return {"predictions": [(is_test, actual, value if math.isfinite(value) else None) for actual, value in pairs]}

    def compiled_scorer(self) -> CompiledScorer | None:
        scoring = None if self.scores_terms else self.vector_scoring()
        return scoring and CompiledScorer(self.inputs, scoring)

    def vector_scoring(self) -> VectorScoring | None:
        """Returns what a compiled loop needs to score one vector as `errors` and `first_solution` would, if it can."""
        if self._precision is not np.float64 or self.data.constraints:
            return None
        error, scaler = self._scoring.error, self._scaler
        measures = self._measure, self._misses if self._tolerance else None, scaler.measure if scaler else None
        addresses = [reductions.sink(measure).address if measure else 0 for measure in measures]
        trusted = _NEARLY_PERFECT * scaler.variation if scaler and self._is_squared else np.inf
        numbers = [self._divisor(self.train_rows, self._mean_weight), error == "rmse", trusted, self._tolerance]
        numbers += [self._candidate_error, self._scoring.success_error, *(scaler.constants if scaler else (0, 0, 0))]
        targets = np.stack([self._target, scaler.centred if scaler else self._target])
        return VectorScoring(np.array(addresses), np.array(numbers, np.float64), targets)

    def _reported_rows(self) -> tuple[bool, np.ndarray, np.ndarray]:
        """Whether there are test rows, and their inputs and target; or else those of the training rows."""
        data = self.data
        if self.test_rows:
            return True, data.test_inputs, data.test_target
        return False, data.train_inputs, data.train_target

    def _batch(self, programs: Forest) -> Batch:
        return Batch(lower(programs), self.inputs, self._precision)

    def _error(self, model: Model, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> float:
        weights, mean_weight = normalised(weights)
        measure = weighted_measure(REDUCTIONS[self._scoring.error], weights)
        totals = model.batch(inputs).totals(measure, weighted_target(target, weights), UNSCALED, self._tolerance)
        return float(self._finished(totals, len(target), mean_weight)[0])

    def _finished(self, totals: np.ndarray, rows: int, mean_weight: float | None = None) -> np.ndarray:
        """Turns sums over the rows into errors."""
        errors = totals / self._divisor(rows, mean_weight or self._mean_weight)
        return np.sqrt(errors) if self._scoring.error == "rmse" else errors

    def _divisor(self, rows: int, mean_weight: float) -> float:
        return 1 / mean_weight if self._scoring.error in ("sae", "hits") else rows


def _whole_range(values: np.ndarray) -> range | None:
    return range(int(values.max()) + 1) if (values % 1 == 0).all() and values.min() >= 0 else None
