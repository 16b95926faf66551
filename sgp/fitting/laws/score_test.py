"""The score test (Rao 1948): what each of many further columns would gain, without fitting any of them."""

import numpy as np

from sgp.core.jit import kernel
from sgp.fitting.laws.estimation import solve
from sgp.fitting.laws.linearisation import Workspace

_NO_DAMPING = 1e-9
_LEAST_NEW = 1e-9  # the share of a column's squared length that the others must leave unexplained


class ScoreTest:
    """`gains` are the shares of the squared error that the candidates would remove, with those `coefficients`."""

    def __init__(self, work: Workspace, count: int, site: np.ndarray, candidates: np.ndarray) -> None:
        """The law has just been linearised with `count` parameters, which may all adapt.

        `candidates` has a column for each, which changes the output by `site` times itself.
        """
        solve(work.gram, work, count, _NO_DAMPING)
        self._columns = columns = site[:, None] * candidates
        dots = _product(work.columns[: count + 1], columns)
        adapted = _product(work.solved[: count + 1, :count].copy(), dots[:count])
        self._dots, self._adapted, self._shared = dots[:count], adapted[:count], dots[count] - adapted[count]
        self._squares = _product(np.ones((1, len(site))), columns * columns)[0]
        self._new = self._squares + _product(np.ones((1, count)), self._dots * self._adapted)[0]
        self._is_new = (_LEAST_NEW * self._squares < self._new) & (self._new < np.inf)
        self.coefficients = np.where(self._is_new, self._shared / self._new, 0.0)
        self._error = work.solved[count, count]
        self.gains = np.minimum(np.nan_to_num(self._shared * self.coefficients / self._error), 1.0)

    def best_pair(self) -> list[tuple[int, float]]:
        """Returns the places and coefficients of the two that gain most together, though each may gain little alone."""
        if not len(self.gains):
            return []
        cross = _product(self._columns.T.copy(), self._columns) + _product(self._dots.T.copy(), self._adapted)
        # What is left of the second, by column, once the first, by row, is in.
        new = self._new - cross * cross / self._new[:, None]
        shared = self._shared - cross * self.coefficients[:, None]
        gains = self.gains[:, None] + shared * shared / (new * self._error)
        is_new = self._is_new[:, None] & (new > 1e3 * _LEAST_NEW * self._squares) & (gains < np.inf)
        first, second = pair = divmod(int(np.where(is_new, gains, 0.0).argmax()), len(gains))
        if not is_new[pair]:
            return []
        coefficient = shared[pair] / new[pair]
        return [(first, self.coefficients[first] - coefficient * cross[pair] / self._new[first]), (second, coefficient)]


@kernel
def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The matrix product, with its sums in a fixed order, which BLAS does not keep."""
    product, inner = np.zeros((len(left), right.shape[1])), len(right)
    for row in range(len(left)):
        own, sums = left[row], product[row]
        for k in range(0, inner - 3, 4):
            a, b, c, d = right[k], right[k + 1], right[k + 2], right[k + 3]
            p, q, r, s = own[k], own[k + 1], own[k + 2], own[k + 3]
            for at in range(len(sums)):
                sums[at] += (p * a[at] + q * b[at]) + (r * c[at] + s * d[at])
        for k in range(inner - inner % 4, inner):
            a, p = right[k], own[k]
            for at in range(len(sums)):
                sums[at] += p * a[at]
    return product
