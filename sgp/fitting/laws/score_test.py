"""The score test (Rao 1948): what each of many further columns would gain, without fitting any of them."""

import numpy as np

from sgp.core.jit import kernel
from sgp.fitting.laws.estimation import solve
from sgp.fitting.laws.linearisation import Workspace

_NO_DAMPING, _LEAST_NEW = 1e-9, 1e-9  # the latter is a share of a column's squared length


@kernel
def score_test(work: Workspace, count: int, site: np.ndarray, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the share of the squared error that each candidate would remove, and its coefficient.

    The law has just been linearised with `count` parameters, which may all adapt. `candidates` has a column for each,
    which changes the output by `site` times itself.
    """
    solve(work.gram, work, count, _NO_DAMPING)
    width, solved = candidates.shape[1], work.solved
    dots, squares = np.zeros((count + 1, width)), np.zeros(width)
    for row in range(0, len(site), 4):
        a, b, c, d = candidates[row], candidates[row + 1], candidates[row + 2], candidates[row + 3]
        p, q, r, s = site[row], site[row + 1], site[row + 2], site[row + 3]
        for at in range(width):
            squares[at] += (p * a[at]) ** 2 + (q * b[at]) ** 2 + (r * c[at]) ** 2 + (s * d[at]) ** 2
        for parameter in range(count + 1):
            own, sums = work.columns[parameter], dots[parameter]
            t, u, v, w = p * own[row], q * own[row + 1], r * own[row + 2], s * own[row + 3]
            for at in range(width):
                sums[at] += (t * a[at] + u * b[at]) + (v * c[at] + w * d[at])
    unexplained, shared = squares.copy(), dots[count]
    for i in range(count):
        _subtract(shared, solved[i, count], dots[i])
        for j in range(count):
            weight, first, second = solved[i, j], dots[i], dots[j]
            for at in range(width):
                unexplained[at] += weight * first[at] * second[at]
    gains, coefficients = np.zeros(width), np.zeros(width)
    for at in range(width):
        if _LEAST_NEW * squares[at] < unexplained[at] < np.inf:
            coefficients[at] = shared[at] / unexplained[at]
            gains[at] = min(shared[at] * coefficients[at] / solved[count, count], 1.0)
    return gains, coefficients


@kernel
def _subtract(values: np.ndarray, weight: float, others: np.ndarray) -> None:
    for at in range(len(values)):
        values[at] -= weight * others[at]
