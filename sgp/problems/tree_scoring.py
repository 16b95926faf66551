"""Runs and scores trees inside a compiled loop. The errors are the problem's own, to the bit."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper
from sgp.core.simd import WIDTH
from sgp.problems.problem import BaseProblem
from sgp.problems.vector_scoring import new_scratch, score, wrong_bits
from sgp.programs import reductions
from sgp.programs.graph import share_subexpressions
from sgp.programs.interpreter import loop_table, run_schedule
from sgp.programs.primitives import PRIMITIVES, primitive_at
from sgp.programs.schedule import TILE_ROWS, build_schedule
from sgp.programs.words import index_of

_MOST_INPUTS = 4096  # with more, only the interpreter's own batching keeps memory within bounds


class CompiledTreeEvaluator(NamedTuple):
    """A problem's `CompiledScorer`, with the compiled code of the functions that trees may have."""

    inputs: np.ndarray
    loops: np.ndarray
    keeper: int  # the address of the sink that keeps outputs
    sinks: np.ndarray
    numbers: np.ndarray
    targets: np.ndarray


def loops_for(functions: np.ndarray) -> np.ndarray:
    """Returns the interpreter's table of compiled loops for the functions with these words."""
    return loop_table(np.isin(np.arange(len(PRIMITIVES)), index_of(functions)))


def evaluator_for(problem: BaseProblem, functions: np.ndarray, most_rows: int) -> CompiledTreeEvaluator | None:
    """Returns the evaluator for trees of these functions, or None if compiled code cannot score them.

    It is None too for vectors of over `most_rows` words, on which a call from Python costs little beside the work.
    """
    is_too_large = problem.cost > most_rows or len(problem.input_names) > _MOST_INPUTS
    if is_too_large or any(primitive_at(word).plugin for word in functions):
        return None
    if not (scorer := problem.compiled_scorer()):
        return None
    inputs, keeper = np.ascontiguousarray(scorer.inputs, np.float64), reductions.sink(reductions.unchanged).address
    return CompiledTreeEvaluator(inputs, loops_for(functions), keeper, *scorer.scoring)


@helper
def errors_of(evaluator: CompiledTreeEvaluator, trees: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Returns the error of each tree `trees[starts[i]:ends[i]]`."""
    inputs, loops, targets = evaluator.inputs, evaluator.loops, evaluator.targets
    rows = inputs.shape[1]
    padded = rows + -rows % WIDTH
    tile = min(TILE_ROWS, padded)
    words, arguments, roots = share_subexpressions(trees, starts, ends)
    folding, code, _, distinct, reports, space = build_schedule(
        words, arguments, roots, len(inputs), len(loops), 8 * tile, 0.0
    )
    outputs, scratch = np.empty((reports, padded)), new_scratch()
    run_schedule(folding, code, space, tile, loops, evaluator.keeper, outputs, inputs, targets[0])
    found, errors = np.empty(reports), np.empty(len(starts))
    for report in range(reports):
        if len(evaluator.sinks) == 0:
            found[report] = wrong_bits(outputs[report], targets[0], targets[1])
        else:
            found[report] = score(outputs[report], rows, evaluator.sinks, evaluator.numbers, targets, scratch)[0]
    for at in range(len(starts)):
        errors[at] = found[distinct[at]]
    return errors
