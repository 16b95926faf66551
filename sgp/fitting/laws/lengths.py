"""The description length of a law, in twice the nats, which is least for few parts and simple numbers."""

import numpy as np

from sgp.core.elementary import scalar_exp, scalar_log
from sgp.core.jit import helper, kernel
from sgp.fitting.laws.form import COS, EXPONENTS, KIND, PARENT, ROOT, SIN, SUM, TERM, VALUE, Law
from sgp.fitting.laws.linearisation import Workspace, evaluate
from sgp.fitting.laws.sample import LawSample

TERM_LENGTH, _BRACKET, _FUNCTION, _SLOW_WAVE = 4.0, 1.0, 6.0, 12.0
FITTED_EXPONENT, FITTED_COEFFICIENT = 12.0, 9.0
_NEGLIGIBLE, _FEW_ROWS = 1e-3, 3  # the former is a share of a term's largest value
SIMPLE_COEFFICIENTS = (1.0, 2.0, 0.5)


@helper
def exponent_length(exponent: float, choice: float) -> float:
    """`choice` is the length of saying what is raised."""
    size = abs(exponent)
    if size == 0:
        return 0.0
    if 2 * size != np.floor(2 * size):
        return choice + FITTED_EXPONENT
    return choice + min(2 * (size - 1) if size == np.floor(size) else 2 + 3 * size, FITTED_EXPONENT - 1)


@helper
def coefficient_length(coefficient: float) -> float:
    return 1.0 if abs(coefficient) == 1 else 5.0 if abs(coefficient) in SIMPLE_COEFFICIENTS else FITTED_COEFFICIENT


@helper
def input_length(sample: LawSample) -> float:
    """The length of naming an input, and the sign of its exponent."""
    return 2 * scalar_log(1.0 + len(sample.logs))


@kernel
def law_length(law: Law, sample: LawSample, work: Workspace) -> float:
    """A wave that never turns in the rows costs more, since it shows no period, and only stands in for a polynomial.

    The length is infinite if a term is negligible in all rows but a few, since it then only fits stray rows.
    """
    evaluate(law, sample, work)
    length, choice = 0.0, input_length(sample)
    for at in range(len(law)):
        if law[at, KIND] == TERM:
            if _is_spike(work.values[at, : sample.rows]):
                return np.inf
            length += TERM_LENGTH + coefficient_length(law[at, VALUE])
            for column in range(EXPONENTS, law.shape[1]):
                length += exponent_length(law[at, column], choice)
            continue
        length += (_BRACKET if law[at, KIND] == SUM else _FUNCTION) + exponent_length(law[at, VALUE], 0.0)
        if law[at, KIND] in (SIN, COS):
            least = most = work.values[at, 0]
            for angle in work.values[at]:
                least, most = min(least, angle), max(most, angle)
            length += _SLOW_WAVE * (most - least < np.pi / 2)
    return length


@kernel
def normalise(law: Law, sample: LawSample) -> None:
    """Takes out of each bracket what makes the law shortest, and gives its first term the coefficient 1 or -1."""
    choice = input_length(sample)
    for at in range(len(law) - 1, -1, -1):
        owner, power, scale = int(law[at, PARENT]), law[at, VALUE], 0.0
        if law[at, KIND] != SUM:
            continue
        for inner in range(at + 1, len(law)):
            if law[inner, PARENT] == at:
                scale = scale or abs(law[inner, VALUE])
                law[inner, VALUE] /= scale
        if scale != 1:
            law[owner, VALUE] *= scale if power == 1 else scalar_exp(power * scalar_log(scale))
        for column in range(EXPONENTS, law.shape[1]):
            best, least = 0.0, np.inf
            for candidate in range(at, len(law) if sample.is_positive[column - EXPONENTS] else at):
                if candidate == at or law[candidate, PARENT] == at:
                    shift = law[candidate, column]
                    length = exponent_length(law[owner, column] + power * shift, choice)
                    for inner in range(at + 1, len(law)):
                        length += exponent_length(law[inner, column] - shift, choice) * (law[inner, PARENT] == at)
                    best, least = (shift, length) if length < least else (best, least)
            law[owner, column] += power * best
            for inner in range(at + 1, len(law)):
                law[inner, column] -= best * (law[inner, PARENT] == at)


@helper
def is_anchor(law: Law, at: int) -> bool:
    """Whether a term is the first of a bracket. It stays fixed, since what is outside the bracket can scale it."""
    parent = int(law[at, PARENT])
    is_first = parent != ROOT and law[parent, KIND] == SUM
    for earlier in range(parent + 1, at):
        is_first &= law[earlier, PARENT] != parent
    return is_first


@helper
def _is_spike(values: np.ndarray) -> bool:
    largest, count = 0.0, 0
    for value in values:
        largest = max(largest, abs(value))
    for value in values:
        count += abs(value) >= _NEGLIGIBLE * largest
    return count <= min(_FEW_ROWS, len(values) // 20)
