"""The evaluator, for a loop that is compiled whole. Its errors are the problem's own, to the bit."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper
from sgp.core.simd import WIDTH
from sgp.problems.problem import Problem
from sgp.problems.regression import Regression
from sgp.problems.truth_table import TruthTable
from sgp.problems.vector_scoring import new_scratch, score
from sgp.programs import reductions
from sgp.programs.graph import _share
from sgp.programs.interpreter import _run, loop_table
from sgp.programs.primitives import PRIMITIVES, primitive_at
from sgp.programs.schedule import TILE_ROWS, _schedule
from sgp.programs.words import index_of

_MOST_INPUTS = 4096  # with more, the evaluator sees to its own limits of memory


class Evaluator(NamedTuple):
    inputs: np.ndarray
    loops: np.ndarray
    keeper: int  # the address of the sink that keeps outputs
    sinks: np.ndarray
    numbers: np.ndarray
    targets: np.ndarray


def loops_for(functions: np.ndarray) -> np.ndarray:
    return loop_table(np.isin(np.arange(len(PRIMITIVES)), index_of(functions)))


def evaluator_for(problem: Problem, functions: np.ndarray, most_rows: int) -> Evaluator | None:
    """For trees of those functions, if compiled code can score them."""
    if not isinstance(problem, Regression | TruthTable) or type(problem) not in (Regression, TruthTable):
        return None
    inputs, rows = problem.inputs.shape
    if rows > most_rows or inputs > _MOST_INPUTS or any(primitive_at(word).plugin for word in functions):
        return None
    if not (scoring := problem.vector_scoring()):
        return None
    data = (
        np.ascontiguousarray(problem.inputs, np.float64),
        loops_for(functions),
        reductions.sink(reductions.unchanged).address,
    )
    return Evaluator(*data, *scoring)


@helper
def errors_of(evaluator: Evaluator, trees: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    inputs, loops, targets = evaluator.inputs, evaluator.loops, evaluator.targets
    rows = inputs.shape[1]
    padded = rows + -rows % WIDTH
    tile = min(TILE_ROWS, padded)
    words, arguments, roots = _share(trees, starts, ends)
    folding, code, _, distinct, reports, space = _schedule(
        words, arguments, roots, len(inputs), len(loops), 8 * tile, 0.0
    )
    outputs, scratch = np.empty((reports, padded)), new_scratch()
    _run(folding, code, space, tile, loops, evaluator.keeper, outputs, inputs, targets[0])
    found, errors = np.empty(reports), np.empty(len(starts))
    for report in range(reports):
        found[report] = score(outputs[report], rows, evaluator.sinks, evaluator.numbers, targets, scratch)[0]
    for at in range(len(starts)):
        errors[at] = found[distinct[at]]
    return errors
