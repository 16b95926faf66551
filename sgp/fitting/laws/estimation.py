"""Fits a law's numbers by Levenberg-Marquardt, and rounds them one at a time, the surest first (Babai 1986)."""

import numpy as np

from sgp.core.borrowing import all_borrowed, borrowed
from sgp.core.elementary import scalar_log
from sgp.core.jit import helper, kernel
from sgp.fitting.laws.form import EXPONENTS, KIND, LOG, SUM, TERM, VALUE, Law
from sgp.fitting.laws.lengths import (
    FITTED_COEFFICIENT,
    FITTED_EXPONENT,
    SIMPLE_COEFFICIENTS,
    TERM_LENGTH,
    coefficient_length,
    exponent_length,
    input_length,
    is_anchor,
)
from sgp.fitting.laws.linearisation import MOST_PARAMETERS, Workspace, evaluate, linearise, move
from sgp.fitting.laws.sample import LawSample
from sgp.fitting.least_squares import sweep

_LEAST_GAIN, _MOST_FAILURES, _LONGEST_STEP = 1e-3, 4, 1.5
_ROUNDING_STEPS = 8
_MISFIT = 0.02  # a variance: a law that is still wrong misplaces its exponents by more than their standard errors


@kernel
def free_parameters(law: Law, sample: LawSample, work: Workspace, rows: int) -> int:
    """Lists all coefficients, and the powers and exponents of so many first rows. Returns how many they are."""
    evaluate(law, sample, work)
    count = 0
    for column in range(VALUE, law.shape[1]):
        for at in range(len(law)):
            if law[at, KIND] != TERM:
                is_free = column == VALUE and at < rows and law[at, KIND] in (SUM, LOG) and not work.is_signed[at]
            else:
                is_free = column == VALUE or (at < rows and sample.is_positive[column - EXPONENTS])
                is_free &= not is_anchor(law, at)
            if is_free and count < MOST_PARAMETERS:
                work.parameters[count, 0], work.parameters[count, 1] = at, column
                count += 1
    return count


@kernel
def fit(law: Law, sample: LawSample, work: Workspace, count: int, most_steps: int, exact: float) -> tuple[float, int]:
    """Fits the listed parameters in place. Returns the squared error, and the passes over the rows.

    A squared error of `exact` is that of rounding.
    """
    error = linearise(law, sample, work, count)
    gram, trial = work.gram[: count + 1, : count + 1].copy(), law.copy()
    law, work = borrowed(law), all_borrowed(work)
    damping, failures, passes = 0.01, 0, 1
    while passes <= most_steps and exact < error < np.inf and failures < _MOST_FAILURES:
        solve(gram, work, count, damping)
        gain = error - work.solved[count, count]
        if gain < 0.1 * _LEAST_GAIN * error:
            break
        _copy(trial, law, len(law), law.shape[1])
        new_error, passes = _stepped(trial, sample, work, count), passes + 1
        for _ in range(2):
            if error <= new_error < np.inf:  # it may have left a curved valley, to which a further step leads back
                solve(work.gram, work, count, max(damping, 0.01))
                if work.solved[count, count] < error:
                    new_error, passes = _stepped(trial, sample, work, count), passes + 1
        if new_error < error:
            _copy(law, trial, len(law), law.shape[1])
            _copy(gram, work.gram, count + 1, count + 1)
            is_done = error - new_error < _LEAST_GAIN * error and gain < 4 * _LEAST_GAIN * error
            error, damping, failures = new_error, damping / 4, 0
            if is_done:
                break
        else:
            damping, failures = max(damping * 8, 0.003), failures + 1
    _copy(work.gram, gram, count + 1, count + 1)
    return error, passes


