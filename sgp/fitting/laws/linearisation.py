"""A law's residuals, and their derivatives by its coefficients, powers and exponents.

The derivative by an exponent is that by the term's coefficient times the input's logarithm. So one pass each way gives
all of them, several times faster than a graph of derivatives would.
"""

from typing import NamedTuple

import numpy as np

from sgp.core.borrowing import all_borrowed, borrowed
from sgp.core.elementary import scalar_exp
from sgp.core.jit import helper, kernel
from sgp.fitting.laws.form import COS, EXP, EXPONENTS, KIND, LOG, PARENT, SIN, SUM, TERM, VALUE, Law
from sgp.fitting.laws.sample import LawSample, apply
from sgp.fitting.least_squares import BLOCK, products

MOST_ROWS, MOST_PARAMETERS = 22, 64  # of a law
_TINY = 1e-150  # stands in for a factor's 0, so that it can be divided out again


class Workspace(NamedTuple):
    """Arrays by row of the law have one more at the end for ROOT, and a value for each row of the sample."""

    values: np.ndarray  # a term's value, or a factor's sum
    slopes: np.ndarray  # of the logarithm of a factor's base, by its sum
    logs: np.ndarray  # of a factor's base
    adjoints: np.ndarray  # the derivative of the scaled output by a factor's sum, or by the logarithm of a term
    is_signed: np.ndarray  # a factor's base is negative somewhere, so its power must stay whole
    parameters: np.ndarray  # the row and the column in the law of each that is being fitted
    columns: np.ndarray  # the derivative by each of them, and then the residuals
    addresses: np.ndarray
    gram: np.ndarray  # the products of those columns
    solved: np.ndarray  # scratch of the same shape
    steps: np.ndarray


def new_workspace(sample: LawSample) -> Workspace:
    rows, room = len(sample.target), MOST_PARAMETERS + 1 + BLOCK
    (values, slopes, logs, adjoints), (gram, solved) = np.zeros((4, MOST_ROWS + 1, rows)), np.zeros((2, room, room))
    flags, parameters, addresses = np.zeros(MOST_ROWS, bool), np.zeros((room, 2), np.int64), np.zeros(room, np.int64)
    columns, steps = np.zeros((room, rows)), np.zeros(room)
    return Workspace(values, slopes, logs, adjoints, flags, parameters, columns, addresses, gram, solved, steps)


@kernel
def evaluate(law: Law, sample: LawSample, work: Workspace) -> None:
    """Fills the values of all terms and sums, from the innermost out."""
    assert len(law) <= MOST_ROWS
    law, work, rows = borrowed(law), all_borrowed(work), len(sample.target)
    values, base = work.values, work.adjoints[-1]
    values[-1].fill(0.0)
    for at in range(len(law)):
        if law[at, KIND] == TERM:
            _power_product(law[at], sample, values[at])
        else:
            values[at].fill(0.0)
    for at in range(len(law) - 1, -1, -1):
        kind, power, own, parent = int(law[at, KIND]), law[at, VALUE], values[at], values[int(law[at, PARENT])]
        if kind == TERM:
            for row in range(rows):
                parent[row] += own[row]
            continue
        slopes, logs, negatives = work.slopes[at], work.logs[at], 0
        if kind != SUM:
            apply(sample.loops[kind], base, own)
        if kind in (SIN, COS):
            apply(sample.loops[SIN + COS - kind], slopes, own)
        for row in range(rows):
            value = own[row] if kind == SUM else base[row]
            base[row] = value = value if value != 0 else _TINY
            wave = slopes[row] if kind == SIN else -slopes[row]
            slope = 1.0 if kind == SUM else value if kind == EXP else 1 / own[row] if kind == LOG else wave
            slopes[row], logs[row] = slope / value, abs(value)
            negatives += value < 0
        work.is_signed[at] = negatives > 0
        apply(sample.loops[LOG], logs, logs)
        if negatives or power == 1:
            _times_whole_power(parent, base, power)
        else:
            for row in range(rows):
                base[row] = power * logs[row]
            apply(sample.loops[EXP], base, base)
            _times_whole_power(parent, base, 1.0)


