"""Formulas that need no search: linear models, and log-linear ones, which are power laws and exponentials."""

from typing import NamedTuple

import numpy as np

from sgp.core.summation import ordered_sum
from sgp.fitting.cosmetic_rewrites import Words, joined, without_brackets
from sgp.fitting.description_length import counted_rows
from sgp.fitting.logarithm import log
from sgp.fitting.repair import repaired
from sgp.fitting.ridge import Ridge, ridge
from sgp.fitting.rules import ADD_WORD, DIV_WORD, EXP_WORD, LOG_WORD, MUL_WORD, SQRT_WORD, Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.simplification import simplified
from sgp.fitting.sums import terms_in
from sgp.problems.classification import Classification
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import constant, symbol

_MOST_TERMS = 100
_LEAST_SHRINKAGE = 0.01  # with less, a ridge regression is as good as least squares
_DIGITS = 4  # of a shrunken slope
_NEARLY_HALVES, _LARGEST_POWER = 0.05, 8


class LinearModel(NamedTuple):
    """A ridge regression, written as a tree."""

    tree: np.ndarray
    length: float  # in place of the formula's own description length
    is_shrunken: bool  # then refitting it would undo the regularisation


def linear_model(problem: Regression, settings: FittingSettings, rules: Rules) -> LinearModel | None:
    """Returns the best ridge regression within the limits. For classes it is a sum of inputs, to be weighted later."""
    if classes := problem.offering(Classification):
        indicators = (problem.target == np.arange(len(classes.labels))[:, None]).astype(np.float64)
        most = _most_terms(settings, nodes=2, spare=1)
        fit = ridge(problem.inputs, indicators, problem.weights, counted_rows(problem), most)
        terms = [[symbol(index, 0)] for index in fit.inputs] if fit else []
        return fit and LinearModel(np.array(joined(terms, ADD_WORD)), fit.length, True)
    return _written(fit, problem, rules) if (fit := _linear(problem, settings)) else None


def full_linear_model(problem: Regression, rules: Rules) -> LinearModel | None:
    """Returns the ridge regression on all inputs, whatever its size."""
    fit = ridge(problem.inputs, problem.target[None], problem.weights, counted_rows(problem), most=None)
    return _written(fit, problem, rules) if fit else None


def _written(fit: Ridge, problem: Regression, rules: Rules) -> LinearModel:
    slopes = np.array([float(f"{slope:.{_DIGITS}g}") for slope in fit.slopes])
    # Rounded slopes move the predictions, and the intercept moves them back.
    middles = np.median(problem.inputs[fit.inputs], axis=1)
    intercept = _rounded(fit.intercept + float(ordered_sum((fit.slopes - slopes) * middles)), np.ptp(problem.target))
    terms = [[constant(slope), symbol(index, 0), MUL_WORD] for slope, index in zip(slopes, fit.inputs, strict=True)]
    tree = simplified(Forest.of([joined([*terms, [constant(intercept)]], ADD_WORD)]), rules)[0]
    return LinearModel(without_brackets(tree), fit.length, fit.shrinkage > _LEAST_SHRINKAGE)


def is_linear(tree: np.ndarray) -> bool:
    """Whether the formula is a weighted sum of inputs, or a constant."""
    terms = terms_in(Forest.of([tree]), is_split=True)
    return bool((terms.ends - terms.starts == 1).all())


def regressions(problem: Regression, settings: FittingSettings, rules: Rules) -> Forest:
    """Returns linear models of each length and log-linear ones, for a fitter to give them coefficients."""
    terms = [[symbol(index, 0)] for index in fit.inputs] if (fit := _linear(problem, settings)) else []
    sums = [joined(terms[: count + 1], ADD_WORD) for count in range(len(terms))]
    return admissible(sums + _log_linear(problem, settings, rules), settings, rules)


def admissible(trees: list[Words], settings: FittingSettings, rules: Rules) -> Forest:
    """Returns those of the trees, simplified, that keep engine.bounded and engine.nesting."""
    forest = simplified(Forest.of(trees), rules)
    is_admissible = repaired(forest, rules, settings.bounded, keeps_poles=True).sizes == forest.sizes
    return forest.take(np.flatnonzero(is_admissible))


def _linear(problem: Regression, settings: FittingSettings) -> Ridge | None:
    most = min(_most_terms(settings, nodes=4, spare=-1), max(1, problem.data.observations // 2 - 1))
    return ridge(problem.inputs, problem.target[None], problem.weights, counted_rows(problem), most)


def _most_terms(settings: FittingSettings, nodes: int, spare: int) -> int:
    """Returns how many terms fit the limits, if a sum of n terms has n * nodes - spare nodes."""
    by_size = _MOST_TERMS if settings.max_size is None else (settings.max_size + spare) // nodes
    return min(_MOST_TERMS, by_size, _MOST_TERMS if settings.max_depth is None else settings.max_depth - 1)


def _log_linear(problem: Regression, settings: FittingSettings, rules: Rules) -> list[Words]:
    """Returns products of powers and exponentials, by regressing log(target) on the inputs and their logarithms."""
    functions, sign = set(settings.functions), 1.0 if np.median(problem.target) > 0 else -1.0
    is_used = sign * problem.target > 0
    if not {"exp", "log", "div"} <= functions or np.count_nonzero(is_used) < 0.9 * len(is_used):
        return []
    inputs, logarithms = problem.inputs[:, is_used], log(sign * problem.target[is_used])
    positive = np.flatnonzero(rules.box[:, 0] > 0).tolist()
    columns = np.vstack([log(inputs[positive]), inputs]) if positive else inputs
    # Weights are for the target itself, and would be wrong for its logarithm.
    if not (fit := ridge(columns, logarithms[None], None, counted_rows(problem), _most_terms(settings, 5, -4))):
        return []
    features = [[symbol(index, 0), LOG_WORD] for index in positive] + [[symbol(at, 0)] for at in range(len(rules.box))]
    pairs = [(features[at], slope) for at, slope in zip(fit.inputs, fit.slopes.tolist(), strict=True)]
    step = 0.5 if "sqrt" in functions else 1.0
    is_power = [len(words) == 2 and abs(slope - step * round(slope / step)) < _NEARLY_HALVES for words, slope in pairs]
    product = [constant(1.0)]
    for words, slope in (pair for pair, is_it in zip(pairs, is_power, strict=True) if is_it):
        wholes, half = divmod(min(round(abs(slope) / step) * step, _LARGEST_POWER), 1)
        for factor in [words[:1]] * int(wholes) + [[words[0], SQRT_WORD]] * bool(half):
            product += [*factor, MUL_WORD if slope > 0 else DIV_WORD]
    others = [pair for pair, is_it in zip(pairs, is_power, strict=True) if not is_it]
    return [_exponential(pairs), product, *([[*product, *_exponential(others), MUL_WORD]] if others else [])]


def _exponential(pairs: list[tuple[Words, float]]) -> Words:
    return [*joined([[constant(slope), *words, MUL_WORD] for words, slope in pairs], ADD_WORD), EXP_WORD]


def _rounded(value: float, scale: float) -> float:
    """Rounds to as many decimal places as give `scale` five digits."""
    return round(value, _DIGITS - int(f"{scale:e}".partition("e")[2]))
