"""Chooses a model from the front by its training error and its length. Test rows play no part."""

import numpy as np

from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.words import arity_of, is_constant

# With more rows than this, gains that no user would miss are significant, and would always buy the longest formula.
_MOST_ROWS = 20_000
_JOIN, _BEND = 1, 6  # what a function costs: one that joins parts which are paid for, and one of a single argument


def description_lengths(trees: Forest, errors: np.ndarray, problem: Regression, rounding: float) -> np.ndarray | None:
    """Twice the nats that it takes to state a formula and then its residuals; None if the error is no distance.

    Constants cost as in Schwarz's criterion, with Hurvich and Tsai's correction for few rows. An input costs its choice
    among all inputs, which keeps a wide table's chance correlations out.
    """
    measure, rows = problem.scoring.error, min(problem.data.observations, _MOST_ROWS)
    if measure not in ("rmse", "mse", "mae", "sae"):
        return None
    distances = np.sqrt(errors) if measure == "mse" else errors / problem.train_rows if measure == "sae" else errors
    words = [trees[tree] for tree in range(len(trees))]
    constants = np.array([np.count_nonzero(is_constant(tree)) for tree in words])
    functions = np.array([np.count_nonzero(arity_of(tree)) for tree in words])
    bends = np.array([np.count_nonzero(arity_of(tree) == 1) for tree in words])
    inputs = trees.sizes - constants - functions
    of_rows, of_inputs = _log(np.array([rows, len(problem.input_names) + 1], float))
    correction = 2 * constants * (constants + 1) / np.maximum(rows - constants - 1, 1)
    formula = of_rows * constants + correction + 2 * of_inputs * inputs + _JOIN * (functions - bends) + _BEND * bends
    return 2 * rows * _log(np.maximum(distances, max(rounding, 1e-300))) + formula


def _log(values: np.ndarray) -> np.ndarray:
    """Our own, since the C library's depends on the CPU."""
    return Model("real", parse("log(x)", "real", ["x"]), ["x"], "y").predict(values[:, None])
