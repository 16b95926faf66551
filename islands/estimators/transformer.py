"""Features for other models, built by genetic programming."""

import numbers
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from islands.estimators.symbolic import SymbolicEstimator, as_classes
from sgp.errors import InputError
from sgp.fitting.features import chosen_features
from sgp.programs.models.multi_target import MultiTargetModel
from sgp.tables.dataset import Dataset
from sgp.tables.encoding import Label

_TASKS = "auto", "regression", "classification"


class SymbolicTransformer(TransformerMixin, SymbolicEstimator):
    """Builds a few features that together predict the target, and are unlike each other.

        make_pipeline(SymbolicTransformer(), StandardScaler(), Ridge()).fit(X, y)

    It searches as `SymbolicRegressor` does, whose other parameters it has, and then chooses among the subexpressions
    of the formulas that it found.

    Args:
        n_components: The most features to build. There are fewer if the search finds no more that are unlike.
        max_correlation: The largest correlation, by size, between two features on the training rows.
        task: Whether `y` holds quantities or classes. By default, numbers are quantities and all else is classes.

    Attributes:
        formulas_: The formula of each feature, the most useful first.
        features_: A model with a root for each feature, with `to_json` and `export`.
        limits_: The least and the greatest value that `transform` gives each feature, of shape (2, features).
        means_: Each feature's mean on the training rows, which it takes where it is undefined.
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        max_correlation: float = 0.95,
        task: str = "auto",
        engine: str = "tree",
        population: int | None = None,
        functions: Sequence[str] | None = None,
        max_size: int | None = None,
        generations: int | None = None,
        evaluations: int | None = None,
        seconds: float | None = None,
        islands: int | None = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        warm_start: bool = False,
    ) -> None:
        super().__init__(
            engine=engine,
            population=population,
            functions=functions,
            max_size=max_size,
            generations=generations,
            evaluations=evaluations,
            seconds=seconds,
            islands=islands,
            settings=settings,
            random_state=random_state,
            n_jobs=n_jobs,
            warm_start=warm_start,
        )
        self.n_components, self.max_correlation, self.task = n_components, max_correlation, task

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Searches for formulas as `SymbolicRegressor.fit` does, and chooses the features."""
        self._check_own_parameters()
        table = self._search(X, y, sample_weight)
        inputs, targets, weights = _rows_of(table.split_by_target(0))
        # A formula that is longer than the chosen one fits noise, and so may its parts.
        front = self.front_
        sizes = {model.target_name: model.size for model in front["model"][front["chosen"].astype(bool)]}
        models = [self.model_, *(model for model in front["model"] if model.size < sizes[model.target_name])]
        formulas = [root for model in models for root in getattr(model, "root_models", [model])]
        chosen = chosen_features(formulas, inputs, targets, weights, self.n_components, self.max_correlation)
        graph = MultiTargetModel.of(chosen).graph
        names = [f"symbolictransformer{place}" for place in range(len(chosen))]
        self.features_ = MultiTargetModel(graph, self.model_.input_names, names, self.model_.encoding)
        self.formulas_ = [feature.caption for feature in self.features_.root_models]
        values = np.nan_to_num(self.features_.predict(inputs.T), posinf=0, neginf=0).clip(-1e300, 1e300)
        low, high = values.min(axis=0), values.max(axis=0)
        self.limits_ = np.array([low - (high - low), high + (high - low)])
        self.means_ = weights / weights.sum() @ values
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Returns the features, with a row for each row of `X`. Every value is finite.

        A feature may leave its training range by that range's width, and is cut off there.
        """
        inputs = self._inputs(X)
        values = self.features_.predict(inputs)
        return np.where(np.isnan(values), self.means_, values.clip(*self.limits_))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Returns symbolictransformer0, symbolictransformer1 and so on. `input_features` is only checked."""
        check_is_fitted(self)
        if input_features is not None:
            if hasattr(self, "feature_names_in_") and list(input_features) != list(self.feature_names_in_):
                raise InputError("input_features is not equal to feature_names_in_")
            if len(input_features) != self.n_features_in_:
                raise InputError(f"input_features should have length equal to {self.n_features_in_}")
        return np.array(self.features_.output_names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _target(self, y: np.ndarray, rows: Any) -> tuple[np.ndarray, list[Label] | None]:
        are_numbers = all(isinstance(value, numbers.Real) for value in y.flat) if y.dtype == object else None
        if self.task == "regression" or (self.task == "auto" and (y.dtype.kind in "iuf" or are_numbers)):
            return super()._target(y, rows)
        if y.ndim > 1:
            raise InputError("several targets must all be quantities; give y one column of classes")
        return as_classes(y, rows)[1:]

    def _check_own_parameters(self) -> None:
        if not isinstance(self.n_components, numbers.Integral) or self.n_components < 1:
            raise InputError(f"n_components should be a whole number of 1 or more, not {self.n_components!r}")
        if not isinstance(self.max_correlation, numbers.Real) or not 0 < float(self.max_correlation) <= 1:
            raise InputError(f"max_correlation should be above 0 and at most 1, not {self.max_correlation!r}")
        if self.task not in _TASKS:
            raise InputError(f"task should be one of {', '.join(_TASKS)}, not {self.task!r}")


def _rows_of(by_target: list[Dataset]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the inputs, the targets or each class's indicator, and the weights, with copies of a row merged."""
    data, targets = by_target[0], np.array([each.train_target for each in by_target])
    if data.labels:
        targets = targets == np.arange(len(data.labels))[:, None]
    rows, copies = np.unique(np.vstack([data.train_inputs, targets]), axis=1, return_inverse=True)
    inputs, targets = np.split(rows, [len(data.train_inputs)])
    return inputs, targets, np.bincount(copies.ravel(), data.train_weights).astype(np.float64)
