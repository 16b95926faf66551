"""Finds waves in a formula's residuals by a periodogram (Schuster 1898).

A search could not: a wave of many turns fits only if its frequency is right to within half a turn over the range.
"""

import math

import numpy as np

from sgp.core.summation import ordered_sum
from sgp.fitting.cosmetic_rewrites import Words
from sgp.fitting.logarithm import log
from sgp.fitting.rules import ADD_WORD, COS_WORD, MUL_WORD, SIN_WORD, Rules
from sgp.fitting.settings import FittingSettings
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import constant, symbol

_FEWEST_TURNS = 3  # the search finds slower waves itself
_BINS_IN_A_TURN, _PADDING = 4, 4
_MOST_BINS = 2**21  # over all inputs
_SURPRISE = 7.0  # noise passes for a wave once in e^7 tables
_PHASES = (0.0, 0.25 * math.pi, 0.5 * math.pi, 0.75 * math.pi)  # a coefficient's sign gives the other four


def with_a_wave(tree: np.ndarray, problem: Regression, settings: FittingSettings, rules: Rules) -> list[Words]:
    """Returns the strongest significant sinusoid of any one input, in several phases, alone and added to the tree."""
    waves = [word for name, word in (("sin", SIN_WORD), ("cos", COS_WORD)) if name in settings.functions]
    residuals = problem.target - problem.vectors(Forest.of([tree]))[0]
    with np.errstate(all="ignore"):
        residuals *= 1.0 if problem.weights is None else problem.weights
        residuals /= np.abs(residuals).max()
    if not waves or not np.isfinite(residuals).all():
        return []
    peaks = [_peak(problem.inputs[index], residuals, rules, index) for index in range(len(problem.inputs))]
    power, rate, index = max((power, rate, index) for index, (power, rate) in enumerate(peaks))
    if not rate or power < log(float(ordered_sum(rules.resolved_turns))) + _SURPRISE:
        return []
    # The phase is set in the middle of the range, where an error in the rate moves it least.
    middle, trees = float(np.median(problem.inputs[index])), []
    for phase in _PHASES:
        angle = [constant(rate), symbol(index, 0), MUL_WORD, constant((phase - rate * middle) % math.tau), ADD_WORD]
        trees += [[*angle, waves[0]], [*tree.tolist(), *angle, waves[0], ADD_WORD]]
    return trees


def _peak(values: np.ndarray, residuals: np.ndarray, rules: Rules, index: int) -> tuple[float, float]:
    """Returns the periodogram's highest power, which for noise has a mean of 1, and its angular frequency."""
    low, span, (box_low, box_high) = values.min(), float(np.ptp(values)), rules.box[index]
    turns = rules.resolved_turns[index] * span / (box_high - box_low) if span else 0.0
    turns = min(turns, _MOST_BINS / (len(rules.box) * _BINS_IN_A_TURN * _PADDING))
    if turns <= _FEWEST_TURNS:
        return 0.0, 0.0
    bins = _BINS_IN_A_TURN * turns
    sums = np.bincount(np.rint((values - low) / span * bins).astype(np.int64), residuals)
    length = 1 << int(_PADDING * len(sums)).bit_length()
    spectrum = np.fft.rfft(sums, length)[: int(turns / bins * length)]
    # The transform's last digits may depend on the CPU, so they are rounded off.
    powers = (np.square(spectrum.real) + np.square(spectrum.imag)).astype(np.float32)
    powers[: int(_FEWEST_TURNS / bins * length)] = 0
    best = int(powers.argmax())
    return float(powers[best]) / float(ordered_sum(residuals * residuals)), math.tau * best / length * bins / span
