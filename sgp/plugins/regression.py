"""Regression under a user's error function."""

import inspect
import math
from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.plugins.blame import PluginError, blamed
from sgp.plugins.code import load, once_per_version
from sgp.plugins.marks import ErrorMark, mark_of
from sgp.plugins.scores import as_error, error_name, first_to_reach
from sgp.problems.classification import Classification
from sgp.problems.regression import Regression, Scoring
from sgp.problems.vector_scoring import VectorScoring
from sgp.programs.classifier import ClassModel
from sgp.programs.forest import Forest
from sgp.programs.interpreter import UNSCALED, Batch
from sgp.programs.model import Model
from sgp.programs.weights import normalised
from sgp.tables.dataset import Dataset

_BATCH_VALUES = 4_000_000
_WEIGHTS = ("weights", "sample_weight")
_LEAST_COPIES = range(1, 13)


class ErrorFunction:
    def __init__(self, path: str) -> None:
        self.path, self._function = path, load(path)
        if inspect.isclass(self._function):
            raise PluginError(f"{path} must be a function of (actual, predicted) to be problem.error")
        self.higher_is_better, self.goal = mark_of(self._function, ErrorMark())
        with blamed(path):
            parameters = inspect.signature(self._function).parameters
        self._weights_name = next((name for name in _WEIGHTS if name in parameters), None)
        self._needs_weights = bool(
            self._weights_name and parameters[self._weights_name].default is inspect.Parameter.empty
        )

    def errors(
        self, actual: np.ndarray, outputs: np.ndarray, weights: np.ndarray | None, occasion: str = ""
    ) -> list[float]:
        """One for each row of outputs. The function never sees one that is not finite, nor can it change the data."""
        given: dict[str, Any] = {}
        if weights is not None and not self._weights_name:
            rows = np.repeat(np.arange(len(actual)), self._copies(weights))
            actual, outputs = actual[rows], outputs[:, rows]
        elif self._weights_name and (weights is not None or self._needs_weights):
            given[self._weights_name] = _frozen(np.ones(len(actual)) if weights is None else weights)
        actual, are_finite = _frozen(actual), np.isfinite(outputs).all(axis=1).tolist()
        with blamed(self.path, occasion), np.errstate(all="ignore"):
            return [
                as_error(self.path, self._function(actual, predicted, **given), self.higher_is_better)
                if is_finite
                else math.inf
                for predicted, is_finite in zip(outputs, are_finite, strict=True)
            ]

    def _copies(self, weights: np.ndarray) -> np.ndarray:
        """Weights that only count duplicate rows need no support from the function."""
        for least in _LEAST_COPIES:
            copies = weights * (least / weights.min())
            if np.allclose(copies, copies.round(), 0, 1e-6) and copies.sum() <= max(_BATCH_VALUES, 100 * len(weights)):
                return copies.round().astype(np.int64)
        raise PluginError(f"these rows have weights, so {self.path} needs a third parameter, named weights")


error_function = once_per_version(ErrorFunction)


class UsersRegression(Regression):
    """Linear scaling, where it is on, is still by least squares."""

    def __init__(self, data: Dataset, scoring: Scoring) -> None:
        super().__init__(data, scoring.model_copy(update={"error": "rmse"}))
        self._scoring, self._judge = scoring, error_function(scoring.error)
        self.error_name = error_name(scoring.error, self._judge.higher_is_better)
        self._goal = scoring.success_error or self._judge.goal

    def tried(self) -> "UsersRegression":
        target = self.target
        outputs = {"the target itself": target, "0": 0 * target, "-1": 0 * target - 1, "1e300": 0 * target + 1e300}
        for name, predicted in outputs.items():
            occasion = f"when tried on predictions of {name}"
            first, second = (
                self._judge.errors(target, np.array([predicted]), self.weights, occasion) for _ in range(2)
            )
            if first != second:
                raise PluginError(f"{self._judge.path} gives different values for the same predictions")
        return self

    def errors(self, programs: Forest) -> np.ndarray:
        step, errors = max(1, _BATCH_VALUES // self.train_rows), np.empty(len(programs))
        for first in range(0, len(programs), step):
            batch = self._batch(programs.take(slice(first, first + step)))
            _, distinct, copies = np.unique(batch.distinct, return_index=True, return_inverse=True)
            outputs = batch.outputs()[distinct]
            if self._scaler:
                slopes, intercepts = self._scaler.fit(batch)[0][distinct].T[:, :, None]
                with np.errstate(all="ignore"):
                    outputs = intercepts + slopes * outputs
            errors[first : first + step] = np.array(self._judge.errors(self.target, outputs, self.weights))[copies]
        return errors

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        """An exact fit need not be what the user's function prefers, so it counts only with problem.tolerance."""
        solutions = [first_to_reach(errors, self._goal, self._judge.higher_is_better)]
        if self._scoring.tolerance is not None:
            batch = self._batch(programs)
            scalings = self._scaler.fit(batch)[0] if self._scaler else UNSCALED
            solutions.append(
                first_to_reach(batch.totals(self._misses, self._target, scalings, self._tolerance), 0, False)
            )
        return min((solution for solution in solutions if solution is not None), default=None)

    def vector_scoring(self) -> VectorScoring:
        raise InputError(f"this engine's loop is compiled whole, so it cannot call problem.error={self._judge.path}")

    def _error(self, model: Model, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> float:
        return self._judge.errors(target, self._outputs(model, inputs), normalised(weights)[0])[0]

    def _outputs(self, model: Model, inputs: np.ndarray) -> np.ndarray:
        return Batch(model.graph, inputs).outputs()


class UsersClassification(UsersRegression, Classification):
    """Two labels, as 0 and 1. A finished model is judged by its probabilities of the second."""

    may_score_terms = False
    train_error, test_error = Regression.train_error, Regression.test_error

    def _outputs(self, model: Model, inputs: np.ndarray) -> np.ndarray:
        assert isinstance(model, ClassModel)
        return model.predict_proba(inputs.T).T[1:]


def under_users_error(data: Dataset, scoring: Scoring) -> UsersRegression:
    if data.labels and len(data.labels) > 2:
        raise InputError(
            f"problem.error={scoring.error} takes numbers or two classes, and these are {len(data.labels)}"
        )
    return (UsersClassification if data.labels else UsersRegression)(data, scoring).tried()


def _frozen(values: np.ndarray) -> np.ndarray:
    view = values.view()
    view.flags.writeable = False
    return view
