"""Runs a graph over rows of inputs. Real programs get a case in each float64, Boolean ones a case in each bit."""

from typing import Any

import numpy as np
from numba import uint64

from sgp.errors import InputError
from sgp.jit import helper, kernel
from sgp.programs import schedule as scheduling
from sgp.programs import sinks
from sgp.programs.graph import Graph
from sgp.programs.lanes import WIDTH, call, copy_bytes, store
from sgp.programs.primitives import ADD, DIV, MUL, PRIMITIVES, SUB, add, div, mul, sub
from sgp.programs.schedule import REPORT, schedule
from sgp.programs.tiles import BLOCK_BYTES, fetch, tile_loop

UNSCALED = np.empty((0, 2))
_LARGEST_WORKSPACE = 2**31 - 1  # bytes, should every node need a register: offsets have 32 bits
_LOOP_TABLES: dict[bytes, np.ndarray] = {}


def padded(values: np.ndarray) -> np.ndarray:
    """A target as the sinks read it: in whole blocks."""
    return np.concatenate([values, np.zeros(-len(values) % WIDTH)])


class Batch:
    """A graph that is ready to run on `inputs`, an array of shape (inputs, rows)."""

    def __init__(self, graph: Graph, inputs: np.ndarray) -> None:
        self._inputs, self._rows = np.ascontiguousarray(inputs, np.float64), inputs.shape[1]  # read by address
        self._padded_rows = self._rows + -self._rows % WIDTH
        affordable = _LARGEST_WORKSPACE // (BLOCK_BYTES * (len(graph.words) + len(inputs))) * WIDTH
        if not affordable:
            raise InputError(f"a program of {len(graph.words):,} distinct nodes is too large to evaluate")
        self._tile_rows = max(WIDTH, min(scheduling.TILE_ROWS, self._padded_rows, affordable))
        self._schedule = schedule(graph, len(inputs), len(PRIMITIVES), self._tile_rows)
        self.distinct = self._schedule.distinct

    def outputs(self) -> np.ndarray:
        """Of shape (programs, rows)."""
        return self.distinct_outputs()[self.distinct, : self._rows]

    def distinct_outputs(self) -> np.ndarray:
        """One padded row for each distinct program."""
        outputs = np.empty((self._schedule.reports, self._padded_rows))
        self._run(sinks.unchanged, outputs, outputs.reshape(-1))
        return outputs

    def tallies(
        self, measure: Any, target: np.ndarray, scalings: np.ndarray = UNSCALED, tolerance: float = 0.0
    ) -> np.ndarray:
        """One for each distinct program. `target` is padded."""
        tallies = sinks.new_tallies(scalings, self.distinct, self._schedule.reports, tolerance)
        self._run(measure, tallies, target)
        return tallies

    def totals(
        self, measure: Any, target: np.ndarray, scalings: np.ndarray = UNSCALED, tolerance: float = 0.0
    ) -> np.ndarray:
        """The measure summed over rows for each program, or infinity where that is not finite."""
        return sinks.first_totals(self.tallies(measure, target, scalings, tolerance), self.distinct)

    def _run(self, measure: Any, tallies: np.ndarray, target: np.ndarray) -> None:
        folding, code, used_inputs, primitives, _, _, workspace = self._schedule
        loops, sink = loop_table(primitives), sinks.sink(measure).address
        _run(folding, code, used_inputs, workspace, self._tile_rows, loops, sink, tallies, self._inputs, target)


def loop_table(in_use: np.ndarray) -> np.ndarray:
    """Addresses by primitive. A loop is compiled, or loaded, only when a program first needs it."""
    key = in_use.tobytes()
    if key not in _LOOP_TABLES:
        table = np.zeros(len(in_use), np.int64)
        for index in np.flatnonzero(in_use):
            if index > DIV:
                table[index] = tile_loop(PRIMITIVES[index].lanewise, PRIMITIVES[index].arity).address
        _LOOP_TABLES[key] = table
    return _LOOP_TABLES[key]


@kernel
def _run(
    folding: np.ndarray,
    code: np.ndarray,
    used_inputs: np.ndarray,
    workspace: np.ndarray,
    tile_rows: int,
    loops: np.ndarray,
    sink: int,
    tallies: np.ndarray,
    inputs: np.ndarray,
    target: np.ndarray,
) -> None:
    """Tiles are outermost, so that the data and the registers stay in cache."""
    base, rows = np.int64(workspace.ctypes.data), inputs.shape[1]
    for line in range(len(folding)):
        compute(folding, uint64(line), base, BLOCK_BYTES, loops)
    for first in range(0, rows, tile_rows):
        count = min(tile_rows, rows - first)
        for column in used_inputs:
            tile = column * tile_rows
            copy_bytes(base + 8 * tile, inputs.ctypes.data + 8 * (column * rows + first), 8 * count)
            for row in range(tile + count, tile + count + -count % WIDTH):
                workspace[row] = workspace[tile]  # an ordinary value keeps spare lanes off the slow paths
        targets = target.ctypes.data + 8 * first
        for signed_line in range(len(code)):
            line = uint64(signed_line)
            if code[line, 0] == REPORT:
                tally = tallies.ctypes.data + code[line, 1] * tallies.strides[0]
                call(sink, tally, base + code[line, 2], targets, 8 * first, 8 * count)
            else:
                compute(code, line, base, 8 * count, loops)


@helper
def compute(code: np.ndarray, line: int, base: int, size: int, loops: np.ndarray) -> None:
    primitive, target, a, b = code[line, 0], base + code[line, 1], base + code[line, 2], base + code[line, 3]
    if primitive == ADD:
        for offset in range(0, size, BLOCK_BYTES):
            store(target + offset, add(fetch(a, offset), fetch(b, offset)))
    elif primitive == SUB:
        for offset in range(0, size, BLOCK_BYTES):
            store(target + offset, sub(fetch(a, offset), fetch(b, offset)))
    elif primitive == MUL:
        for offset in range(0, size, BLOCK_BYTES):
            store(target + offset, mul(fetch(a, offset), fetch(b, offset)))
    elif primitive == DIV:
        for offset in range(0, size, BLOCK_BYTES):
            store(target + offset, div(fetch(a, offset), fetch(b, offset)))
    else:
        call(loops[uint64(primitive)], target, a, b, base + code[line, 4], size)
