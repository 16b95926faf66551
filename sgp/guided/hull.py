"""Whether a point lies in the convex hull of others, with the same answer on every CPU."""

import math

import numpy as np

from sgp.jit import helper, kernel

_NEAR = 1e-7  # a miss by this share of the distances to the points is a hit
_ROUNDING = 1e-11
_DEPENDENT = 1e-13


@kernel
def holds(points: np.ndarray, point: np.ndarray) -> bool:
    """Finite points only. It does if some mean of the directions to them is 0.

    That is a non-negative least-squares problem (Lawson and Hanson 1974): a direction has a last entry of 1, and the
    goal is (0, ..., 0, 1). It ends as soon as the residual separates the goal from all directions.
    """
    count, size = len(points), len(point) + 1
    directions = np.ones((count, size))
    for member in range(count):
        largest, is_same = 0.0, True
        for row in range(size - 1):
            largest = max(largest, abs(points[member, row] / 2 - point[row] / 2))
            is_same &= abs(points[member, row] - point[row]) <= _ROUNDING * abs(point[row])
        if is_same:
            return True
        for row in range(size - 1):
            directions[member, row] = (points[member, row] / 2 - point[row] / 2) / largest
    for row in range(size - 1):
        above = below = 0
        for member in range(count):
            above, below = above + (directions[member, row] > _NEAR), below + (directions[member, row] < -_NEAR)
        if max(above, below) == count:
            return False
    room = min(count, size) + 1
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
            residual[row] = row == size - 1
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
        steepest = -np.inf
        for member in range(count):
            slope = _dot(directions[member], residual)
            if slope > steepest:
                steepest, members[used], shares[used] = slope, member, 0.0
        if steepest < miss * miss / 2 or used + 1 == room:
            return False
        used += 1
    return False


@helper
def _project_out(vector: np.ndarray, basis: np.ndarray, count: int, parts: np.ndarray) -> float:
    """Takes away its parts along the first vectors of the basis, and returns the length of the rest."""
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
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for row in range(len(a)):
        total += a[row] * b[row]
    return total
