"""An island that searches for each state's rate, and judges the formulas together by integration."""

import numpy as np

from islands.island import Island, Rows, State, Status
from islands.migration import Arrivals
from islands.setup import SetupSettings
from islands.several_targets import SeveralTargetsIsland
from sgp.dynamics.problem import OdeProblem
from sgp.dynamics.refinement import Refiner
from sgp.errors import InputError
from sgp.fitting.archive import FrontArchive
from sgp.fitting.constant_fitting import ConstantFitting
from sgp.programs.models.ode import OdeModel

_FIRST_CHECK = 8  # the generation. Later checks come after four times as many.


class OdeIsland(SeveralTargetsIsland):
    """It has solved its problem once a system from its fronts leaves nothing of the trajectories but noise."""

    def __init__(self, settings: SetupSettings, problem: OdeProblem, targets: list[Island]) -> None:
        super().__init__(settings, problem, targets)
        fitting = targets[0].search.local_search
        if settings.islands.has_views:
            raise InputError("problem=ode cannot take islands.views, since its formulas are integrated as they are")
        if not isinstance(fitting, ConstantFitting) or not fitting.settings.fit_steps:
            raise InputError("problem=ode needs fitted constants; use the default engine, or set engine.fit_steps=8")
        self._ode, self._fitting, self._solved_generation = problem, fitting, -1

    @property
    def status(self) -> Status:
        status = super().status
        return status if self._solved_generation < 0 else status._replace(solved_generation=self._solved_generation)

    def step(self, rows: Rows, arrivals: Arrivals | None = None) -> bool:
        goes_on, totals = super().step(rows, arrivals), self.evaluator.totals
        if goes_on and not totals.solved_at and _is_checked(self.generation):
            fronts = [FrontArchive([target.front() or {}]).programs for target in self.targets]
            if (
                self._refiner()
                .with_fronts([[front[tree] for tree in range(len(front))] for front in fronts])
                .leaves_only_noise
            ):
                totals.solved_at, self._solved_generation = totals.evaluations, self.generation
        return goes_on

    def refined(self, fronts: list[list[np.ndarray]]) -> OdeModel:
        """Returns the run's model, given the formulas on each rate's front."""
        return self._ode.model_of(self._refiner().with_fronts(fronts).finished())

    def state(self) -> State:
        return super().state() | {"solved_generation": np.array([self._solved_generation])}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._solved_generation = int(state["solved_generation"][0])

    def _refiner(self) -> Refiner:
        return self._ode.refiner(self._fitting.settings, self._fitting.rules)


def _is_checked(generation: int) -> bool:
    return generation >= _FIRST_CHECK and generation.bit_count() == 1 and generation.bit_length() % 2 == 0
