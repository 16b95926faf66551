"""Problems that users write: a short form that scores one program at a time, and the loader of both forms."""

import copy
import functools
import inspect
import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import create_model

from sgp.errors import InputError
from sgp.plugins.classes import instance, settings_class, subclass_at
from sgp.plugins.code import load, once_per_version, pinned, private_copy
from sgp.plugins.decorators import ErrorMark, is_maximised, mark_of
from sgp.plugins.failures import PluginError, calling_plugin
from sgp.plugins.file_reads import absolute, file_digest, watching
from sgp.plugins.fingerprints import FingerprintCalls
from sgp.plugins.instances import UNREPEATABLE, PluginInstance, collecting_instances, repeats, takes_rng
from sgp.plugins.program import NotFinite, Program
from sgp.plugins.scores import as_error, error_name, first_to_reach
from sgp.problems import problem
from sgp.problems.settings import ProblemSettings
from sgp.programs.forest import Forest
from sgp.programs.model import Model, graph_of
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.programs.words import constant, symbol
from sgp.randomness import Stream, stream
from sgp.record.plans import digest

_TRIAL_LEAVES = [constant(0.0), constant(-1e300), symbol(0, 0)]
_ENGINE_DEFAULTS = ("functions", "random_constants", "max_size")


class Problem(ABC):
    """The short way to write a problem: subclass this, name the `inputs`, and write `score`.

    Annotated attributes become settings. Each island has an instance of its own. An optional method `test`, like
    `score`, gives the test error. For the full interface, subclass `ProblemSettings` instead.
    """

    inputs: list[str]
    higher_is_better: bool = False
    goal: float | None = None  # a program that reaches this score solves the problem
    functions: list[str] = ["add", "sub", "mul", "pdiv"]  # these three are defaults for the engine
    random_constants: tuple[float, float] | None = (-1.0, 1.0)
    max_size: int | None = 50

    @abstractmethod
    def score(self, program: Program, *_: Any) -> float:
        """Returns the program's score. With a parameter named `rng`, it gets the island's random numbers."""


class UsersProblem(problem.BaseProblem):
    """Presents a user's `Problem` through the core interface, calling it on one program at a time."""

    domain, target_name, train_rows, needs_trees = REAL, "output", 0, False
    cost = 5_000_000  # so that the clock is looked at every few programs

    def __init__(self, settings: "UsersProblemSettings") -> None:
        self._settings, self._path, self._is_warmup = settings, settings.name, False
        with collecting_instances():
            self._plugin_instance = self._new_instance(stream("problem"))
        own = self._plugin_instance.code
        names = getattr(own, "inputs", None)
        are_names = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
        if not (are_names and names and len(set(names)) == len(names)):
            raise PluginError(f'{self._path} needs a list of different names, such as inputs = ["position", "speed"]')
        for name in ("higher_is_better", *_ENGINE_DEFAULTS):
            if getattr(own, name) != getattr(type(own), name):
                raise PluginError(f"{self._path} must set {name} in the class itself, and not in __init__")
        self.input_names, self._is_maximised = list(names), is_maximised(type(own))
        self._goal = mark_of(type(own), ErrorMark()).goal if own.goal is None else own.goal
        self.error_name = error_name(self._path, self._is_maximised)
        self._methods_with_rng = {name for name in ("score", "test") if takes_rng(getattr(own, name, lambda: None))}
        if not repeats(self._new_instance, self._trial):  # a simulator may be noisy beyond the user's reach
            self.notes = (f"These runs will not repeat: {self._path} {UNREPEATABLE}.",)

    def on_island(self, rng: Stream) -> "UsersProblem":
        other = copy.copy(self)
        other._plugin_instance = self._new_instance(rng)
        return other

    def for_warmup(self) -> "UsersProblem":
        other = copy.copy(self)
        other._is_warmup = True
        return other

    def errors(self, programs: Forest) -> np.ndarray:
        callables = (Program(graph_of(programs[index]), self.input_names) for index in range(len(programs)))
        if self._is_warmup:
            return np.array([float(len(program)) for program in callables])
        return np.array([self._error(self._plugin_instance, "score", program) for program in callables])

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        return first_to_reach(errors, self._goal, self._is_maximised)

    def test_error(self, model: Model) -> float | None:
        """A new instance gives the test error, with the same random numbers for every run's champion."""
        if not hasattr(self._plugin_instance.code, "test"):
            return None
        return self._error(self._new_instance(stream("test")), "test", Program(model.graph, self.input_names))

    def _new_instance(self, rng: Stream) -> PluginInstance:
        return _plugin_instance(self._settings, rng)

    def _trial(self, plugin: PluginInstance) -> list[float]:
        programs = [Program(graph_of(np.array([word])), self.input_names) for word in _TRIAL_LEAVES]
        return [self._error(plugin, "score", program, f"when tried on the program {program}") for program in programs]

    def _error(self, plugin: PluginInstance, method: str, program: Program, occasion: str = "") -> float:
        with plugin.running(occasion) as (own, rng), np.errstate(all="ignore"):
            try:
                score = getattr(own, method)(program, **({"rng": rng} if method in self._methods_with_rng else {}))
            except (NotFinite, OverflowError):
                return math.inf
        return as_error(self._path, score, self._is_maximised)


