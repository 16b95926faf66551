"""Integrates differential equations whose rates are the roots of a graph.

Steps are those of Dormand and Prince (1980), and once the equations prove stiff, extrapolated linearly implicit Euler
steps (Deuflhard 1985). Many copies of a system, called lanes, run through the shared evaluator at once. All take the
steps of the first, so that their differences are smooth derivatives (Bock 1981).
"""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import kernel, lean
from sgp.core.simd import WIDTH
from sgp.programs import reductions
from sgp.programs.graph import Graph
from sgp.programs.interpreter import loop_table, run_schedule
from sgp.programs.primitives import PRIMITIVES
from sgp.programs.schedule import schedule

_NODES = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
_STAGES = np.array(
    [
        [0, 0, 0, 0, 0, 0],
        [1 / 5, 0, 0, 0, 0, 0],
        [3 / 40, 9 / 40, 0, 0, 0, 0],
        [44 / 45, -56 / 15, 32 / 9, 0, 0, 0],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    ]
)
_ERRORS = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_STABILITY_LIMIT, _STIFF_STEPS = 2.0, 15  # so many steps near the edge of stability show stiffness
_IMPLICIT_ORDER = 6
_SHORTEST_STEP = 1e-13  # as a share of the time between two rows: a solution that needs less has blown up
_PERTURBATION = 1e-7


class Course(NamedTuple):
    """The times at which states are wanted, and the inputs that drive the system meanwhile."""

    times: np.ndarray
    inputs: np.ndarray  # [rows, inputs, 4]: a cubic in the time since that row; see `interpolation.input_cubics`
    segments: np.ndarray  # [segments, 2]: the first row of each, and the row after its last
    scales: np.ndarray  # by state: below this size, its tolerance is absolute
    tolerance: float  # of one step's relative error
    most_steps: int


class Forcing(NamedTuple):
    """A function of time for each lane, which is added to one state's rate."""

    state: int
    values: np.ndarray  # [rows, lanes], joined by straight lines


class _Rates(NamedTuple):
    """All that a kernel needs to evaluate the rates."""

    folding: np.ndarray
    code: np.ndarray
    workspace: np.ndarray
    loops: np.ndarray
    sink: int
    distinct: np.ndarray
    variables: np.ndarray  # [states and inputs and parameters, lanes]
    outputs: np.ndarray  # [distinct roots, lanes]
    forced: int
    forcing: np.ndarray


_UNFORCED = Forcing(-1, np.zeros((0, 0)))


def integrate(
    rates: Graph, course: Course, starts: np.ndarray, parameters: np.ndarray, forcing: Forcing = _UNFORCED
) -> tuple[np.ndarray, int]:
    """Returns the states as [rows, states, lanes], and the number of steps. Rows from a failure on are NaN.

    The graph's inputs are the states, the course's inputs, and then the parameters. `starts` is [segments, states,
    lanes], `parameters` is [parameters, lanes], and the lanes fill whole blocks of the evaluator.
    """
    _, states, lanes = starts.shape
    variables = np.vstack([np.zeros((states + course.inputs.shape[1], lanes)), parameters])
    folding, code, primitives, distinct, reports, workspace = schedule(rates, len(variables), len(PRIMITIVES), lanes)
    calls = loop_table(primitives), reductions.sink(reductions.unchanged).address
    system = _Rates(folding, code, workspace, *calls, distinct, variables, np.empty((reports, lanes)), *forcing)
    path = np.full((len(course.times), states, lanes), np.nan)
    return path, _integrate(system, course, starts, path)


def solution(rates: Graph, course: Course, start: np.ndarray) -> np.ndarray:
    """Returns the states as [rows, states], for a course of one segment and a graph without parameters."""
    starts = np.repeat(start.reshape(1, -1, 1), WIDTH, axis=2)
    return integrate(rates, course, starts, np.zeros((0, WIDTH)))[0][:, :, 0].copy()


@kernel
def _integrate(system: _Rates, course: Course, starts: np.ndarray, path: np.ndarray) -> int:
    _, states, lanes = starts.shape
    slopes, table = np.empty((7, states, lanes)), np.empty((_IMPLICIT_ORDER, states, lanes))
    now, then, error = np.empty((states, lanes)), np.empty((states, lanes)), np.empty(states)
    matrices, steps = np.empty((2, states, 2 * states)), 0
    for segment in range(len(starts)):
        first, stop = course.segments[segment, 0], course.segments[segment, 1]
        _copy(starts[segment], now)
        _copy(now, path[first])
        wanted, stiff_steps, has_slope = np.inf, 0, False
        for row in range(first, stop - 1):
            gap, done = course.times[row + 1] - course.times[row], 0.0
            while done < gap:
                pieces = max(1.0, np.ceil((gap - done) / wanted))
                step = (gap - done) / pieces
                if steps >= course.most_steps or not step > _SHORTEST_STEP * gap:
                    return steps
                if not has_slope:
                    _evaluate(system, course, row, done, now, slopes[0])
                is_stiff, is_limited = stiff_steps >= _STIFF_STEPS, False
                if is_stiff:
                    _implicit_step(system, course, row, done, step, now, slopes, table, matrices, then, error)
                else:
                    is_limited = _explicit_step(system, course, row, done, step, now, slopes, table[0], then, error)
                steps += 4 if is_stiff else 1
                excess = 0.0
                for state in range(states):
                    size = max(abs(now[state, 0]), abs(then[state, 0])) + course.scales[state]
                    share = abs(error[state]) / (course.tolerance * size)
                    excess = max(excess, share) if share < np.inf and size < np.inf else np.inf
                wanted = step * min(5.0, max(0.1, 0.85 / np.sqrt(np.sqrt(excess))))
                has_slope = excess > 1 or not is_stiff
                if excess <= 1:
                    done = gap if pieces == 1 else done + step
                    stiff_steps += is_limited and pieces > 4
                    _copy(then, now)
                    _copy(slopes[6], slopes[0])
            _copy(now, path[row + 1])
    return steps


