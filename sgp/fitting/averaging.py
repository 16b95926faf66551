"""Model averaging, for tables whose rows single out no formula.

On a small or noisy table, formulas that fit equally well err in different places, so their average predicts better
than any of them. The weights minimise the average's error plus its members' weighted lengths, as in Mallows model
averaging (Hansen 2007). One formula is then fitted to the average's predictions (Goutis and Robert 1998).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sgp.core.summation import ordered_sum
from sgp.fitting.cosmetic_rewrites import joined
from sgp.fitting.description_length import counted_rows, formula_lengths, residual_lengths
from sgp.fitting.fitter import Fitter
from sgp.fitting.least_squares import weighted_gram_matrix
from sgp.fitting.logarithm import log
from sgp.fitting.poles import has_spike
from sgp.fitting.postprocessing import Postprocessor
from sgp.fitting.regressions import admissible, full_linear_model, is_linear, linear_model
from sgp.fitting.repair import poles_of
from sgp.fitting.rules import ADD_WORD, Rules
from sgp.fitting.settings import FittingSettings
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import constant

_SEARCHED = 1.3  # times its length: the best of a search's many formulas fits more noise than a regression does
_LEAST_PROMISE = 0.003  # in R²: no smaller gain is worth a longer formula
_LAW_SIZE, _EVIDENCE = 12, 10.0  # a formula of so few nodes may be a law, and gives way only at odds of 150 to 1
_LEAST_WEIGHT, _STEPS = 0.02, 100
# The formula is fitted to the average plus this share of its residuals, which give pruning and rounding their scale.
_RESIDUAL_SHARE = 0.15
_WORTH_A_LONG_FORMULA = 0.02  # in R²


class Mixture(NamedTuple):
    """A weighted average of models."""

    weights: np.ndarray
    error: float  # the mean square
    length: float  # of its residuals, plus its members' weighted lengths


def averaged(
    trees: Forest, chosen: np.ndarray, problem: Regression, settings: FittingSettings, rules: Rules
) -> np.ndarray | None:
    """Returns a formula for an average of the trees and of ridge regressions, or None if `chosen` should stand."""
    selected, full = linear_model(problem, settings, rules), full_linear_model(problem, rules)
    if not selected or not full or poles_of(Forest.of([chosen]), rules)[0]:
        return None
    # The mean comes first, so that the others' errors can be put in shares of the variance.
    trees = Forest.joined([_mean(problem), trees.take(np.flatnonzero(poles_of(trees, rules) == 0))])
    lengths = np.append(_SEARCHED * formula_lengths(trees, problem, rules), [selected.length, full.length])
    members, rows = Forest.joined([trees, Forest.of([selected.tree, full.tree])]), counted_rows(problem)
    outputs = problem.vectors(members)
    products = _mean_products(outputs - problem.target, problem.weights)
    if not (products.diagonal() > 0).all():  # an error is 0 or not finite
        return None
    mixture = shortest_mixture(products, lengths, rows)
    is_allowed = members.sizes <= (settings.max_size or np.inf)
    gain = (rows * log(products.diagonal()) + lengths)[is_allowed].min() - mixture.length
    may_be_a_law = len(chosen) == 1 or (len(chosen) <= _LAW_SIZE and not is_linear(chosen))
    if gain / rows * mixture.error / products[0, 0] < _LEAST_PROMISE or (may_be_a_law and gain < _EVIDENCE):
        return None
    average = ordered_sum(mixture.weights * outputs.T)
    target = average + _RESIDUAL_SHARE * (problem.target - average)
    smoothed = Regression(replace(problem.data, train_target=target), problem.scoring)
    used = [members[int(member)].tolist() for member in np.flatnonzero(mixture.weights > _LEAST_WEIGHT)]
    # Dropping terms from the whole sum is greedy, and can end worse than one member with some linear terms.
    sums = [joined(used, ADD_WORD), *([*words, *full.tree.tolist(), ADD_WORD] for words in used)]
    tree = _fitted_formula(admissible(sums, settings, rules), smoothed, products[0, 0], settings, rules)
    return None if tree is None or (settings.bounded and has_spike(tree, problem)) else tree


def shortest_mixture(products: np.ndarray, lengths: np.ndarray, rows: int) -> Mixture:
    """Minimises rows * log(mean squared error) + weights · lengths, over weights of 0 or more that sum to 1.

    `products` are the mean products of each two models' residuals. With all weight on one model, this is its
    description length. Each step moves weight between two models, as far as is best under a linearised logarithm.
    """
    weights = np.zeros(len(lengths))
    weights[(rows * log(products.diagonal()) + lengths).argmin()] = 1.0
    for _ in range(_STEPS):
        with_average = ordered_sum(weights * products)
        slopes = 2 * with_average + lengths * ordered_sum(weights * with_average) / rows
        best, worst = slopes.argmin(), np.where(weights > 0, slopes, -np.inf).argmax()
        if not (difference := slopes[worst] - slopes[best]) > 0:
            break
        curvature = 2 * (products[best, best] + products[worst, worst] - 2 * products[best, worst])
        step = weights[worst] if curvature * weights[worst] <= difference else difference / curvature
        weights[[best, worst]] += step, -step
    error = float(ordered_sum(weights * ordered_sum(weights * products)))
    return Mixture(weights, error, float(rows * log(error) + ordered_sum(weights * lengths)))


def _fitted_formula(
    sums: Forest, problem: Regression, variance: float, settings: FittingSettings, rules: Rules
) -> np.ndarray | None:
    """Returns the best of the sums within engine.max_size, unless one within engine.max_average_size is far better."""
    best, least = None, np.inf
    for size in dict.fromkeys([settings.max_size, settings.max_average_size or settings.max_size]) if len(sums) else ():
        limited = settings.model_copy(update={"max_size": size})
        fitted = Fitter(problem, limited, rules, is_thorough=True).in_batches(sums)
        place = int((residual_lengths(problem.as_written().errors(fitted), problem) + fitted.sizes).argmin())
        tree = fitted.take(slice(place, place + 1))
        error = _mean_products(problem.vectors(tree) - problem.target, problem.weights)[0, 0]
        if error < least - _WORTH_A_LONG_FORMULA * variance:
            best, least = (tree, limited), error
    return Postprocessor(problem, best[1], rules, _RESIDUAL_SHARE)(best[0])[0] if best else None


def _mean(problem: Regression) -> Forest:
    weights = np.ones(problem.train_rows) if problem.weights is None else problem.weights
    return Forest.of([[constant(float(ordered_sum(weights * problem.target)) / problem.train_rows)]])


def _mean_products(residuals: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    return weighted_gram_matrix(residuals, weights) / residuals.shape[1]
