"""Regression under a user's error function."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sgp.plugins.code import load
from sgp.plugins.decorators import ErrorMark, is_maximised, mark_of
from sgp.plugins.failures import PluginError, calling_plugin, check_signature
from sgp.plugins.fingerprints import FingerprintCalls
from sgp.plugins.scores import as_error, error_name, first_to_reach
from sgp.problems.classification import Classification
from sgp.problems.regression import Regression, Scoring
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import UNSCALED
from sgp.programs.model import Model
from sgp.programs.models.classifier import ClassifierModel, probabilities
from sgp.programs.weights import normalised
from sgp.randomness import stream, uniforms
from sgp.tables.dataset import Dataset

_BATCH_VALUES = 4_000_000
_WEIGHTS = ("weights", "sample_weight")
_LEAST_COPIES = range(1, 13)
_SAMPLE_COPIES = 4  # of a row of the mean weight


class ErrorFunction:
    """A user's function of (actual, predicted), called safely and with the weights in the form that it takes."""

    def __init__(self, path: str) -> None:
        self.path, self._function = path, load(path)
        if inspect.isclass(self._function):
            raise PluginError(f"{path} must be a function of (actual, predicted) to be problem.error")
        self.higher_is_better, self.goal = is_maximised(self._function), mark_of(self._function, ErrorMark()).goal
        with calling_plugin(path):
            parameters = inspect.signature(self._function).parameters
        self._weights_name = next((name for name in _WEIGHTS if name in parameters), None)
        self._needs_weights = bool(
            self._weights_name and parameters[self._weights_name].default is inspect.Parameter.empty
        )
        if not self._needs_weights:
            check_signature(path, self._function, "actual", "predicted")

    def errors(
        self, actual: np.ndarray, outputs: np.ndarray, weights: np.ndarray | None, occasion: str = ""
    ) -> list[float]:
        """Returns an error for each program's outputs.

        The function never sees an output that is not finite, nor can it change the data. `occasion` is for the message
        if it raises.
        """
        given: dict[str, Any] = {}
        if weights is not None and not self._weights_name:
            if (copies := _copies(weights)) is None:  # only a sample's weights can fail: the table's were checked
                copies = np.maximum((_SAMPLE_COPIES * weights).round(), 1).astype(np.int64)
            rows = np.repeat(np.arange(len(actual)), copies)
            actual, outputs = actual[rows], outputs[:, rows]
        elif self._weights_name and (weights is not None or self._needs_weights):
            given[self._weights_name] = _read_only(np.ones(len(actual)) if weights is None else weights)
        actual, are_finite = _read_only(actual), np.isfinite(outputs).reshape(len(outputs), -1).all(axis=1).tolist()
        with calling_plugin(self.path, occasion), np.errstate(all="ignore"):
            return [
                as_error(self.path, self._function(actual, predicted, **given), self.higher_is_better)
                if is_finite
                else math.inf
                for predicted, is_finite in zip(outputs, are_finite, strict=True)
            ]

    def check_weights(self, weights: np.ndarray | None) -> None:
        """Refuses weights that the function does not take, unless repeating rows can stand for them."""
        if weights is not None and not self._weights_name and _copies(weights) is None:
            raise PluginError(f"these rows have weights, so {self.path} needs a third parameter, named weights")


def _copies(weights: np.ndarray) -> np.ndarray | None:
    """Returns how often to repeat each row in place of these weights, or None if no small whole numbers do."""
    for least in _LEAST_COPIES:
        copies = weights * (least / weights.min())
        if np.allclose(copies, copies.round(), 0, 1e-6) and copies.sum() <= max(_BATCH_VALUES, 100 * len(weights)):
            return copies.round().astype(np.int64)
    return None


