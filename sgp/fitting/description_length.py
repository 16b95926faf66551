"""Description length (Rissanen 1978): that of a formula, plus that of its residuals. Lengths are twice the nats."""

import numpy as np

from sgp.fitting.logarithm import log
from sgp.fitting.repair import fast_waves_of, poles_of
from sgp.fitting.rows import ABSOLUTE_ERRORS, rounding_of
from sgp.fitting.rules import POW_WORD, Rules
from sgp.fitting.sums import is_simple_exponent
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import arity_of, is_constant

# With more rows than this, gains that no user would miss are significant, and would always buy the longest formula.
_MOST_ROWS = 20_000
# On so few rows, a search can pass near them all by its choice of inputs and functions alone. So those choices use up
# degrees of freedom too (Ye 1998).
_FEW_ROWS, _FREEDOM_OF_A_CHOICE = 20, 0.5
_UNARY, _OTHER = 6, 1  # the lengths of functions. One of several arguments only joins parts that are paid for.


def counted_rows(problem: Regression) -> int:
    """Returns the number of observations that lengths are computed for."""
    return min(problem.data.observations, _MOST_ROWS)


def formula_lengths(trees: Forest, problem: Regression, rules: Rules) -> np.ndarray:
    """Returns each formula's length. Constants cost as in BIC, with Hurvich and Tsai's correction for few rows.

    An input costs its choice among all inputs, which keeps a wide table's chance correlations out. A fast wave costs
    its choice among all frequencies, and a pole its place among the rows. A power with a simple exponent is a function
    of one argument, as the square is.
    """
    rows, trees = counted_rows(problem), trees.compact()
    words, arities = trees.words, arity_of(trees.words)
    is_simple = np.append(words[1:] == POW_WORD, False) & is_constant(words)
    is_simple[is_simple] = is_simple_exponent(words[is_simple].view(np.float64))
    kinds = [
        is_constant(words) & ~is_simple,
        arities > 0,
        (arities == 1) | is_simple,
        (arities == 0) & ~is_constant(words),
    ]
    constants, functions, unary, inputs = np.add.reduceat(np.array(kinds, np.int64), trees.starts, axis=1)
    of_rows, of_inputs = log(np.array([rows, len(problem.input_names) + 1]))
    freedom = constants + (_FREEDOM_OF_A_CHOICE * (inputs + unary) if rows < _FEW_ROWS else 0)
    correction = 2 * freedom * (freedom + 1) / np.maximum(rows - freedom - 1, 1)
    nodes = of_rows * constants + correction + 2 * of_inputs * inputs + _OTHER * (functions - unary) + _UNARY * unary
    lengths = nodes + 2 * of_rows * (fast_waves_of(trees, rules) + poles_of(trees, rules))
    # Under absolute error, a useless constant gains π/2 times as much from Gaussian noise (Koenker and Bassett 1982).
    return lengths * (np.pi / 2 if problem.scoring.error in ABSOLUTE_ERRORS else 1)


def residual_lengths(errors: np.ndarray, problem: Regression) -> np.ndarray:
    """Returns the length of the residuals that give each error, under Gaussian or Laplace noise, up to a constant."""
    measure = problem.scoring.error
    distances = np.sqrt(errors) if measure == "mse" else errors / problem.train_rows if measure == "sae" else errors
    return 2 * counted_rows(problem) * log(np.maximum(distances, max(rounding_of(problem), 1e-300)))


def description_lengths(trees: Forest, problem: Regression, rules: Rules) -> np.ndarray:
    """Returns the whole length of each fitted formula, without further linear scaling."""
    return residual_lengths(problem.as_written().errors(trees), problem) + formula_lengths(trees, problem, rules)


def losses_by_row(trees: Forest, problem: Regression) -> np.ndarray:
    """Returns each row's term in each formula's error, all in one unit that keeps their squares finite."""
    misses = np.abs(problem.vectors(trees) - problem.target)
    weights = 1.0 if problem.weights is None else problem.weights
    losses = weights * misses if problem.scoring.error in ABSOLUTE_ERRORS else np.square(np.sqrt(weights) * misses)
    return losses / max(losses.max(), 1e-300)
