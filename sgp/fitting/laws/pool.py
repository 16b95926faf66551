"""The laws that one search has fitted, and the choice of the next to extend."""

import numpy as np

from sgp.core.context import Arrays
from sgp.fitting.laws.form import Law
from sgp.fitting.logarithm import log

ERROR, LENGTH, VISITS = range(3)
_LENGTHS = 130  # a parent is at most so much longer than the shortest law
_LENGTH_WEIGHT, _VISIT_WEIGHT = 1 / 30, 0.3  # against the logarithm of the error
_CHANCE_GAIN = 20  # in description length


class LawPool:
    """Laws with their squared errors and lengths. Two with the same figures count as one."""

    def __init__(self, rows: int) -> None:
        self._rows, self._seen = rows, dict[tuple[float, float], None]()
        self.laws, self._figures, self._ranking = list[Law](), np.empty((0, 3)), list[int]()

    @property
    def errors(self) -> np.ndarray:
        return self._figures[:, ERROR]

    @property
    def lengths(self) -> np.ndarray:
        return self._figures[:, LENGTH]

    def is_new(self, error: float, size: float) -> bool:
        """Whether this is the first time that it is asked about a law of that error and size."""
        count = len(self._seen)
        self._seen[float(f"{error:.3e}"), round(size, 1)] = None
        return len(self._seen) > count

    def add(self, law: Law, error: float, length: float) -> None:
        if self.is_new(error, length):
            self.laws.append(law)
            self._figures = np.vstack([self._figures, (error, length, 0.0)])

    def best(self) -> int:
        """Returns the place of the law of shortest description."""
        return self.ranking()[0]

    def ranking(self) -> list[int]:
        """Returns the places of all laws, by rising length of description."""
        if len(self._ranking) < len(self.laws):
            self._ranking = np.argsort(self._rows * log(self.errors) + self.lengths, kind="stable").tolist()
        return self._ranking

    def choose(self, shares: np.ndarray) -> list[int]:
        """Returns a good law that has had few visits, within each share of the range of lengths.

        Long approximations gain accuracy without end, so short laws need turns of their own. Errors count from the
        level of the noise, which the least of them nearly has.
        """
        errors, lengths, visits = self._figures.T
        excess = errors - errors.min() * self._rows / (self._rows + _CHANCE_GAIN)
        scores = log(excess) + _LENGTH_WEIGHT * lengths + _VISIT_WEIGHT * visits
        limits = lengths.min() + shares * min(np.ptp(lengths) + 10, _LENGTHS)
        return np.where(lengths <= limits[:, None], scores, np.inf).argmin(axis=1).tolist()

    def visit(self, place: int) -> bool:
        """Counts a visit, and returns whether it is the first."""
        self._figures[place, VISITS] += 1
        return bool(self._figures[place, VISITS] == 1)

    def state(self) -> Arrays:
        laws = {"laws": np.concatenate(self.laws), "sizes": np.array([len(law) for law in self.laws])}
        return laws | {"figures": self._figures.copy(), "seen": np.array(list(self._seen))}

    def restore(self, state: Arrays) -> None:
        self.laws, self._figures = (
            np.split(state["laws"].copy(), np.cumsum(state["sizes"])[:-1]),
            state["figures"].copy(),
        )
        self._seen = dict.fromkeys(map(tuple, state["seen"].tolist()))
