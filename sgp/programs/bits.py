"""Boolean cases as the evaluator takes them: 64 in the bits of each float64."""

import numpy as np


def packed(cases: np.ndarray) -> np.ndarray:
    """Packs truth values along the last axis into the bits of float64 numbers. Spare bits are 0."""
    count = cases.shape[-1]
    octets = np.zeros((*cases.shape[:-1], -(-count // 64) * 8), np.uint8)
    octets[..., : -(-count // 8)] = np.packbits(cases.astype(bool), axis=-1)
    return octets.view(np.float64)


def unpacked(lanes: np.ndarray, count: int) -> np.ndarray:
    """The inverse of `packed`: the first `count` cases, as 0 or 1."""
    return np.unpackbits(np.ascontiguousarray(lanes).view(np.uint8), axis=-1, count=count)
