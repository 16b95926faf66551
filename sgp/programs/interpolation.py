"""Interpolates the inputs that drive a system of differential equations."""

import numpy as np


def input_cubics(times: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Interpolates inputs[inputs, rows] between rising times, as cubics in the time since each row.

    Each interval takes in the neighbouring rows that bend it least, so a jump disturbs no other interval (essentially
    non-oscillatory interpolation; Harten and others 1987).
    """
    rows, cubics = len(times), np.zeros((len(times), len(inputs), 4))
    for values, cubic in zip(inputs, cubics.transpose(1, 2, 0), strict=True):
        cubic[0] = values
        first = own = np.arange(rows - 1)
        differences, basis = values, np.outer([0.0, 1.0, 0.0, 0.0], np.ones(rows - 1))  # of Newton's form
        for order in range(1, min(4, rows)):
            differences = np.diff(differences) / (times[order:] - times[:-order])
            bends = np.concatenate([[np.inf], np.abs(differences), [np.inf]])
            goes_left = (bends[first] < bends[first + 1]) & (order > 1)
            first = first - goes_left
            cubic[:, :-1] += differences[first] * basis
            added = times[np.where(goes_left, first, first + order)] - times[own]
            basis = np.roll(basis, 1, axis=0) - added * basis
    return cubics
