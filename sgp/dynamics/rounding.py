"""Rounds a system's constants as far as the trajectories allow, and refits the others after each."""

import math
from collections.abc import Iterator

import numpy as np

from sgp.dynamics.equations import constants_in, with_words, words_of
from sgp.dynamics.shooting import Shooting, ShootingFit, information
from sgp.fitting.least_squares import sweep_all
from sgp.fitting.logarithm import log

_THREE_SIGMAS = 9.0
_MOST_FAILURES = 12


def rounded(fit: ShootingFit, shooting: Shooting, observations: float) -> ShootingFit:
    """Fixes one constant after another at a round value, the best supported first.

    Round values that lie many standard errors apart are seldom near an estimate by chance. The logarithm of that Bayes
    factor is what a rounding may cost in log-likelihood.
    """
    free, failed = constants_in(fit.system), set[tuple[int, float]]()
    while len(free) and len(failed) < _MOST_FAILURES:
        words, matrix = words_of(fit.system), information(fit)
        sweep_all(matrix, 1)
        values, variances = words.view(np.float64), -matrix.diagonal()[1:] / observations
        options = [
            (price - allowance, place, value, allowance)
            for place, position in enumerate(free.tolist())
            for value, price, allowance in _round_values(float(values[position]), float(variances[place]))
            if (position, value) not in failed
        ]
        if not options:
            break
        _, place, value, allowance = min(options)
        position, others = int(free[place]), np.delete(free, place)
        if variances[place] > 0:
            values[free] += matrix[1:, 1 + place] / matrix[1 + place, 1 + place] * (value - values[position])
        values[position], goal = value, fit.misfit + allowance / observations
        trial = shooting.fit(with_words(fit.system, words), fit.starts, others, goal)
        if trial.misfit <= goal:
            fit, free = trial, others
        else:
            failed.add((position, value))
    return fit


def _round_values(value: float, variance: float) -> Iterator[tuple[float, float, float]]:
    """Yields round values, each with its expected cost and what it may cost, in twice the log-likelihood."""
    if not variance > 0:  # the others make up for this constant
        yield from ((each, 0.0, _THREE_SIGMAS) for each in (0.0, math.copysign(1.0, value)))
        return
    texts = [f"{value:.{digits}e}" for digits in range(15)]
    gaps = [float(f"1e{int(text.partition('e')[2]) - digits}") for digits, text in enumerate(texts)]
    gaps = [gap for gap in gaps if 100 * gap * gap > variance] or gaps[:1]
    allowances = np.maximum(log(np.square(gaps) / (2 * math.pi * variance)) + 1, 0.25).tolist()
    for text, allowance in zip(texts, allowances, strict=False):
        if (price := (float(text) - value) * (float(text) - value) / variance) <= allowance:
            yield float(text), price, allowance