class _DataFiles(NamedTuple):
    digest: str
    named: frozenset[Path]


class UsersProblemSettings(ProblemSettings):
    """The base of the settings class that is made from a user's `Problem`."""

    problem_class = UsersProblem
    _plugin: ClassVar[str]  # the import path

    def engine_defaults(self) -> dict[str, Any]:
        return {name: getattr(load(self._plugin), name) for name in _ENGINE_DEFAULTS}

    def loading_key(self) -> str:
        return self.model_dump_json()

    def load(self) -> _DataFiles:
        """Digests the files in settings of type Path and those that `__init__` reads, for the run ID."""
        digests, named = [], set[Path]()
        for name, value in self:
            if isinstance(value, Path) and not value.is_dir():
                try:
                    digests.append(file_digest(value))
                except OSError as error:
                    raise InputError(f"cannot read problem.{name}={value}: {error.strerror}") from None
                named.add(absolute(value))
        read = self._read_by_init() and self._read_by_init()  # only the first has the files of a library's import
        return _DataFiles(digest(digests, sorted(read.values())), frozenset({*named, *read}))

    def _read_by_init(self) -> dict[Path, str]:
        """Returns the digest of each file that `__init__` reads.

        The module is imported anew, since a cache in it would hide the files that another set-up has read.
        """
        if not pinned(self._plugin).may_read_data:
            return {}
        with private_copy(self._plugin), watching() as watch, calling_plugin(self._plugin):
            instance(load(self._plugin), self)
        return watch.inputs()

    def fingerprint_calls(self) -> FingerprintCalls:
        """Returns the calls that fingerprint the plug-in: its scores and test scores of a few fixed programs."""
        plugin = _plugin_instance(self, stream("trial"))
        names = list(plugin.code.inputs)
        inputs = [f"x{place}" for place in range(len(names))]
        weighted = " + ".join(f"{(7 * place % 11 - 4.5) / 7:.3f} * {name}" for place, name in enumerate(inputs[:200]))
        formulas = [weighted, f"0.61 - x0 * {inputs[-1]}", "x0", "0.37"]
        programs = [Program(graph_of(parse(formula, REAL, inputs)), names) for formula in formulas]
        calls = [("score", program) for program in programs] + [("test", program) for program in programs[:2]]

        def answer(method: str, program: Program) -> Any:
            with plugin.running() as (own, rng):
                function = getattr(own, method)
                return function(program, rng=rng) if takes_rng(function) else function(program)

        return plugin.code, [functools.partial(answer, *call) for call in calls]

    def build(self, source: Any, seed: int) -> UsersProblem:
        return UsersProblem(self)


def _plugin_instance(settings: UsersProblemSettings, rng: Stream) -> PluginInstance:
    return PluginInstance(settings.name, rng, make=lambda kind, _: instance(kind, settings))


class _PluginProblemSettings(ProblemSettings):
    """What the run asks of every plug-in problem, added to a user's subclass of `ProblemSettings`."""

    def fingerprint_calls(self) -> FingerprintCalls:
        """No call is made, so the plug-in's fingerprint is that of its data alone."""
        return load(self.name), []


@once_per_version
def problem_settings(path: str) -> type[ProblemSettings]:
    """Returns the settings class of a plug-in: a subclass of `Problem`, or of `ProblemSettings` like a built-in."""
    if inspect.isclass(kind := load(path)) and issubclass(kind, ProblemSettings):
        subclass_at(path, ProblemSettings)  # refuses one that lacks `build`
        return create_model(kind.__name__, __base__=(kind, _PluginProblemSettings), __doc__=kind.__doc__ or path)
    return settings_class(path, Problem, UsersProblemSettings)