class UsersRegression(Regression):
    """Regression under a user's error function. Linear scaling, where it is on, is still by least squares."""

    def __init__(self, data: Dataset, scoring: Scoring) -> None:
        super().__init__(data, scoring.model_copy(update={"error": "rmse"}))
        self._scoring, self._function = scoring, ErrorFunction(scoring.error)
        self.error_name = error_name(scoring.error, self._function.higher_is_better)
        self._goal = scoring.success_error or self._function.goal

    def try_error_function(self) -> None:
        """Tries the function on edge cases, so that a mistake shows before the run, as an error or a note."""
        for weights in (self.weights, normalised(self.data.test_weights)[0]):
            self._function.check_weights(weights)
        errors = []
        for name, predicted in self._edge_cases().items():
            arguments = self._actual(self.target), np.array([predicted]), self.weights
            first, second = (
                self._function.errors(*arguments, f"when tried on predictions of {name}") for _ in range(2)
            )
            if first != second:
                raise PluginError(f"{self._function.path} gives different values for the same predictions")
            errors += first
        if math.inf > errors[0] > max(filter(math.isfinite, errors[1:]), default=math.inf):
            remedy = f"@sgp.plugins.error(higher_is_better={not self._function.higher_is_better})"
            self.notes += (
                f"{self._function.path} ranks a perfect prediction last. If it should not, mark it {remedy}.",
            )

    def fingerprint_calls(self) -> FingerprintCalls:
        """Returns the calls that fingerprint the function: on edge cases, and on better and worse predictions."""
        function, actual = ErrorFunction(self._function.path), self._actual(self.target)
        predictions = [*self._edge_cases().values(), *map(self._noisy_predictions, (0.01, 0.3, 3.0))]
        calls = [functools.partial(function.errors, actual, np.array([each]), self.weights) for each in predictions]
        return load(function.path), list(calls)

    def _noisy_predictions(self, noise: float) -> np.ndarray:
        return self.target + noise * np.ptp(self.target) * (uniforms(stream("trial"), len(self.target)) - 0.5)

    def _edge_cases(self) -> dict[str, np.ndarray]:
        """Returns predictions to try the function on, by description. The first is perfect."""
        constants = {name: np.full(self.train_rows, float(name)) for name in ("0", "-1", "1e300")}
        return {"the target itself": self.target, "the target in reverse": self.target[::-1], **constants}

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
            errors[first : first + step] = np.array(self._function.errors(self.target, outputs, self.weights))[copies]
        return errors

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        """An exact fit need not be what the user's function prefers, so it counts only with problem.tolerance."""
        solutions = [first_to_reach(errors, self._goal, self._function.higher_is_better)]
        if self._scoring.tolerance is not None:
            batch = self._batch(programs)
            scalings = self._scaler.fit(batch)[0] if self._scaler else UNSCALED
            solutions.append(
                first_to_reach(batch.totals(self._misses, self._target, scalings, self._tolerance), 0, False)
            )
        return min((solution for solution in solutions if solution is not None), default=None)

    def vector_scoring(self) -> None:
        return None

    def _error(self, model: Model, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray | None) -> float:
        return self._function.errors(self._actual(target), self._outputs(model, inputs), normalised(weights)[0])[0]

    def _actual(self, target: np.ndarray) -> np.ndarray:
        return target

    def _outputs(self, model: Model, inputs: np.ndarray) -> np.ndarray:
        return model.batch(inputs).outputs()


class UsersClassification(UsersRegression, Classification):
    """Classification under a user's error function, which gets the probabilities of each program's finished model."""

    train_error, test_error = Regression.train_error, Regression.test_error

    def __init__(self, data: Dataset, scoring: Scoring) -> None:
        self.may_score_terms = len(data.labels or ()) > 2
        super().__init__(data, scoring)

    def errors(self, programs: Forest) -> np.ndarray:
        _, distinct, copies = np.unique(lower(programs).roots, return_index=True, return_inverse=True)
        return np.array([self.train_error(self.model(programs[index])) for index in distinct])[copies]

    def _edge_cases(self) -> dict[str, np.ndarray]:
        sure = np.eye(len(self.labels))[self._classes]
        chances = {"the true labels": sure, "wrong labels": np.roll(sure, 1, 1), "even odds": 0 * sure + sure.mean()}
        return {name: self._predicted(values) for name, values in chances.items()}

    def _noisy_predictions(self, noise: float) -> np.ndarray:
        sure = np.eye(len(self.labels))[self._classes]
        chances = sure + noise * uniforms(stream("trial"), sure.size).reshape(sure.shape)
        return self._predicted(chances / chances.sum(axis=1, keepdims=True))

    def _actual(self, target: np.ndarray) -> np.ndarray:
        return target.astype(np.int64)

    def _outputs(self, model: Model, inputs: np.ndarray) -> np.ndarray:
        assert isinstance(model, ClassifierModel)
        return self._predicted(probabilities(model.outputs(inputs).T))[np.newaxis]

    def _predicted(self, chances: np.ndarray) -> np.ndarray:
        return chances[:, 1] if len(self.labels) == 2 else chances


def users_error(path: str) -> Callable[[Dataset, Scoring], Regression]:
    """Checks a user's error function, and returns the function that makes a problem under it."""
    ErrorFunction(path)
    return _problem_under_users_error


def _problem_under_users_error(data: Dataset, scoring: Scoring) -> UsersRegression:
    problem = (UsersClassification if data.labels else UsersRegression)(data, scoring)
    problem.try_error_function()
    return problem


def _read_only(values: np.ndarray) -> np.ndarray:
    view = values.view()
    view.flags.writeable = False
    return view
