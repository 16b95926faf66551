"""Finds the rows of a table that are copies of each other."""

import numpy as np

_MIXERS = np.array([0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


def row_keys(values: np.ndarray) -> np.ndarray:
    """A hash of each row of `values[columns, rows]`. Sorting by it shuffles, whatever order the rows came in."""
    keys = np.ones(values.shape[1], np.uint64)
    for column in values:
        keys ^= _bits(column)
        for mixer in _MIXERS:
            keys ^= keys >> np.uint64(31)
            keys *= mixer
    return keys


def first_copies(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Returns, for each row of `values[columns, rows]`, the first row that equals it. `keys` are its `row_keys`."""
    firsts = first_of_each(keys)
    later = np.flatnonzero(firsts != np.arange(len(firsts)))
    for column in values:
        collided = later[_bits(column[later]) != _bits(column[firsts[later]])]
        firsts[collided] = collided
    return firsts


def first_of_each(keys: np.ndarray) -> np.ndarray:
    """For each row, the first row with its key."""
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[inverse]


def _bits(column: np.ndarray) -> np.ndarray:
    return (column + 0.0).view(np.uint64)  # -0.0 is 0.0
