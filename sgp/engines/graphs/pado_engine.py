"""Makes a problem run PADO graphs where it would have evaluated expressions."""

import functools
from typing import Any

import numpy as np

from sgp.engines.graphs.pado_machine import Machine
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


def machine_for(settings: PadoSettings, problem: BaseProblem) -> Machine:
    steps = problem.steps if isinstance(problem, AntProblem) else 0
    visits = settings.visits or _VISITS_A_STEP * steps or _VISITS_A_ROW
    return Machine(problem.domain, visits, settings.memory, steps)


class _Running:
    """Comes before a problem's own class."""

    machine: Machine
    plain: Any

    def model(self, program: np.ndarray) -> PadoModel:
        problem, link = self.plain, lower(input_leaves(np.arange(1)))
        if isinstance(problem, Regression):
            link = problem.on(self.machine.answers(Forest.of([program]), problem.inputs)).model(link).graph
        return PadoModel(self.machine, program, link, problem.input_names, problem.target_name, problem.encoding)

    def errors(self, programs: Forest) -> np.ndarray:
        if isinstance(self.plain, AntProblem):
            return self.plain.train_rows - self.machine.eaten(programs, self.plain.trail)
        return super().errors(programs)  # type: ignore[misc]

    def on(self, vectors: np.ndarray) -> BaseProblem:
        return self.plain.on(vectors)

    def on_rows(self, rows: Any) -> BaseProblem:
        return run_by(self.machine, self.plain.on_rows(rows))

    def _batch(self, programs: Forest) -> Batch:
        answers = self.machine.answers(programs, self.plain.inputs)
        return Batch(lower(input_leaves(np.arange(len(programs)))), answers)


def run_by(machine: Machine, problem: BaseProblem) -> BaseProblem:
    running: Any = object.__new__(_running(type(problem)))
    vars(running).update(vars(problem), machine=machine, plain=problem)
    running.cost = (1 if isinstance(problem, AntProblem) else problem.train_rows) * max(machine.visits, _VISITS_A_ROW)
    return running


@functools.cache
def _running(kind: type) -> type:
    return type(f"Running{kind.__name__}", (_Running, kind), {})
