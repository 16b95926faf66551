"""The estimators' parameters, and the settings that they stand for."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from islands.config.checking import checked
from islands.config.groups import SWEEPABLE
from islands.config.overrides import check_key, may_be_a_plugins
from islands.settings import Launch
from islands.setup import SetupSettings
from sgp.errors import InputError
from sgp.plugins.code import user_request
from sgp.tables.settings import TableSettings

_SETTING_OF = {
    "units": "problem.units",
    "engine": "engine.name",
    "population": "engine.population",
    "functions": "engine.functions",
    "max_size": "engine.max_size",
    "generations": "budget.generations",
    "evaluations": "budget.evaluations",
    "seconds": "budget.seconds",
    "islands": "islands.count",
    "template": "problem.template",
    "parameters": "problem.parameters",
    "constraints": "problem.constraints",
}
_PARAMETER_OF = {key: name for name, key in _SETTING_OF.items()}


class EstimatorParameters(BaseEstimator):
    """The parameters that the estimators share. `SymbolicRegressor` describes them."""

    def __init__(
        self,
        *,
        engine: str = "tree",
        population: int | None = None,
        functions: Sequence[str] | None = None,
        max_size: int | None = None,
        generations: int | None = None,
        evaluations: int | None = None,
        seconds: float | None = None,
        islands: int | None = None,
        template: str | None = None,
        parameters: Sequence[str] | Mapping[str, float | None] | None = None,
        constraints: Sequence[str] | None = None,
        units: dict[str, str] | None = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        warm_start: bool = False,
    ) -> None:
        self.engine, self.population, self.functions, self.max_size = engine, population, functions, max_size
        self.generations, self.evaluations, self.seconds = generations, evaluations, seconds
        self.template, self.parameters, self.constraints = template, parameters, constraints
        self.units = units
        self.islands, self.settings, self.random_state, self.n_jobs = islands, settings, random_state, n_jobs
        self.warm_start = warm_start

    def set_params(self, **parameters: Any) -> Self:
        """Sets parameters, as in scikit-learn.

        Args:
            **parameters: The constructor's parameters, or single settings with `__` for the dot, such as
                `islands__topology`, so that a grid can search them.

        Returns:
            This estimator.
        """
        own, others = {}, {}
        for name, value in parameters.items():
            key = name.replace("__", ".", 1)
            if "." not in key or key in _PARAMETER_OF:
                own[_PARAMETER_OF.get(key, key)] = value
            else:
                _check_setting(key)
                others[key] = value
        super().set_params(**own)
        if others:
            self.settings = {**(self.settings or {}), **others}
        return self

    def _setup(self) -> SetupSettings:
        """Returns the checked settings of the run that the parameters describe."""
        given = {key: getattr(self, name) for name, key in _SETTING_OF.items() if getattr(self, name) is not None}
        for key, value in (self.settings or {}).items():
            _check_setting(key)
            if key in given:
                raise InputError(f"settings has {key}, which the parameter {_PARAMETER_OF[key]} sets too; give one")
            given[key] = value
        config: dict[str, dict[str, Any]] = {group: {} for group in SWEEPABLE}
        config["problem"] = {"name": "csv", "path": "X", "test_fraction": 0}
        for key, value in given.items():
            group, _, field = key.partition(".")
            config[group][field] = value.tolist() if hasattr(value, "tolist") else value
        with user_request():
            return SetupSettings.from_config(config)

    def _seed(self) -> int:
        if isinstance(self.random_state, numbers.Integral):
            return checked("", Launch, {"seed": int(self.random_state)}).seed
        return int(check_random_state(self.random_state).randint(2**31 - 1))


def _check_setting(key: str) -> None:
    if not may_be_a_plugins(key):
        check_key(key)
    group, _, field = key.partition(".")
    if group not in SWEEPABLE or not field or (group == "problem" and field in {"name", *TableSettings.model_fields}):
        raise InputError(
            f"an estimator has no setting {key}: it takes those of engine, islands and budget, and those of problem "
            "that do not read or split a file"
        )
