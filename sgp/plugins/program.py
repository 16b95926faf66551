"""A program that a user's problem calls on one point at a time, through the interpreter's own instructions."""

import math
import struct
from typing import Any

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.core.simd import WIDTH, lane, splat, store
from sgp.programs.formula import formula
from sgp.programs.graph import Graph
from sgp.programs.interpreter import compute, loop_table
from sgp.programs.model import Model
from sgp.programs.primitives import PRIMITIVES
from sgp.programs.schedule import LOAD, REPORT, schedule
from sgp.programs.tiles import BLOCK_BYTES, fetch
from sgp.programs.value_types import REAL
from sgp.programs.words import MAX_NODES


class NotFinite(ArithmeticError):
    """A program's output is NaN or infinite. Unless the problem catches this, the program, its argument, ranks last."""


class Program:
    """What a user's problem scores.

    `program(x, v)` is its output at one point, `len` its size and `str` its formula.
    """

    domain = REAL

    def __init__(self, graph: Graph, input_names: list[str]) -> None:
        self._model = Model(self.domain, graph, input_names, "output")
        plan = schedule(graph, len(input_names), len(PRIMITIVES), WIDTH)
        self._code, self._workspace, self._loops = plan.code, plan.workspace, loop_table(plan.primitives)
        self._inputs: Any = np.zeros(len(input_names))
        self._pack = struct.Struct(f"{len(input_names)}d").pack_into
        output_at(plan.folding, self._workspace, self._loops, self._inputs)

    def __call__(self, *values: float) -> float:
        try:
            self._pack(self._inputs, 0, *values)
        except struct.error:
            names = ", ".join(self._model.input_names)
            raise TypeError(f"a program takes one number for each of {names}; for arrays, use predict") from None
        if math.isfinite(output := output_at(self._code, self._workspace, self._loops, self._inputs)):
            return output
        raise NotFinite(self)

    def predict(self, rows: Any) -> np.ndarray:
        """Returns the outputs for an array of shape (rows, inputs). Raises `NotFinite` unless all are finite."""
        if np.isfinite(outputs := self._model.predict(rows)).all():
            return outputs
        raise NotFinite(self)

    def __len__(self) -> int:
        return self._model.size

    def __repr__(self) -> str:
        model = self._model  # written node for node, since a user's problem may read the text
        return model.caption if model.size > MAX_NODES else formula(model.tree, model.input_names)


@kernel
def output_at(code: np.ndarray, workspace: np.ndarray, loops: np.ndarray, inputs: np.ndarray) -> float:
    """Runs a schedule's instructions on one point."""
    base = np.int64(workspace.ctypes.data)
    for line in range(len(code)):
        if code[line, 0] == REPORT:
            return lane(fetch(base + code[line, 2], 0), 0)
        if code[line, 0] == LOAD:
            store(base + code[line, 1], splat(inputs[code[line, 2]], WIDTH))
        else:
            compute(code, uint64(line), base, BLOCK_BYTES, loops)
    return 0.0