@kernel
def linearise(law: Law, sample: LawSample, work: Workspace, count: int) -> float:
    """Fills the columns of the first `count` parameters and their products. Returns the squared error."""
    evaluate(law, sample, work)
    law, work, rows = borrowed(law), all_borrowed(work), len(sample.target)
    outputs, residuals, outer = work.values[-1], work.columns[count], work.adjoints[-1]
    if sample.floor < np.inf:
        is_signed = sample.is_signed
        for row in range(rows):
            residuals[row] = 1 + abs(outputs[row]) / sample.floor
            outer[row] = sample.roots[row] / (sample.floor + abs(outputs[row]))
        apply(sample.loops[LOG], residuals, residuals)
        for row in range(rows):
            sign = np.copysign(1.0, outputs[row])
            residuals[row] = sample.roots[row] * (
                sample.scaled_target[row] - residuals[row] * (sign if is_signed else 1.0)
            )
            outer[row] *= 1.0 if is_signed else sign
    else:
        for row in range(rows):
            residuals[row], outer[row] = (
                sample.roots[row] * (sample.scaled_target[row] - outputs[row]),
                sample.roots[row],
            )
    for at in range(len(law)):
        is_term = law[at, KIND] == TERM
        own, parent, scale = work.adjoints[at], work.adjoints[int(law[at, PARENT])], 1.0 if is_term else law[at, VALUE]
        _multiply(own, parent, work.values[at] if is_term else work.slopes[at], scale)
    for parameter in range(count):
        at, column, derivatives = work.parameters[parameter, 0], work.parameters[parameter, 1], work.columns[parameter]
        if law[at, KIND] != TERM:
            _multiply(derivatives, work.adjoints[int(law[at, PARENT])], work.logs[at], 1.0)
        elif column >= EXPONENTS:
            _multiply(derivatives, work.adjoints[at], sample.logs[column - EXPONENTS], 1.0)
        else:
            for row in range(rows):
                derivatives[row] = work.adjoints[at, row]
    for parameter in range(count + 1):
        work.addresses[parameter] = work.columns[parameter].ctypes.data
    is_finite = True
    for row in range(rows):
        is_finite &= abs(residuals[row]) < 1e150
    products(work.addresses, count + 1, rows, work.gram)
    return work.gram[count, count] if is_finite else np.inf


@kernel
def move(law: Law, sample: LawSample, work: Workspace, count: int, share: float) -> None:
    """Takes that share of the steps. A coefficient's is relative, and an exponent's keeps its term's usual size."""
    for parameter in range(count):
        at, column, step = work.parameters[parameter, 0], work.parameters[parameter, 1], share * work.steps[parameter]
        if column == VALUE and law[at, KIND] == TERM:
            law[at, VALUE] *= 1 + step
        else:
            law[at, column] += step
            if column >= EXPONENTS:
                law[at, VALUE] *= scalar_exp(-step * sample.mean_logs[column - EXPONENTS])


@helper
def _power_product(term: np.ndarray, sample: LawSample, values: np.ndarray) -> None:
    level = 0.0
    for column in range(len(sample.logs)):
        level += term[EXPONENTS + column] * sample.mean_logs[column]
    values.fill(level)
    for column in range(len(sample.logs)):
        exponent, logs = term[EXPONENTS + column], sample.logs[column]
        for row in range(len(values) if exponent else 0):
            values[row] += exponent * logs[row]
    apply(sample.loops[EXP], values, values)
    coefficient = term[VALUE]
    for row in range(len(values)):
        values[row] *= coefficient
    for column in range(len(sample.logs)):
        if not sample.is_positive[column]:
            _times_whole_power(values, sample.inputs[column], term[EXPONENTS + column])


@helper
def _times_whole_power(values: np.ndarray, base: np.ndarray, power: float) -> None:
    if power != np.floor(power) or abs(power) > 16:
        values.fill(np.nan)
        return
    for _ in range(int(power)):
        for row in range(len(values)):
            values[row] *= base[row]
    for _ in range(int(-power)):
        for row in range(len(values)):
            values[row] /= base[row]


@helper
def _multiply(results: np.ndarray, a: np.ndarray, b: np.ndarray, scale: float) -> None:
    for row in range(len(results)):
        results[row] = scale * a[row] * b[row]
