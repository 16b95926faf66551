"""An island that searches the reduction of a problem, such as its dimensionless groups, and reports on the problem."""

import json
import math
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from islands.island import Island, Rows, State, Status
from islands.migration import Arrivals
from islands.setup import SetupSettings
from islands.viewed_island import ViewedIsland
from sgp.core.context import Arrays
from sgp.fitting.settings import FittingSettings
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.programs.model import Model
from sgp.record.schema import TABLES
from sgp.search.search import Finalist
from sgp.selection import pareto


class ReducedIsland(Island):
    """Its models, its status and the errors in its rows are in the terms of the problem that the user posed."""

    _errors = {"error", "best_error", "parent_error", "donor_error"}  # the columns to convert, in whatever table

    def __init__(
        self, settings: SetupSettings, problem: BaseProblem, seed: int, index: int, probes: Collection[str]
    ) -> None:
        assert problem.reduction
        self._posed, self._reduction = problem.require(Regression, "problem.units"), problem.reduction
        super().__init__(settings, self._reduction.searched, seed, index, probes)

    @property
    def status(self) -> Status:
        status = super().status
        return status._replace(best_error=status.best_error * self._reduction.error_factor)

    def step(self, rows: Rows, arrivals: Arrivals | None = None) -> bool:
        own: Rows = defaultdict(list)
        goes_on = super().step(own, arrivals)
        for table, converted in self._converted(own, leading=1).items():
            rows[table] += converted
        return goes_on

    def closing_rows(self, with_programs: bool) -> Rows:
        return self._converted(super().closing_rows(with_programs), leading=2)

    def finalists(self, fronts: list[Arrays]) -> list[Finalist]:
        """Multiplying out changes the formulas' sizes, so the front is drawn again."""
        if not (members := [self._finalist(member) for member in super().finalists(fronts)]):
            return []
        errors, sizes = np.array([(member.error, member.model.size) for member in members]).T
        # The choice stands, unless that formula is undefined on a row that the search left out.
        defined = (at for at, member in enumerate(members) if member.is_chosen and member.error < math.inf)
        chosen = next(defined, int(errors.argmin()))
        front = pareto.front_with(chosen, errors, sizes.astype(np.int64))
        members = [members[at]._replace(is_chosen=at == chosen) for at in front]
        if isinstance(self.recipe, FittingSettings) and any(member.constants for member in members):
            from sgp.fitting.standard_errors import with_standard_errors

            return with_standard_errors(members, self._posed, self.recipe, self._seed, is_converted=True)
        return members

    def champion(self) -> tuple[Model, float]:
        model = self._reduction.model(super().champion()[0])
        return model, float(model.size)

    def state(self) -> State:
        return super().state() | {"groups": self._names()}

    def inherit(self, state: State) -> None:
        """Other rows can lead to other groups, in which the earlier programs mean nothing."""
        if np.array_equal(state.get("groups", ()), self._names()):
            super().inherit(state)

    def _names(self) -> np.ndarray:
        return np.frombuffer(json.dumps(self._reduction.searched.input_names).encode(), np.uint8)

    def _note_ending(self) -> None:
        self.search.stop_reason = self.search.stop_reason or self._reduction.stop_reason
        super()._note_ending()

    def _finalist(self, member: Finalist) -> Finalist:
        model = self._reduction.model(member.model)
        return member._replace(model=model, error=member.error if model.labels else self._posed.train_error(model))

    def _converted(self, rows: Rows, leading: int) -> Rows:
        """The rows lack the first `leading` columns of their tables."""
        factor, converted = self._reduction.error_factor, {}
        for table, own in rows.items():
            names = TABLES[table].names[leading:] if table in TABLES else []  # a user's table stays as it is
            places = {place for place, name in enumerate(names) if name in self._errors}
            converted[table] = (
                [
                    tuple(cell * factor if cell and place in places else cell for place, cell in enumerate(row))
                    for row in own
                ]
                if places
                else own
            )
        return converted


class ReducedViewedIsland(ReducedIsland, ViewedIsland):
    """Its view is of the reduction. Errors on that view stay in its own terms."""

    _errors = {"best_error", "common_error"}
