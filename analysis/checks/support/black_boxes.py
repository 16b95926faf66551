"""Searches that know a program only by its error. Each gives the order in which it first tries the programs."""

from collections.abc import Callable, Sequence

import numpy as np

from analysis.checks.support.spaces import ProgramSpace, Words
from sgp.core.context import IslandContext
from sgp.errors import InputError
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.randomness import stream

_MOST_GENERATIONS = 30
Errors = tuple[float, ...]  # a fitness function: the error of each program of a space
BlackBoxSearch = Callable[[Errors], list[int]]


def in_order(errors: Errors) -> list[int]:
    """Tries the programs in a fixed order, whatever their errors."""
    return list(range(len(errors)))


def inferring(known: Sequence[Errors]) -> BlackBoxSearch:
    """Returns a search that next tries the best program of the first known function to fit all errors seen."""

    def search(errors: Errors) -> list[int]:
        tried = [0]
        while untried := [program for program in in_order(errors) if program not in tried]:
            fitting = (function for function in known if all(function[each] == errors[each] for each in tried))
            best = next((function.index(min(function)) for function in fitting), 0)
            tried.append(best if best in untried else untried[0])
        return tried

    return search


def evolving(space: ProgramSpace, programs: Sequence[Words], population: int, seed: int) -> BlackBoxSearch:
    """Returns tree GP as a search, with one seed for every function. Programs that it never tries follow in order."""
    settings = type(space.settings)(**{**space.settings.model_dump(), "population": population})

    def search(errors: Errors) -> list[int]:
        table = LookupProblem(space.problem, programs, errors)
        engine = settings.build(table, IslandContext(seed, 0, stream(seed, "black box")))
        for _ in range(_MOST_GENERATIONS):
            if len(table.tried) < len(programs) - 1:
                engine.next_generation()
        return list(table.tried | dict.fromkeys(in_order(errors)))

    return search


class LookupProblem(BaseProblem):
    """Has the inputs of another problem, looks its errors up in a table, and notes which programs were tried."""

    train_rows = cost = 1

    def __init__(self, problem: BaseProblem, programs: Sequence[Words], errors: Errors) -> None:
        self.domain, self.input_names = problem.domain, problem.input_names
        self.target_name, self.error_name = problem.target_name, problem.error_name
        self._numbers, self._errors = {tree: number for number, tree in enumerate(programs)}, np.array(errors)
        self.tried: dict[int, None] = {}

    def errors(self, programs: Forest) -> np.ndarray:
        numbers = [self._numbers.get(tuple(programs[index].tolist()), -1) for index in range(len(programs))]
        if -1 in numbers:
            raise InputError("this check needs operators that keep to the given symbols; see engine.mutation")
        self.tried |= dict.fromkeys(numbers)
        return self._errors[numbers]
