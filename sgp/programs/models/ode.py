"""The model of a system of ordinary differential equations."""

from typing import Any, Self

import numpy as np

from sgp.errors import InputError
from sgp.programs.model import Program
from sgp.programs.model_data import MODEL_KINDS, ModelData, damaged
from sgp.programs.models.multi_target import MultiTargetModel

_TOLERANCE = 1e-10
_STEPS_PER_ROW, _SPARE_STEPS = 100, 2_000_000
_ABSOLUTE_BELOW = 1e-3  # as a share of the start


@MODEL_KINDS.register("ode")
class OdeModel(MultiTargetModel):
    """Predicts each state's rate, and simulates. Its first inputs are the states, in the order of their rates."""

    kind = "ode"
    time_name: str | None = None  # an input of this name is the time itself

    @classmethod
    def from_saved(cls, saved: ModelData) -> Self:
        if len(saved.output_names) > len(saved.inputs):
            raise damaged("it has more rates than states")
        return super().from_saved(saved).in_time(saved.fields.get("time"))

    def in_time(self, name: str | None) -> Self:
        """Names the time, and returns the model."""
        self.time_name = name
        return self

    def with_program(self, program: Program) -> Self:
        return super().with_program(program).in_time(self.time_name)

    def saved_fields(self) -> dict[str, Any]:
        return super().saved_fields() | {"time": self.time_name}

    @property
    def state_names(self) -> list[str]:
        return self.input_names[: len(self.output_names)]

    def simulate(self, start: Any, times: Any, inputs: Any = None) -> np.ndarray:
        """Integrates the equations.

        Args:
            start: The states at the first time, in the order of `state_names` or by name.
            times: Rising times, which may be uneven.
            inputs: By name, each further input's values at those times, or its one value. The time needs none.

        Returns:
            The states, as an array of shape (times, states). From where the solution blows up or leaves a function's
            domain, they are NaN.
        """
        from sgp.programs.integration import Course, solution
        from sgp.programs.interpolation import input_cubics

        names, times = self.state_names, np.array(times, np.float64)
        if hasattr(start, "keys"):
            start = [_named(start, name, "start") for name in names]
        start = np.array(start, np.float64, ndmin=1)
        if start.shape != (len(names),) or not np.isfinite(start).all():
            raise InputError(f"the start needs one finite number for each of {', '.join(names)}")
        if times.ndim != 1 or not len(times) or not np.isfinite(times).all() or (np.diff(times) <= 0).any():
            raise InputError("the times must be a list of finite numbers, each greater than the last")
        drives = np.empty((len(self.input_names) - len(names), len(times)))
        for row, name in zip(drives, self.input_names[len(names) :], strict=True):
            values = np.array(times if name == self.time_name else _named(inputs, name, "inputs"), np.float64)
            if values.shape not in ((), times.shape) or not np.isfinite(values).all():
                raise InputError(f"the input {name!r} needs one finite number, or one for each time")
            row[:] = values
        scales = _ABSOLUTE_BELOW * np.where(start, np.abs(start), np.abs(start).max() or _ABSOLUTE_BELOW)
        segments, steps = np.array([[0, len(times)]]), _STEPS_PER_ROW * len(times) + _SPARE_STEPS
        return solution(
            self.graph, Course(times, input_cubics(times, drives), segments, scales, _TOLERANCE, steps), start
        )


def _named(given: Any, name: str, argument: str) -> Any:
    if not hasattr(given, "keys") or name not in given:
        raise InputError(f"simulate needs {name!r} in its {argument}, as in {argument}={{{name!r}: ...}}")
    return given[name]
