"""Evolution of PADO graphs, on a problem that runs them where it would have evaluated expressions."""

import functools
from typing import Any

import numpy as np

from sgp.core.registry import is_plugin
from sgp.engines.graphs.pado_machine import WIDTH, Machine
from sgp.engines.graphs.pado_model import PadoModel
from sgp.engines.graphs.settings import PadoSettings
from sgp.errors import InputError
from sgp.genomes.engine import GenomeEngine
from sgp.problems.classification import Classification
from sgp.problems.labelled import Labelled
from sgp.problems.problem import Problem
from sgp.problems.regression import Regression
from sgp.problems.santa_fe import Ant
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph, lower
from sgp.programs.interpreter import Batch
from sgp.programs.leaves import input_leaves
from sgp.programs.model import Model
from sgp.search.engine import IslandContext

_VISITS_A_ROW, _VISITS_A_STEP = 100, 10


class PadoEngine(GenomeEngine):
    def __init__(self, settings: PadoSettings, problem: Problem, site: IslandContext) -> None:
        if not isinstance(problem, Ant | Labelled | Regression) or isinstance(problem, Classification):
            raise InputError(
                "engine=pado needs problem=ant, or rows with one numeric, Boolean or discrete output; "
                "try engine=tree, or for several outputs engine=cartesian"
            )
        if any(map(is_plugin, settings.functions)):
            raise InputError("engine=pado takes only built-in engine.functions")
        if settings.selection == "behavioural" or is_plugin(settings.selection):
            raise InputError(f"engine.selection={settings.selection} reads expressions, which engine=pado has not")
        super().__init__(settings, _run_by(machine_for(settings, problem), problem), site)

    def champion_size(self, model: Model) -> int:
        return model.size

    def lift(self, program: Graph) -> np.ndarray | str:
        genome = self.representation.lift(program)
        return genome if isinstance(genome, str) else self.expressed(Forest.of([genome]))[0]

    def _evaluate(self, genomes: Forest, lines: np.ndarray) -> np.ndarray:
        """The meter counts words."""
        tally, before = self.meter.tally, self.meter.tally.nodes
        try:
            return super()._evaluate(genomes, lines)
        finally:
            tally.nodes = before + (tally.nodes - before) // WIDTH


def machine_for(settings: PadoSettings, problem: Problem) -> Machine:
    steps = problem.steps if isinstance(problem, Ant) else 0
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
        if isinstance(self.plain, Ant):
            return self.plain.train_rows - self.machine.eaten(programs, self.plain.trail)
        return super().errors(programs)  # type: ignore[misc]

    def on(self, vectors: np.ndarray) -> Problem:
        return self.plain.on(vectors)

    def on_rows(self, rows: Any) -> Problem:
        return _run_by(self.machine, self.plain.on_rows(rows))

    def _batch(self, programs: Forest) -> Batch:
        answers = self.machine.answers(programs, self.plain.inputs)
        return Batch(lower(input_leaves(np.arange(len(programs)))), answers)


def _run_by(machine: Machine, problem: Problem) -> Problem:
    running: Any = object.__new__(_running(type(problem)))
    vars(running).update(vars(problem), machine=machine, plain=problem)
    running.cost = (1 if isinstance(problem, Ant) else problem.train_rows) * max(machine.visits, _VISITS_A_ROW)
    return running


@functools.cache
def _running(kind: type) -> type:
    return type(f"Running{kind.__name__}", (_Running, kind), {})
