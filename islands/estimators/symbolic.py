"""Symbolic regression and classification for scikit-learn."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from islands.all_cores import can_start_alone, free_cores, on_all_cores
from islands.estimators.in_memory import RowsByTable, run_in_memory
from islands.estimators.parameters import EstimatorParameters
from islands.estimators.warm_start import FinishedRun
from sgp.errors import InputError
from sgp.programs.model import Model
from sgp.programs.models.classifier import ClassifierModel
from sgp.programs.models.multi_target import MultiTargetModel
from sgp.programs.models.template import TemplateModel
from sgp.programs.undefined import refuse_undefined
from sgp.record.schema import TABLES
from sgp.tables.dataset import Table, table_from_arrays
from sgp.tables.encoding import MAX_CLASSES, Encoding, Label, input_name, numeric_encoding
from sgp.tables.frames import encoded, encoding_of, is_categorical


class SymbolicEstimator(EstimatorParameters):
    """What the estimators share: fitting, the learned attributes, and input checks."""

    model_: Model
    _tables: RowsByTable

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Searches for a formula on all the rows.

        Args:
            X: An array or data frame, with a row for each sample. A data frame's categories are one-hot encoded, and
                its dates count days.
            y: The target, or the class label, of each row. Several numeric targets have a column each.
            sample_weight: A weight of 0 or more for each row. Rows of weight 0 are left out.

        Returns:
            This estimator, fitted.

        Raises:
            ValueError: A parameter or the data is not valid.
        """
        self._search(X, y, sample_weight)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def history_(self) -> pd.DataFrame:
        """The run's `generations` table, with a row for each island and generation."""
        check_is_fitted(self)
        return pd.DataFrame(self._tables["history"])

    @property
    def front_(self) -> pd.DataFrame:
        """The Pareto front of size and training error: the best model of each size that beats all smaller ones."""
        check_is_fitted(self)
        columns = TABLES["target_fronts" if isinstance(self.model_, MultiTargetModel) else "front"].names[1:]
        front = pd.DataFrame(self._tables["front"], columns=columns).drop(columns="test_error")
        return front.assign(model=front["model"].map(Model.from_json))

    @property
    def constants_(self) -> pd.DataFrame:
        """The formula's constants without their signs, with the standard error of each that is not exact.

        With a template, they are its named constants with their signs, and the index holds their names.
        """
        check_is_fitted(self)
        if isinstance(self.model_, TemplateModel):
            named = pd.DataFrame.from_dict(self.model_.constant_rows(), "index", float, ["value", "standard_error"])
            return named.assign(exact=False)
        columns = ["target"] * isinstance(self.model_, MultiTargetModel) + ["value", "standard_error", "exact"]
        chosen = [constant for constant in self._tables["constants"] if constant["chosen"]]
        return pd.DataFrame(chosen, columns=columns).astype({"standard_error": float})

    def _search(self, X: Any, y: Any, sample_weight: Any) -> Table:
        """Makes the run, sets the learned attributes, and returns the table that it searched on."""
        earlier = self._earlier_run()
        settings, table = self._setup(), self._table(X, y, sample_weight, is_warm=bool(earlier))
        seed = earlier.seed if earlier and not isinstance(self.random_state, Integral) else self._seed()
        settings = on_all_cores(settings, free_cores() if self.n_jobs is None else effective_n_jobs(self.n_jobs))
        is_spread = self.n_jobs is None and self.islands is None and can_start_alone(settings)
        cores = free_cores() if is_spread else effective_n_jobs(self.n_jobs)
        if earlier and settings.budget.stop_on_success and earlier.has_ended_for(settings, table, seed):
            return table
        history = self._tables["history"] if earlier and earlier.is_resumed_by(settings, table, seed) else []
        record, finished = run_in_memory(settings, table, seed, cores, earlier)
        # A semantic engine's state has every program's output on every row, which is too much to keep unasked.
        is_large = any(engine.is_semantic for engine in settings.engines)
        self._finished = finished if self.warm_start or not is_large else None
        (self.run_,), (champion,) = record["runs"], record["models"]
        self.model_, self.formula_ = Model.from_json(champion["model"]), champion["formula"]
        if record["targets"]:
            self.formula_ = f"[{', '.join(target['formula'] for target in record['targets'])}]"
        self._tables = {"history": history + record["generations"], "front": record["front"] + record["target_fronts"]}
        self._tables["constants"] = record["constants"]
        for note in record["model_notes"]:
            if note["warning"]:
                warnings.warn(note["text"], stacklevel=3)
        return table

    def _earlier_run(self) -> FinishedRun | None:
        """Returns the run that this fit is to go on from, if any."""
        if not isinstance(self.warm_start, bool | np.bool_):
            raise InputError(f"warm_start should be True or False, not {self.warm_start!r}")
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return None
        if not (earlier := getattr(self, "_finished", None)):
            raise InputError("the last fit kept no population; give warm_start=True to a new estimator's first fit")
        return earlier

    def _table(self, X: Any, y: Any, sample_weight: Any, is_warm: bool) -> Table:
        """In a warm start, the programs that go on need the very inputs and targets of the last fit."""
        given = list(y.columns) if isinstance(y, pd.DataFrame) else [getattr(y, "name", None)]
        inputs, y, encoding = self._training_data(X, y, is_warm)
        weights = _checked_weights(sample_weight, len(y))
        rows: Any = slice(None) if weights is None else weights > 0
        target, labels = self._target(y[:, 0] if y.shape[1:] == (1,) else y, rows)
        first, *further = target[rows].reshape(len(inputs[rows]), -1).T
        names = _target_names(given, 1 + len(further))
        known = self.model_.target_name if is_warm and (further or isinstance(self.model_, MultiTargetModel)) else None
        if known not in (None, wanted := ", ".join(names)):
            raise InputError(f"warm_start needs the targets of the last fit, {known}, and not {wanted}")
        return table_from_arrays(
            inputs[rows],
            first,
            list(map(input_name, encoding)),
            names[0],
            test_fraction=0,
            split_seed=None,
            encoding=encoding,
            labels=labels,
            weights=None if weights is None else weights[rows],
            further_names=names[1:],
            further_targets=np.array(further) if further else None,
            keeps_every_input=is_warm,
        )

    def _target(self, y: np.ndarray, rows: Any) -> tuple[np.ndarray, list[Label] | None]:
        """Returns the target as numbers, and any class labels. `rows` selects the rows that have weight."""
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"), None

    def _training_data(self, X: Any, y: Any, is_warm: bool) -> tuple[np.ndarray, np.ndarray, Encoding]:
        checks = {"ensure_min_samples": 2, "multi_output": get_tags(self).target_tags.multi_output}
        if is_warm:
            encoding = self.model_.encoding
            inputs, y = check_X_y(self._inputs(X), y, estimator=self, **checks)
        elif isinstance(X, pd.DataFrame) and any(is_categorical(column) for _, column in X.items()):
            validate_data(self, X, y, skip_check_array=True)
            frame = X.set_axis(self._column_names(), axis=1)
            encoding = encoding_of(frame)
            inputs, y = check_X_y(encoded(frame, encoding), y, estimator=self, **checks)
        else:
            inputs, y = validate_data(self, X, y, dtype=np.float64, **checks)
            encoding = numeric_encoding(self._column_names())
        return inputs, y, encoding

    def _inputs(self, X: Any) -> np.ndarray:
        """Checks `X` against the training data, and encodes it in the same way."""
        check_is_fitted(self)
        if not any(entry.keys() & {"category", "origin"} for entry in self.model_.encoding):
            return validate_data(self, X, dtype=np.float64, reset=False)
        validate_data(self, X, reset=False, skip_check_array=True)
        frame = pd.DataFrame(X).set_axis(self._column_names(), axis=1)
        return check_array(encoded(frame, self.model_.encoding), input_name="X", estimator=self)

    def _column_names(self) -> list[str]:
        names = list(getattr(self, "feature_names_in_", [f"x{place + 1}" for place in range(self.n_features_in_)]))
        if len(set(names)) < len(names):
            raise InputError(f"two columns are called {next(name for name in names if names.count(name) > 1)!r}")
        return names


