"""Whether a point lies in the convex hull of others, with the same answer on every CPU."""

import math

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.simd import WIDTH, fma, from_bits, lane, load, splat, to_bits

_NEAR = 1e-7  # a miss by this share of the distance to the nearest point is a hit
_ROUNDING = 1e-11
_DEPENDENT = 1e-13


@kernel
def holds(points: np.ndarray, point: np.ndarray) -> bool:
    """Whether the hull of finite `points` holds `point`, which it does if some mean of the steps to them is 0.

    That is a non-negative least-squares problem (Lawson and Hanson 1974). Each step gets a last entry, equal for all,
    and is then scaled to a direction; the goal is (0, ..., 0, 1). It ends as soon as the residual separates the goal
    from all directions.
    """
    count, last = len(points), len(point)
    size, room = last + 1 + -(last + 1) % WIDTH, min(count, last + 1) + 1
    directions, nearest = np.zeros((count, size)), np.inf
    for member in range(count):
        if _is_same(points[member], point):
            return True
        directions[member, last] = _point_towards(directions[member], point, points[member])
        nearest = min(nearest, directions[member, last])
    for member in range(count):
        directions[member, last] = nearest / directions[member, last]
    basis, triangle, residual = np.empty((room, size)), np.empty((room, room)), np.empty(size)
    members, shares, fitted = np.empty(room, np.int64), np.empty(room), np.empty(room)
    used = factored = 0
    for _ in range(8 * room):
        while factored < used:
            for row in range(size):
                basis[factored, row] = directions[members[factored], row]
            length = triangle[factored, factored] = _project_out(basis[factored], basis, factored, triangle[factored])
            if length < _DEPENDENT:
                return False
            for row in range(size):
                basis[factored, row] /= length
            factored += 1
        for row in range(size):
            residual[row] = row == last
        miss = _project_out(residual, basis, used, fitted)
        step, leaving = np.inf, -1
        for place in range(used - 1, -1, -1):
            for later in range(place + 1, used):
                fitted[place] -= triangle[later, place] * fitted[later]
            fitted[place] /= triangle[place, place]
            if fitted[place] < 0 and shares[place] / (shares[place] - fitted[place]) < step:
                step, leaving = shares[place] / (shares[place] - fitted[place]), place
        for place in range(used):
            shares[place] += min(step, 1.0) * (fitted[place] - shares[place])
        if leaving >= 0:
            used, factored = used - 1, leaving
            for place in range(leaving, used):
                members[place], shares[place] = members[place + 1], shares[place + 1]
            continue
        if miss < _NEAR:
            return True
        steepest = 0.0
        for member in range(count):
            slope = _dot(directions[member], residual)
            if slope > max(steepest, directions[member, last] * miss * miss / 2):
                steepest, members[used], shares[used] = slope, member, 0.0
        if not steepest or used + 1 == room:
            return False
        used += 1
    return False


@helper
def _project_out(vector: np.ndarray, basis: np.ndarray, count: int, parts: np.ndarray) -> float:
    """Takes away a vector's parts along the first vectors of the basis, and returns the length of the rest."""
    for place in range(count):
        parts[place] = 0.0
    for _ in range(2):  # the second pass removes what rounding left
        for place in range(count):
            part = _dot(vector, basis[place])
            parts[place] += part
            for row in range(len(vector)):
                vector[row] -= part * basis[place, row]
    return math.sqrt(_dot(vector, vector))


@helper
def _is_same(a: np.ndarray, b: np.ndarray) -> bool:
    row = 0
    while row < len(a) and abs(a[row] - b[row]) <= _ROUNDING * abs(b[row]):
        row += 1
    return row == len(a)


@helper
def _point_towards(direction: np.ndarray, origin: np.ndarray, point: np.ndarray) -> float:
    """Fills in the direction, scaled so that its largest entry is ±1, and returns what it was divided by."""
    largest = 0
    for row in range(len(point)):
        direction[row] = point[row] / 2 - origin[row] / 2
        largest = max(largest, to_bits(abs(direction[row])))  # as integers, so that the loop is vectorised
    for row in range(len(point)):
        direction[row] /= from_bits(largest)
    return from_bits(largest)


@helper
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    """The dot product of vectors that fill whole SIMD blocks."""
    sums, total = splat(0.0, WIDTH), 0.0
    for offset in range(0, 8 * len(a), 8 * WIDTH):
        sums = fma(load(a.ctypes.data + offset, WIDTH), load(b.ctypes.data + offset, WIDTH), sums)
    for index in range(WIDTH):
        total += lane(sums, index)
    return total