@kernel
def _evaluate(system: _Rates, course: Course, row: int, since: float, at: np.ndarray, rates: np.ndarray) -> None:
    """Writes the rates at these states, when so much time has passed since that row."""
    (states, lanes), variables, outputs = at.shape, system.variables, system.outputs
    _copy(at, variables)
    for index in range(course.inputs.shape[1]):
        value = 0.0
        for power in range(3, -1, -1):
            value = value * since + course.inputs[row, index, power]
        for lane in range(lanes):
            variables[states + index, lane] = value
    workspace, unused = system.workspace, course.times
    run_schedule(system.folding, system.code, workspace, lanes, system.loops, system.sink, outputs, variables, unused)
    for state in range(states):
        root = system.distinct[state]
        for lane in range(lanes):
            rates[state, lane] = outputs[root, lane]
    if system.forced >= 0:
        share, forcing = since / (course.times[row + 1] - course.times[row]), system.forcing
        for lane in range(lanes):
            rates[system.forced, lane] += (1 - share) * forcing[row, lane] + share * forcing[row + 1, lane]


@lean
def _explicit_step(
    system: _Rates,
    course: Course,
    row: int,
    since: float,
    step: float,
    now: np.ndarray,
    slopes: np.ndarray,
    before: np.ndarray,
    then: np.ndarray,
    error: np.ndarray,
) -> bool:
    """Writes `then` and its `error`. Returns whether stability limits the step (Hairer and Wanner 1996, IV.2)."""
    for stage in range(1, 7):
        point = then if stage == 6 else before
        _copy(now, point)
        for earlier in range(stage):
            _add(step * _STAGES[stage, earlier], slopes[earlier], point)
        _evaluate(system, course, row, since + _NODES[stage] * step, point, slopes[stage])
    rise = run = 0.0
    for state in range(len(now)):
        error[state] = 0.0
        for stage in range(7):
            error[state] += step * _ERRORS[stage] * slopes[stage, state, 0]
        rise += abs(slopes[6, state, 0] - slopes[5, state, 0]) / course.scales[state]
        run += abs(then[state, 0] - before[state, 0]) / course.scales[state]
    return step * rise > _STABILITY_LIMIT * run


@kernel
def _implicit_step(
    system: _Rates,
    course: Course,
    row: int,
    since: float,
    step: float,
    now: np.ndarray,
    slopes: np.ndarray,
    table: np.ndarray,
    matrices: np.ndarray,
    then: np.ndarray,
    error: np.ndarray,
) -> None:
    """Writes `then` and its `error`. Its order needs no exact Jacobian, so that of the first lane serves all."""
    (states, lanes), jacobian, inverse = now.shape, matrices[0], matrices[1]
    for moved in range(states):
        shift = _PERTURBATION * (abs(now[moved, 0]) + course.scales[moved])
        _copy(now, then)
        then[moved, 0] += shift
        _evaluate(system, course, row, since, then, slopes[1])
        for state in range(states):
            jacobian[state, moved] = (slopes[1, state, 0] - slopes[0, state, 0]) / shift
    for level in range(_IMPLICIT_ORDER):
        part, point = step / (level + 1), table[level]
        _invert(jacobian, part, inverse)
        _copy(now, point)
        for taken in range(level + 1):
            _evaluate(system, course, row, since + (taken + 1) * part, point, slopes[1])
            for state in range(states):
                for other in range(states):
                    for lane in range(lanes):
                        point[state, lane] += part * inverse[state, states + other] * slopes[1, other, lane]
        for coarser in range(level - 1, -1, -1):  # Aitken and Neville's extrapolation to a step of 0
            factor = (coarser + 1) / (level - coarser)
            for state in range(states):
                for lane in range(lanes):
                    finer = table[coarser + 1, state, lane]
                    table[coarser, state, lane] = finer + factor * (finer - table[coarser, state, lane])
    _copy(table[0], then)
    for state in range(states):
        error[state] = table[0, state, 0] - table[1, state, 0]


@lean
def _invert(jacobian: np.ndarray, step: float, matrix: np.ndarray) -> None:
    """Leaves the inverse of I - step * jacobian in the matrix's right half, by Gauss-Jordan elimination."""
    size = len(matrix)
    for i in range(size):
        for j in range(size):
            matrix[i, j], matrix[i, size + j] = (i == j) - step * jacobian[i, j], i == j
    for column in range(size):
        pivot = column
        for i in range(column, size):
            pivot = i if abs(matrix[i, column]) > abs(matrix[pivot, column]) else pivot
        divisor = matrix[pivot, column]
        for j in range(2 * size):
            value = matrix[pivot, j] / divisor
            matrix[pivot, j] = matrix[column, j]
            matrix[column, j] = value
        for i in range(size):
            factor = matrix[i, column] * (i != column)
            for j in range(2 * size):
                matrix[i, j] -= factor * matrix[column, j]


@lean
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for state in range(source.shape[0]):
        for lane in range(source.shape[1]):
            target[state, lane] = source[state, lane]


@lean
def _add(factor: float, source: np.ndarray, target: np.ndarray) -> None:
    for state in range(source.shape[0]):
        for lane in range(source.shape[1]):
            target[state, lane] += factor * source[state, lane]