class SymbolicRegressor(RegressorMixin, SymbolicEstimator):
    """Finds a formula for a numeric target by genetic programming.

        SymbolicRegressor(generations=30).fit(X, y).formula_

    A parameter that is None keeps the default of `sgp run problem=csv`.

    Args:
        engine: The search method, such as "tree" or "gsgp". `sgp list engine` shows them all.
        population: The number of programs on each island.
        functions: The names of the primitives that formulas may use, such as `["add", "mul", "sin"]`.
        max_size: The most nodes that a program may have.
        generations: The budget in generations.
        evaluations: The budget in evaluated programs.
        seconds: The budget in seconds. Unlike the other budgets, it does not repeat exactly.
        islands: The number of islands.
        units: The unit of each column and of the target, such as `{"v": "m/s", "y": "Pa"}`. The target has the name
            of its series, or else is "y". Only formulas with consistent dimensions are then returned.
        template: The formula's outer form, with parts to evolve, such as `"f(a, b) * exp(-g(t))"`.
        parameters: The template's named constants: a list, or a dictionary of the values that their fits start from.
        constraints: What the formula must keep, such as `["y > 0", "increasing(a)"]`.
        settings: Any other settings, by their keys on the command line, such as `{"problem.error": "mae"}`.
        random_state: The seed. None or a `RandomState` draws one.
        n_jobs: The number of processes to spread the islands over. With `seconds` as the only budget, and no
            `islands`, there is an island for each, and by default a process for each core. It changes no other result.
        warm_start: Whether `fit` goes on from the last fit's population, with a further budget. The rows may be new.

    Attributes:
        formula_: The formula as text, in the data frame's column names or in x1, x2 and so on. With several
            targets, it is the text of a list of them.
        model_: The fitted model, with `predict`, `to_json` and `export`. With a template, it has `parts` and
            `constants` too.
        constants_: A data frame of the formula's constants and their standard errors.
        front_: A data frame of the best model of each size.
        history_: A data frame with a row for each island and generation.
        run_: The run's row of the `runs` table, as a dictionary.
    """

    def predict(self, X: Any) -> np.ndarray:
        """Returns the formula's value for each row of `X`, which has the columns given to `fit`.

        With several targets, there is a column for each. Raises `ValueError` if the formula is undefined on a row.
        """
        inputs = self._inputs(X)
        predictions = self.model_.predict(inputs)
        refuse_undefined(self.model_, inputs, ~np.isfinite(predictions.reshape(len(inputs), -1)).all(axis=1))
        return predictions

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class SymbolicClassifier(ClassifierMixin, SymbolicEstimator):
    """Finds a formula for the log-odds of each class by genetic programming.

    It takes the parameters of `SymbolicRegressor`, and has the same attributes after `fit`. It also has `classes_`, the
    sorted class labels.
    """

    model_: ClassifierModel

    def predict(self, X: Any) -> np.ndarray:
        """Returns the most probable label for each row of `X`, which has the columns given to `fit`."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Returns the probabilities, with a row for each row of `X` and a column for each of `classes_`."""
        inputs = self._inputs(X)
        return self._by_class(self.model_.predict_proba(inputs), 0.0)

    def decision_function(self, X: Any) -> np.ndarray:
        """Returns the log-odds of each class against the first, for each row of `X`.

        There is a column for each of `classes_`. With two classes, the result is only the second column, as a vector.
        """
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _scores(self, X: Any) -> np.ndarray:
        inputs = self._inputs(X)
        return self._by_class(self.model_.all_scores(inputs), -np.inf)

    def _by_class(self, columns: np.ndarray, absent: float) -> np.ndarray:
        """Widens the model's columns to all of `classes_`. A class whose rows had no weight gets the value `absent`."""
        result = np.full((len(columns), len(self.classes_)), absent)
        result[:, self._learnt] = columns
        return result

    def _target(self, y: np.ndarray, rows: Any) -> tuple[np.ndarray, list[Label] | None]:
        self.classes_, target, labels = as_classes(y, rows)
        self._learnt = np.unique(target[rows])
        return target, labels


