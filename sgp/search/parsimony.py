"""Parsimony pressure: a penalty on size in selection, either fixed or covariant (Poli and McPhee 2008).

The covariant penalty is set each generation so that the parents drawn have a chosen mean size.
"""

import math
from typing import NamedTuple

import numpy as np

from sgp.errors import InputError
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.words import constant, value_of
from sgp.search.search import Search, Stage
from sgp.search.settings import SIZE_TARGET_INPUTS
from sgp.selection import by_key, probabilities
from sgp.selection.mating import Mating
from sgp.selection.selector import mating_by_error
from sgp.selection.settings import SelectionSettings

_STRONGEST = 1e100  # size then outweighs any error that matters
_LARGEST_SIZE = 2**62  # programs that share subexpressions can be so large as trees that a penalty would overflow
_MARGIN = 1 + 1e-9  # for rounding


class ParsimonyPressure(Stage):
    """Sets the covariant penalty, if there is a formula for the mean size, and records the penalty either way."""

    def __init__(self, size_formula: str | None) -> None:
        self._size_target = SizeTarget(size_formula) if size_formula else None

    def steer(self, search: Search, mating: Mating, elites: np.ndarray) -> Mating:
        settings, population = search.settings, search.population
        coefficient, offset, target, is_within_reach = settings.parsimony, 0.0, None, None
        if self._size_target:
            errors, sizes = population.errors, np.minimum(population.sizes, _LARGEST_SIZE)
            target = self._size_target(search.generation, search.first_mean_size, population.mean_size())
            of_children = (target * len(sizes) - int(sizes[elites].sum())) / (len(sizes) - len(elites))
            # An invalid individual is never worth drawing, and its size of 0 is no size.
            valid = np.flatnonzero(sizes) if sizes.any() else slice(None)
            coefficient, is_within_reach, offset = penalty(settings, errors[valid], sizes[valid], of_children)
            mating = mating_by_error(settings, errors, sizes, coefficient, offset)
        if "parsimony" not in search.rows:
            search.rows["parsimony"].append((coefficient, offset, target, is_within_reach, mating.clipped))
        return mating


class SizeTarget:
    """The mean size to steer for, as a user's formula."""

    def __init__(self, formula: str) -> None:
        self._model = Model("real", parse(formula, "real", SIZE_TARGET_INPUTS), SIZE_TARGET_INPUTS, "size")

    def __call__(self, generation: int, first_mean: float, mean: float) -> float:
        target = float(self._model.predict([[generation, first_mean, mean]])[0])
        if not math.isfinite(target):
            raise InputError(f"engine.covariant_parsimony is not finite at t={generation}")
        return target


class Penalty(NamedTuple):
    """The parsimony pressure for one generation."""

    coefficient: float  # for each node
    is_within_reach: bool
    offset: float = 0.0  # added to every proportionate fitness, to keep it from falling below 0


def penalty(settings: SelectionSettings, errors: np.ndarray, sizes: np.ndarray, target: float) -> Penalty:
    """The pressure at which the expected size of a parent comes nearest to the target."""
    if sizes.min() == sizes.max():
        return Penalty(0.0, bool(target == sizes[0]))
    if settings.selection == "proportionate":
        return proportionate_penalty(by_key.adjusted_fitness(errors), sizes, target)

    def excess(rank: int) -> float:
        return mating_by_error(settings, errors, sizes, _float_of(rank)).expected_size() - target

    # Selection by rank makes the mean a falling step function. Halving the floats in their order suits any scale.
    low, high = -constant(_STRONGEST), constant(_STRONGEST)
    above, below = excess(low), excess(high)
    if above < 0 or below > 0:
        return Penalty(_float_of(low if above < 0 else high), False)
    while high - low > 1 << 32 and above and below:  # to six digits
        middle = (low + high) // 2
        if (found := excess(middle)) > 0:
            low, above = middle, found
        else:
            high, below = middle, found
    return Penalty(_float_of(low if above < -below else high), True)


def proportionate_penalty(fitness: np.ndarray, sizes: np.ndarray, target: float) -> Penalty:
    """Exact, with the least offset that keeps every penalised fitness from being clipped."""
    mean, variance = probabilities.moments(np.ones(len(sizes)), sizes)
    mean_fitness = math.fsum(fitness.tolist()) / len(fitness)
    covariance = mean_fitness * (probabilities.moments(fitness, sizes)[0] - mean)
    growth = target - mean
    # Out of reach: chances in proportion to size, or the strongest penalty that clips nobody.
    fallbacks = [Penalty(-_STRONGEST, False), Penalty(float((fitness / sizes).min()) / _MARGIN, False)]
    if denominator := variance - growth * mean:
        plain, per_offset = (covariance - growth * mean_fitness) / denominator, -growth / denominator
        shortfalls, gains = plain * sizes - fitness, 1 - per_offset * sizes
        offset = _MARGIN * float((shortfalls[gains > 0] / gains[gains > 0]).max(initial=0))
        if np.abs(shortfalls).max() <= (_MARGIN - 1) * mean_fitness:  # the penalty cancels all fitness
            offset = 1.0
        exact = Penalty(plain + per_offset * offset, True, offset)
        if (fitness + offset - exact.coefficient * sizes).min() >= 0:
            return exact
        if growth < 0:  # too steep a fall for a straight line: the largest get no chance
            fallbacks.append(Penalty(_STRONGEST * min(per_offset, 1 / mean), False, _STRONGEST))

    def miss(penalty: Penalty) -> float:
        weights = np.maximum(fitness + penalty.offset - penalty.coefficient * sizes, 0)
        return abs(probabilities.moments(weights, sizes)[0] - target)

    return min(fallbacks, key=miss)


def _float_of(rank: int) -> float:
    return math.copysign(value_of(abs(rank)), rank)
