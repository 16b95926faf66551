"""Fits a grammar's constants c[i] by least squares. All of a program's uses of one c[i] share a value.

`sgp.fitting.fitter` cannot do this: it frees each place of a constant separately, and rewrites the program as a
weighted sum, which the grammar may not derive. The two share `sgp.fitting.least_squares`.
"""

import numpy as np

from sgp.core.jit import kernel
from sgp.core.simd import WIDTH
from sgp.engines.grammars.shunting_yard import FIRST_PARAMETER
from sgp.fitting.least_squares import BLOCK, LEAST_PIVOT, products, sweep
from sgp.fitting.rows import sampled
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import index_of, is_constant

MOST_FITTED = 64  # in one program; any further ones keep their first value
_STEPS = 20
_MOST_ROWS = 2000
_MOST_CELLS = 4_000_000
_NUDGE = 2.0**-24
_FIRST_VALUE = 1.0


def is_parameter(words: np.ndarray) -> np.ndarray:
    """Whether each word is one of the grammar's c[i]."""
    return ~is_constant(words) & (index_of(words) >= FIRST_PARAMETER)


class TiedConstantFitter:
    """The Gauss-Newton method with finite differences. A step that does not help is cut to a quarter."""

    def __init__(self, problem: Regression) -> None:
        self._problem = problem = sampled(problem, _MOST_ROWS, 0)
        self._roots = np.ones(problem.train_rows) if problem.weights is None else np.sqrt(problem.weights)

    def __call__(self, programs: Forest) -> Forest:
        programs = programs.compact()
        places = np.flatnonzero(is_parameter(programs.words))
        owners = np.searchsorted(programs.ends, places, "right")
        keys, parameter_at = np.unique(owners << 32 | index_of(programs.words[places]), return_inverse=True)
        programs.words[places] = np.float64(_FIRST_VALUE).view(np.int64)
        ranks = (np.arange(len(keys)) - np.searchsorted(keys >> 32, keys >> 32))[parameter_at]
        labels = np.full(len(programs.words), -1)
        labels[places] = np.where(ranks < MOST_FITTED, ranks, -1)
        counts = np.minimum(np.bincount(keys >> 32, minlength=len(programs)), MOST_FITTED)
        fitted = np.flatnonzero(counts)
        cells = np.cumsum((counts[fitted] + 1) * (programs.sizes[fitted] + self._problem.train_rows))
        for part in np.split(fitted, np.flatnonzero(np.diff(cells // _MOST_CELLS)) + 1) if len(fitted) else ():
            self._fit(programs.take(part), labels, counts[part])
        return programs

    def _fit(self, programs: Forest, labels: np.ndarray, counts: np.ndarray) -> None:
        """Fits the programs in place. `labels` has the number of each word's parameter in its program, or -1."""
        problem, given = self._problem, (programs.words, programs.starts, programs.ends, labels)
        best, errors = np.full((len(counts), counts.max()), _FIRST_VALUE), np.full(len(counts), np.inf)
        steps, sizes = np.zeros_like(best), np.repeat(programs.sizes, counts + 1)
        for _ in range(_STEPS):
            variants = Forest.packed(_variants(*given, counts, best + steps, int(sizes.sum())), sizes)
            outputs = np.ascontiguousarray(problem.vectors(variants))
            _advance(outputs, problem.target, self._roots, problem.is_scaled, counts, best, errors, steps)
        _set(*given, best)


@kernel
def _variants(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    values: np.ndarray,
    total: int,
) -> np.ndarray:
    """Each program as it is, and then with each parameter nudged."""
    variants, used = np.empty(total, np.int64), 0
    numbers = variants.view(np.float64)
    for at in range(len(starts)):
        for nudged in range(-1, counts[at]):
            for place in range(starts[at], ends[at]):
                variants[used] = words[place]
                if labels[place] >= 0:
                    value = values[at, labels[place]]
                    numbers[used] = value + _NUDGE * (1 + abs(value)) * (labels[place] == nudged)
                used += 1
    return variants


@kernel
def _set(words: np.ndarray, starts: np.ndarray, ends: np.ndarray, labels: np.ndarray, values: np.ndarray) -> None:
    numbers = words.view(np.float64)
    for at in range(len(starts)):
        for place in range(starts[at], ends[at]):
            if labels[place] >= 0:
                numbers[place] = values[at, labels[place]]


@kernel
def _advance(
    outputs: np.ndarray,
    target: np.ndarray,
    roots: np.ndarray,
    is_scaled: bool,
    counts: np.ndarray,
    best: np.ndarray,
    errors: np.ndarray,
    steps: np.ndarray,
) -> None:
    """The columns are what is left to explain, 1, the output, and the derivatives. Scaling fits the middle two."""
    rows, room, first = len(target), best.shape[1] + 3 + BLOCK, 0
    columns, matrix = np.zeros((room, rows + -rows % WIDTH)), np.empty((room, room))
    addresses, lengths = np.empty(room, np.int64), np.empty(room)
    for at in range(len(counts)):
        count, is_finite = counts[at] + 3, True
        for row in range(rows):
            output, weight = outputs[first, row], roots[row]
            columns[0, row] = (target[row] - (target[0] if is_scaled else output)) * weight
            columns[1, row], columns[2, row] = weight, (output - outputs[first, 0]) * weight
            is_finite &= abs(output) < 1e150
            for column in range(3, count):
                columns[column, row] = (outputs[first + column - 2, row] - output) * weight
        first += count - 2
        for column in range(count):
            addresses[column] = columns.ctypes.data + column * columns.strides[0]
        products(addresses, count, rows, matrix)
        slope, error = 1.0, np.inf
        for column in range(count):
            lengths[column] = matrix[column, column]
        for column in range(1 if is_scaled else 3, count):
            error = matrix[0, 0] if column == 3 else error
            if matrix[column, column] > LEAST_PIVOT * lengths[column]:
                sweep(matrix, count, column)
                slope = matrix[2, 0] if column == 2 else slope
            else:
                lengths[column] = 0.0
        is_better = is_finite and error < errors[at]
        errors[at] = error if is_better else errors[at]
        for index in range(count - 3):
            if is_better:
                best[at, index] += steps[at, index]
                step = matrix[index + 3, 0] / slope * _NUDGE * (1 + abs(best[at, index]))
                steps[at, index] = step if lengths[index + 3] > 0 and abs(step) < 1e100 else 0.0
            else:
                steps[at, index] /= 4
