"""The semantic stochastic hill climber, apart from its steps."""

from abc import abstractmethod

import numpy as np

from sgp.core.context import IslandContext
from sgp.probes import locality
from sgp.problems.problem import BaseProblem
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.leaves import input_leaves
from sgp.semantic.ancestry import NOBODY
from sgp.semantic.engine import SemanticEngine
from sgp.semantic.operators import Operators
from sgp.semantic.settings import ClimberSettings

_PROBED_MUTANTS = 100  # in a generation


class Climber(SemanticEngine):
    keeps_one_parent = True
    _operators: Operators
    _stretch: int  # the steps between looks at the clock

    def __init__(self, settings: ClimberSettings, problem: BaseProblem, site: IslandContext) -> None:
        super().__init__(settings, problem, site)
        self._settings, self._probes_locality = settings, "locality" in site.tables

    @abstractmethod
    def _begin_with(self, founder: Forest) -> None:
        """Sets the vector and the size."""

    @abstractmethod
    def _climb(self, planned: int, steps: int) -> None:
        """Takes the first `steps` of the `planned`, which alone may decide how random numbers are drawn."""

    def _found(self) -> None:
        self.evaluator.require(1)
        founder = self._operators.founders(1)
        self.records, self.errors = self.ancestry.add(np.full((1, 2), NOBODY), founder), self._problem.errors(founder)
        self._champion, error = int(self.records[0]), float(self.errors[0])
        self.evaluator.count(1, founder.nodes, 0, error, self._problem.first_solution(founder, self.errors, error))
        self._begin_with(founder)

    def _measure_locality(self) -> None:
        """The steps are compiled whole, so this measures mutants of its own, and then puts the stream back."""
        program, stream = Forest.of([listings.program_of(self._graph(int(self.records[0])))]), self._rng.copy()
        problem, hidden, count = self._problem, 0.0, min(self._settings.steps, _PROBED_MUTANTS)
        if self._operators.points_at_parents:
            problem = problem.on(np.concatenate([problem.inputs, problem.vectors(program)]))
            program, hidden = input_leaves(np.array([self._inputs])), listings.measured(program)[0][0] - 1
        else:
            program = self.ancestry.contents(self.records)
        parents = program.take(np.zeros(count, np.int64))
        mutants = self._operators.mutated(parents)
        self.rows["locality"] = locality.rows(problem, "geometric mutation", parents, mutants, (hidden, hidden))
        self._rng[:] = stream

    def _advance(self) -> None:
        if self._probes_locality:
            self._measure_locality()
        for done in range(0, self._settings.steps, self._stretch):
            if done:
                self._sweep_if_due()
            planned = min(self._stretch, self._settings.steps - done)
            for steps in self.evaluator.instalments(planned, planned):
                self._climb(planned, steps)