@kernel
def round_off(
    law: Law, sample: LawSample, work: Workspace, count: int, is_forced: bool, exact: float
) -> tuple[float, int, int]:
    """Rounds the parameters that were just fitted, as far as that shortens the description, and refits the others.

    With `is_forced`, every exponent and power is rounded. Returns the squared error, the passes over the rows, and the
    number of parameters that stay listed.
    """
    error, passes, choice = work.gram[count, count], 0, input_length(sample)
    values = np.empty(count)
    while count:
        variance, spent = max(error, exact) / sample.rows, 0.0
        solve(work.gram, work, count, 1e-4)
        for parameter in range(count):
            work.steps[parameter], values[parameter] = 0.0, np.nan
        while spent < 0.5 * sample.rows:  # beyond that, the linear model is no guide
            best, value, step = _surest(law, work, count, values, variance, choice, is_forced)
            if best < 0:
                break
            shift = (step - work.steps[best]) / work.solved[best, best]
            spent -= shift * (step - work.steps[best]) / variance
            for parameter in range(count):
                work.steps[parameter] += shift * work.solved[parameter, best] if np.isnan(values[parameter]) else 0.0
            values[best] = value
            sweep(work.solved, count, best)
        move(law, sample, work, count, 1.0)
        left = 0
        for parameter in range(count):
            at, column = work.parameters[parameter, 0], work.parameters[parameter, 1]
            if np.isnan(values[parameter]):
                work.parameters[left, 0], work.parameters[left, 1] = at, column
                left += 1
            else:
                law[at, column] = values[parameter]
        if left == count:
            break
        count, (error, more) = left, fit(law, sample, work, left, _ROUNDING_STEPS, exact)
        passes += more
        if not error < np.inf:
            break
    return error, passes, count


@kernel
def _stepped(law: Law, sample: LawSample, work: Workspace, count: int) -> float:
    """Takes the step that was just solved for, and returns the new squared error."""
    longest = 0.0
    for parameter in range(count):
        step = work.steps[parameter] = work.solved[parameter, count]
        is_coefficient = work.parameters[parameter, 1] == VALUE and law[work.parameters[parameter, 0], KIND] == TERM
        longest = max(longest, 0.0 if is_coefficient else abs(step))
    move(law, sample, work, count, min(1.0, _LONGEST_STEP / longest))
    return linearise(law, sample, work, count)


@helper
def _surest(
    law: Law, work: Workspace, count: int, values: np.ndarray, variance: float, choice: float, is_forced: bool
) -> tuple[int, float, float]:
    """Returns the parameter whose best value leads its next best by the most, that value, and the step to it."""
    best, best_value, best_step, most = -1, 0.0, 0.0, -np.inf
    for parameter in range(count):
        if not np.isnan(values[parameter]):
            continue
        at, column = work.parameters[parameter, 0], work.parameters[parameter, 1]
        is_coefficient, unit = column == VALUE and law[at, KIND] == TERM, 1.0
        if is_coefficient:
            unit, has_exponents = law[at, VALUE], False
            for other in range(count):
                has_exponents |= work.parameters[other, 0] == at and other != parameter
            if has_exponents or unit == 0:  # it changes with them
                continue
        naming = choice if column >= EXPONENTS else 0.0
        now, spread = law[at, column] + unit * work.steps[parameter], -work.solved[parameter, parameter] * unit * unit
        unrounded = FITTED_COEFFICIENT if is_coefficient else np.inf if is_forced else naming + FITTED_EXPONENT
        first, second, value = unrounded, np.inf, np.nan
        for option in range(4 if is_coefficient else 5):
            if is_coefficient:
                simple = np.copysign(SIMPLE_COEFFICIENTS[option - 1], now) if option else 0.0
                length = coefficient_length(simple) if option else -TERM_LENGTH
            else:
                simple = (np.floor(2 * now) + option - 2) / 2 if option else 0.0
                length = exponent_length(simple, naming) if simple or not option else np.inf
            miss = (simple - now) * (simple - now)
            length += miss / (spread * variance + (_MISFIT if is_forced and not is_coefficient else 0.0))
            if length < first:
                first, second, value = length, first, simple
            elif length < second:
                second = length
        lead = second - first - 2 * scalar_log(max(spread, 1e-300) / (unit * unit))
        if not np.isnan(value) and lead > most:
            best, best_value, best_step, most = parameter, value, (value - law[at, column]) / unit, lead
    return best, best_value, best_step


@kernel
def solve(gram: np.ndarray, work: Workspace, count: int, damping: float) -> None:
    """Sweeps the damped normal equations. All steps are of the order of 1, so the damping goes by the error."""
    _copy(work.solved, gram, count + 1, count + 1)
    for parameter in range(count):
        work.solved[parameter, parameter] += damping * gram[count, count] + 1e-12 * gram[parameter, parameter] + 1e-300
    for parameter in range(count):
        sweep(work.solved, count + 1, parameter)


@helper
def _copy(target: np.ndarray, source: np.ndarray, rows: int, columns: int) -> None:
    for row in range(rows):
        for column in range(columns):
            target[row, column] = source[row, column]
