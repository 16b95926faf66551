"""What a user may say about the units of a table."""

from collections.abc import Collection

from pydantic import model_validator

from sgp.errors import InputError, unknown
from sgp.problems.capabilities import Capability
from sgp.problems.prior_knowledge import PriorKnowledge
from sgp.problems.regression import Regression

_MOST_CONSTANTS = 20


class UnitSettings(PriorKnowledge):
    """The settings that restrict a regression to formulas with consistent dimensions."""

    units: dict[str, str] = {}
    """The unit of each column, as Pint reads it, such as {rho:kg/m^3,v:m/s,y:Pa}. Only formulas with consistent
    dimensions are then returned. An input that is left out is a pure number."""
    constants: dict[str, str] = {}
    """Constants with a unit that formulas may use, such as {g:9.81 m/s^2}. A unit alone leaves the value to be fitted.
    """

    @model_validator(mode="after")
    def _units_can_be_served(self) -> "UnitSettings":
        if self.constants and not self.units:
            raise InputError("problem.constants needs problem.units, the units of the columns")
        if len(self.constants) > _MOST_CONSTANTS:
            raise InputError(f"problem.constants may have at most {_MOST_CONSTANTS} constants")
        if self.units and self._key:
            raise InputError(f"{self._key} is about columns, and with problem.units the search sees only their groups")
        if self.units and self.error not in ("rmse", "mse", "mae", "sae"):
            raise InputError(f"problem.units needs problem.error=rmse, mse, mae or sae, not {self.error}")
        if self.units and self.tolerance is not None:
            raise InputError("problem.units cannot take problem.tolerance; set a goal with problem.success_error")
        if self.units and self.precision != "float64":
            raise InputError("problem.units needs problem.precision=float64")
        return self

    def further_capabilities(self) -> Capability:
        return super().further_capabilities() | (Capability.UNITS if self.units else Capability.NONE)

    def check_columns_of_units(self, columns: Collection[str]) -> None:
        """Refuses a unit for anything but these columns."""
        for name in self.units:
            if name not in columns:
                raise InputError(f"problem.units: {unknown('column', name, columns)}")

    def with_units(self, problem: Regression) -> Regression:
        """Returns the problem. If there are units, it now has a `reduction`, which islands search in its place."""
        if self.units:
            from sgp.problems.units.reduction import DimensionalReduction

            try:
                problem.reduction = reduction = DimensionalReduction(problem, self.units, self.constants)
            except ArithmeticError:
                raise InputError("problem.units: products of these units and constants overflow") from None
            problem.notes += tuple(reduction.notes)
        return problem
