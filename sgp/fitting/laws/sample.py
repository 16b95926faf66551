"""The rows on which laws are fitted, and the scale on which their residuals are taken."""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.simd import WIDTH, call
from sgp.core.summation import ordered_sum
from sgp.fitting.laws.form import COS, FUNCTIONS, LOG
from sgp.programs.primitives import primitive
from sgp.programs.tiles import tile_loop
from sgp.programs.value_types import REAL


class LawSample(NamedTuple):
    """Rows are padded to whole blocks with copies that weigh nothing."""

    inputs: np.ndarray  # [inputs, rows]
    logs: np.ndarray  # of the inputs, less their means; 0 for one that is not always positive
    mean_logs: np.ndarray
    is_positive: np.ndarray  # by input. Only then can its exponent be fitted.
    target: np.ndarray
    scaled_target: np.ndarray  # on the scale of the residuals
    roots: np.ndarray  # of the weights
    floor: float  # residuals are those of ±log(1 + |y| / floor), or of y itself if this is infinite
    is_signed: bool  # otherwise that sign is always +, so that factors are found one at a time by their sizes
    rows: int
    loops: np.ndarray  # the address of each function's tile loop, by kind of factor


def sample_of(
    inputs: np.ndarray, target: np.ndarray, weights: np.ndarray, is_positive: np.ndarray, floor: float, is_signed: bool
) -> LawSample:
    """Returns these rows, ready for kernels."""
    rows, loops = len(target), np.zeros(COS + 1, np.int64)
    for kind, name in FUNCTIONS.items():
        loops[kind] = tile_loop(primitive(REAL, name).lanewise, 1).address
    places = np.arange(rows + -rows % WIDTH) % rows
    inputs, target, roots = np.ascontiguousarray(inputs[:, places]), target[places], np.sqrt(weights[places])
    roots[rows:] = 0
    logs = applied(loops[LOG], np.where(is_positive[:, None], inputs, 1.0))
    means = ordered_sum(logs) / len(places)
    scaled = target
    if floor < np.inf:
        scaled = (np.sign(target) if is_signed else 1) * applied(loops[LOG], 1 + np.abs(target) / floor)
    return LawSample(
        inputs, logs - means[:, None], means, is_positive, target, scaled, roots, float(floor), is_signed, rows, loops
    )


@kernel
def applied(loop: int, values: np.ndarray) -> np.ndarray:
    """Returns a function of each value of a contiguous array of whole blocks."""
    results = np.empty_like(values)
    apply(loop, results, values)
    return results


@helper
def apply(loop: int, results: np.ndarray, values: np.ndarray) -> None:
    """Runs a primitive's own tile loop."""
    at = values.ctypes.data
    call(loop, results.ctypes.data, at, at, at, 8 * values.size)
