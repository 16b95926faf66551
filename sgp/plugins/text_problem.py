"""Any text that a grammar derives, scored by the user's function."""

import copy
from typing import Any

import numpy as np
from pydantic import field_validator

from sgp.errors import InputError
from sgp.plugins.code import load
from sgp.plugins.decorators import ErrorMark, is_maximised, mark_of
from sgp.plugins.scores import as_error, error_name, first_to_reach
from sgp.problems.capabilities import Capability
from sgp.problems.problem import BaseProblem
from sgp.problems.registry import PROBLEMS
from sgp.problems.settings import ProblemSettings
from sgp.programs.forest import Forest
from sgp.programs.model import Program
from sgp.programs.models.text import TextModel
from sgp.programs.value_types import TEXT
from sgp.randomness import Stream


class TextProblem(BaseProblem):
    """Scores text by the user's function. A program's words are the bytes of its text."""

    domain = TEXT
    capabilities = Capability.TEXT
    target_name, train_rows = "score", 0
    cost = 1_000_000  # so that the clock is looked at every few texts

    def __init__(self, path: str) -> None:
        self.input_names, self._path, self._score = [], path, None
        self._is_maximised, self._goal = is_maximised(load(path)), mark_of(load(path), ErrorMark()).goal
        self.error_name = error_name(path, self._is_maximised)

    def on_island(self, rng: Stream) -> "TextProblem":
        from sgp.plugins.instances import PluginInstance  # every run imports this module, and few need that one

        other: Any = copy.copy(self)
        other._score = PluginInstance(self._path, rng)
        return other

    def errors(self, programs: Forest) -> np.ndarray:
        """Before `on_island`, as in a warm-up, the user's function is not called, and the error is the length."""
        from sgp.plugins.instances import takes_rng

        if self._score is None:
            return programs.sizes.astype(np.float64)
        errors, has_rng = np.empty(len(programs)), takes_rng(self._score.code)
        for index in range(len(programs)):
            text = _text(programs[index])
            with self._score.running(f"on the text {text[:200]!r}") as (function, rng):
                score = function(text, rng=rng) if has_rng else function(text)
            errors[index] = as_error(self._path, score, self._is_maximised)
        return errors

    def first_solution(self, programs: Forest, errors: np.ndarray, least_error: float) -> int | None:
        return first_to_reach(errors, self._goal, self._is_maximised)

    def model(self, program: Program) -> TextModel:
        return TextModel(_text(np.asarray(program)))


@PROBLEMS.register("text")
class TextSettings(ProblemSettings):
    """Text from engine.grammar, with your own function to score it: problem.error=mine.distance."""

    problem_class = TextProblem

    error: str
    """The import path of a function of one string. Less is better, unless sgp.plugins.error marks it otherwise."""

    @field_validator("error")
    @classmethod
    def _can_be_called(cls, path: str) -> str:
        if not callable(load(path)):
            raise InputError(f"problem.error={path} must be a function of one string")
        return path

    def build(self, source: Any, seed: int) -> TextProblem:
        return TextProblem(self.error)


def _text(words: np.ndarray) -> str:
    return words.astype(np.uint8).tobytes().decode()
