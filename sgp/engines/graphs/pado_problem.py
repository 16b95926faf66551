"""Makes a problem run PADO graphs where it would have evaluated expressions.

The result is a subclass of the problem's own class, which may be a user's. A wrapper would not do: a problem decides
in its own methods which programs it must run, and selection by cases reads its other attributes.
"""

import functools
from typing import Any

import numpy as np

from sgp.engines.graphs.pado_machine import PadoMachine
from sgp.engines.graphs.pado_model import PadoModel
from sgp.engines.graphs.settings import PadoSettings
from sgp.problems.built_in.ant import AntProblem
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.leaves import input_leaves

_VISITS_A_ROW, _VISITS_A_STEP = 100, 10


def machine_for(settings: PadoSettings, problem: BaseProblem) -> PadoMachine:
    """Returns the machine with the user's limits, or with the default ones for that problem."""
    steps = ant.steps if (ant := problem.offering(AntProblem)) else 0
    visits = settings.visits or _VISITS_A_STEP * steps or _VISITS_A_ROW
    return PadoMachine(problem.domain, visits, settings.memory, steps)


def run_by(machine: PadoMachine, problem: BaseProblem) -> BaseProblem:
    """Returns a copy of the problem whose programs are graphs for that machine."""
    copy: Any = object.__new__(_subclass_of(type(problem)))
    vars(copy).update(vars(problem), machine=machine, plain=problem)
    copy.cost = (1 if problem.offering(AntProblem) else problem.train_rows) * max(machine.visits, _VISITS_A_ROW)
    return copy


class _RunsGraphs:
    """Overrides the methods through which a problem reads programs."""

    machine: PadoMachine
    plain: Any  # the problem as it was

    def model(self, program: np.ndarray) -> PadoModel:
        problem, link = self.plain, lower(input_leaves(np.arange(1)))
        if problem.offering(Regression):  # linear scaling is fitted to the graph's answers
            link = problem.on(self.machine.answers(Forest.of([program]), problem.inputs)).model(link).graph
        return PadoModel(self.machine, program, link, problem.input_names, problem.target_name, problem.encoding)

    def errors(self, programs: Forest) -> np.ndarray:
        if ant := self.plain.offering(AntProblem):
            return ant.train_rows - self.machine.eaten(programs, ant.trail)
        return super().errors(programs)  # type: ignore[misc]

    def on(self, vectors: np.ndarray) -> BaseProblem:
        return self.plain.on(vectors)

    def on_rows(self, rows: Any) -> BaseProblem:
        return run_by(self.machine, self.plain.on_rows(rows))

    def _batch(self, programs: Forest) -> Batch:
        """Each graph's answers become an input, and the graph the leaf that reads that input."""
        answers = self.machine.answers(programs, self.plain.inputs)
        return Batch(lower(input_leaves(np.arange(len(programs)))), answers)


@functools.cache
def _subclass_of(kind: type) -> type:
    return type(f"Pado{kind.__name__}", (_RunsGraphs, kind), {})
