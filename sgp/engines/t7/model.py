"""T7 code as a function of bytes."""

from typing import Any, NamedTuple

import numpy as np

from sgp.engines.t7.code import assembled, disassembled
from sgp.engines.t7.machine import MEMORY_BYTES, run
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.model_data import MODEL_KINDS, ModelData, damaged, header
from sgp.programs.value_types import T7

MOST_INPUTS, MOST_STEPS = MEMORY_BYTES, 1_000_000


class RunRules(NamedTuple):
    """How T7 code is run on a row of inputs.

    A run starts at the first instruction, with the flag clear. Memory holds the inputs, a byte each, repeated.
    """

    steps: int
    must_halt: bool  # otherwise a run that has not halted is read at the step limit

    def answers(self, programs: Forest, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns, by program and row, the last byte of memory and whether it counts as an answer."""
        runs = run(programs, rows[None, :, np.arange(MEMORY_BYTES) % rows.shape[1]], self.steps)
        return runs.outputs, runs.halted | (not self.must_halt)


@MODEL_KINDS.register("t7")
class T7Model(Model):
    """T7 code and the rules for running it. It has no graph or tree, and its formula is its listing."""

    kind = "t7"
    why_no_export = "this model is a program with jumps, which has no export; the table models lists it"
    remedy = "the program does not halt there: train with more problem.rows, or with problem.non_halting=read"

    def __init__(self, code: np.ndarray, input_names: list[str], rules: RunRules) -> None:
        super().__init__(T7, None, input_names, "target")
        self.code, self.rules, self.size = code, rules, len(code)

    @classmethod
    def from_saved(cls, saved: ModelData) -> "T7Model":
        """Checks the code and its limits, since kernels take them on trust."""
        try:
            rules = RunRules(saved.fields["steps"], saved.fields["must_halt"])
            is_count = type(rules.steps) is int and 0 < rules.steps <= MOST_STEPS
            if not is_count or not 0 < len(saved.inputs) <= MOST_INPUTS:
                raise ValueError("its steps or inputs are out of range")
            return cls(assembled(saved.fields["t7"]), saved.inputs, rules)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged("it does not hold a T7 program") from error

    @property
    def tree(self) -> np.ndarray:
        raise InputError("this model is T7 code, which has no tree")

    @property
    def formula(self) -> str:
        return "; ".join(" ".join(map(str, [f"{place}:", *line])) for place, line in enumerate(disassembled(self.code)))

    @property
    def used_inputs(self) -> list[int]:
        return list(range(len(self.input_names)))

    def predict(self, rows: Any) -> np.ndarray:
        """Returns a whole number from 0 to 255 for each row, or NaN where it must halt and does not."""
        inputs = self.inputs_from(rows)
        if not np.isin(inputs, np.arange(256)).all():
            raise InputError("the inputs of a T7 program must be whole numbers from 0 to 255")
        outputs, has_answered = self.rules.answers(Forest.of([self.code]), inputs)
        return np.where(has_answered, outputs, np.nan)[0]

    def saved_fields(self) -> dict[str, Any]:
        names = {"domain": self.domain, "inputs": self.input_names}
        return header(self.kind) | names | self.rules._asdict() | {"t7": disassembled(self.code)}
