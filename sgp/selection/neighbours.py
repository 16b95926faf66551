"""The exact distances from each program's outputs to the nearest others.

Two programs are at least as far apart as their distances to any third differ. So with the distances to a few pivots in
hand, and programs in the order of the first, most pairs need no look at their outputs.
"""

import math

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.simd import WIDTH, absolute, any_lane, load
from sgp.programs.terms import dot
from sgp.selection.matrices import group_rows

_BLOCK = 32  # programs that stay in cache while others pass them
_ROUNDING, _UNDERFLOW = 1e-9, 1e-140


def novelty(outputs: np.ndarray, weights: np.ndarray, is_discrete: bool, neighbours: int) -> np.ndarray:
    """Each row's mean distance from its nearest others: Hamming for labels, and otherwise Euclidean."""
    if len(outputs) < 2:
        return np.zeros(len(outputs))
    groups, neighbours = group_rows(outputs), min(neighbours, len(outputs) - 1)
    measure = np.sqrt(weights), 1.0 if is_discrete else np.inf
    radii = _radii(outputs, groups.firsts, *measure)
    order = np.argsort(radii[:, 0], kind="stable")
    means = np.empty(len(order))
    means[order] = _novelty(outputs[groups.firsts[order]], groups.counts[order], radii[order], *measure, neighbours)
    return means[groups.of_row]


@kernel
def _radii(outputs: np.ndarray, rows: np.ndarray, roots: np.ndarray, cap: float) -> np.ndarray:
    """Returns the distances [row, pivot]. Each pivot is the row that lies farthest from those before it."""
    radii, gaps = np.empty((len(rows), WIDTH)), np.empty(len(roots))
    apart, farthest = np.full(len(rows), np.inf), 0
    for pivot in range(WIDTH):
        centre = outputs[rows[farthest]]
        for place in range(len(rows)):
            radii[place, pivot] = math.sqrt(_squared(outputs[rows[place]], centre, roots, cap, gaps))
            apart[place] = min(apart[place], radii[place, pivot])
        for place in range(len(rows)):
            farthest = place if apart[place] > apart[farthest] else farthest
    return radii


@kernel
def _novelty(
    outputs: np.ndarray, counts: np.ndarray, radii: np.ndarray, roots: np.ndarray, cap: float, wanted: int
) -> np.ndarray:
    """Blocks that are near in order meet first, so that the bounds soon tighten."""
    groups, base, is_discrete = len(outputs), np.int64(radii.ctypes.data), cap < np.inf
    nearest, reach, gaps = np.full((groups, wanted), np.inf), np.empty(groups), np.empty(len(roots))
    for group in range(groups):
        _insert(nearest, group, 0.0, counts[group] - 1)
        reach[group] = nearest[group, wanted - 1] + _UNDERFLOW
    for offset in range(0, groups, _BLOCK):
        for first in range(0, groups - offset, _BLOCK):
            for other in range(first + offset, min(first + offset + _BLOCK, groups)):
                theirs = load(base + 8 * WIDTH * other, WIDTH)
                for group in range(first, min(first + _BLOCK, other)):
                    ours = load(base + 8 * WIDTH * group, WIDTH)
                    if any_lane(
                        absolute(ours - theirs) - (ours + theirs) * _ROUNDING > max(reach[group], reach[other])
                    ):
                        continue
                    squared = _squared(outputs[group], outputs[other], roots, cap, gaps)
                    distance = squared if is_discrete else math.sqrt(squared)
                    for one, another in ((group, other), (other, group)):
                        if distance < nearest[one, wanted - 1]:
                            _insert(nearest, one, distance, counts[another])
                            last = nearest[one, wanted - 1]
                            reach[one] = (math.sqrt(last) if is_discrete else last) + _UNDERFLOW
    means = np.zeros(groups)
    for group in range(groups):
        for place in range(wanted):
            means[group] += nearest[group, place]
        means[group] /= wanted
    return means


@helper
def _squared(ours: np.ndarray, theirs: np.ndarray, roots: np.ndarray, cap: float, gaps: np.ndarray) -> float:
    for case in range(len(gaps)):
        gap = abs(ours[case] - theirs[case])
        gaps[case] = (gap if gap < cap else cap) * roots[case]
    return dot(gaps, gaps)


@helper
def _insert(nearest: np.ndarray, group: int, distance: float, copies: int) -> None:
    """Adds so many copies of a distance to a group's sorted list of the nearest."""
    for _ in range(copies):
        place = nearest.shape[1] - 1
        if distance >= nearest[group, place]:
            break
        while place and nearest[group, place - 1] > distance:
            nearest[group, place] = nearest[group, place - 1]
            place -= 1
        nearest[group, place] = distance
