"""What the training rows say about the range of each input."""

from functools import cached_property

import numpy as np

_TAIL = 0.05  # the share of rows that show how far an input's tail reaches
_TAIL_ROWS = 5000
_LEAST_MARGIN = 0.1  # of an input's range


class InputRanges:
    """Statistics of inputs of shape (inputs, rows). Each needs a sort, so it is computed once, on first use."""

    def __init__(self, inputs: np.ndarray) -> None:
        self._inputs = inputs

    @cached_property
    def box(self) -> np.ndarray:
        """The lowest and highest value that a new row might plausibly have, of shape (inputs, 2)."""
        ends = [(-_upper_bound(-values) + 0.0, _upper_bound(values) + 0.0) for values in self._inputs]
        return np.array(ends).reshape(-1, 2)

    @cached_property
    def spacings(self) -> np.ndarray:
        """The usual gap between each input's distinct values: half of its range lies in gaps that are no wider."""
        return np.array([_spacing(values) for values in self._inputs])


def _spacing(values: np.ndarray) -> float:
    gaps = np.sort(np.diff(np.sort(values)))
    covered = np.cumsum(gaps)
    return float(gaps[np.searchsorted(covered, covered[-1] / 2)]) if gaps.any() else np.inf


def _upper_bound(values: np.ndarray) -> float:
    """How high a new row might plausibly go: further where the tail is long, but never across 0."""
    low, high = float(values.min()), float(values.max())
    ordered = np.sort(values[:: -(-len(values) // _TAIL_ROWS)])
    shoulder = float(ordered[int((1 - _TAIL) * (len(ordered) - 1))])
    reach = high + max(_LEAST_MARGIN * (high - low), 2 * (high - shoulder))
    if high > 0:
        return reach
    ratio = high / shoulder if high else 0.0
    return min(reach, high * min(ratio * ratio, 1 - 2 * _LEAST_MARGIN))