def as_classes(y: np.ndarray, rows: Any) -> tuple[np.ndarray, np.ndarray, list[Label]]:
    """Returns the sorted classes, each row's place among them, and their labels for a model."""
    check_classification_targets(y)
    classes, target = np.unique(y, return_inverse=True)
    if not 2 <= (count := len(np.unique(target[rows]))) <= MAX_CLASSES:
        raise InputError(f"y has {count} class{'es' * (count > 1)} with any weight, and needs 2 to {MAX_CLASSES}")
    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    return classes, target, [label if isinstance(label, Label) else str(label) for label in labels]


def _target_names(given: list[Any], count: int) -> list[str]:
    """Returns the names of a data frame's columns or of a series, or else y, or y1, y2 and so on."""
    if len(given) != count or not all(isinstance(name, str) for name in given):
        return [f"y{place + 1}" for place in range(count)] if count > 1 else ["y"]
    if len(set(given)) < count:
        raise InputError(f"two targets are called {next(name for name in given if given.count(name) > 1)!r}")
    return given


def _checked_weights(given: Any, rows: int) -> np.ndarray | None:
    if given is None or (np.isscalar(given) and given > 0):  # type: ignore[operator]
        return None
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, and should have ({rows},)")
    if (weights < 0).any() or np.count_nonzero(weights) < 2:
        raise InputError("sample_weight must be above zero in at least 2 rows, and negative in none")
    return weights
