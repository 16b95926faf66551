"""T7 code as a function of bytes."""

import json
from typing import Any, NamedTuple

import numpy as np

from sgp.engines.t7.code import assembled, spelled
from sgp.engines.t7.machine import MEMORY_BYTES, run
from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.model import KIND_FORMAT, Model

MOST_INPUTS, MOST_STEPS = MEMORY_BYTES, 1_000_000


class Rules(NamedTuple):
    """A run starts at the first instruction, with the flag clear. Memory holds the inputs, a byte each, repeated."""

    steps: int
    must_halt: bool  # otherwise a run that has not halted is read at the step limit

    def answers(self, programs: Forest, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By program and row: the last byte of memory, and whether it counts as an answer."""
        runs = run(programs, rows[None, :, np.arange(MEMORY_BYTES) % rows.shape[1]], self.steps)
        return runs.outputs, runs.halted | (not self.must_halt)


class T7Model(Model):
    """It has no graph or tree. Its formula is its listing."""

    remedy = "the program does not halt there: train with more problem.rows, or with problem.non_halting=read"

    def __init__(self, code: np.ndarray, input_names: list[str], rules: Rules) -> None:
        self.domain, self.code, self.rules = "t7", code, rules  # type: ignore[assignment]
        self.input_names, self.target_name, self.encoding = input_names, "target", None
        self.size = len(code)

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> "T7Model":
        """Kernels take code on trust."""
        try:
            rules = Rules(saved["steps"], saved["must_halt"])
            is_count = type(rules.steps) is int and 0 < rules.steps <= MOST_STEPS
            if not is_count or not 0 < len(saved["inputs"]) <= MOST_INPUTS:
                raise ValueError("its steps or inputs are out of range")
            return cls(assembled(saved["t7"]), saved["inputs"], rules)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError("this model is damaged: it does not hold a T7 program") from error

    @property
    def tree(self) -> np.ndarray:
        raise InputError("this model is T7 code, which has no tree")

    @property
    def formula(self) -> str:
        return "; ".join(" ".join(map(str, [f"{place}:", *line])) for place, line in enumerate(spelled(self.code)))

    @property
    def caption(self) -> str:
        return self.formula

    @property
    def used_inputs(self) -> list[int]:
        return list(range(len(self.input_names)))

    def predict(self, rows: Any) -> np.ndarray:
        """Whole numbers from 0 to 255, or NaN where it must halt and does not."""
        inputs = self._inputs_in(rows)
        if not np.isin(inputs, np.arange(256)).all():
            raise InputError("the inputs of a T7 program must be whole numbers from 0 to 255")
        outputs, has_answered = self.rules.answers(Forest.of([self.code]), inputs)
        return np.where(has_answered, outputs, np.nan)[0]

    def to_json(self) -> str:
        head = {"format": KIND_FORMAT, "domain": self.domain, "inputs": self.input_names}
        return json.dumps({**head, **self.rules._asdict(), "t7": spelled(self.code)})

    def __reduce_ex__(self, protocol: Any) -> Any:
        return T7Model, (self.code, self.input_names, self.rules)
